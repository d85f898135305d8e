"""Finding credentials in text, in time that is linear in its length.

When the rules find more, raise their version: see `home/migrations/masks.py`.
"""

from collections.abc import Iterator
from functools import lru_cache

from onward.base.redaction.values import Found

_SHORTEST = 8
_LONGEST_REMEMBERED = 500


def find_secrets(text: str) -> Iterator[Found]:
    """Each credential's place and the name of its rule. Places can overlap."""
    # Most searches and briefs only read what was masked before, and so never load the rules.
    from onward.base.redaction import scan

    return scan.find(text) if len(text) >= _SHORTEST else iter(())


def redact(text: str) -> str:
    """Replace each credential with the name of its rule."""
    if len(text) < _SHORTEST:
        return text
    return _remembered(text) if len(text) <= _LONGEST_REMEMBERED else _redacted(text)


@lru_cache(maxsize=2_048)
def _remembered(text: str) -> str:
    """Folders, branches and titles come with every line of a log."""
    return _redacted(text)


def _redacted(text: str) -> str:
    pieces = []
    done = 0
    for (start, end), name in sorted(find_secrets(text), key=lambda found: found[0][0]):
        if start >= done:
            pieces += [text[done:start], f"[redacted:{name}]"]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
