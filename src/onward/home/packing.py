"""Long texts as they are stored: each compressed by itself, so that erasing one touches no other.

zstandard is imported late, since most hooks meet no long text.
"""

from collections.abc import Iterable
from typing import Any

import apsw

# A shorter text saves a few bytes at best.
_SHORTEST = 256
_LEVEL = 5
READ_ALL = "SELECT count(text) FROM messages"


def packed(texts: Iterable[str]) -> dict[str, bytes]:
    """By text, for those that are worth it."""
    if not (long := {text for text in texts if len(text) >= _SHORTEST}):
        return {}
    from zstandard import ZstdCompressor

    compress = ZstdCompressor(_LEVEL, write_checksum=True).compress
    # The result keeps the memory of the worst case, until it is copied.
    return {text: bytes(memoryview(compress(text.encode()))) for text in long}


class Unpacker:
    """SQL's `unpacked(blob)`, for one connection."""

    def __init__(self) -> None:
        self._decompressor: Any = None

    def __call__(self, *values: Any) -> Any:
        if not self._decompressor:
            from zstandard import ZstdDecompressor

            self._decompressor = ZstdDecompressor()
        try:
            return self._decompressor.decompress(values[0])
        except Exception as error:
            # A spoiled header can also claim a size that no memory holds.
            raise apsw.CorruptError(f"a stored text cannot be read: {error}") from error
