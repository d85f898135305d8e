"""Logs in which one value at a time is of the wrong kind."""

WRONG_VALUES = (None, -1, 1e300, "", "\x00\ud800%00", [], [None, [1]], {"a": {}})


def mangled(value):
    """Each copy of a JSON value in which one part, or the whole, is replaced."""
    yield from WRONG_VALUES
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: wrong} for wrong in mangled(inner))
    elif isinstance(value, list):
        for at, inner in enumerate(value):
            yield from ([*value[:at], wrong, *value[at + 1 :]] for wrong in mangled(inner))
