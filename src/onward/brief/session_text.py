"""What the parts of a handoff share: the session, and how they refer to things in it."""

from onward.base import paths, refs
from onward.brief.handoff import Handoff, Record
from onward.brief.layout import Layout, code, inline
from onward.history.model import Message
from onward.history.runs import Run


class SessionText:
    def __init__(self, layout: Layout, record: Record, handoff: Handoff) -> None:
        self._layout = layout
        self._record = record
        self._handoff = handoff
        self._ref = inline(record.sessions.short(handoff.session))
        # What a colleague asked must not read as this user's request.
        self._person = code(handoff.owner, 60) if handoff.owner else "the user"
        self._last_prompt = record.prompts[-1].number if record.prompts else 0

    def _short(self, message: Message | Run) -> str:
        session, number = refs.split_message(message.ref)
        own = session == self._handoff.session
        return f"{self._ref}/{number}" if own else inline(self._record.sessions.short(message.ref))

    def _command(self, command: str, width: int) -> str:
        """As it was run if it fits, since it may be run again."""
        return code(command if len(command) <= width else self._record.without_root(command), width)

    def _edited(self) -> list[str]:
        """Latest first, and the project's own files before others."""
        own = [path for _, path in reversed(self._record.edits)]
        return sorted(
            dict.fromkeys(own + self._handoff.subagent_files_edited), key=paths.is_absolute
        )
