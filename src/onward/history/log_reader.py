"""Reading logs into the store, in one process.

Any number of processes may do this at once. Each parses without a lock, then commits a batch
together with its bookmark, unless another has moved that bookmark meanwhile.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from onward.agents.contract import Batch, Update
from onward.agents.registry import ReaderError, agents, read_log
from onward.base import refs, times
from onward.base.errors import OnwardError, explained
from onward.base.hashes import stable_id
from onward.base.text import clean
from onward.history import erasure, sources
from onward.history.changes import Log
from onward.history.growth import BEHIND, STORED, Growth, Offer
from onward.history.imports import add_update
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
        sql = """SELECT version, bookmark, stamp, error, reader, size FROM sources
            LEFT JOIN bookmarks ON source = id WHERE name = ?"""
        reader = agents()[log.agent].version
        found = db.rows(sql, log.name) or [(0, None, None, None, reader, 0)]
        self.version, bookmark, self.stamp, self.error, self.reader, self.size = found[0]
        self.is_outdated = self.reader != reader
        # A reader cannot go on from what another version of it left.
        self.bookmark = None if self.is_outdated else bookmark
        self.stopped = False


class _Step(NamedTuple):
    reading: _Reading
    batch: Batch
    prepared: list[Prepared]


class Reader:
    def __init__(self, db: Database, projects: Projects) -> None:
        self._db = db
        self._writer = Writer(db, projects)
        self._growth = Growth(self._writer)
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
            if reading.stamp != log.stamp or reading.is_outdated:
                for size in self._steps(reading, deadline):
                    advance(min(size, left))
                    left -= min(size, left)
            advance(left)
        self._commit()
        return self.stats

    def _steps(self, reading: _Reading, deadline: float | None) -> Iterable[int]:
        log = reading.log
        try:
            for batch in self._batches(reading, deadline):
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

    def _batches(self, reading: _Reading, deadline: float | None) -> Iterator[Batch]:
        """A stored session that is read from its start comes whole, to be compared as a whole."""
        log, agent = reading.log, agents()[reading.log.agent]
        held: list[Batch] = []
        for batch in read_log(agent, log.path, reading.bookmark):
            if held and agent.holds_many(log.path) and not any(it.after for it in batch.updates):
                yield _joined(held)
                held = []
            starts = (f"{log.agent}:{it.session.native_id}" for it in batch.updates if not it.after)
            if not held and not (batch.more and any(map(self._growth.has, starts))):
                yield batch
                continue
            held.append(batch)
            if batch.more and _is_past(deadline) and not agent.holds_many(log.path):
                self.stats.behind += 1
                return
        if held:
            yield _joined(held)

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
        # The parts of a session that moved are each kept or refused as their own project's.
        is_divided = any(refs.unmoved(each.ref) != each.ref for each in updates)
        if updates and not (holds_many or is_divided) and self._writer.is_foreign(updates[0]):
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
        is_unchanged = log.size == reading.size and reading.stamp in (None, log.stamp)
        offer = Offer(source, True, log.size >= reading.size, is_unchanged, is_divided=is_divided)
        state, can_go_on = "ok", not any(each.had_forgotten_text for each in updates)
        for position, prepared in enumerate(updates):
            if (holds_many or is_divided) and self._writer.is_foreign(prepared):
                can_go_on &= holds_many
                continue
            refusal = self._writer.refusal(prepared) or self._growth.take(offer, prepared)
            if refusal == STORED:
                self.stats.count(prepared.ref, prepared.update)
            elif refusal == BEHIND:
                # What it gains next may be stored already, which only a whole reading can tell.
                can_go_on &= holds_many
                reading.stopped |= batch.more and not holds_many
            elif holds_many or is_divided:
                can_go_on &= holds_many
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
        is_done = not batch.more or state != "ok"
        stamp, reader = log.stamp if is_done else None, agents()[log.agent].version
        if not is_done and reading.stamp == log.stamp:
            # Until it has all been read again, it is no changed log that a search would wait for.
            stamp, reader = log.stamp, reading.reader
        db.run(
            """UPDATE sources SET stamp = ?, state = ?, version = ?, error = NULL, skipped = ?,
            unknown = ?, reader = ? WHERE id = ?""",
            stamp,
            state,
            reading.version,
            *(msgspec.json.encode(dict(each)).decode() for each in counts),
            reader,
            source,
        )
        db.run("DELETE FROM bookmarks WHERE source = ?", source)
        if can_go_on and not reading.stopped:
            db.put("bookmarks", {"source": source, "bookmark": batch.bookmark})
        self.stats.logs += not batch.more
        self.stats.skipped += sum(batch.skipped.values())

    def _disown(self, source: int, refs: list[str], agent: str) -> None:
        sql = "SELECT 1 FROM sessions WHERE ref = ? AND source = ?"
        if stored := [ref for ref in refs if self._db.value(sql, ref, source)]:
            erasure.drop(self._db, stored)
            # In the checkout where it was written, the same session is the user's own.
            sources.reread(self._db, "agent = ? AND skipped LIKE '%duplicate session%'", agent)


def _joined(batches: list[Batch]) -> Batch:
    whole: dict[str, Update] = {}
    for batch in batches:
        for update in batch.updates:
            add_update(whole, update)
    return msgspec.structs.replace(
        batches[-1],
        updates=list(whole.values()),
        size=sum(each.size for each in batches),
        restarted=batches[0].restarted,
        skipped=dict(sum((Counter(each.skipped) for each in batches), Counter[str]())),
        unknown=dict(sum((Counter(each.unknown) for each in batches), Counter[str]())),
        disowned=[name for each in batches for name in each.disowned],
    )


def _is_past(deadline: float | None) -> bool:
    return deadline is not None and time.monotonic() > deadline
