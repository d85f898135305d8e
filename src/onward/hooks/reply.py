"""What a hook has to say so far, and its wording for the host."""

import json
import sys
from collections.abc import Callable

from onward.agents.hook_events import ECHO, Event


class Declined(BaseException):
    """The daemon drops this call, and the hook's own process makes it."""


class Reply:
    def __init__(self, event: Event, hand_over: Callable[[], None] | None = None) -> None:
        self.event = event
        self.hand_over = hand_over
        """In the daemon: has the reply printed, which must come before any record of it."""
        self.brief = ""
        self.summary = ""
        """The brief in one line, for the user."""
        self.notice: str | None = None
        self.fault = ""
        """Why the brief is missing or incomplete. The user hears of no other fault."""
        self.recalled = ""
        self.echo = ""

    def encoded(self) -> bytes:
        if self.echo:
            return _as_json({ECHO: self.echo})
        context = "\n".join(filter(None, (self.brief, self.recalled)))
        if not (context or self.fault):
            return b""
        from onward.agents.registry import agents

        if not (agent := agents().get(self.event.agent)):
            return b""
        line = self.summary if self.brief else ""
        if self.fault:
            lack = "Onward's brief may be incomplete" if self.brief else "Onward gave no brief"
            advice = "" if "`onward doctor`" in self.fault else " Run `onward doctor`."
            line = f"{lack}: {self.fault}{advice}"
        line = f"{line} {self.notice}" if line and self.notice else line
        answer = agent.hook_fault if self.fault or (line and self.notice) else agent.hook_reply
        return _as_json(answer(self.event.name, context, line))


def _as_json(fields: dict[str, object]) -> bytes:
    # PowerShell may read what it passes on in the console's code page.
    text = json.dumps(fields, ensure_ascii=sys.platform == "win32")
    return text.encode(errors="replace") + b"\n"
