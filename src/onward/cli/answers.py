"""What the daemon's worker runs: the same commands and hooks, with their output sent back."""

import gc
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from typing import TYPE_CHECKING

from onward.daemon.answering import Deliver, Installation, Request, serve
from onward.daemon.client import Printed
from onward.home import diagnostics

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_WARM = (
    *("cli.main", "cli.search", "cli.context", "history.log_reader", "lessons.recall"),
    *("hooks.relayed", "hooks.briefing", "hooks.start", "hooks.recall"),
)


class _Stream(io.RawIOBase):
    def __init__(self, number: int, printed: Printed) -> None:
        self.is_terminal = False
        self._number = number
        self._printed = printed

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self.is_terminal

    def write(self, data: "ReadableBuffer") -> int:
        self._printed.append((self._number, piece := bytes(data)))
        return len(piece)


class _Answerer:
    def __init__(self) -> None:
        # Made once, since click holds on to every stream that it has seen.
        self._printed: Printed = []
        self._streams = _Stream(1, self._printed), _Stream(2, self._printed)
        self._texts = [
            io.TextIOWrapper(io.BufferedWriter(each), "utf-8", "replace", line_buffering=True)
            for each in self._streams
        ]

    def __call__(self, request: Request, deliver: Deliver) -> None:
        diagnostics.log_to("")
        if request.payload is None:
            self._command(request, deliver)
        else:
            from onward.hooks.relayed import answer

            answer(request.arguments, request.payload, lambda reply: deliver([(1, reply)]))

    def _command(self, request: Request, deliver: Deliver) -> None:
        from onward.cli.main import invoke

        for stream, is_terminal in zip(self._streams, request.terminals, strict=True):
            stream.is_terminal = is_terminal
        try:
            with redirect_stdout(self._texts[0]), redirect_stderr(self._texts[1]):
                status = invoke(request.arguments)
            # The command meets a failure again, and words it for its terminal.
            if status == 0:
                deliver(self._printed)
        finally:
            self._printed.clear()


def main(home: str) -> None:
    gc.set_threshold(20_000)
    installation = Installation()
    for name in _WARM:
        import_module(f"onward.{name}")
    serve(home, installation, _Answerer())


if __name__ == "__main__":
    main(sys.argv[1])
