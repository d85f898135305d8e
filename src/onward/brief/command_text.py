"""A session's checks and last commands in words."""

from functools import partial

from onward.brief import failures, priorities
from onward.brief.layout import Section, quoted
from onward.brief.session_text import SessionText

_WITHOUT_STATUS = {
    "unfinished": "never finished",
    "running": "left running",
    "refused": "turned down",
    "denied": "denied by the sandbox",
    "stopped": "turned down or stopped",
    "not_logged": "exit status not logged",
}
_LEFT_OPEN = _WITHOUT_STATUS.keys() - {"not_logged"}


class CommandText(SessionText):
    def offer(self) -> None:
        self._failing()
        self._last_steps()

    def left_failing(self, facts: Section) -> None:
        for failure in self._handoff.failing:
            if failures.is_check(failure.command) or self._is_recent(failure):
                command = self._command(failure.command, 100)
                line = f"Left failing: {command} ({self._short(failure)})"
                self._layout.offer(facts, priorities.FINISHED_FAILURE.worded(line))

    def _failing(self) -> None:
        section = self._layout.section("### Still failing", "\n\n")
        for position, failure in enumerate(self._handoff.failing):
            status = f"exit {failure.exit}" if failure.exit else "its output reports failures"
            since = "; files were edited after this run" if failure.edited_since else ""
            recent = self._is_recent(failure)
            if not recent and not failures.is_check(failure.command):
                continue
            if not recent:
                since = "; several requests ago and not run again"
            part = (priorities.FAILURE if recent else priorities.OLD_FAILURE).nth(position)
            head = (
                f"{self._command(failure.command, 200)} ({status}{since}; {self._short(failure)})"
            )
            output = next(
                self._record.output(c) for c in self._record.commands if c.ref == failure.ref
            )
            bare = f"{self._command(failure.command, 80)} ({status})"
            self._layout.offer(section, part.sized(partial(self._failure, bare, head, output)))

    def _failure(self, bare: str, head: str, output: str, most_lines: int) -> str:
        if not most_lines:
            return bare
        lines = self._record.without_root("\n".join(failures.telling_lines(output, most_lines)))
        return "\n".join(filter(None, [head, quoted(lines)]))

    def _last_steps(self) -> None:
        """What it was doing when it stopped, and the last word on whether things work."""
        layout, record = self._layout, self._record
        shown = {failure.ref for failure in self._handoff.failing}
        commands = [each for each in record.commands if each.ref not in shown]
        doing = [each for each in commands if not (each.exit or failures.only_looks(each.command))]
        chosen = {
            each.number: (priorities.RECENT_COMMAND.nth(back), each)
            for back, each in enumerate(doing[::-1][:4])
        }
        for check in [
            each for each in doing[-40:] if each.exit == 0 and failures.is_check(each.command)
        ][-1:]:
            if not failures.reports_failure(check, record.output):
                chosen[check.number] = (priorities.PASSED_CHECK, check)
        if (
            commands
            and commands[-1].state in _LEFT_OPEN
            and commands[-1].number > self._last_prompt
        ):
            chosen[commands[-1].number] = (priorities.UNFINISHED_COMMAND, commands[-1])
        last_edit = record.edits[-1][0] if record.edits else 0
        section = layout.section("### Last commands")
        repeated = {each.command: number for number, (_, each) in sorted(chosen.items())}
        for number, (part, command) in sorted(chosen.items()):
            if repeated[command.command] != number or any(
                command.command == each.command for each in self._handoff.failing
            ):
                continue
            outcome = _WITHOUT_STATUS.get(command.state) or f"exit {command.exit}"
            stale = (
                ", before the last edit"
                if part is priorities.PASSED_CHECK and last_edit > number
                else ""
            )
            layout.offer(
                section, part.worded(f"- {self._command(command.command, 130)}: {outcome}{stale}")
            )
