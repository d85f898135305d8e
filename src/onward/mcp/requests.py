"""Requests from stdin, one to a line. The SDK's own reader takes a line of any length."""

import sys

import anyio

from onward.base.errors import OnwardError

# Room for the largest doc with every character escaped.
_LONGEST_REQUEST = 64 * 1024 * 1024


class Requests(anyio.AsyncFile[str]):
    """They end at the first that is too long, since where the next one starts is not known."""

    def __init__(self) -> None:
        super().__init__(sys.stdin)
        self._was_too_long = False

    async def readline(self) -> str:
        line = await anyio.to_thread.run_sync(sys.stdin.buffer.readline, _LONGEST_REQUEST + 1)
        self._was_too_long = len(line) > _LONGEST_REQUEST
        return "" if self._was_too_long else line.decode(errors="replace")

    def check(self) -> None:
        if self._was_too_long:
            raise OnwardError("too_large", f"A request can be {_LONGEST_REQUEST >> 20} MiB.")
