"""A session's times, where a wrong clock has put them in the future."""

from collections.abc import Iterable
from typing import Any

from onward.base import times

_SLACK = 5 * times.MINUTE


def believable(
    columns: dict[str, Any],
    moments: Iterable[int | None],
    written_at: int | None = None,
    stored: int | None = None,
) -> dict[str, int]:
    """The columns to correct. Nothing happens after now, or after its log was last written.

    `stored` is the time that the session was given before.
    """
    started, updated, now = columns["started_at"], columns["updated_at"], times.now()
    written = min(written_at or now, now)
    # A file that claims to be older than all that it holds may have lost its time in a copy.
    is_trusted = written >= (started or 0) or (stored is not None and stored <= written)
    limit = (written if is_trusted else now) + _SLACK
    if not updated or updated <= limit:
        return {}
    updated = max((each for each in moments if each and each <= limit), default=written)
    return {"started_at": min(started or updated, updated), "updated_at": updated}
