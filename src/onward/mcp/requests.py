"""Requests from stdin, one to a line. The SDK's own reader takes a line of any length."""

import sys

import anyio

from onward.base.errors import OnwardError
from onward.mcp.opening import LONGEST_REQUEST, next_line


class Requests(anyio.AsyncFile[str]):
    """They end at the first that is too long, since where the next one starts is not known."""

    def __init__(self, already_read: list[bytes]) -> None:
        super().__init__(sys.stdin)
        self._already_read = iter(already_read)
        self._was_too_long = False

    async def readline(self) -> str:
        line = next(self._already_read, None) or await anyio.to_thread.run_sync(next_line)
        self._was_too_long = len(line) > LONGEST_REQUEST
        return "" if self._was_too_long else line.decode(errors="replace")

    def check(self) -> None:
        if self._was_too_long:
            raise OnwardError("too_large", f"A request can be at most {LONGEST_REQUEST >> 20} MiB.")
