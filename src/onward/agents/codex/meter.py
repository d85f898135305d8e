"""Codex's tokens and limits. It logs a call several times over, and again in each fork."""

import re
from typing import Any

from msgspec import Struct

from onward.agents.codex.records import Item
from onward.agents.metering import amount, count, uncached
from onward.agents.shapes import as_object
from onward.agents.transcript import Transcript, field
from onward.base import times

_COUNTS = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
_TIMED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")
_WINDOWS = {24 * 60: "daily", 7 * 24 * 60: "weekly"}


class MeterState(Struct, omit_defaults=True):
    total: list[int] | None = None
    turn: str = ""
    has_records: bool = False
    """Whether this turn has a record of each call, which the running totals then only repeat."""
    total_is_inherited: bool = False
    """A fork that copies no history still counts on from its parent's total."""
    resets_at: int | None = None
    """When the limits that are used up will all have reset."""


class Meter:
    def __init__(self, transcript: Transcript, state: MeterState) -> None:
        self._transcript, self._state = transcript, state

    def turn_began(self, turn: object) -> None:
        if (named := field(turn) or "") != self._state.turn:
            self._state.turn, self._state.has_records = named, False

    def call_recorded(self, record: Item) -> None:
        self._state.has_records = True
        if not self._is_replaying():
            key = record.response_id and (record.turn_id, record.response_id)
            self._report(key, record.model, _counts(record.usage))

    def counted(self, event: Item, lineage: str) -> None:
        self._note_limits(as_object(event.rate_limits))
        info, state = as_object(event.info), self._state
        if not info:
            return
        before, last = state.total, info.get("last_token_usage")
        state.total = total = _counts(info.get("total_token_usage") or last)
        if before is None and state.total_is_inherited and self._transcript.session.spoken < 2:
            return
        if total != before and not state.has_records and not self._is_replaying():
            grown = [new - old for new, old in zip(total, before or [0] * 4, strict=True)]
            self._report((state.turn or lineage, total), None, _counts(last) if last else grown)

    def _report(self, key: object, model: object, counts: list[int]) -> None:
        sent, output, read, written = counts
        fresh = uncached(sent, read, written)
        self._transcript.usage(
            key, model, input=fresh, output=output, cache_read=read, cache_write=written
        )

    def _is_replaying(self) -> bool:
        """A copied turn is logged with a new time, but its id is older than the fork's."""
        session, turn = self._transcript.session, self._state.turn
        are_timed = _TIMED_ID.match(turn) and _TIMED_ID.match(session.native_id)
        is_copy = session.forked_from or session.parent
        return bool(is_copy and are_timed) and turn[:13] < session.native_id[:13]

    def _note_limits(self, limits: dict[str, Any]) -> None:
        transcript, session = self._transcript, self._transcript.session
        # Without ids for its turns, a copy is known only by being written all at once.
        age = (transcript.at or 0) - (session.started_at or 0)
        is_copied = session.forked_from and not self._state.turn and age < times.SECOND
        scope = field(limits.get("limit_name") or limits.get("limit_id"))
        spent = []
        for slot in ("primary", "secondary"):
            window = as_object(limits.get(slot))
            if (percent := amount(window.get("used_percent"))) is None:
                continue
            resets_at, minutes = self._reset_of(window), count(window.get("window_minutes"))
            spent += [resets_at] if resets_at and percent >= 100 else []
            if not (is_copied or self._is_replaying()):
                name = _window_name(minutes) or slot
                name = name if scope in (None, "codex") else f"{scope} {name}"
                transcript.limit(name, percent / 100, minutes, resets_at)
        self._state.resets_at = max(spent, default=None)

    def _reset_of(self, window: dict[str, Any]) -> int | None:
        at, seconds = self._transcript.at, count(window.get("resets_in_seconds"))
        stated = at + seconds * times.SECOND if at and seconds else window.get("resets_at")
        return times.from_log(stated)


def _counts(usage: object) -> list[int]:
    return [count(each) for each in map(as_object(usage).get, _COUNTS)]


def _window_name(minutes: int) -> str | None:
    """Some versions log a window as a minute short."""
    if not (hours := round(minutes / 60)):
        return f"{minutes}-minute" if minutes else None
    return _WINDOWS.get(hours * 60) or (f"{hours}-hour" if hours % 24 else f"{hours // 24}-day")
