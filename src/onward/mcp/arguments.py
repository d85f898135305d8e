"""A tool's arguments, as models and hosts really send them."""

from contextlib import suppress
from typing import Any

import msgspec

from onward.base.errors import UsageError
from onward.base.text import one_line
from onward.mcp.tool import Tool


def parsed(tool: type[Tool], arguments: dict[str, Any]) -> Tool:
    """Some models fill in every optional argument, so a blank one counts as left out."""
    schema, given = tool.schema(), {}
    for name, about in schema["properties"].items():
        value = arguments.get(name)
        if about["type"] == "array":
            value = _items(value) or _items(arguments.get(name.removesuffix("s")))
        is_required = name in schema.get("required", ())
        if value is not None and (is_required or not _is_blank(value, about["type"])):
            given[name] = value
    try:
        return msgspec.convert(given, tool, strict=False)
    except msgspec.ValidationError as error:
        names = ", ".join(schema["properties"])
        raise UsageError(f"{error}. The arguments are: {names}.") from error


def note_on_unknown(tool: type[Tool], arguments: dict[str, Any]) -> str | None:
    """Without it, a reply to a misnamed filter would pass for a filtered one."""
    known = tool.schema()["properties"]
    unknown = [
        name
        for name, value in arguments.items()
        if name not in known
        and known.get(f"{name}s", {}).get("type") != "array"
        and not _is_blank(value, "string")
    ]
    if not unknown:
        return None
    return (
        f"Note: ignored, since {tool.name} has no such argument:"
        f" {one_line(', '.join(unknown), 200)}. Its arguments are: {', '.join(known)}."
    )


def _items(value: object) -> object:
    """A list may come as JSON text, or as its only item."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0] if isinstance(value[0], str) else value
    if isinstance(value, str):
        text, value = value, [value]
        with suppress(ValueError, RecursionError):
            value = msgspec.json.decode(text, type=list[str] | None)
    if isinstance(value, list):
        return [each for each in value if not _is_blank(each, "string")]
    return value


def _is_blank(value: object, kind: str) -> bool:
    if isinstance(value, str):
        return not value.strip() or (kind != "string" and value in ("null", "0"))
    return not value
