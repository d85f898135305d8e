"""Planning and making the changes to the agents' files."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from onward.agents.contract import Agent
from onward.agents.registry import agent_named, agents
from onward.agents.wiring import OwnFile, Setting, Wiring
from onward.base.errors import OnwardError, UsageError
from onward.base.files import remove_drafts, replacing
from onward.base.hashes import stable_id
from onward.git.checkout import read_text
from onward.home import config
from onward.home.location import default_home, make_private_folder, program
from onward.home.locks import locked
from onward.setup.splices import names_a_project, with_settings, without_settings

PARTS = ("hooks", "server", "skill")
_OWN_MARK = "Written by `onward setup`"

Piece = Setting | OwnFile


class Change(Struct):
    file: str
    agents: list[str]
    parts: list[str]
    action: str
    """`create`, `edit`, `delete`, `unchanged` or `refused`."""
    diff: str = ""
    reason: str | None = None
    backup: str | None = None


class Setup(Struct):
    agents: list[str]
    changes: list[Change]
    left_to_you: dict[str, str]
    applied: bool


def wiring_of(agent: Agent, home: str, project: str | None = None) -> Wiring:
    wiring = Wiring(agent.name, program(), [] if home == default_home() else ["--home", home])
    if project and not agent.has_working_folder:
        wiring.server_arguments += ["--project", project]
    agent.wire(wiring)
    return wiring


def _read(file: str) -> str | None:
    return Path(file).read_bytes().decode() if os.path.exists(file) else None


def installed(text: str | None, pieces: list[Piece]) -> str:
    if isinstance(own := pieces[0], OwnFile):
        if text and _OWN_MARK not in text:
            raise ValueError("it was not written by Onward")
        return own.text
    return with_settings(text or "", [each for each in pieces if isinstance(each, Setting)])


def stripped(text: str | None, pieces: list[Piece]) -> str | None:
    if text is None or isinstance(pieces[0], OwnFile):
        return None if text is None or _OWN_MARK in text else text
    return without_settings(text, [each for each in pieces if isinstance(each, Setting)])


def _has_project(wiring: Wiring) -> bool:
    for piece in wiring.pieces:
        with suppress(OSError, ValueError, RecursionError):
            if isinstance(piece, Setting) and names_a_project(_read(piece.file) or "", piece):
                return True
    return False


def is_wired(piece: Piece) -> bool:
    with suppress(OSError, ValueError, RecursionError):
        text = _read(piece.file)
        return stripped(text, [piece]) != text
    return False


class Installer:
    """Backups are kept in the home, since an agent's folder may be a link into a repository."""

    def __init__(self, home: str, parts: Iterable[str] = PARTS, remove: bool = False) -> None:
        self._home = home
        self._parts = tuple(parts)
        self._remove = remove
        self._to_clear: set[str] = set()
        self._folder = os.path.join(home, "setup")
        self._receipt = Path(self._folder, "created.json")

    def run(self, names: Iterable[str], dry_run: bool, project: str | None = None) -> Setup:
        """`project` is for the hosts that have no working folder."""
        hosts = {name: wiring_of(agent, self._home, project) for name, agent in agents().items()}
        hosts = {name: wiring for name, wiring in hosts.items() if wiring.pieces}
        chosen = [agent_named(name).name for name in names]
        if unsupported := set(chosen) - hosts.keys():
            raise UsageError(
                f"{min(unsupported)} has nothing to set up. Choose from: {', '.join(hosts)}."
            )
        chosen = list(dict.fromkeys(chosen)) or [
            name for name in hosts if agents()[name].is_installed()
        ]
        files = self._files(hosts, chosen)
        if dry_run:
            changes = [self._change(file, *about, apply=False) for file, about in files.items()]
        else:
            with locked(self._home, "setup", timeout=60):
                changes = [self._change(file, *about, apply=True) for file, about in files.items()]
                if self._remove:
                    self._dismiss_daemon(hosts.values())
        steps = {
            name: step
            for name in chosen
            for part, step in hosts[name].left_to_user.items()
            if part in self._parts and not self._remove
        }
        if "server" in self._parts and not (self._remove or project):
            for name in filter(lambda name: self._sees_nothing(name, hosts[name]), chosen):
                steps[name] = (
                    "It has no working folder, so it sees no project until you run"
                    f" `onward setup --agent {name} --project DIR`, or set `all_projects = true`"
                    f" under `[mcp]` in {os.path.join(self._home, config.FILE_NAME)}."
                    f" {steps.get(name, '')}"
                ).strip()
        return Setup(chosen, changes, steps, not dry_run)

    def _dismiss_daemon(self, hosts: Iterable[Wiring]) -> None:
        from onward.daemon import demand, life
        from onward.home.config_edits import change

        hooks = (piece for host in hosts for piece in host.pieces if piece.part == "hooks")
        if demand.is_allowed(self._home) and not any(map(is_wired, hooks)):
            # An agent that is still running keeps its hooks, which would start it again.
            change(self._home, {"daemon.on_demand": None})
        life.stop(self._home, only_on_demand=True)

    def _sees_nothing(self, name: str, wiring: Wiring) -> bool:
        if agents()[name].has_working_folder or _has_project(wiring):
            return False
        with suppress(OnwardError):  # `doctor` comes here too, and reports a broken file itself.
            return not config.load(self._home).mcp.all_projects
        return True

    def _files(
        self, hosts: dict[str, Wiring], chosen: list[str]
    ) -> dict[str, tuple[list[str], list[Piece]]]:
        still_used = {
            os.path.realpath(piece.file)
            for name, wiring in hosts.items()
            if self._remove
            and name not in chosen
            and any(is_wired(each) for each in wiring.pieces if each.part != "skill")
            for piece in wiring.pieces
        }
        files: dict[str, tuple[list[str], list[Piece]]] = {}
        for name in chosen:
            misplaced = list(filter(is_wired, hosts[name].misplaced))
            self._to_clear.update(piece.file for piece in misplaced)
            for piece in (*hosts[name].pieces, *misplaced):
                # Two agents' folders may be links to one.
                real = os.path.realpath(piece.file)
                if piece.part in self._parts and real not in still_used:
                    users, pieces = files.setdefault(piece.file, ([], []))
                    users += [name] * (name not in users)
                    pieces.append(piece)
        return files

    def _change(self, file: str, users: list[str], pieces: list[Piece], apply: bool) -> Change:
        change = Change(file, users, list(dict.fromkeys(each.part for each in pieces)), "unchanged")
        try:
            before = _read(file)
            removes = self._remove or file in self._to_clear
            after = self._restored(file, before, pieces) if removes else installed(before, pieces)
            if after != before:
                if before is not None and not os.access(file, os.W_OK):
                    raise ValueError("it is read-only")
                change.action = (
                    "create" if before is None else "delete" if after is None else "edit"
                )
                change.diff = _diff(before or "", after or "")
                if apply:
                    change.backup = self._back_up(file, before, pieces)
                    self._write(file, after)
        except (OSError, ValueError, RecursionError) as error:
            change.action, change.diff = "refused", ""
            change.reason = (isinstance(error, OSError) and error.strerror) or str(error)
        return change

    def _backup_path(self, file: str, kind: str) -> str:
        return os.path.join(self._folder, f"{stable_id(file)[:8]}-{os.path.basename(file)}.{kind}")

    def _restored(self, file: str, text: str | None, pieces: list[Piece]) -> str | None:
        """The file as it was before setup if nothing else has changed, else without the entries."""
        rest = stripped(text, pieces)
        was_made = file in self._created()
        original = None if was_made else _read(self._backup_path(file, "backup"))
        is_known = rest != text and (was_made or original is not None)
        if is_known and rest == stripped(installed(original, pieces), pieces):
            return stripped(original, pieces)
        return rest

    def _back_up(self, file: str, text: str | None, pieces: list[Piece]) -> str | None:
        if text is None or isinstance(pieces[0], OwnFile):
            return None
        is_original = '"onward"' not in text and " onward hook " not in text
        path = self._backup_path(file, "backup" if is_original else "previous")
        make_private_folder(self._folder)
        with replacing(path) as backup:
            backup.write(text.encode())
        return path

    def _created(self) -> set[str]:
        with suppress(ValueError):
            return set(json.loads(read_text(str(self._receipt))))
        return set()

    def _write(self, file: str, text: str | None) -> None:
        places = [file, *map(str, Path(file).parents)]
        created = self._created()
        remove_drafts(file)
        if text is None:
            os.remove(file)
            for folder in places[1:]:
                if folder in created and not os.listdir(folder):
                    os.rmdir(folder)
            self._keep_receipt({each for each in created if os.path.lexists(each)})
            return
        # First, so that a kill leaves nothing behind that `--remove` would not know of.
        self._keep_receipt(created | {each for each in places if not os.path.lexists(each)})
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with replacing(file) as written:
            written.write(text.encode())

    def _keep_receipt(self, created: set[str]) -> None:
        make_private_folder(self._folder)
        with replacing(str(self._receipt)) as file:
            file.write(json.dumps(sorted(created)).encode())


def _diff(before: str, after: str) -> str:
    """Without context, and masked, since the lines around may hold the user's keys."""
    from difflib import unified_diff

    from onward.base.text import clean

    lines = list(unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm=""))[2:]
    return clean("\n".join(line for line in lines if not line.startswith("@@")), 20_000)
