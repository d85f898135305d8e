"""A hook that the daemon answers. Nothing is recorded as given until the asker has printed it."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from onward.agents import hook_events
from onward.home.hook_state import HookState
from onward.hooks.call import Call
from onward.hooks.main import BACKGROUND_SECONDS, named_in
from onward.hooks.reply import Declined, Reply


class _HeldState(HookState):
    """Its notes wait for `release`, so that a call can be dropped and made again elsewhere."""

    def __init__(self, home: str) -> None:
        super().__init__(home)
        self._held: dict[str, str] | None = {}

    def _write(self, path: str, text: str = "") -> None:
        # Hooks that run beside this one must see that a brief is under way. That note expires.
        if self._held is None or text == "briefing":
            super()._write(path, text)
        else:
            self._held[path] = text

    def release(self) -> None:
        held, self._held = self._held or {}, None
        for path, text in held.items():
            self._write(path, text)

    def claim_brief(self, agent: str, folder: str) -> str:
        if os.path.exists(self._path("launches", agent, os.path.realpath(folder))):
            raise Declined
        return ""

    def claim_session(self, agent: str, folder: str) -> None:
        self.claim_brief(agent, folder)


class _RelayedCall(Call):
    def __init__(self, agent: str, home: str | None, deliver: Callable[[bytes], None]) -> None:
        super().__init__(agent, home)
        self._deliver: Callable[[bytes], None] | None = deliver
        self._held: _HeldState | None = None

    @property
    def _state(self) -> _HeldState:
        self._held = self._held or _HeldState(self._chosen_home)
        return self._held

    def hand_over(self) -> None:
        deliver, self._deliver = self._deliver, None
        if deliver:
            self._end_brief()
            try:
                deliver(self.reply())
            except OSError:
                raise Declined from None
            self._state.release()

    def _note_fault(self, error: BaseException) -> None:
        if isinstance(error, Declined):
            raise error
        super()._note_fault(error)

    def _reply_to(self, event: hook_events.Event) -> Reply:
        return Reply(event, self.hand_over)

    def _brief(self, reply: Reply, after_compaction: bool) -> None:
        if reply.event.kind == hook_events.PROMPT:
            raise Declined  # What is recalled next depends on the record of this brief.
        super()._brief(reply, after_compaction)


def answer(arguments: list[str], payload: bytes, deliver: Callable[[bytes], None]) -> None:
    call = _RelayedCall(*named_in(arguments), deliver)
    with suppress(Declined):
        call.take(payload)
        if call.is_recording:
            return
        call.hand_over()
        if call.has_more_to_do:
            _finish_detached(call)


def _finish_detached(call: Call) -> None:
    """As the hook would have. The process in between leaves none to be waited for."""
    if sys.platform == "win32":
        raise NotImplementedError
    if between := os.fork():
        os.waitpid(between, 0)
        return
    try:
        if not os.fork():
            os.setsid()
            for stream in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            signal.alarm(BACKGROUND_SECONDS)
            call.finish()
    finally:
        os._exit(0)
