"""A hook as a process: its arguments and streams, its deadline, and the work that outlives it."""

import _thread
import os
import sys
import time

from onward.hooks.call import LARGEST_PAYLOAD, Call

BACKGROUND_SECONDS = 120


def named_in(arguments: list[str]) -> tuple[str, str | None]:
    """The agent and the home."""
    words = [part for word in arguments for part in _split_option(word)]
    home = words[words.index("--home") + 1] if "--home" in words[:-1] else None
    names = [word for word in words if word != home and not word.startswith("-")]
    return names[0].lower().removesuffix("-code") if names else "", home


class Hook:
    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self._in_background = "--wait" not in arguments
        self._call = Call(*named_in(arguments))
        self._printing = _thread.allocate_lock()

    def run(self, already_read: bytes) -> None:
        call = self._call
        self._watch()
        call.take(data := already_read + sys.stdin.buffer.read(LARGEST_PAYLOAD + 1))
        self._print()
        if not (call.has_more_to_do or call.lacks_a_daemon):
            return
        if not self._in_background:
            call.finish()
        elif self._detached():
            call.start_daemon()
            call.finish()
        elif sys.platform == "win32" and call.is_recording:
            call.leave_to_another()
            _run_again_detached(self._arguments, data)

    def _print(self) -> None:
        with self._printing:
            sys.stdout.buffer.write(self._call.reply())
            sys.stdout.buffer.flush()

    def _watch(self) -> None:
        def give_up() -> None:
            # The call shortens its time once it knows what it is for.
            while (left := self._call.seconds_left) > 0:
                time.sleep(min(left, 1))
            try:
                self._call.give_up()
                self._print()
            finally:
                os._exit(0)

        _thread.start_new_thread(give_up, ())

    def _detached(self) -> bool:
        """Fork. True in the child, which outlives the agent and holds none of its pipes."""
        if sys.platform == "win32" or os.fork():
            return False
        os.setsid()
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        self._call.seconds, self._printing = BACKGROUND_SECONDS, _thread.allocate_lock()
        self._watch()
        return True


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _run_again_detached(arguments: list[str], data: bytes) -> None:
    import subprocess

    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "onward", "hook", *arguments, "--wait"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdin
    process.stdin.write(data)
    process.stdin.close()


def main(arguments: list[str], already_read: bytes = b"") -> None:
    try:
        Hook(arguments).run(already_read)
    finally:
        # Nothing is left to flush, and tearing the interpreter down takes a tenth of the time.
        os._exit(0)
