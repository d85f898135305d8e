"""A tool is a struct: its fields are its arguments, and its docstring is its description."""

import os
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import msgspec
from msgspec import Meta, Struct

from onward.api import Onward
from onward.base.errors import OnwardError, UsageError
from onward.mcp.replies import Replies

REPLY_LENGTH = 12_000
"""Characters. Codex cuts a reply at about 40,000 bytes."""


TextPage = tuple[str, str | None]
"""A text, and the library's cursor for the next."""


def about(description: str) -> Meta:
    return Meta(description=description)


def one_of(choices: tuple[str, ...]) -> Meta:
    """Offered as a choice, but checked by the library, which knows other names for them."""
    return Meta(extra_json_schema={"enum": list(choices)})


@dataclass
class Call:
    onward: Onward
    agent: str | None
    session: str | None
    has_project: bool
    """False in an excluded project, or a host with no working folder, until a project is named."""

    @property
    def replies(self) -> Replies:
        return Replies(self.onward)

    def everywhere(self, asked: bool) -> bool:
        return asked or (not self.has_project and self.onward.reach.is_wide)

    def inside_project(self, path: str) -> str:
        root = os.path.realpath(self.onward.root)
        places = [os.path.join(folder, path) for folder in (root, self.onward.folder)]
        file = os.path.realpath(next(filter(os.path.lexists, places), places[0]))
        if not self.onward.root or not os.path.join(file, "").startswith(os.path.join(root, "")):
            raise UsageError(f"{path} is outside the project. Give a path relative to its root.")
        return file


class Tool(Struct, kw_only=True):
    name: ClassVar[str]
    writes: ClassVar[bool] = False
    destroys: ClassVar[bool] = False
    needs_project: ClassVar[bool] = True

    project: str = ""

    def run(self, call: Call) -> str:
        return paged(getattr(self, "cursor", ""), partial(self.page, call))

    def page(self, call: Call, cursor: str | None) -> TextPage:
        """A tool whose reply can be long has this instead of `run`."""
        raise NotImplementedError

    def given(self, *left_out: str, **changed: Any) -> dict[str, Any]:
        """The arguments for the library, which has the defaults and checks them."""
        return {
            each.name: value
            for each in msgspec.structs.fields(self)
            if each.name not in ("project", *left_out)
            and (value := getattr(self, each.name)) is not None
            and not value == each.default == ""
        } | changed

    @classmethod
    def description(cls) -> str:
        return " ".join((cls.__doc__ or "").split())

    @classmethod
    def schema(cls) -> dict[str, Any]:
        """Without titles, nulls and empty defaults: every agent pays for it in every session."""
        found = msgspec.json.schema(cls)["$defs"][cls.__name__]
        for argument in found["properties"].values():
            argument |= argument.pop("anyOf", [{}])[0]
            if not argument.get("default"):
                argument.pop("default", None)
        return {key: found[key] for key in ("type", "properties", "required") if found[key]}


def paged(cursor: str, fetch: Callable[[str | None], TextPage]) -> str:
    """A reply of bounded length from pages of any length."""
    parts = re.fullmatch(r"(\w*)(?:\.(\d{1,9})\.(\w+))?", cursor)
    if not parts:
        raise UsageError("That is not a cursor from this tool. Call it again without one.")
    text, following = fetch(parts[1] or None)

    def checksum(length: int) -> str:
        return f"{zlib.crc32(text[:length].encode(errors='replace')):x}"

    start = int(parts[2] or 0)
    if start and parts[3] != checksum(start):
        raise OnwardError(
            "stale_cursor", "The results have changed. Call again without the cursor."
        )
    end = start + REPLY_LENGTH
    if end < len(text):
        end = text.rfind("\n", end - REPLY_LENGTH // 4, end) + 1 or end
        following = f"{parts[1]}.{end}.{checksum(end)}"
    more = f'\nThere is more: repeat this call with cursor="{following}"' if following else ""
    # A cut in the middle of a quoted line must not turn the rest into Onward's own words.
    lead = "> " if start and text[start - 1] != "\n" else ""
    return lead + text[start:end].rstrip("\n") + more
