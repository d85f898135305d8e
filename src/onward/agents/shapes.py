"""Logged JSON, checked for its shape before it is used.

`as_…` gives an empty value for another shape. `expect_…` and typed decoding raise ShapeError, which
costs the record. Any other exception in a reader is the reader's own fault.
"""

import json
from typing import Any, TypeVar

import msgspec

from onward.agents.files import read_whole
from onward.base.errors import OnwardError
from onward.base.text import valid_unicode

ShapeError = msgspec.ValidationError
Decoded = TypeVar("Decoded")


def decode(
    decoder: msgspec.json.Decoder[Decoded], data: bytes | memoryview | str | msgspec.Raw
) -> Decoded:
    """Decode JSON, allowing what agents write and msgspec refuses: lone surrogates, bad UTF-8.

    Raises msgspec.DecodeError if it is not JSON, and ShapeError for the wrong shape.
    """
    try:
        return decoder.decode(data)
    except ShapeError:
        raise
    except ValueError:
        text = data if isinstance(data, str) else str(data, "utf-8-sig", "replace")
        try:
            value = json.loads(text, parse_constant=lambda _: None, strict=False)
        except ValueError as error:
            raise msgspec.DecodeError(str(error)) from None
        return decoder.decode(valid_unicode(json.dumps(value, ensure_ascii=False)))


_ANY = msgspec.json.Decoder()
_OBJECT = msgspec.json.Decoder(dict[str, Any])


def as_object(data: object) -> dict[str, Any]:
    """An object, or the one in a piece of JSON; empty for anything else."""
    if isinstance(data, str | bytes | msgspec.Raw):
        try:
            data = decode(_ANY, data)
        except (ValueError, RecursionError, MemoryError):
            return {}
    return data if isinstance(data, dict) else {}


def parse_object(data: bytes | msgspec.Raw) -> dict[str, Any]:
    """The object in a piece of JSON. Raises as `decode` does."""
    return decode(_OBJECT, data)


def read_object(path: str) -> dict[str, Any]:
    """The object that a whole file holds."""
    try:
        return parse_object(read_whole(path))
    except (ValueError, RecursionError) as error:
        raise OnwardError("unreadable", f"{path} is not a whole JSON object.") from error


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def expect(kind: type[Decoded], value: object) -> Decoded:
    if not isinstance(value, kind):
        raise ShapeError(f"Expected {kind.__name__}, got {type(value).__name__}")
    return value


def expect_objects(value: object) -> list[dict[str, Any]]:
    return [expect(dict, each) for each in expect(list, value)]
