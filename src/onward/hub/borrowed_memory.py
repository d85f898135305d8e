"""A colleague's memory, opened by its ref. Like a borrowed session, it is not stored."""

from contextlib import suppress

import msgspec
from msgspec import structs

from onward.base import refs
from onward.base.errors import OnwardError
from onward.base.text import clean
from onward.home.caller import Caller
from onward.hub.connection import connect, joined_address
from onward.hub.session_rows import in_reach
from onward.memory.memories import Memories, MemoryDetail
from onward.memory.revision import Revision, admitted


def borrow_memory(caller: Caller, memories: Memories, typed: str) -> MemoryDetail | None:
    """Its latest revision. None if the hub has no such memory."""
    prefix = refs.tidy(typed).lower()
    if not (prefix[2:].isascii() and prefix[2:].isalnum()):
        return None
    with connect(joined_address(caller)) as hub:
        reach, values = in_reach(caller, hub)
        sql = f"""SELECT owner, project, memory, record FROM onward.memories
            WHERE {reach} AND memory ^@ %s AND length(record) < 200000
            ORDER BY pushed_at DESC LIMIT 500"""
        rows = hub.rows(sql, *values, prefix)
    found: list[tuple[Revision, str]] = []
    for owner, project, ref, record in rows:
        with suppress(ValueError, OnwardError):
            revision = msgspec.json.decode(record, type=Revision)
            # Its anchors are of their checkout, so they cannot make it stale here.
            revision = structs.replace(revision, project=project, files={}, shared_as=None)
            found += [(admitted(revision), clean(owner))] * (revision.memory == ref)
    if not found:
        return None
    refs.only_match(prefix, sorted({each.memory for each, _ in found}), "memory")
    latest, owner = max(found, key=lambda each: (each[0].generation, each[0].at, each[0].id))
    shown = memories.shown(latest)
    return MemoryDetail(**structs.asdict(shown), chain=[shown], revisions=[], owner=owner)
