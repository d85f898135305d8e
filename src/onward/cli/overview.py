"""What `onward` says with no command: where things stand, and what to run next."""

import shlex
import shutil

from onward.agents.registry import agents, label
from onward.base import times
from onward.base.text import counted, one_line
from onward.brief.handoff import Handoff
from onward.cli import output
from onward.cli.options import open_onward, setting
from onward.cli.progress import working
from onward.git.checkout import find_checkout
from onward.setup.checks import PROBLEM
from onward.setup.overview import Status
from onward.setup.wired import WiringState

Step = tuple[str, str]

_ENDINGS = {
    "completed": "finished",
    "rate_limited": "hit a usage limit",
    "error": "stopped on an error",
    "unfinished": "stopped before finishing",
}


def print_overview() -> None:
    onward = open_onward()
    with working("Reading logs"):
        found = onward.status()
        handoff = onward.context().handoff if found.sessions else None
    wiring = [each for each in onward.wiring() if each.installed or each.wired]
    in_project = bool(
        found.sessions or found.memories or setting("project") or find_checkout(onward.folder)
    )
    excluded = " (excluded: its logs are not read)" * found.excluded
    output.facts(
        Project=found.project + excluded if in_project else "",
        Folder="" if in_project else f"{onward.folder} (no git repository, and no sessions here)",
        Stored=_stored(found, in_project),
        Latest=handoff and _latest(handoff),
        About=handoff and one_line(handoff.title, 68),
        Failing=handoff and handoff.failing and one_line(handoff.failing[0].command, 68),
        Agents=_agents(wiring),
    )
    steps = [*_upkeep(found, wiring), *_work(found, handoff, in_project)]
    rows = [(f"onward {command}{_place(command)}", purpose) for command, purpose in steps[:3]]
    rows.append(("onward --help", "List the everyday commands."))
    output.section("Next", ([output.ref(command), purpose] for command, purpose in rows))
    output.warn(onward.warnings)


def _place(command: str) -> str:
    """A suggestion is about the same home and project. `setup` would tie hosts to the project."""
    is_of_home = command in ("setup", "ingest", "demo", "project list")
    given = filter(setting, ["home"] if is_of_home else ["home", "project"])
    return "".join(f" --{name} {shlex.quote(setting(name))}" for name in given)


def _stored(found: Status, in_project: bool) -> str:
    elsewhere = sum(each.sessions for each in found.agents) - found.sessions
    parts = [
        found.sessions and counted(found.sessions, "session"),
        found.memories and counted(found.memories, "memory", "memories"),
        found.open_todos and counted(found.open_todos, "open todo"),
    ]
    if here := ", ".join(str(each) for each in parts if each):
        return here
    if elsewhere <= 0:
        return "nothing yet"
    return "nothing here, and " * in_project + f"{counted(elsewhere, 'session')} in other projects"


def _latest(handoff: Handoff) -> str:
    ending = "was still working" if handoff.may_be_running else _ENDINGS[handoff.ended]
    told = f"{label(handoff.agent)} {ending} {times.ago(handoff.updated_at)}"
    return output.joined(told, output.short(handoff.session))


def _agents(wiring: list[WiringState]) -> str:
    names = {
        state: ", ".join(each.label for each in wiring if each.wired == is_wired)
        for state, is_wired in (("set up", True), ("not set up", False))
    }
    return "; ".join(f"{it} ({state})" for state, it in names.items() if it) or "none found"


def _upkeep(found: Status, wiring: list[WiringState]) -> list[Step]:
    steps = []
    if not any(each.wired for each in wiring):
        steps.append(("setup", "Have your agents start each session with a brief."))
    elif any(each.wired and each.check.status == PROBLEM for each in wiring):
        steps.append(("doctor", "See what is wrong with an agent's setup."))
    if found.behind:
        steps.append(("ingest", "Read the rest of your agents' logs."))
    return steps


def _work(found: Status, handoff: Handoff | None, in_project: bool) -> list[Step]:
    if found.excluded:
        return [("project include", "Read this project's logs again.")]
    steps = []
    if handoff and handoff.ended != "completed" and not handoff.may_be_running:
        steps += _continuation(found, handoff)
    if found.sessions or found.memories:
        steps.append(("context", "Read the brief that the next agent is given."))
    if found.stale_memories:
        steps.append(("list --stale", "Check the memories whose files have changed."))
    if found.open_todos:
        steps.append(("todo", "List the open todos."))
    if found.sessions:
        return [*steps, ("search WORDS", "Find what was said or run in any agent.")]
    if any(each.sessions for each in found.agents):
        return [*steps, ("project list", "See the projects that have sessions.")]
    return [*steps, ("demo", "See what Onward does, on sample logs.")]


def _continuation(found: Status, handoff: Handoff) -> list[Step]:
    """The session's own agent can resume it, unless that agent has run out."""
    usable = [name for name, it in agents().items() if it.program and shutil.which(it.program)]
    if handoff.ended == "rate_limited":
        usable = [name for name in usable if name != handoff.agent]
    if not (usable and found.root):
        return []
    name = handoff.agent if handoff.agent in usable else usable[0]
    return [(f"continue {name}", f"Carry on with that work in {label(name)}.")]
