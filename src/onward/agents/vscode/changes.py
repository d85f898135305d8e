"""A chat as it stands, from one document or from lines that each change it."""

from functools import partial
from typing import Any

from onward.agents.files import read_whole
from onward.agents.jsonl import Faults
from onward.agents.shapes import ShapeError, as_object, expect, parse_object
from onward.base.errors import OnwardError

_WHOLE, _SET, _APPEND, _DELETE = range(4)


def chat_in(path: str, faults: Faults) -> dict[str, Any]:
    data = read_whole(path)
    chat = as_object(data)
    if "requests" not in chat:
        *lines, last = data.split(b"\n")
        chat = {}
        # A last line that is half written waits.
        for line in filter(bytes.strip, [*lines, last] if as_object(last) else lines):
            faults.attempt(partial(_apply, chat), line)
    if data.strip() and not isinstance(chat.get("requests"), list):
        raise OnwardError("unreadable", f"Cannot read {path}: it holds no whole chat.")
    return chat


def _apply(chat: dict[str, Any], line: bytes) -> str | None:
    change = parse_object(line)
    kind, value = change.get("kind"), change.get("v")
    if kind == _WHOLE:
        expect(dict, value)
        chat.clear()
        chat.update(change["v"])
        return None
    if kind not in (_SET, _APPEND, _DELETE):
        return f"change:{kind}"
    try:
        *way, key = change["k"]
        holder: Any = chat
        for step in way:
            holder = holder[step]
        if kind == _APPEND:
            before = holder.get(key) if isinstance(holder, dict) else holder[key]
            holder[key] = (before or [])[: change.get("i")] + (value or [])
        else:
            holder[key] = value if kind == _SET else None
    except (LookupError, TypeError, ValueError) as error:
        raise ShapeError("A change to a part that the chat lacks") from error
    return None
