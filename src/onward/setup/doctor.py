"""Checking the stores, the sources and the wiring."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from onward.agents.registry import agents
from onward.base import times
from onward.base.errors import EXPECTED, OnwardError, explained
from onward.base.text import clean, counted, one_line
from onward.daemon import demand, life
from onward.git import commands as git
from onward.git.checkout import find_checkout
from onward.history import sources
from onward.history.discovery import catch_up, checked_config
from onward.home import diagnostics, intents
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.home.location import absolute, program
from onward.memory.memories import Memories
from onward.privacy.secrets import Secret, audit
from onward.setup import hook_trial, installer, wired
from onward.setup.checks import ADVICE, FIXED, OK, PROBLEM, Check
from onward.setup.integrity import check_home
from onward.snapshots.worktree import why_unreadable

_HANDSHAKE_SECONDS = 30


class Diagnosis(Struct):
    ok: bool
    checks: list[Check]
    secrets: list[Secret] | None
    """None unless they were looked for."""


def diagnose(caller: Caller, fix: bool, secrets: bool) -> Diagnosis:
    checks = list(check_home(caller, fix))
    checks += _git(caller)
    try:
        checks += _sources(caller)
    except EXPECTED as error:
        checks.append(Check("Logs", PROBLEM, explained(error).message))
    checks += _agents(caller.home.shared_path)
    with suppress(*EXPECTED):  # A broken config is reported above.
        checks += _meaning(caller)
        checks += _sync(caller.home)
        checks += _shared_files(caller)
    checks += [_handshake(caller.home.path), *_hook_failures(caller.home.path)]
    checks.append(_daemon(life.served_from(caller.home)))
    found = None
    if secrets:
        try:
            checks.append(_secrets(found := _audited(caller, fix)))
        except EXPECTED as error:
            checks.append(Check("Secrets", PROBLEM, explained(error).message))
    return Diagnosis(all(each.status != PROBLEM for each in checks), checks, found)


def _agents(home: str) -> Iterator[Check]:
    for agent in agents().values():
        if not (agent.is_installed() and (state := wired.state_of(agent, home))):
            continue
        is_current = state.wired and state.check.status != PROBLEM
        if is_current and (fault := hook_trial.fault_of(installer.wiring_of(agent, home))):
            detail = f"Its hook gave no proper answer when run as the agent runs it: {fault}."
            yield Check(agent.label, PROBLEM, detail)
        else:
            yield state.check


def _git(caller: Caller) -> Iterator[Check]:
    if not (version := git.version()):
        yield Check("git", PROBLEM, "Not on PATH. Snapshots, docs and sync need it.")
    elif version < git.OLDEST_VERSION:
        found, needed = (".".join(map(str, each)) for each in (version, git.OLDEST_VERSION))
        yield Check("git", PROBLEM, f"This is {found}. Docs and sync need {needed} or later.")
    elif (checkout := find_checkout(caller.folder)) and (why := why_unreadable(checkout.root)):
        yield Check("git", PROBLEM, why)


def _daemon(home: str) -> Check:
    found = life.status(home)
    if found.allowed and not found.running and demand.has_failed(home):
        detail = "The last one that a hook started did not end in good order. Nothing needs it."
        return Check("Daemon", ADVICE, detail, "onward daemon")
    return Check("Daemon", OK, found.summary)


def _audited(caller: Caller, fix: bool) -> list[Secret]:
    from onward.sync.sender import send_again

    found = audit(caller, fix=False)
    if fix:
        # Once they are masked, only the record tells what sync must send again.
        intent = intents.Intent(intents.MASK, [each.ref for each in found])
        with intents.recorded(caller.home.path, intent):
            if found := audit(caller, fix):
                send_again(caller, {each.ref for each in found})
    return found


def _secrets(found: list[Secret]) -> Check:
    if not found:
        return Check("Secrets", OK, "Today's rules find none.")
    amount = counted(len(found), "place")
    if not found[0].masked:
        detail = f"Today's rules find one in {amount}."
        return Check("Secrets", PROBLEM, detail, "onward doctor --secrets --fix")
    copies = "the agents' logs, the history of docs, other machines and your backups"
    return Check("Secrets", FIXED, f"Masked in {amount}. Replace them: {copies} may have copies.")


def _sources(caller: Caller) -> Iterator[Check]:
    catch_up(caller)
    read = sources.listing(caller.home.history)
    for name, settings in checked_config(caller.home).agents.items():
        for folder in settings.folders:
            if not os.path.isdir(absolute(folder, caller.home.path)):
                yield Check(
                    "Logs", ADVICE, f"config.toml names {folder} for {name}: no such folder."
                )
    if caller.behind:
        yield Check(
            "Logs", ADVICE, f"{counted(caller.behind, 'log')} not read yet.", "onward ingest"
        )
    else:
        yield Check("Logs", OK, f"{counted(len(read), 'source')} read.")
    for source in [each for each in read if each.warning][:10]:
        fix = f"onward ingest --rebuild --path {shlex.quote(source.source)}"
        yield Check(
            "Logs", PROBLEM if source.state == "error" else ADVICE, source.warning or "", fix
        )
    for name in sorted({each.agent for each in read} & agents().keys()):
        if retention := agents()[name].retention():
            yield Check("Logs", OK, f"{agents()[name].label} {retention}; Onward keeps them.")


def _meaning(caller: Caller) -> Iterator[Check]:
    from onward.search.semantic import endpoint, model
    from onward.search.semantic.backlog import has_backlog

    name, settings = "Search by meaning", caller.home.config.embedding
    try:
        if settings.provider in ("ollama", "openai"):
            url = endpoint.address(settings)
            if settings.allow_remote and not endpoint.is_loopback(url):
                detail = f"Text leaves the machine: history, memories and queries go to {url}."
                yield Check(name, ADVICE, detail)
                return
        opened = model.open_model(settings, caller.home.shared_path)
        opened.embed(["Does it answer?"])
        if has_backlog(caller):
            yield Check(name, OK, f"{opened.name}; some text waits for `onward embed`.")
        else:
            yield Check(name, OK, f"{opened.name}; all is embedded.")
    except OnwardError as error:
        status = {"semantic_off": OK, "no_extra": ADVICE, "no_model": ADVICE}
        fix = "onward embed" if error.code == "no_model" else None
        yield Check(name, status.get(error.code, PROBLEM), error.message, fix)


def _sync(home: Home) -> Iterator[Check]:
    from onward.sync import state

    if remote := clean(home.config.sync.remote):
        known = state.load(home.path)
        if known.error or not known.synced_at:
            yield Check("Sync", ADVICE, known.error or "Not run yet.", "onward sync")
        else:
            yield Check("Sync", OK, f"With {remote}, last {times.ago(known.synced_at)}.")


def _shared_files(caller: Caller) -> Iterator[Check]:
    caller.warnings.clear()  # The other checks have reported them.
    Memories(caller).shared(caller.place.project)
    yield from (Check("Shared memories", ADVICE, warning) for warning in caller.warnings)


def _handshake(home: str) -> Check:
    """Start the server as a host does, with the few variables that a host passes on."""
    import anyio
    from mcp import Client, StdioServerParameters

    command, *arguments = program()
    arguments += ["serve", "--home", home]

    async def count_tools() -> int:
        with anyio.fail_after(_HANDSHAKE_SECONDS):
            async with Client(StdioServerParameters(command=command, args=arguments)) as client:
                return len((await client.list_tools()).tools)

    try:
        return Check("MCP server", OK, f"Answered with {counted(anyio.run(count_tools), 'tool')}.")
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        detail = f"No handshake: {one_line(repr(error), 200)}"
        return Check("MCP server", PROBLEM, detail, shlex.join([command, *arguments]))


def _hook_failures(home: str) -> Iterator[Check]:
    since = times.iso(times.now() - 7 * times.DAY)
    latest = {line.partition(" ")[2]: line for line in diagnostics.failures(home) if line >= since}
    for line in sorted(latest.values())[-5:]:
        yield Check("Hooks", ADVICE, line)
    if not latest:
        yield Check("Hooks", OK, "No failure in the last week.")
    yield Check("Log file", OK, f"Hooks and the daemon log to {diagnostics.log_file(home)}.")
