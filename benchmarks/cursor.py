"""The first read of a large Cursor database, and the refresh after one of its chats changes.

Run as `python -m benchmarks.cursor`.
"""

import json
import random
import sqlite3
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.scratch import ONWARD, scratch_home
from onward.agents.contract import application_folder

CHATS = 850
MESSAGES_PER_CHAT = 200
ROWS = 200_000
START = 1_760_000_000_000
WORDS = [
    f"{stem}{number}" for stem in ("cache", "route", "parse", "queue") for number in range(500)
]
# A real message has some sixty such fields, nearly all empty.
UNUSED_FIELDS = {f"unusedContextField{number}": [] for number in range(60)}
INSERT = "INSERT INTO cursorDiskKV VALUES (?, ?)"


def message(chance: random.Random, number: int) -> dict[str, object]:
    text = " ".join(chance.choices(WORDS, k=30))
    if number % 10 in (0, 1, 9):
        return {"type": 1 if number % 10 == 0 else 2, "text": text}
    use = {
        "name": "run_terminal_cmd",
        "status": "completed",
        "rawArgs": json.dumps({"command": f"make {chance.choice(WORDS)}"}),
        "result": json.dumps({"output": text, "exitCodeV2": 0}),
    }
    return {"type": 2, "text": "", "toolFormerData": use}


def chat_id(chat: int) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(chat)))


def chat_rows(chat: int, messages: range, folder: Path) -> Iterator[tuple[str, str]]:
    chance = random.Random(f"{chat} {messages}")
    for number in messages:
        body = UNUSED_FIELDS | message(chance, number)
        yield f"bubbleId:{chat_id(chat)}:{chat_id(number)}", json.dumps(body)
    row = {
        "name": f"Chat {chat}",
        "createdAt": START + chat * 3_600_000,
        "lastUpdatedAt": START + chat * 3_600_000 + messages.stop,
        "workspaceIdentifier": {"uri": {"fsPath": str(folder)}},
        "fullConversationHeadersOnly": [{"bubbleId": chat_id(n)} for n in range(messages.stop)],
    }
    yield f"composerData:{chat_id(chat)}", json.dumps(row)


def fill(database: sqlite3.Connection, folder: Path) -> None:
    database.execute("PRAGMA journal_mode = WAL")
    for table in ("ItemTable", "cursorDiskKV"):
        database.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
    with database:
        for chat in range(CHATS):
            database.executemany(INSERT, chat_rows(chat, range(MESSAGES_PER_CHAT), folder))
        others = range(ROWS - CHATS * (MESSAGES_PER_CHAT + 1))
        database.executemany(INSERT, ((f"agentKv:blob:{n}", bytes(2_000)) for n in others))
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def timed_ingest(folder: Path) -> tuple[float, int]:
    """Seconds, the program's start included, and the sessions that were read."""
    start = time.perf_counter()
    done = subprocess.run([ONWARD, "ingest", "--json"], cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - start, json.loads(done.stdout)["sessions"]


def main() -> None:
    with scratch_home() as home:
        project = home / "project"
        project.mkdir()
        timed_ingest(project)  # Compiles the modules and makes the store.
        path = Path(application_folder("Cursor"), "User/globalStorage/state.vscdb")
        path.parent.mkdir(parents=True)
        # It stays open, as in a running Cursor, so that the change is only in the WAL.
        with closing(sqlite3.connect(path)) as database:
            fill(database, project)
            print(f"{ROWS:,} rows, {CHATS} chats, {path.stat().st_size / 1e6:,.0f} MB")
            first, sessions = timed_ingest(project)
            print(f"first read  {first:6.2f} s, {sessions} chats")
            added = range(MESSAGES_PER_CHAT, MESSAGES_PER_CHAT + 2)
            with database:
                database.executemany(INSERT, chat_rows(CHATS // 2, added, project))
            refresh, sessions = timed_ingest(project)
            print(f"refresh     {refresh:6.2f} s, {sessions} chat")
            print(f"ratio       {refresh / first:6.1%}")


if __name__ == "__main__":
    main()
