"""The commands that agents ran. A run is stored as its command's message."""

from msgspec import Struct

from onward.agents.contract import RunState
from onward.base import times
from onward.history.model import Stored
from onward.history.schema import MAX_NUMBER
from onward.history.sessions import Sessions


class Run(Struct):
    ref: str
    number: int
    at: str | None
    command: str
    folder: str | None
    """Where it started. If only the session's folder was stored, that."""
    exit: int | None
    state: RunState
    output: list[int]
    """The numbers of the messages that hold its output, in order."""


def of_session(
    sessions: Sessions, stored: Stored, first: int = 0, last: int = MAX_NUMBER
) -> list[Run]:
    """The session's own runs in order, without those that a fork copied."""
    sql = f"""SELECT id & {MAX_NUMBER}, kind, call, at, exit, failed, state, folder,
            iif(kind = 'command', text, NULL)
        FROM messages WHERE id BETWEEN ? AND ?
            AND kind IN ('command', 'result', 'reply', 'prompt', 'task') ORDER BY id"""
    runs: dict[int, Run] = {}
    unanswered: dict[int, Run] = {}
    rows = sessions.db.rows(sql, *stored.ids(max(first, stored.inherited + 1), last))
    for number, kind, call, at, exit, failed, state, folder, command in rows:
        if kind == "command":
            runs[number] = run = Run(
                ref=stored.ref(number),
                number=number,
                at=times.iso_or_none(at),
                command=command,
                folder=folder or stored.session.cwd,
                exit=exit,
                state=state or ("exited" if exit is not None else _without_status(failed)),
                output=[],
            )
            if run.state == "unfinished" and not state:
                unanswered[number] = run
        elif kind == "reply":
            # The agent went on, so it had an answer that the log leaves out.
            for run in unanswered.values():
                run.state = "not_logged"
            unanswered.clear()
        elif kind != "result":
            unanswered.clear()
        elif answered := runs.get(call):
            answered.output.append(number)
            if answered.state == "unfinished":
                answered.state = "not_logged"
    if stored.session.ended == "completed":
        for run in unanswered.values():
            run.state = "not_logged"
    return list(runs.values())


def _without_status(failed: bool) -> RunState:
    return "stopped" if failed else "unfinished"


def output_of(sessions: Sessions, stored: Stored, run: Run) -> str:
    return "\n".join(each.text for each in sessions.messages(stored, run.output))
