"""A session as a stream of lines, to which each sync adds only what has changed."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, structs

from onward.agents.contract import Usage
from onward.base.text import decoded
from onward.history.records import PortableMessage, PortableSession, Touch
from onward.home.ledger import key_of
from onward.sync import layout
from onward.sync.layout import FILE_BYTES, Item
from onward.sync.mirror import Reader

_MOST_FILES = 512


class Line(Struct, omit_defaults=True):
    """A later line replaces one about the same thing."""

    session: PortableSession | None = None
    message: PortableMessage | None = None
    touches: list[Touch] = []
    usage: Usage | None = None


def read(item: Item, reader: Reader) -> PortableSession:
    parts, size = [], 0
    for blob in item.files.values():
        parts.append(reader(blob))
        if (size := size + len(parts[-1])) > _MOST_FILES * FILE_BYTES:
            raise ValueError("it is over 2 GB")
    lines = msgspec.json.Decoder(Line).decode_lines(decoded(b"".join(parts), "it"))
    session = next((line.session for line in reversed(lines) if line.session), None)
    if session is None or key_of(f"{session.agent}:{session.native_id}") != item.key:
        raise ValueError("it does not hold the session that it is named for")
    latest = {line.message.number: line for line in lines if line.message}
    session.messages = [line.message for line in latest.values() if line.message]
    session.touches = [touch for line in latest.values() for touch in line.touches]
    session.usage = list({line.usage.key: line.usage for line in lines if line.usage}.values())
    return session


def _message_lines(session: PortableSession) -> dict[int, Line]:
    found = {each.number: Line(message=each) for each in session.messages}
    for touch in session.touches:
        if touch[0] in found:
            found[touch[0]].touches.append(touch)
    return found


def only_grew(before: PortableSession, after: PortableSession) -> bool:
    """Otherwise some text was erased or masked, and must leave the remote too."""
    texts = {each.number: each.text for each in after.messages}
    calls = {each.key: (each.model, each.branch) for each in after.usage}
    return all(texts.get(each.number) == each.text for each in before.messages) and all(
        calls.get(each.key) == (each.model, each.branch) for each in before.usage
    )


def additions(before: PortableSession | None, after: PortableSession) -> Iterator[bytes]:
    """In parts of a file's size. Only a line that is longer than that spans two."""
    known = _message_lines(before) if before else {}
    new = [line for number, line in _message_lines(after).items() if known.get(number) != line]
    sent = {each.key: each for each in before.usage} if before else {}
    new += [Line(usage=each) for each in after.usage if sent.get(each.key) != each]
    data = layout.lines([*new, Line(structs.replace(after, messages=[], touches=[], usage=[]))])
    start = 0
    while start < len(data):
        end = data.rfind(b"\n", start, start + FILE_BYTES) + 1 or start + FILE_BYTES
        yield data[start:end]
        start = end
