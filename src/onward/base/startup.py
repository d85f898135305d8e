"""For Onward's own short-lived processes. A program that uses the library is left as it is."""

import sys
from contextlib import suppress


def import_msgspec_alone() -> None:
    """It can do without `typing_extensions`, which would take a tenth of a hook's time."""
    if "typing_extensions" in sys.modules or "msgspec" in sys.modules:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        with suppress(ImportError):
            import msgspec  # noqa: F401
    finally:
        del sys.modules["typing_extensions"]
