"""One deadline that all slow work draws on, so that a slow part costs only itself."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_END = ContextVar("end", default=math.inf)
_IS_OPTIONAL = ContextVar("is_optional", default=False)


class OutOfTimeError(Exception):
    """Raised only inside `optional`, which catches it."""


def left() -> float:
    return max(0, _END.get() - time.monotonic())


def share(most: float = math.inf) -> float:
    """The seconds that one wait may take. What comes after it keeps half of the time."""
    return min(most, left() if _IS_OPTIONAL.get() else left() / 2)


def missed() -> None:
    """After a wait that ran out, so that no answer is not taken for the answer no."""
    if _IS_OPTIONAL.get():
        raise OutOfTimeError


def check() -> None:
    if not left():
        missed()


@contextmanager
def within(seconds: float) -> Iterator[None]:
    token = _END.set(time.monotonic() + min(seconds, left()))
    try:
        yield
    finally:
        _END.reset(token)


@contextmanager
def optional(name: str, unread: list[str]) -> Iterator[None]:
    """Work that can be done without. If its share runs out, it stops and is named in `unread`."""
    with within(share()):
        token = _IS_OPTIONAL.set(True)
        try:
            yield
        except OutOfTimeError:
            unread += [name] * (name not in unread)
        finally:
            _IS_OPTIONAL.reset(token)
