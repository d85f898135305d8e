"""Onward's own log: a file in the home for hooks and the daemon, and stderr for `ONWARD_DEBUG`.

`logging` is imported only when there is something to say, since every hook imports this module.
"""

import os
import time
from functools import cache

from onward.git.checkout import read_text
from onward.home.location import make_private_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    import logging

_FILE_BYTES = 256 * 1024
_home: str | None = None


def log_file(home: str) -> str:
    return os.path.join(home, "onward.log")


def log_to(home: str) -> None:
    """For a process that has nobody to tell."""
    global _home  # noqa: PLW0603
    _home = home


def logger() -> "logging.Logger":
    return _configured(_home, _is_debugging())


def debug(message: str, error: BaseException | None = None) -> None:
    if _is_debugging():
        logger().debug(message, exc_info=error)


def failures(home: str) -> list[str]:
    """The hooks' failures, oldest first. Each begins with its time."""
    lines = "\n".join(read_text(log_file(home) + ending) for ending in (".1", "")).splitlines()
    return [line.replace(" ERROR", "", 1) for line in lines if line.split(" ")[1:2] == ["ERROR"]]


def _is_debugging() -> bool:
    return os.environ.get("ONWARD_DEBUG", "").lower() not in ("", "0", "false", "no")


@cache
def _configured(home: str | None, is_debugging: bool) -> "logging.Logger":
    import logging.handlers
    from contextlib import suppress

    from onward.base.text import clean

    class Masked(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created))
            text = clean(super().format(record), 20_000).replace("\n", "\n    ")
            return f"{moment} {record.levelname} {text}"

    handlers: list[logging.Handler] = [
        logging.StreamHandler() if is_debugging else logging.NullHandler()
    ]
    if home:
        with suppress(OSError):
            make_private_folder(home)
            file = logging.handlers.RotatingFileHandler(
                log_file(home), maxBytes=_FILE_BYTES, backupCount=1, encoding="utf-8"
            )
            file.setLevel(logging.INFO)
            handlers.append(file)
    # Outside `logging`'s tree of names, so that no other program's handler gets it unmasked.
    made = logging.Logger("onward")
    for handler in handlers:
        handler.setFormatter(Masked())
        made.addHandler(handler)
    return made
