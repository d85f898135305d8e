"""Reading logs into the store, in one process.

Any number of processes may do this at once. Each parses without a lock, then commits a batch
together with its bookmark, unless another has moved that bookmark meanwhile.
"""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from onward.agents.contract import Batch
from onward.agents.registry import ReaderError, agents, read_log
from onward.base import times
from onward.base.errors import OnwardError, explained
from onward.base.hashes import stable_id
from onward.base.text import clean
from onward.history import erasure, sources
from onward.history.changes import Log
from onward.history.stats import ReadStats
from onward.history.writer import Prepared, Writer
from onward.home.database import Database
from onward.home.projects import Projects

# Small logs share a commit: each commit makes a segment of the search index that must be merged.
_COMMIT_BYTES = 24 * 1024 * 1024


class _Reading:
    """One log on its way in."""

    def __init__(self, db: Database, log: Log) -> None:
        self.log = log
        sql = """SELECT version, bookmark, stamp, error FROM sources
            LEFT JOIN bookmarks ON source = id WHERE name = ?"""
        found = db.rows(sql, log.name) or [(0, None, None, None)]
        self.version, self.bookmark, self.stamp, self.error = found[0]
        self.stopped = False


class _Step(NamedTuple):
    reading: _Reading
    batch: Batch
    prepared: list[Prepared]


