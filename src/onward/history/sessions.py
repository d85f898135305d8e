"""Looking sessions up and reading them."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from onward.agents.contract import Step
from onward.agents.registry import agent_name
from onward.base import refs, times
from onward.base.redaction import redact
from onward.base.text import cleaned, valid_unicode
from onward.history import numbering, spending, titles
from onward.history.model import SHOWN, Filter, Message, Session, Stored, Totals
from onward.history.origin import from_column
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, id_range, message_id
from onward.history.secrets import masked
from onward.home import rechecks
from onward.home.database import Database, marks, record
from onward.home.folder import Home
from onward.home.projects import Projects
from onward.words.titles import title_of

_LATEST = "parent IS NULL ORDER BY updated_at DESC, inherited, ref LIMIT ?"


def withheld_copies(db: Database, session: int) -> int:
    """How many of a fork's first messages come, at any remove, from a session that is not shown."""
    sql = """WITH RECURSIVE line (original, copied) AS (
            SELECT coalesce(forked_from, parent), inherited FROM sessions WHERE id = ?
            UNION SELECT coalesce(forked_from, parent), min(copied, inherited)
            FROM line JOIN sessions ON ref = original WHERE copied
        )
        SELECT max(copied) FROM line JOIN sessions ON ref = original
        WHERE NOT in_reach(project, ref)"""
    return db.value(sql, session) or 0


