"""What hooks leave for each other, as small files: a hook has no time to open a database."""

import os
import time
import zlib

from onward.base.brief_marks import CLOSING
from onward.git.checkout import read_text
from onward.home.location import PENDING, make_private_folder

_KEPT_SECONDS = 45 * 24 * 3600
_LAUNCH_SECONDS = 300
_LATE_LAUNCH_SECONDS = 24 * 3600
_BRIEFING_SECONDS = 10
_SNAPSHOT_SECONDS = 5
_SAME_START_SECONDS = 10


class HookState:
    def __init__(self, home: str) -> None:
        self._home = home
        self._folder = os.path.join(home, "hooks")

    def _path(self, kind: str, *about: object) -> str:
        return os.path.join(self._folder, kind, f"{zlib.crc32(ascii(about).encode()):08x}")

    def _write(self, path: str, text: str = "") -> None:
        try:
            make_private_folder(self._home)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except OSError:
            return

    def stage(self, agent: str, session: str) -> str:
        """`briefing`, `owed`, `briefed`, `handed over` or `compacted`. Empty if never seen."""
        stage = read_text(path := self._path("sessions", agent, session))
        was_killed = stage == "briefing" and _age(path) > _BRIEFING_SECONDS
        return "owed" if was_killed else stage

    def set_stage(self, agent: str, session: str, stage: str) -> None:
        self._write(self._path("sessions", agent, session), stage)

    def unheard(self, agent: str, session: str, source: str, brief: str) -> str:
        """Without the sections that this session was given by another start a moment ago."""
        path = self._path("given", agent, session)
        earlier, *heard = read_text(path).split(" ") if _age(path) < _SAME_START_SECONDS else [""]
        opening, *sections = brief.removesuffix(f"{CLOSING}\n").split("\n## ")
        marks = [f"{zlib.crc32(each.strip().encode()):08x}" for each in sections]
        self._write(path, " ".join([source, *marks]))
        # A compaction drops what came before it, unless both are part of one resumption.
        if not heard or (source == "compact" and earlier != "resume"):
            return brief
        new = [each for each, mark in zip(sections, marks, strict=True) if mark not in heard]
        return "\n## ".join([opening, *new]).rstrip() + f"\n\n{CLOSING}\n" if new else ""

    def keep_brief(self, brief: str) -> str:
        """Returns a private file that holds it."""
        from onward.base.files import replacing

        self.tidy()
        path = os.path.join(self._folder, "briefs", f"{os.urandom(4).hex()}.md")
        for each in (self._home, os.path.dirname(path)):
            make_private_folder(each)
        with replacing(path) as file:
            file.write(brief.encode())
        return path

    def leave_brief(self, agent: str, folder: str, file: str, session: str | None) -> None:
        """For the session about to start.

        Not an environment variable: Codex's hooks get those of an earlier launch.
        """
        self._write(
            self._path("launches", agent, os.path.realpath(folder)), f"{file}\n{session or ''}"
        )

    def claim_brief(self, agent: str, folder: str) -> str:
        """The brief that was left for the session now starting. It is given only once."""
        note = self._path("launches", agent, os.path.realpath(folder))
        file = read_text(note).partition("\n")[0] if _age(note) < _LAUNCH_SECONDS else ""
        # It may hold text that is being erased.
        return read_text(file) if file and _remove(note) and not self.has_unfinished_work() else ""

    def claim_session(self, agent: str, folder: str) -> tuple[str, int] | None:
        """The session of a brief that has grown too old to give, and when that was left."""
        note = self._path("launches", agent, os.path.realpath(folder))
        age, session = _age(note), read_text(note).partition("\n")[2]
        if session and age < _LATE_LAUNCH_SECONDS and _remove(note):
            return session, int((time.time() - age) * 1000)
        return None

    def has_unfinished_work(self) -> bool:
        """As `intents.pending` tells, without the imports that it needs."""
        return any(path.endswith(".json") for path in _files_in(os.path.join(self._home, PENDING)))

    def discard_briefs(self) -> None:
        for path in self._files("briefs"):
            _remove(path)

    def begin_snapshot(self) -> str:
        path = self._path("snapshots", os.getpid(), time.time_ns())
        self._write(path)
        return path

    def end_snapshot(self, begun: str) -> None:
        _remove(begun)

    def await_snapshots(self) -> None:
        """Let a hook that has already returned finish its snapshot."""
        for path in self._files("snapshots"):
            while 0 <= _age(path) < _SNAPSHOT_SECONDS:
                time.sleep(0.01)

    def _files(self, kind: str) -> list[str]:
        return _files_in(os.path.join(self._folder, kind))

    def tidy(self) -> None:
        for kind in ("sessions", "given", "launches", "snapshots", "briefs"):
            for path in self._files(kind):
                if _age(path) > _KEPT_SECONDS:
                    _remove(path)


def _files_in(folder: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(folder)]
    except OSError:
        return []


def _age(path: str) -> float:
    try:
        return max(0, time.time() - os.path.getmtime(path))
    except OSError:
        return float("inf")


def _remove(path: str) -> bool:
    try:
        os.remove(path)
    except OSError:
        return False
    return True
