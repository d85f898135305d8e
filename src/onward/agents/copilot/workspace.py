"""What Copilot keeps beside a session's events: its name and folder, and its todos."""

import os
from contextlib import suppress

from onward.agents.transcript import FROM_AGENT, FROM_USER, Transcript
from onward.base import brief_marks
from onward.base.errors import OnwardError
from onward.git.checkout import read_text


def describe(transcript: Transcript, folder: str) -> None:
    settings = _settings(os.path.join(folder, "workspace.yaml"))
    if not transcript.session.cwd:
        transcript.working_in(settings.get("cwd"))
    # Until it is given a better one, the name is the first prompt, which may be a handoff.
    if brief_marks.OPENING not in (name := settings.get("name") or settings.get("summary") or ""):
        transcript.name(name, FROM_USER if settings.get("user_named") == "true" else FROM_AGENT)


def _settings(path: str) -> dict[str, str]:
    if not (text := read_text(path)):
        return {}
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError):
        # This loader leaves every value as text, so a session named `no` or `1.10` keeps its name.
        if isinstance(found := yaml.load(text, yaml.BaseLoader), dict):
            return {
                key: each for key, each in found.items() if isinstance(each, str) and each != "null"
            }
    return {}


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
