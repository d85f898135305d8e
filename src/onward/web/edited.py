"""What a form changed, beside what others saved while it was open."""

import difflib
import json
import threading
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import msgspec
from starlette.responses import Response

from onward.base.errors import UsageError
from onward.web.diffs import Line
from onward.web.visit import Visit

Fields = Mapping[str, str]
_SAVING = threading.Lock()


class Conflict(NamedTuple):
    name: str
    saved: str
    yours: str

    def sides(self) -> tuple[list[Line], list[Line]]:
        """Each version whole, with the lines marked that the other lacks."""
        saved, yours = self.saved.split("\n"), self.yours.split("\n")
        left: list[Line] = []
        right: list[Line] = []
        for step, *ends in difflib.SequenceMatcher(None, saved, yours).get_opcodes():
            kinds = ("same", "same") if step == "equal" else ("removed", "added")
            left += [Line(kinds[0], line) for line in saved[ends[0] : ends[1]]]
            right += [Line(kinds[1], line) for line in yours[ends[2] : ends[3]]]
        return left, right


class Edited(NamedTuple):
    changes: dict[str, str]
    """The fields to save, with the form's side of each conflict."""
    conflicts: list[Conflict]


def in_turn(save: Callable[[Visit], Response]) -> Callable[[Visit], Response]:
    """Two tabs may save at once, and the second must see what the first saved."""

    def waiting(visit: Visit) -> Response:
        with _SAVING:
            return save(visit)

    return waiting


def as_seen(fields: Fields) -> str:
    """For a form's hidden field `seen`, which sends back what the form was opened with."""
    return json.dumps(dict(fields))


def _seen(visit: Visit) -> dict[str, str]:
    try:
        return msgspec.json.decode(visit.get("seen") or "{}", type=dict[str, str])
    except msgspec.DecodeError:
        raise UsageError("This form is out of date. Copy what you typed, and reload it.") from None


def _joined(seen: str, saved: str, yours: str) -> str:
    """Both sides' additions to a list and removals from it."""
    before, now, typed = (each.splitlines() for each in (seen, saved, yours))
    kept = [each for each in now if each in typed or each not in before]
    return "\n".join(dict.fromkeys(kept + [each for each in typed if each not in before]))


def edited(visit: Visit, typed: Fields, saved: Fields, lists: Collection[str] = ()) -> Edited:
    """Each of the fields named in `lists` has one item on each line, and cannot conflict."""
    seen, given_up = {**saved, **_seen(visit)}, visit.form.get("keep", [])
    found = Edited({}, [])
    for name, yours in typed.items():
        if name in given_up or yours == seen[name]:
            continue
        if name in lists:
            yours = _joined(seen[name], saved[name], yours)
        elif saved[name] not in (seen[name], yours):
            found.conflicts.append(Conflict(name, saved[name], yours))
        if yours != saved[name]:
            found.changes[name] = yours
    return found
