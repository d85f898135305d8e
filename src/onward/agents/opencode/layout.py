"""Where OpenCode's JSON storage keeps a session, told from names alone.

It is `session/<project>/<id>.json`, `message/<id>/` and `part/<message>/` in one `storage` folder,
or, earlier, `info/<id>.json`, `message/<id>/` and `part/<id>/<message>/` in one for each project.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from onward.agents.contract import walk

_LIVE_SECONDS = 24 * 60 * 60
_LIVE_MESSAGES = 4


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def records_in(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".json")]


def stem(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")


def session_files(storage: str) -> Iterator[str]:
    yield from records_in(os.path.join(storage, "info"))
    if not os.path.isdir(os.path.join(storage, "session", "info")):
        yield from walk(os.path.join(storage, "session"), lambda name: name.endswith(".json"), 1)


def logs_in(storage: str) -> Iterator[str]:
    """Each session's own file or, where that is lost, its first message."""
    files = list(session_files(storage))
    yield from files
    for orphan in set(names_in(os.path.join(storage, "message"))) - set(map(stem, files)):
        yield from records_in(os.path.join(storage, "message", orphan))[:1]


def storage_of(log: str) -> str:
    above, name = os.path.split(os.path.dirname(log))
    return above if name == "info" else os.path.dirname(above)


def message_folder(storage: str, session: str) -> str:
    return os.path.join(storage, "message", os.path.basename(session))


def part_files(storage: str, session: str, message: str) -> list[str]:
    session, message = os.path.basename(session), os.path.basename(message)
    parts = os.path.join(storage, "part")
    return records_in(os.path.join(parts, message)) or records_in(
        os.path.join(parts, session, message)
    )


def files_of(log: str) -> Iterator[str]:
    storage, folder = storage_of(log), os.path.dirname(log)
    is_message = os.path.basename(os.path.dirname(folder)) == "message"
    session = os.path.basename(folder) if is_message else stem(log)
    yield (messages := message_folder(storage, session))
    # Parts are edited in place, but only the newest, and looking at all would slow every command.
    with suppress(OSError):
        if time.time() - os.path.getmtime(messages) < _LIVE_SECONDS:
            for message in records_in(messages)[-_LIVE_MESSAGES:]:
                yield message
                yield from part_files(storage, session, stem(message))
