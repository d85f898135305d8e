"""Codex can copy another agent's session into a rollout of its own."""

import os
from contextlib import suppress

from onward.agents.codex.continuations import codex_home
from onward.agents.files import read_whole
from onward.agents.shapes import as_object
from onward.agents.transcript import session_id

TURN = "external-import-turn-"
END = "<EXTERNAL SESSION IMPORTED>"
_LIST = "external_agent_session_imports.json"


def original_of(rollout: str, thread: str) -> str | None:
    """The ref of the session that this thread is a copy of, if Codex has noted it."""
    with suppress(OSError):
        noted = read_whole(os.path.join(codex_home(rollout) or os.devnull, _LIST))
        records = as_object(noted.decode("utf-8-sig", "replace")).get("records")
        for record in map(as_object, records if isinstance(records, list) else []):
            if record.get("imported_thread_id") == thread:
                name = str(record.get("source_path")).replace("\\", "/").rpartition("/")[2]
                return f"claude:{session_id(name.partition('.')[0])}"
    return None
