"""What `doctor` reports."""

from msgspec import Struct

OK, ADVICE, PROBLEM, FIXED = "ok", "advice", "problem", "fixed"


class Check(Struct):
    name: str
    status: str
    detail: str
    fix: str | None = None
    """The command that mends it."""
