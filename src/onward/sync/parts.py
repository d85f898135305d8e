"""Pushing in parts, so that a host's limit on size holds back only what is over it by itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from onward.base.errors import OnwardError
from onward.sync.exchange import Amounts
from onward.sync.mirror import Change, Mirror

_FIRST_PART_BYTES = 1_000_000
_PART_BYTES = 32_000_000
# A host that refuses this little takes nothing, and leaving things out would not help.
_SMALL_BYTES = 64_000
_TOO_LARGE = (
    r"(?i)exceeds? .{0,40}(size|limit)|too (large|big)|(HTTP|error:) 413|size limit|larger than"
)
_PROTECTED = r"(?i)protected (branch|ref)|branch \S+ is protected|GH006|GH013|TF402455"


class Parcel(NamedTuple):
    """Changes that no reader may see half of, such as the files of one session."""

    name: str
    changes: list[Change]
    amounts: dict[str, int]
    """What it adds to the fields of `Amounts`."""

    @property
    def size(self) -> int:
        return sum(len(data or b"") for _, data in self.changes)


def is_too_large(complaint: str) -> bool:
    return bool(re.search(_TOO_LARGE, complaint))


def refusal(complaint: str) -> OnwardError:
    cause = "The remote refused the push. Nothing is lost: sync again."
    if re.search(_PROTECTED, complaint):
        cause = (
            "The remote refused the push because the branch is protected. Nothing is lost:"
            " allow direct pushes to it in the host's settings, and sync again."
        )
    return OnwardError("push_refused", f"{cause} Git said: {complaint}")


class Parts:
    def __init__(
        self, mirror: Mirror, machine: str, sent: Amounts, warn: Callable[[str], None]
    ) -> None:
        self._mirror = mirror
        self._machine = machine
        self._sent = sent
        self._warn = warn
        self._most_bytes = _PART_BYTES

    def split(self, parcels: Iterable[Parcel]) -> Iterator[list[Parcel]]:
        """The first part is small, so that memories arrive even if the connection breaks."""
        part: list[Parcel] = []
        room = _FIRST_PART_BYTES
        for parcel in (each for each in parcels if each.changes):
            if part and parcel.size > room:
                yield part
                part, room = [], self._most_bytes
            part.append(parcel)
            room -= parcel.size
        if part:
            yield part

    def push(self, part: list[Parcel]) -> str | None:
        """Returns git's complaint, if nothing more can be sent."""
        changes = (change for parcel in part for change in parcel.changes)
        commit = self._mirror.draft(changes, self._machine)
        if not (complaint := self._mirror.push({self._mirror.data_branch: commit})):
            for field, amount in (each for parcel in part for each in parcel.amounts.items()):
                setattr(self._sent, field, getattr(self._sent, field) + amount)
            return None
        if not is_too_large(complaint):
            return complaint
        size = sum(parcel.size for parcel in part)
        if half := len(part) // 2:
            self._most_bytes = min(self._most_bytes, size // 2)
            return self.push(part[:half]) or self.push(part[half:])
        if size < _SMALL_BYTES or not part[0].name:
            return complaint
        self._warn(f"{part[0].name} was not sent: it is more than the host takes in one push.")
        return None
