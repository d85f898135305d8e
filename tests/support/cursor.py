"""Cursor's databases and transcripts, written as Cursor writes them."""

import json
import re
import sqlite3
from pathlib import Path

from onward.agents.contract import application_folder

START = 1_760_000_000_000


def user(text, **fields):
    return {"type": 1, "text": text, **fields}


def assistant(text, **fields):
    return {"type": 2, "text": text, **fields}


def tool(name, arguments, result=None, status="completed", **fields):
    use = {"name": name, "status": status, "rawArgs": json.dumps(arguments), **fields}
    return assistant("", toolFormerData=use | {"result": json.dumps(result or {})})


class StateDatabase:
    """Stays open, so that whatever is written is in the WAL only."""

    def __init__(self, storage="globalStorage", **workspace):
        self.path = Path(application_folder("Cursor"), "User", storage, "state.vscdb")
        self.path.parent.mkdir(parents=True)
        if workspace:
            self.path.with_name("workspace.json").write_text(json.dumps(workspace))
        self.connection = sqlite3.connect(self.path, isolation_level=None)
        self.connection.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0;
            CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
            CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);"""
        )

    def put(self, key, value, table="cursorDiskKV"):
        stored = value if value is None or isinstance(value, bytes) else json.dumps(value)
        self.connection.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, stored))

    def item(self, key, value):
        self.put(key, value, "ItemTable")

    def chat(self, name, /, *bubbles, folder=None, **fields):
        # Out of order, since only the list of headers says which comes first.
        for number, bubble in reversed(list(enumerate(bubbles))):
            self.put(f"bubbleId:{name}:b{number}", bubble)
        headers = [{"bubbleId": f"b{number}"} for number in range(len(bubbles))]
        place = {"gitWorktree": {"worktreePath": str(folder)}} if folder else {}
        row = {"createdAt": START, "fullConversationHeadersOnly": headers, **place, **fields}
        self.put(f"composerData:{name}", row)
        return f"cursor:{name}"


def line(role, *blocks):
    content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return {"role": role, "message": {"content": content}}


def call(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def transcript_path(folder, name):
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    path = Path.home() / ".cursor/projects" / slug / "agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def append(path, *records):
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
