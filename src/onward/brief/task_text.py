"""What the parts that quote a session's messages share."""

from functools import partial

from onward.brief.handoff import Handoff, Record
from onward.brief.layout import Layout, Section, quoted
from onward.brief.parts import Part
from onward.brief.session_text import SessionText
from onward.brief.task import task_of
from onward.history.model import Message
from onward.history.schema import MAX_NUMBER
from onward.words.gist import gist, tidied

_TOO_SMALL_FOR_A_REF = 110


class TaskText(SessionText):
    def __init__(
        self, layout: Layout, record: Record, handoff: Handoff, told_from: int = MAX_NUMBER
    ) -> None:
        """Messages from number `told_from` on are in the brief already, as its conversation."""
        super().__init__(layout, record, handoff)
        self._told_from = told_from
        self._final_answers = record.sessions.final_answers(record.stored)
        self._task = task_of(record, self._final_answers)

    def _is_untold(self, message: Message) -> bool:
        is_own = message.ref.startswith(f"{self._handoff.session}/")
        return not is_own or message.number < self._told_from

    def _say(self, section: Section, part: Part, message: Message, lead: str = "") -> None:
        if self._is_untold(message):
            wording = partial(self._cited, message, message.text, lead)
            self._layout.offer(section, part.sized(wording))

    def _cited(self, message: Message, text: str, lead: str, room: int) -> str:
        """As much of the text as fits, under the ref that opens all of it."""
        shown = gist(text, room, is_reply=message.kind in ("reply", "result", "summary"))
        if room <= _TOO_SMALL_FOR_A_REF and not lead:
            return quoted(shown)
        ref = self._short(message) + ("" if shown == tidied(text) else ", shortened")
        return f"{f'{lead} ({ref})' if lead else ref}:\n{quoted(shown)}"
