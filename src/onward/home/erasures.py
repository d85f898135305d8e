"""What was erased without a tombstone, or brought back despite one, in `erasures.json`.

It is in no backup and outlasts a restore, which reads it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.home.locks import locked

# The second is read if the first is lost.
_FILES = ("erasures.json", "guards/erasures.json")


class Erasures(Struct, omit_defaults=True):
    projects: dict[str, int] = {}
    """When each was erased."""
    unsent: set[str] = set()
    """Those of them that the sync remote may still hold."""
    withdrawn: set[str] = set()
    """Shared memories whose files were deleted. A checkout may bring those back."""
    masked_at: int = 0
    revived: set[str] = set()
    """Sync's keys of what a restore brought back, until the next sync has looked at them."""
    spared: set[str] = set()
    """Those of them that the remote has tombstones for. They stay, on this machine only."""


def load(home: str) -> Erasures:
    damaged = None
    for path in (Path(home, name) for name in _FILES):
        try:
            with suppress(FileNotFoundError):
                return msgspec.json.decode(path.read_bytes(), type=Erasures)
        except ValueError as error:
            damaged = damaged or f"{path} is damaged ({error}). Move it away."
    if damaged:
        raise OnwardError("damaged", damaged)
    return Erasures()


@contextmanager
def changing(home: str) -> Iterator[Erasures]:
    with locked(home, "erasures", 60):
        yield (record := load(home))
        if record != load(home):
            for path in (Path(home, name) for name in reversed(_FILES)):
                path.parent.mkdir(0o700, exist_ok=True)
                with replacing(str(path)) as file:
                    file.write(msgspec.json.encode(record))
