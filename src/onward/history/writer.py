"""Storing what an agent's reader yields."""

import os
import zlib
from typing import Any, NamedTuple

import msgspec

from onward.agents.contract import Agent, Session, Update
from onward.agents.registry import agents
from onward.base.refs import trunk
from onward.git.checkout import find_checkout
from onward.history import clock, copies, index, usage
from onward.history.schema import MAX_NUMBER, id_range, message_id
from onward.home.database import Database, marks
from onward.home.packing import packed
from onward.home.places import Place
from onward.home.projects import Projects
from onward.words.titles import title_of

# A commit is logged in whole seconds, and a little before or after the call that made it.
_COMMIT_SLACK = 2_000


class Prepared(NamedTuple):
    """An update with all the work done that needs no lock."""

    ref: str
    update: Update
    columns: dict[str, Any]
    rows: list[index.Row]
    had_forgotten_text: bool
    packed: dict[str, bytes]
    """Long texts, compressed. One that is not here is compressed as it is stored."""


class Writer:
    def __init__(self, db: Database, projects: Projects) -> None:
        self.db = db
        self._projects = projects
        self._places: dict[tuple[str, str | None, bool], Place] = {}
        self._head_moves: dict[str, list[tuple[int, str]]] = {}

    def prepare(self, agent: str, update: Update, fallback_time: int | None) -> Prepared:
        session = update.session
        ref = f"{agent}:{session.native_id}"
        project = folder = None
        if session.folder_hint and not session.cwd:
            session.cwd = self._folder_for(agent, session.folder_hint)
        if update.root:
            self._projects.locate(update.root, session.remote, in_git=True)
        if session.cwd:
            project, folder = self._place(session.cwd, session).project, session.cwd
            if session.last_cwd and session.last_cwd != session.cwd:
                # It may have moved into another worktree, or only looked at another project.
                moved = self._place(session.last_cwd, session)
                folder = session.last_cwd if moved.project == project else folder
        columns = {
            "agent": agent,
            "reader": agents().get(agent, Agent).version,
            "project": project,
            "folder": folder,
            "parent": session.parent and f"{agent}:{session.parent}",
            "forked_from": session.imported_from
            or (session.forked_from and f"{agent}:{session.forked_from}"),
            "started_at": session.started_at or fallback_time,
            "updated_at": session.updated_at or fallback_time,
            "plan": msgspec.json.encode(session.plan).decode(),
            "start_commit": session.start_commit or self._head(folder, session.started_at, 0),
            "end_commit": self._head(folder, session.updated_at, _COMMIT_SLACK)
            or session.end_commit,
        }
        moments = (each.at for each in update.messages)
        stored_at = self.db.value("SELECT updated_at FROM sessions WHERE ref = ?", ref)
        columns |= clock.believable(columns, moments, fallback_time, stored_at)
        had_copies = self._drop_forgotten_copies(ref, update, columns)
        update.messages = [each for each in update.messages if each.number <= MAX_NUMBER]
        texts = [(each.number, each.role, each.text) for each in update.messages if each.searchable]
        previous = index.last_prose(self.db, ref) if update.after and texts else ""
        rows = list(index.rows_for(texts, previous))
        long = packed(each.text for each in update.messages)
        return Prepared(ref, update, columns, rows, had_copies, long)

    def _drop_forgotten_copies(self, ref: str, update: Update, columns: dict[str, Any]) -> bool:
        """Keep a forgotten session from coming back inside a fork's log."""
        stored = self.db.rows("SELECT forked_from, inherited FROM sessions WHERE ref = ?", ref)
        origin, inherited = stored[0] if stored else (None, 0)
        origin = columns["forked_from"] or origin
        inherited = max(inherited, update.session.inherited)
        if not inherited or not self.is_forgotten(origin):
            return False
        copied = [each.at for each in update.messages if each.number <= inherited and each.at]
        until = max(copied, default=-1)
        update.usage = [each for each in update.usage if (each.at or 0) > until]
        update.messages = [each for each in update.messages if each.number > inherited]
        columns |= {"forked_from": origin, "inherited": inherited}
        if prompts := [each.text for each in update.messages if each.role == "user"]:
            columns["title"] = title_of(prompts)
        else:
            columns["title"] = None
        if update.session.plan_number <= inherited:
            columns["plan"] = "[]"
        return True

    def _folder_for(self, agent: str, hint: str) -> str | None:
        known = (place.path for place in self._projects.places())
        return next((path for path in known if agents()[agent].hint_for(path) == hint), None)

    def _place(self, folder: str, session: Session) -> Place:
        remote = session.remote if folder == session.cwd else None
        key = (folder, remote, bool(session.branch))
        if key not in self._places:
            self._places[key] = self._projects.locate(*key)
        return self._places[key]

    def _head(self, folder: str | None, at: int | None, slack: int) -> str | None:
        """The commit that a checkout was on at a time. Git forgets this after 90 days."""
        if not folder or not at:
            return None
        if folder not in self._head_moves:
            checkout = find_checkout(folder) if os.path.isdir(folder) else None
            self._head_moves[folder] = checkout.head_moves() if checkout else []
        moves = reversed(self._head_moves[folder])
        return next((commit for moved_at, commit in moves if moved_at <= at + slack), None)

    def is_forgotten(self, *refs: str | None) -> bool:
        sql = f"SELECT 1 FROM forgotten WHERE ref IN ({marks(refs)})"
        return any(refs) and bool(self.db.value(sql, *refs))

    def is_foreign(self, prepared: Prepared) -> bool:
        """Whether this is a local home and the session is known to be another project's."""
        project = prepared.columns["project"]
        return not self._projects.may_hold(project or ("" if prepared.update.messages else None))

    def refusal(self, prepared: Prepared) -> str | None:
        """Why the user does not want this session kept, if they do not."""
        if self.is_forgotten(prepared.ref, trunk(prepared.ref), prepared.columns["parent"]):
            return "forgotten"
        project = prepared.columns["project"]
        if project and self._projects.canonical(project) in self._projects.excluded():
            return "excluded"
        return None

    def store(self, source: int, prepared: Prepared) -> None:
        """Add to a session, or replace it. `Growth` decides which. Call inside a transaction."""
        db, update = self.db, prepared.update
        sql = "SELECT title FROM sessions WHERE ref = ?"
        old_title = db.value(sql, prepared.ref) if update.after else None
        session = self._store_session(source, prepared)
        long = prepared.packed
        long = long | packed(each.text for each in update.messages if each.text not in long)
        db.run_many(
            """INSERT INTO stored_messages
                (id, role, kind, plain, packed, at, tool, call, key, searchable, folder, interim)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                (message_id(session, m.number), m.role, m.kind, "" if m.text in long else m.text,
                 long.get(m.text), m.at, m.tool, m.call, m.key, m.searchable, m.folder, m.interim)
                for m in update.messages
            ),
        )  # fmt: skip
        stored = {message.number for message in update.messages}
        db.run_many(
            "INSERT INTO touches (message, position, path, action) VALUES (?, ?, ?, ?)",
            (
                (message_id(session, touch.number), position, touch.path, touch.action)
                for position, touch in enumerate(update.touches)
                if touch.number in stored
            ),
        )
        outcomes = [
            (message_id(session, o.number), o.exit, o.failed, o.state) for o in update.outcomes
        ]
        db.run_many(
            "UPDATE stored_messages SET exit = ?2, failed = ?3, state = ?4 WHERE id = ?1", outcomes
        )
        # A command that wrote a file and then failed has still written it.
        failures = [(message,) for message, status, failed, _ in outcomes if failed and not status]
        db.run_many("DELETE FROM touches WHERE message = ?", failures)
        usage.store(db, session, update)
        rewound = []
        for first, last in update.rewinds:
            sql = """UPDATE stored_messages SET role = 'context', kind = 'rewound', searchable = 0
                WHERE id BETWEEN ? AND ? AND role IN ('user', 'assistant') RETURNING id"""
            rewound += db.column(sql, *id_range(session, first, last))
        if keys := [message.key for message in update.messages if message.key]:
            copies.settle(db, session, keys)
        copies.describe_by_own_turns(db, session)
        if db.value("SELECT title IS NOT ? FROM sessions WHERE id = ?", old_title, session):
            index.add_title(db, session, replace=bool(update.after))
        # After the title, since a row out of order also ends a segment.
        index.add(db, session, prepared.rows)
        for message in rewound:
            index.remove_message(db, message)

    def _store_session(self, source: int, prepared: Prepared) -> int:
        db, update = self.db, prepared.update
        columns = msgspec.structs.asdict(update.session) | prepared.columns
        columns |= clock.believable(columns, (each.at for each in update.messages))
        del columns["last_cwd"], columns["folder_hint"], columns["imported_from"]
        columns = (
            {"digest": None, "origin": None} | columns | {"ref": prepared.ref, "source": source}
        )
        sql = """SELECT id, inherited, forked_from, start_commit, end_commit
            FROM sessions WHERE ref = ?"""
        found = db.rows(sql, prepared.ref)
        if not found:
            # No RETURNING: its savepoint would end a segment of the search table.
            db.put("sessions", columns | {"indexed": 1})
            return db.connection.last_insert_rowid()
        session, inherited, forked_from, start_commit, end_commit = found[0]
        columns["start_commit"] = columns["start_commit"] or start_commit
        columns["end_commit"] = columns["end_commit"] or end_commit
        if update.after:
            columns["inherited"] = max(inherited, columns["inherited"])
            columns["forked_from"] = columns["forked_from"] or forked_from
        else:
            erase_messages(db, session)
            index.remove(db, session)
            columns["indexed"] = 1
            # Text can change while its counts and times do not. Sync and `embed` go by this.
            columns["digest"] = columns["digest"] or _checksum(update)
        assignments = ",".join(f"{name} = ?" for name in columns)
        db.run(f"UPDATE sessions SET {assignments} WHERE id = ?", *columns.values(), session)
        return int(session)


def _checksum(update: Update) -> str:
    return f"{zlib.crc32(msgspec.json.encode([update.messages, update.outcomes])):08x}"


def erase_messages(db: Database, session: int, last: int = MAX_NUMBER) -> None:
    db.run("DELETE FROM stored_messages WHERE id BETWEEN ? AND ?", *id_range(session, 0, last))
    db.run("DELETE FROM touches WHERE message BETWEEN ? AND ?", *id_range(session, 0, last))
