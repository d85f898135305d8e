"""The plain text in which Cursor first wrote transcripts, as the records that came later."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import Any

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*user:[ \t]*\r?\n")
_SPEAKER = re.compile(r"(?m)(?:\A\s*|(?<=\n))(user|assistant):[ \t]*$")
_MARKER = re.compile(r"(?m)^\[(Thinking|Tool call|Tool result)\] ?(.*)\n?")
_ARGUMENT = re.compile(r"(?m)^  (\w+): ?")
_HEADINGS = ("user:", "assistant:", "<user_query>", "[Thinking]", "[Tool ")
_END_OF_BODY = re.compile(r"\n\n(?=\S)")


def recognises(head: bytes) -> bool:
    return bool(_OPENING.match(head))


def records(data: bytes) -> Iterator[dict[str, Any]]:
    whole = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    # A heading that is half written waits, or it would be stored as something that was said.
    before, _, last = whole.rpartition("\n")
    is_torn = last.startswith("[Tool ") or any(each.startswith(last) for each in _HEADINGS)
    for role, text in _turns(before if is_torn else whole):
        yield {"role": role, "content": text if role == "user" else list(_blocks(text))}


def _turns(text: str) -> Iterator[tuple[str, str]]:
    parts = _SPEAKER.split(text)
    role, body, is_open = "", [""], False
    for next_role, next_body in zip(parts[1::2], parts[2::2], strict=True):
        # A heading inside a prompt is part of something that the person pasted.
        if is_open:
            body.append(f"{next_role}:{next_body}")
        else:
            if role:
                yield role, "".join(body)
            role, body = next_role, [next_body]
            is_open = role == "user" and "<user_query>" in next_body
        is_open = is_open and "</user_query>" not in next_body
    if role and not is_open:
        yield role, "".join(body)


def _blocks(text: str) -> Iterator[dict[str, Any]]:
    opening, *parts = _MARKER.split(text)
    yield {"type": "text", "text": opening}
    for marker, name, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        # What belongs to a marker ends at a blank line, unless it carries on indented.
        body, *reply = _END_OF_BODY.split(f"\n{rest}", maxsplit=1)
        if marker == "Tool call":
            pairs = _ARGUMENT.split(body)[1:]
            arguments = dict(zip(pairs[::2], map(str.strip, pairs[1::2]), strict=True))
            yield {"type": "tool_use", "name": name.strip(), "input": arguments}
        elif marker == "Tool result":
            yield {"type": "tool_result", "content": dedent(body).strip()}
        yield {"type": "text", "text": "".join(reply)}
