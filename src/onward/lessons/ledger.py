"""What hooks added to which session, and at what cost. It holds refs, and never any text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from msgspec import Struct, json

from onward.base import refs, times
from onward.base.errors import EXPECTED
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.database import Database, marks, record
from onward.home.folder import Home
from onward.memory.store import MemoryStore

Moment = Literal["start", "prompt", "failure"]
_PRINTED_REF = r"\b(?:[ml]-[0-9a-f]{8,}|[a-z][a-z0-9-]{1,20}:[\w~-]{8,})"


class Added(Struct):
    id: int
    session: str
    project: str
    at: str
    moment: Moment
    """`start` is a brief."""
    refs: list[str]
    tokens: int


class Ledger:
    def __init__(self, db: Database) -> None:
        self.db = db

    @classmethod
    def of(cls, home: Home) -> "Ledger":
        return cls(home.memory[0])

    def note(self, session: str, project: str, moment: Moment, given: list[str], text: str) -> None:
        row = {"session": session, "project": project, "at": times.now(), "moment": moment}
        tokens = -(-len(text.encode()) // 4)
        self.db.put("additions", row | {"refs": json.encode(given).decode(), "tokens": tokens})

    def given(self, session: str, since: int = 0) -> set[str]:
        sql = "SELECT value FROM additions, json_each(refs) WHERE session = ? AND at >= ?"
        return set(self.db.column(sql, session, since))

    def sessions(self) -> list[str]:
        return self.db.column(
            "SELECT DISTINCT session FROM additions WHERE in_reach(project, session)"
        )

    def lessons(self) -> dict[str, set[str]]:
        """By project, the refs of those that were given."""
        sql = """SELECT project, json_group_array(DISTINCT value) FROM additions, json_each(refs)
            WHERE value GLOB 'l-*' AND NOT instr(value, ':') GROUP BY project"""
        return {project: set(json.decode(given)) for project, given in self.db.rows(sql)}

    def listed(self, projects: Sequence[str] | None, session: str | None) -> list[Added]:
        """Newest first."""
        among = f"AND project IN ({marks(projects)})" if projects else ""
        sql = f"""SELECT * FROM additions WHERE in_reach(project, session)
            AND session = coalesce(?, session) {among} ORDER BY id DESC"""
        return [
            record(Added, row, at=times.iso(row["at"]), refs=json.decode(row["refs"]))
            for row in self.db.named(sql, session, *projects or ())
        ]

    def erase(self, erased: Sequence[str]) -> bool:
        """What these sessions were given, and every mention of these refs. Whether any was."""
        is_gone = """EXISTS (SELECT 1 FROM json_each(?1) AS gone
            WHERE substr(each.value || '/', 1, length(gone.value) + 1) = gone.value || '/')"""
        sql = "DELETE FROM additions WHERE session IN (SELECT value FROM json_each(?)) RETURNING 1"
        mentions = f"""UPDATE additions SET refs = (
                SELECT json_group_array(value) FROM json_each(refs) AS each WHERE NOT {is_gone}
            ) WHERE EXISTS (SELECT 1 FROM json_each(refs) AS each WHERE {is_gone}) RETURNING 1"""
        gone = json.encode(erased).decode()
        return bool(self.db.rows(sql, gone) + self.db.rows(mentions, gone))


def note_brief(caller: Caller, session: str, brief: str) -> None:
    """With the sessions, memories and lessons that it names, so that a prompt repeats none."""
    home, project, named = caller.home, caller.place.project, []
    if project in home.projects.excluded():
        return
    caller.confine(None, is_wide=False)
    for printed in dict.fromkeys(re.findall(_PRINTED_REF, brief)):
        with suppress(*EXPECTED):
            if printed.startswith("l-"):
                named.append(printed)
            elif printed.startswith("m-"):
                found = [
                    ref for store in MemoryStore.all_of(home) for ref in store.matching(printed)
                ]
                named += found[:1] or [printed]
            else:
                named += Sessions.of(home).matching(printed)[:1]
    Ledger.of(home).note(session, project, "start", named, brief)


def listed(caller: Caller, typed: str | None, all_projects: bool) -> list[Added]:
    """A session may have been given something before its log is read, or have no log."""
    ledger = Ledger.of(caller.home)
    if not typed:
        return ledger.listed(caller.projects_in_scope(all_projects), None)
    start = refs.tidy(typed)
    known = [
        each
        for each in ledger.sessions()
        if start and (each.startswith(start) or each.partition(":")[2].startswith(start))
    ]
    found = known or Sessions.of(caller.home).matching(start)
    return ledger.listed(None, refs.only_match(start, found, "session"))
