"""The team's sessions in one list with this machine's."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from onward.base.errors import OnwardError
from onward.base.paging import Page, Pager
from onward.history.model import Filter, Session
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.hub.connection import connect, joined_address
from onward.hub.session_rows import COLUMNS, FULLEST_FIRST, Row, Rows, note_neighbours

_LEAST_BATCH = 200

Family = list[Session]
"""A session, and then its subagents."""


def team_page(
    caller: Caller, sessions: Sessions, scope: Filter, subagents: bool, pager: Pager
) -> Page[Session]:
    address, theirs = joined_address(caller), []
    try:
        # A source is a log on this machine.
        if not scope.source:
            with connect(address) as hub:
                listing = _Listing(Rows(caller, hub), sessions, scope, subagents)
                found = listing.newest(pager.needed)
                note_neighbours(caller, hub, (each.ref for family in found for each in family))
            theirs = found
    except OnwardError as error:
        caller.warn(f"{error.message} These are only this machine's sessions.")
    with sessions.db.reading():
        ids = sessions.listed(scope, subagents)[: pager.needed]
        own = [sessions.by_id(each, with_tokens=False).session for each in ids]
        families = [*_families(own), *theirs]
        families.sort(key=lambda family: family[0].updated_at or "", reverse=True)
        page = pager.page([each for family in families for each in family], lambda each: each.ref)
        stored = {each.ref: id for each, id in zip(own, ids, strict=True)}
        items = [it if it.owner else sessions.by_id(stored[it.ref]).session for it in page.items]
    return Page(items, page.next_cursor)


def _families(listed: list[Session]) -> list[Family]:
    families: list[Family] = []
    above: set[str] = set()
    for each in listed:
        if each.parent not in above:
            families.append([])
        families[-1].append(each)
        above.add(each.ref)
    return families


class _Listing:
    def __init__(self, rows: Rows, local: Sessions, scope: Filter, subagents: bool) -> None:
        self._rows, self._local, self._subagents = rows, local, subagents
        self._where, self._values = _conditions(rows, scope)
        self._seen: set[str] = set()

    def newest(self, needed: int) -> list[Family]:
        roots: list[Row] = []
        for row in self._roots(max(_LEAST_BATCH, needed * 2)):
            roots += [row] * self._is_new(row)
            if len(roots) == needed:
                break
        below = self._descendants(roots) if self._subagents else {}
        families: list[Family] = []
        for root in roots:
            family, waiting = [], [root]
            while waiting and needed > 0:
                family.append(self._rows.as_session(row := waiting.pop()))
                waiting += below.get((row.owner, row.ref), [])
                needed -= 1
            families += [family] * bool(family)
        return families

    def _is_new(self, row: Row) -> bool:
        is_new = row.ref not in self._seen and not self._local.holds(row.ref)
        self._seen.add(row.ref)
        return is_new

    def _roots(self, batch: int) -> Iterator[Row]:
        """In batches, since the hub is not told which sessions are here already."""
        is_root, values = "parent IS NULL", self._values
        if self._subagents:
            is_root = f"""NOT EXISTS (SELECT FROM onward.sessions
                WHERE (owner, ref) = (listed.owner, listed.parent) AND {self._where})"""
            values = values * 2
        sql = f"""SELECT {COLUMNS} FROM onward.sessions AS listed WHERE {self._where} AND {is_root}
            ORDER BY updated_at DESC NULLS LAST, ref, {FULLEST_FIRST} LIMIT %s OFFSET %s"""
        offset = 0
        for doubling in count():
            found = self._rows.hub.rows(sql, *values, size := batch << doubling, offset)
            yield from self._rows.shown(found)
            if len(found) < size:
                return
            offset += size

    def _descendants(self, parents: list[Row]) -> dict[tuple[str, str | None], list[Row]]:
        """By owner and parent, newest first."""
        below: dict[tuple[str, str | None], list[Row]] = {}
        where = f"{self._where} AND parent = ANY (%s) ORDER BY updated_at DESC, ref"
        while parents:
            wanted = {(each.owner, each.ref) for each in parents}
            found = self._rows.select(where, *self._values, [each.ref for each in parents])
            parents = [it for it in found if (it.owner, it.parent) in wanted and self._is_new(it)]
            for each in parents:
                below.setdefault((each.owner, each.parent), []).append(each)
        return below


def _conditions(rows: Rows, scope: Filter) -> tuple[str, list[Any]]:
    where, values = rows.in_reach()
    asked = {
        "project = %s": scope.projects and rows.hub.project_among(scope.projects),
        "agent = %s": scope.agent,
        "%s = ANY (branch || string_to_array(branches, ' '))": scope.branch,
        "updated_at >= %s": scope.since,
        "started_at <= %s": scope.until,
    }
    given = {condition: value for condition, value in asked.items() if value is not None}
    return " AND ".join([where, *given]), [*values, *given.values()]
