"""What Copilot keeps beside a session's events: its name and folder, and its todos."""

import os
import re
from contextlib import suppress

from onward.agents.jsonl import as_object
from onward.agents.transcript import FROM_AGENT, FROM_USER, Transcript
from onward.base import brief_marks
from onward.base.errors import OnwardError
from onward.git.checkout import read_text

_ONE_LINE_VALUE = re.compile(r"(?m)^(\w+): +([^|>\s].*)$(?!\n )")


def describe(transcript: Transcript, folder: str) -> None:
    text = read_text(os.path.join(folder, "workspace.yaml"))
    settings = {key: _unquoted(value.strip()) for key, value in _ONE_LINE_VALUE.findall(text)}
    if not transcript.session.cwd:
        transcript.working_in(settings.get("cwd"))
    # Until it is given a better one, the name is the first prompt, which may be a handoff.
    if brief_marks.OPENING not in (name := settings.get("name") or settings.get("summary") or ""):
        transcript.name(name, FROM_USER if settings.get("user_named") == "true" else FROM_AGENT)


def _unquoted(value: str) -> str:
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    if value.startswith('"'):
        return str(as_object(f'{{"value": {value}}}').get("value", ""))
    return "" if value == "null" else value


def read_todos(transcript: Transcript, folder: str) -> None:
    """The log has only the SQL that made them, and logged text is never run."""
    if not os.path.isfile(path := os.path.join(folder, "session.db")):
        return
    from onward.agents import databases

    sql = "SELECT CAST(title AS TEXT), CAST(status AS TEXT) FROM todos ORDER BY rowid"
    changed_at = transcript.session.plan_number
    # The model makes this database, so the table may be missing or have any shape.
    with suppress(OnwardError, UnicodeError), databases.reading(path) as connection:
        if todos := [(title, status) for title, status in connection.execute(sql)]:
            transcript.plan(todos)
            transcript.session.plan_number = changed_at or transcript.session.messages