class Sessions:
    def __init__(self, db: Database, projects: Projects) -> None:
        self.db = db
        self._projects = projects

    @classmethod
    def of(cls, home: Home) -> "Sessions":
        return cls(home.history, home.projects)

    def _select(self, where: str, *values: Any, with_tokens: bool = True) -> list[Stored]:
        rows = self.db.named(
            f"""SELECT sessions.*, name, state, origin ->> 'machine' AS machine
            FROM sessions JOIN sources ON sources.id = source
            WHERE in_reach(project, ref) AND {where}""",
            *values,
        )
        return [self._stored(row, with_tokens) for row in list(rows)]

    def _stored(self, row: dict[str, Any], with_tokens: bool) -> Stored:
        session = record(Session, row, source=row["name"], source_gone=row["state"] == "gone")
        session.project = session.project and self._projects.canonical(session.project)
        session.title = session.title or ""
        session.tokens = spending.tokens(self.db, row["id"]) if with_tokens else None
        session.started_at = times.iso_or_none(row["started_at"])
        session.updated_at = times.iso_or_none(row["updated_at"])
        plan = msgspec.json.decode(row["plan"], type=list[Step])
        origin, labels = from_column(row["origin"]), numbering.from_column(row["labels"])
        stored = record(Stored, row, session=session, plan=plan, origin=origin, labels=labels)
        if stored.inherited and (withheld := withheld_copies(self.db, stored.id)):
            stored.withheld = withheld
            # Its title may be a copy too.
            prompts = self.of_kind(stored, "prompt", "task")
            session.title = title_of(each.text for each in prompts)
        else:
            session.title = titles.shown(self.db, row, self._only_ref)
        if rechecks.holds(self.db, session.ref):
            session.title, stored.end_detail = masked(session.title), masked(stored.end_detail)
            stored.plan = cleaned(plan)
        return stored

    def _only_ref(self, typed: str) -> str | None:
        found = self.matching(self.split(typed)[0])
        return found[0] if len(found) == 1 else None

    def by_id(self, session: int, with_tokens: bool = True) -> Stored:
        """Adding up its tokens takes longer than all the rest."""
        return self._select("sessions.id = ?", session, with_tokens=with_tokens)[0]

    def get(self, ref: str | None) -> Stored | None:
        return next(iter(self._select("ref = ?", ref)), None)

    def parts(self, ref: str) -> list[Stored]:
        """What a session did in each repository that it moved into, and then the session."""
        agent, _, native = ref.partition(":")
        moved = self._select("ref GLOB ? AND instr(ref, ?)", f"{agent}:cd[0-9]*", f"-{native}")
        found = [*moved, *self._select("ref = ?", ref)]
        return [each for each in found if refs.unmoved(each.session.ref) == ref]

    def part_in(self, projects: list[str], ref: str) -> Stored | None:
        """The session, or the part of it that moved into the project with these names."""
        here = (each for each in self.parts(ref) if each.session.project in projects)
        return next(here, self.get(ref))

    def matching(self, typed: str) -> list[str]:
        """Refs that start with this, with or without the agent's name."""
        agent, colon, native = typed.partition(":")
        sql = "SELECT ref FROM sessions WHERE {0} >= ?1 AND {0} < ?1 || ?2 AND {1} LIMIT 6"
        for column, prefix in (
            ("ref", typed),
            ("ref", f"{agent_name(agent)}{colon}{native.lower()}"),
            ("native_id", typed),
        ):
            found = self.db.column(sql.format(column, SHOWN), prefix, refs.AFTER_EVERY_PREFIX)
            if typed and found:
                # A prefix of a session's ref means that session, and none of its sides.
                found = [it for it in found if it == refs.trunk(it) or refs.trunk(it) not in found]
                return [prefix] if prefix in found else found
        return []

    def split(self, typed: str) -> tuple[str, int | None]:
        """The session's part of a ref, and the message's. An imported id may look like both."""
        for ref in (typed, refs.tidy(typed)):
            for session, number in ((ref, None), refs.split_message(ref)):
                if self.db.value("SELECT 1 FROM sessions WHERE ref = ?", valid_unicode(session)):
                    return session, number
        return session, number

    def resolve(self, typed: str) -> Stored:
        ref = self.split(typed)[0]
        return self._select("ref = ?", refs.only_match(ref, self.matching(ref), "session"))[0]

    def holds(self, ref: str) -> bool:
        """Even if it is hidden or out of reach."""
        return bool(self.db.value("SELECT 1 FROM sessions WHERE ref = ? AND spoken", ref))

    def knows(self, typed: str) -> bool:
        """Whether it fits a session that is here, shown or not, or was forgotten."""
        ref = valid_unicode(self.split(typed)[0])
        return bool(
            self.matching(ref)
            or self.db.starting_with("sessions", ref, "spoken")
            or self.db.starting_with("forgotten", ref, "1")
        )

    def short(self, ref: str, others: Iterable[str] = ()) -> str:
        """A session's or message's ref as it is printed. `others` are refs that are not here."""
        session, number = self.split(ref)
        if "/" in session or refs.trunk(refs.tidy(session)) != session:
            return ref
        neighbours = [*self.db.neighbours("sessions", session), *set(others) - {session}]
        return refs.shortened(session, neighbours) + ("" if number is None else f"/{number}")

    def listed(self, scope: Filter, subagents: bool = False) -> list[int]:
        """Ids, newest first, with each subagent after its parent."""
        where, values = scope.sql()
        rows = self.db.rows(
            f"""SELECT id, ref, parent FROM sessions WHERE {where} AND (? OR parent IS NULL)
            ORDER BY updated_at DESC, inherited, ref""",
            *values,
            subagents,
        )
        present = {ref for _, ref, _ in rows}
        below: dict[str | None, list[tuple[int, str]]] = {}
        for session, ref, parent in rows:
            below.setdefault(parent if parent in present and parent != ref else None, []).append(
                (session, ref)
            )
        ordered, waiting = [], below.get(None, [])[::-1]
        while waiting:
            session, ref = waiting.pop()
            ordered.append(session)
            waiting += below.get(ref, [])
        return ordered

    def recent(self, scope: Filter, folders: list[str] | None, limit: int) -> list[Stored]:
        """People's own sessions in these folders, newest first, without their tokens."""
        where, values = scope.sql()
        if folders is not None:
            listed = "(SELECT value FROM json_each(?))"
            where += f" AND origin IS NULL AND (folder IN {listed} OR cwd IN {listed})"
            values += [msgspec.json.encode(folders).decode()] * 2
        return self._select(f"{where} AND {_LATEST}", *values, limit, with_tokens=False)

    def recent_elsewhere(self, scope: Filter, limit: int) -> list[Stored]:
        where, values = scope.sql()
        return self._select(
            f"{where} AND origin NOT NULL AND {_LATEST}", *values, limit, with_tokens=False
        )

    def roots_elsewhere(self, scope: Filter) -> set[str]:
        where, values = scope.sql()
        sql = f"SELECT origin ->> 'root' FROM sessions WHERE {where} AND origin NOT NULL"
        return set(self.db.column(sql, *values)) - {None}

    def children(self, ref: str, with_tokens: bool = False) -> list[Stored]:
        where = "parent = ? AND spoken ORDER BY started_at"
        return self._select(where, ref, with_tokens=with_tokens)

    def numbers(self, stored: Stored, first: int, last: int, tools: bool) -> list[int]:
        sql = f"""SELECT id & {MAX_NUMBER} FROM messages WHERE id BETWEEN ? AND ?
            AND (? OR role IN ('user', 'assistant'))"""
        return self.db.column(sql, *stored.ids(first, last), tools)

    def exchange(self, stored: Stored, number: int) -> tuple[int, int]:
        """From the prompt at or before a message to the last message before the next prompt."""
        sql = f"""SELECT id & {MAX_NUMBER} FROM messages WHERE id BETWEEN ? AND ?
            AND kind IN ('prompt', 'task') ORDER BY id"""
        first = self.db.value(f"{sql} DESC LIMIT 1", *id_range(stored.id, 0, number))
        after = self.db.value(f"{sql} LIMIT 1", *id_range(stored.id, number + 1))
        return first or 1, after - 1 if after else MAX_NUMBER

    def number_at(self, stored: Stored, moment: int) -> int:
        """The last message logged by then, leaving out the output of calls. 0 if there is none."""
        sql = f"""SELECT id & {MAX_NUMBER} FROM messages WHERE id BETWEEN ? AND ?
            AND call IS NULL AND coalesce(at, 0) <= ? ORDER BY id DESC LIMIT 1"""
        return self.db.value(sql, *stored.ids(), moment) or 0

    def messages(self, stored: Stored, numbers: Sequence[int]) -> list[Message]:
        ids = msgspec.json.encode(
            [message_id(stored.id, number) for number in numbers if number > stored.withheld]
        ).decode()
        return self._messages(stored, "id IN (SELECT value FROM json_each(?))", ids)

    def of_kind(self, stored: Stored, *kinds: str) -> list[Message]:
        where = f"id BETWEEN ? AND ? AND kind IN ({marks(kinds)})"
        return self._messages(stored, where, *stored.ids(), *kinds)

    def last(self, stored: Stored, *kinds: str, before: int = MAX_NUMBER) -> Message | None:
        where = f"""id = (SELECT id FROM messages WHERE id BETWEEN ? AND ?
            AND kind IN ({marks(kinds)}) ORDER BY id DESC LIMIT 1)"""
        return next(iter(self._messages(stored, where, *stored.ids(0, before), *kinds)), None)

    def final_answers(self, stored: Stored) -> set[int]:
        """The numbers of the replies that closed a turn. The others only report progress."""
        sql = f"""SELECT id & {MAX_NUMBER} FROM messages AS reply
            WHERE id BETWEEN ? AND ? AND kind = 'reply' AND NOT interim AND NOT EXISTS (
                SELECT 1 FROM messages WHERE id = reply.id + 1 AND role = 'tool'
                    AND kind NOT IN ('result', 'task')
            )"""
        return set(self.db.column(sql, *stored.ids()))

    def results(self, stored: Stored, call: Message) -> list[Message]:
        """A call's output. A slow command's can come in parts, many messages later."""
        ids = id_range(stored.id, call.number)
        return self._messages(stored, "id BETWEEN ? AND ? AND call = ?", *ids, call.number)

    def _messages(self, stored: Stored, where: str, *values: Any) -> list[Message]:
        sql = f"SELECT * FROM messages WHERE {where} ORDER BY id"
        shown = redact if rechecks.holds(self.db, stored.session.ref) else str
        return [
            Message(
                ref=stored.ref(row["id"] & MAX_NUMBER), role=row["role"], kind=row["kind"],
                at=times.iso_or_none(row["at"]), tool=row["tool"], text=shown(row["text"]),
                call=row["call"] and stored.ref(row["call"]), number=row["id"] & MAX_NUMBER,
                exit=row["exit"], failed=bool(row["failed"]),
            )
            for row in self.db.named(sql, *values)
        ]  # fmt: skip

    def moments(self, stored: Stored) -> list[int]:
        sql = "SELECT at FROM messages WHERE id BETWEEN ? AND ? AND at NOT NULL ORDER BY at"
        return self.db.column(sql, *id_range(stored.id))

    def files(self, stored: Stored, action: str) -> list[tuple[int, str]]:
        """Each touch of this kind in the session's own turns: message number and path."""
        sql = f"""SELECT message & {MAX_NUMBER}, path FROM touches
            WHERE message BETWEEN ? AND ? AND action = ? ORDER BY message, position"""
        return self.db.rows(sql, *id_range(stored.id, stored.inherited + 1), action)

    def last_edits(self, stored: Stored) -> list[tuple[str, int | None]]:
        """Each file that it or a subagent edited in its own turns, and when it last did."""
        sql = """SELECT path, max(at) FROM touches JOIN messages ON id = message
            WHERE message BETWEEN ? AND ? AND action = 'edit' GROUP BY path"""
        family = [stored, *self.children(stored.session.ref)]
        return [row for it in family for row in self.db.rows(sql, *it.ids(it.inherited + 1))]

    def removing_edits(self, stored: Stored) -> dict[int, str]:
        """The text of each edit that may delete or rename a file, by its number."""
        sql = f"""SELECT id & {MAX_NUMBER}, text FROM messages
            WHERE id BETWEEN ? AND ? AND kind = 'edit' AND (
                tool LIKE 'delete%' OR instr(text, '*** Delete File') OR instr(text, '*** Move to')
            )"""
        return dict(self.db.rows(sql, *stored.ids()))

    def touching(self, files: list[str], scope: Filter) -> list[tuple[int, int, str]]:
        """Session id, message number and action for each touch of these paths or of one below."""
        where, values = scope.sql()
        return self.db.rows(
            f"""SELECT DISTINCT sessions.id, message & {MAX_NUMBER} AS number, action
            FROM json_each(?) AS file
            CROSS JOIN touches ON touches.path >= file.value AND touches.path < file.value || '0'
            CROSS JOIN sessions ON sessions.id = message >> {NUMBER_BITS}
            WHERE substr(touches.path, length(file.value) + 1, 1) IN ('', '/')
                AND number > inherited AND {where}
            ORDER BY updated_at DESC, sessions.id, number""",
            msgspec.json.encode(files).decode(),
            *values,
        )

    def totals(self, scope: Filter) -> dict[str, Totals]:
        """Counts for each agent."""
        where, values = scope.sql()
        sql = f"""SELECT agent, sum(parent IS NULL) AS sessions, sum(parent NOT NULL) AS subagents,
            sum(messages) AS messages, max(updated_at) AS latest
            FROM sessions WHERE {where} GROUP BY agent ORDER BY latest DESC"""
        return {
            row["agent"]: record(Totals, row, updated_at=times.iso_or_none(row["latest"]))
            for row in self.db.named(sql, *values)
        }

    def activity(self, scope: Filter) -> dict[str, dict[str, int]]:
        where, values = scope.sql()
        sql = f"""SELECT date(updated_at / 1000, 'unixepoch', 'localtime'), agent, count(*)
            FROM sessions WHERE {where} AND parent IS NULL AND updated_at GROUP BY 1, 2"""
        days: dict[str, dict[str, int]] = {}
        for day, agent, count in self.db.rows(sql, *values):
            days.setdefault(day, {})[agent] = count
        return days

    def distinct(self, column: str) -> set[str]:
        sql = f"SELECT DISTINCT {column} FROM sessions WHERE spoken AND in_reach(project, NULL)"
        return set(self.db.column(sql)) - {None}

    def refs_in(self, projects: list[str]) -> list[str]:
        sql = f"SELECT ref FROM sessions WHERE project IN ({marks(projects)})"
        return self.db.column(sql, *projects)
