"""What hooks leave for each other, as small files: a hook has no time to open a database."""

import os
import time
import zlib

from onward.git.checkout import read_text
from onward.home.location import make_private_folder, pending_files

_KEPT_SECONDS = 45 * 24 * 3600
_LAUNCH_SECONDS = 300
_LATE_LAUNCH_SECONDS = 24 * 3600
_BRIEFING_SECONDS = 10
_SNAPSHOT_SECONDS = 5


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

    def await_brief(self, agent: str, session: str, seconds: float) -> None:
        until = time.monotonic() + seconds
        while self.stage(agent, session) == "briefing" and time.monotonic() < until:
            time.sleep(0.01)

    def note_compaction(self, agent: str, session: str) -> None:
        self._write(self._path("compactions", agent, session), str(time.time_ns() // 1_000_000))

    def compacted_at(self, agent: str, session: str) -> int:
        """0 if it never was."""
        moment = read_text(self._path("compactions", agent, session))
        return int(moment) if moment.isdecimal() else 0

    def swap_note(self, ref: str, note: str, seconds: float) -> str:
        """Returns the session's note that this replaces, unless that is older than `seconds`."""
        path = self._path("given", ref)
        earlier = read_text(path) if _age(path) < seconds else ""
        self._write(path, note)
        return earlier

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
        return read_text(file) if file and _remove(note) and not pending_files(self._home) else ""

    def claim_session(self, agent: str, folder: str) -> tuple[str, int] | None:
        """The session of a brief that has grown too old to give, and when that was left."""
        note = self._path("launches", agent, os.path.realpath(folder))
        age, session = _age(note), read_text(note).partition("\n")[2]
        if session and age < _LATE_LAUNCH_SECONDS and _remove(note):
            return session, int((time.time() - age) * 1000)
        return None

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
        try:
            return [entry.path for entry in os.scandir(os.path.join(self._folder, kind))]
        except OSError:
            return []

    def tidy(self) -> None:
        for kind in ("sessions", "given", "compactions", "launches", "snapshots", "briefs"):
            for path in self._files(kind):
                if _age(path) > _KEPT_SECONDS:
                    _remove(path)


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
