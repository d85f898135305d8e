"""The end of a session nearly whole and in order, for a brief that has the room."""

from collections.abc import Iterator

from onward.brief import priorities
from onward.brief.excerpts import both_ends, changes
from onward.brief.findings_text import SUBAGENT_TOOLS
from onward.brief.layout import code, listed, quoted
from onward.brief.task_text import TaskText
from onward.history.model import Message
from onward.history.schema import MAX_NUMBER
from onward.words.sentences import size

_LEAST_ROOM = 24_000
_KEPT_FOR_THE_REST = 8_000
_PAGE = 200
_GENEROUS = 5
_COMMAND, _OUTPUT, _EDIT, _REPORT = 400, 700, 2_500, 6_000
_SPEAKERS = {
    "prompt": "**User**",
    "task": "**Task**",
    "slash_command": "**User**",
    "reply": "**Agent**",
    "proposal": "**Proposed plan**",
    "question": "**Question**",
    "summary": "**Its own summary**",
}


class ConversationText(TaskText):
    def entries(self) -> tuple[int, list[str]]:
        """The number of the first message that fits, and the text of those from there on."""
        if self._layout.room < _LEAST_ROOM:
            return MAX_NUMBER, []
        return self._fitting(_GENEROUS, only_whole=True) or self._fitting(1) or (MAX_NUMBER, [])

    def _fitting(self, scale: int, only_whole: bool = False) -> tuple[int, list[str]] | None:
        """`scale` multiplies how much of each output and edit is shown."""
        room = self._layout.room - _KEPT_FOR_THE_REST
        # The request keeps its room until the conversation reaches back to it.
        request = filter(None, [self._task.latest, *self._task.governing])
        owed = {each.number: size(each.text) for each in request}
        first, entries = MAX_NUMBER, []
        for number, entry in self._newest_first(room // 4, scale):
            owed.pop(number, None)
            room -= size(entry) + 2
            if room < min(sum(owed.values()), self._layout.room // 3):
                if only_whole:
                    return None
                break
            first = number
            entries.append(entry)
        return first, entries[::-1]

    def offer(self, entries: list[str]) -> None:
        if entries:
            section = self._layout.section("### The conversation up to its end, oldest first")
            self._layout.offer(section, priorities.CONVERSATION.worded("\n\n".join(entries)))

    def _newest_first(self, longest: int, scale: int) -> Iterator[tuple[int, str]]:
        record, sessions, stored = self._record, self._record.sessions, self._record.stored
        files: dict[int, list[str]] = {}
        for number, path in record.edits + record.files("read"):
            files.setdefault(number, []).append(path)
        numbers = sessions.numbers(stored, stored.inherited + 1, MAX_NUMBER, tools=True)
        outputs: dict[str, str] = {}
        for end in range(len(numbers), 0, -_PAGE):
            for each in reversed(sessions.messages(stored, numbers[max(0, end - _PAGE) : end])):
                if each.call:
                    outputs[each.call] = f"{each.text}\n{outputs.get(each.call, '')}"
                    continue
                output = record.without_root(outputs.pop(each.ref, ""))
                if entry := self._entry(each, files.get(each.number, []), output, longest, scale):
                    yield each.number, entry

    def _entry(
        self, message: Message, files: list[str], output: str, longest: int, scale: int
    ) -> str:
        kind, ref, text = (
            message.kind,
            self._short(message),
            self._record.without_root(message.text),
        )
        if kind in _SPEAKERS or message in self._task.governing:
            lead = _SPEAKERS.get(kind, "That command stands for")
            lead = lead.replace("User", self._person) if self._handoff.owner else lead
            said = self._cited(message, message.text, lead, longest)
            return said + _below("\n\nThe answer:", both_ends(output, _OUTPUT))
        if kind == "edit" and not message.failed:
            return f"Edited {listed(files, 5)} ({ref}):{_below('', changes(text, _EDIT * scale))}"
        if kind == "read" and files and not message.failed:
            return f"Read {listed(files, 5)} ({ref})."
        if kind not in ("command", "call", "edit", "read"):
            return ""
        # A status of 0 may be a pipe's, so only the output speaks for such a run.
        status = f", exit {message.exit}" if message.exit else ", failed" * message.failed
        if kind == "command":
            only_reads = (
                files and not message.failed and message.number not in dict(self._record.edits)
            )
            shown = "" if only_reads else both_ends(output, _OUTPUT * scale)
            if "\n" in text or len(text) > _COMMAND:
                script = _below(":", both_ends(text, _EDIT * scale))
                return f"Ran this ({ref}{status}){script}" + _below("\n\nIts output:", shown)
            return f"Ran {code(text, _COMMAND)} ({ref}{status}){_below(':', shown)}"
        is_report = (message.tool or "").lower() in SUBAGENT_TOOLS
        shown = both_ends(output, (_REPORT if is_report else _OUTPUT) * scale)
        return f"Called {code(f'{message.tool} {text}', 200)} ({ref}{status}){_below(':', shown)}"


def _below(lead: str, text: str) -> str:
    return f"{lead}\n{quoted(text)}" if text else ""
