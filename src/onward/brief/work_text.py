"""What was done in a session: failures, commands and files."""

from functools import partial

from onward.brief import failures, priorities
from onward.brief.layout import code, listing, quoted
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


class WorkText(SessionText):
    def offer(self) -> None:
        self._failing()
        self._last_steps()
        self._files()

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

    def _files(self) -> None:
        layout, record, handoff = self._layout, self._record, self._handoff
        section = layout.section("### Files")
        if edited := self._edited():
            lead = "Edited, latest first" if len(edited) > 1 else "Edited"
            layout.offer(section, priorities.FILES_EDITED.sized(partial(listing, lead, edited)))
        recently = [path for number, path in record.files("read") if number > self._last_prompt]
        if read := [path for path in dict.fromkeys(reversed(recently)) if path not in edited]:
            part = priorities.FILES_READ if edited else priorities.FILES_ONLY_READ
            layout.offer(section, part.sized(partial(listing, "Read for the last request", read)))
        if record.status and handoff.uncommitted is not None:
            branch = record.status.branch
            lead = f"Uncommitted {'here ' * bool(handoff.machine)}now" + (
                f" (on {code(branch)})" if branch and handoff.branch not in (None, branch) else ""
            )
            changes = sorted(
                handoff.uncommitted, key=lambda line: line.partition(" ")[2] not in edited
            )
            layout.offer(section, priorities.UNCOMMITTED.sized(partial(listing, lead, changes)))
        start, end = record.session.start_commit, record.session.end_commit
        if end and not (start or "?").startswith(end[:7]):
            span = f"{start[:7]}..{end[:7]}" if start else end[:7]
            layout.offer(
                section, priorities.COMMITS.worded(f"Committed during the session: {code(span)}")
            )