class Reader:
    def __init__(self, db: Database, projects: Projects) -> None:
        self._db = db
        self._writer = Writer(db, projects)
        self._waiting: list[_Step] = []
        self.stats = ReadStats()

    def read(
        self,
        logs: Iterable[Log],
        deadline: float | None = None,
        advance: Callable[[int], None] = lambda size: None,
    ) -> ReadStats:
        """`deadline` is on the monotonic clock. `advance` is told of the bytes as they go."""
        for log in logs:
            left = log.size
            reading = _Reading(self._db, log)
            if _is_past(deadline):
                self.stats.behind += 1
                continue
            if reading.stamp != log.stamp:
                for size in self._steps(reading, deadline):
                    advance(min(size, left))
                    left -= min(size, left)
            advance(left)
        self._commit()
        return self.stats

    def _steps(self, reading: _Reading, deadline: float | None) -> Iterable[int]:
        log = reading.log
        try:
            for batch in read_log(agents()[log.agent], log.path, reading.bookmark):
                modified = times.from_log(log.modified / 1e9)
                updates = [
                    self._writer.prepare(log.agent, each, modified) for each in batch.updates
                ]
                self._waiting.append(_Step(reading, batch, updates))
                if (batch.more and batch.size >= _COMMIT_BYTES // 8) or sum(
                    step.batch.size for step in self._waiting
                ) >= _COMMIT_BYTES:
                    self._commit()
                yield batch.size
                if reading.stopped:
                    return
                if batch.more and _is_past(deadline):
                    self.stats.behind += 1
                    return
        except FileNotFoundError:
            return
        except (OSError, OnwardError) as error:
            self._note_failure(reading, error)

    def _note_failure(self, reading: _Reading, error: OSError | OnwardError) -> None:
        message = clean(explained(error).message)
        self.stats.warnings.append(message)
        if message != reading.error or reading.stamp:
            # A damaged file waits until it changes. After any other failure it is tried each time.
            stamp = None if isinstance(error, OSError | ReaderError) else reading.log.stamp
            with self._db.writing():
                sql = "UPDATE sources SET state = 'error', error = ?, stamp = ? WHERE id = ?"
                self._db.run(sql, message, stamp, self._source_id(reading.log))

    def _source_id(self, log: Log) -> int:
        # No RETURNING: its savepoint would end a segment of the search table at each log.
        sql = """INSERT INTO sources
            (name, agent, state, version, size, read_at, skipped, unknown)
            VALUES (?, ?, 'ok', 0, ?, ?, '{}', '{}')
            ON CONFLICT (name) DO UPDATE SET size = excluded.size, read_at = excluded.read_at"""
        self._db.run(sql, log.name, log.agent, log.size, times.now())
        return int(self._db.value("SELECT id FROM sources WHERE name = ?", log.name))

    def _commit(self) -> None:
        steps, self._waiting = self._waiting, []
        if steps:
            with self._db.writing():
                for step in steps:
                    self._store(*step)

    def _store(self, reading: _Reading, batch: Batch, updates: list[Prepared]) -> None:
        db, log = self._db, reading.log
        if (
            db.value("SELECT version FROM sources WHERE name = ?", log.name) or 0
        ) != reading.version:
            reading.stopped = True
            return
        holds_many = agents()[log.agent].holds_many(log.path)
        if updates and not holds_many and self._writer.is_foreign(updates[0]):
            db.run("INSERT OR IGNORE INTO passed_over (digest) VALUES (?)", stable_id(log.name))
            db.run(
                "DELETE FROM bookmarks WHERE source IN (SELECT id FROM sources WHERE name = ?)",
                log.name,
            )
            db.run(
                "DELETE FROM sources WHERE name = ? AND id NOT IN (SELECT source FROM sessions)",
                log.name,
            )
            reading.stopped = True
            return
        source = self._source_id(log)
        self._disown(source, [f"{log.agent}:{each}" for each in batch.disowned], log.agent)
        state = "ok"
        for position, prepared in enumerate(updates):
            if holds_many and self._writer.is_foreign(prepared):
                continue
            may_grow = batch.more and not holds_many
            refusal = self._writer.refusal(prepared) or self._rivalry(source, prepared, may_grow)
            if refusal is None:
                self._writer.store(source, prepared)
                self.stats.count(prepared.ref, prepared.update)
            elif holds_many:
                batch.skipped[f"{refusal} session"] = batch.skipped.get(f"{refusal} session", 0) + 1
            elif position == 0:
                state, reading.stopped = refusal, True
                break
        counts = [batch.skipped, batch.unknown]
        if not batch.restarted:
            before = db.rows("SELECT skipped, unknown FROM sources WHERE id = ?", source)[0]
            counts = [
                Counter(new) + Counter(msgspec.json.decode(old))
                for new, old in zip(counts, before, strict=True)
            ]
        reading.version += 1
        db.run(
            """UPDATE sources SET stamp = ?, state = ?, version = ?, error = NULL, skipped = ?,
            unknown = ? WHERE id = ?""",
            None if batch.more and not reading.stopped else log.stamp,
            state,
            reading.version,
            *(msgspec.json.encode(dict(each)).decode() for each in counts),
            source,
        )
        db.run("DELETE FROM bookmarks WHERE source = ?", source)
        if not reading.stopped and not any(each.had_forgotten_text for each in updates):
            db.put("bookmarks", {"source": source, "bookmark": batch.bookmark})
        self.stats.logs += not batch.more
        self.stats.skipped += sum(batch.skipped.values())

    def _disown(self, source: int, refs: list[str], agent: str) -> None:
        sql = "SELECT 1 FROM sessions WHERE ref = ? AND source = ?"
        if stored := [ref for ref in refs if self._db.value(sql, ref, source)]:
            erasure.drop(self._db, stored)
            # In the checkout where it was written, the same session is the user's own.
            sources.reread(self._db, "agent = ? AND skipped LIKE '%duplicate session%'", agent)

    def _rivalry(self, source: int, prepared: Prepared, more: bool) -> str | None:
        """Where two logs hold one session, as after archiving or compression, the longer wins."""
        db, update = self._db, prepared.update
        sql = """SELECT source, name, messages, sources.agent = sessions.agent
            FROM sessions JOIN sources ON sources.id = source WHERE ref = ? AND source != ?"""
        for rival, path, messages, is_log in db.rows(sql, prepared.ref, source):
            rival_exists = is_log and os.path.exists(path)
            if update.after or not (more or update.session.messages >= messages + rival_exists):
                return "duplicate"
            if not is_log or agents()[prepared.columns["agent"]].holds_many(path):
                continue
            db.run("DELETE FROM bookmarks WHERE source = ?", rival)
            sql = "UPDATE sources SET state = 'duplicate', version = version + 1 WHERE id = ?"
            db.run(sql, rival)
            alone = db.value("SELECT count(*) FROM sessions WHERE source = ?", rival) == 1
            if alone and not rival_exists:
                db.run("DELETE FROM sources WHERE id = ?", rival)
        return None


def _is_past(deadline: float | None) -> bool:
    return deadline is not None and time.monotonic() > deadline
