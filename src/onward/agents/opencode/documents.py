"""OpenCode's sessions in JSON: its storage before 1.2, and what `opencode export` prints."""

import os
from typing import Any

from onward.agents.contract import Batch
from onward.agents.files import read_whole
from onward.agents.jsonl import Faults
from onward.agents.opencode import layout
from onward.agents.opencode.conversation import Conversation
from onward.agents.shapes import as_object, read_object
from onward.base import times
from onward.base.errors import OnwardError


def read_document(path: str) -> Batch:
    storage, faults = layout.storage_of(path), Faults()
    try:
        document = read_object(path)
    except OnwardError:
        # A damaged session file costs the title, but not the messages.
        if not os.path.isdir(layout.message_folder(storage, layout.stem(path))):
            raise
        document = {}
        faults.skipped["invalid JSON"] += 1
    if "info" in document:
        conversation = _exported(path, document, faults)
    elif "sessionID" in document:
        conversation = _stored(storage, _info_of(storage, str(document["sessionID"])), faults)
    else:
        conversation = _stored(storage, {"id": layout.stem(path)} | document, faults)
    return faults.batch([conversation.finish()], b"", os.path.getsize(path), restarted=True)


def stands_for_its_session(path: str, session: str) -> bool:
    """Whether a message's file is the one by which a session with no file of its own is read."""
    storage = layout.storage_of(path)
    is_first = [path] == layout.records_in(layout.message_folder(storage, session))[:1]
    return is_first and not _session_file(storage, session)


def _session_file(storage: str, session: str) -> str | None:
    files = layout.session_files(storage)
    return next((file for file in files if layout.stem(file) in (session, f"ses_{session}")), None)


def _info_of(storage: str, session: str) -> dict[str, Any]:
    file = _session_file(storage, session)
    return (as_object(_contents(file)) if file else {}) | {"id": session}


def _exported(path: str, export: dict[str, Any], faults: Faults) -> Conversation:
    info, messages = as_object(export["info"]), export.get("messages")
    if not info.get("id") or not isinstance(messages, list):
        raise OnwardError("unreadable", f"{path} is not a whole OpenCode export.")
    conversation = Conversation(info, faults)
    for message in messages:
        if isinstance(message, dict) and "info" in message:
            conversation.add(message["info"], message.get("parts") or ())
        else:
            conversation.add(message)
    return conversation


def _stored(storage: str, info: dict[str, Any], faults: Faults) -> Conversation:
    conversation, session = Conversation(info, faults), str(info["id"])
    records = map(_contents, layout.records_in(layout.message_folder(storage, session)))
    for record in sorted(records, key=_created):
        parts = layout.part_files(storage, session, str(as_object(record).get("id")))
        conversation.add(record, map(_contents, parts))
    return conversation


def _created(message: bytes) -> int:
    return times.from_log(as_object(as_object(message).get("time")).get("created")) or 0


def _contents(path: str) -> bytes:
    """Empty, and so counted as damaged, if it cannot be read."""
    try:
        return read_whole(path)
    except (OSError, OnwardError):
        return b""
