"""What the work on the task has produced: a summary, subagents' reports, edits and output."""

import re
from functools import partial

from onward.base.text import one_line
from onward.brief import priorities
from onward.brief.excerpts import both_ends, changes
from onward.brief.layout import code, listed, quoted
from onward.brief.task_text import TaskText
from onward.history.model import Message
from onward.history.standing import outline
from onward.shell.steps import steps_in

_REPORTS = 4
_EDITS = 6
_OUTPUTS = 4
_STEPS_SEARCHED = 40
_TELLS_SOMETHING = 40
_MISUSE = (
    r"(?im)\b(?:unrecognized|unknown|illegal|invalid|unexpected) (?:sub)?(?:command|option|flag"
    r"|argument)\b|: command not found"
)
_OLD_FILE = r"git show \S+:\S+(?: \| [^;&]*)?$"
# They answer with the agent's own instructions or notes.
_HOUSEKEEPING = r"(?i)plan_?mode|^(?:activate_)?skill$|^todo|^tool_?search$|_agent$"
SUBAGENT_TOOLS = frozenset({"task", "agent"})


class FindingsText(TaskText):
    def summary(self) -> None:
        """One from before the task describes work that has moved on, so it is only pointed to."""
        if not (summary := self._record.sessions.last(self._record.stored, "summary")):
            return
        section = self._layout.section()
        later = [each for each in self._record.prompts if each.number > summary.number]
        if summary.number > self._task.start or len(later) < 2:
            lead = "### Its own summary of the work up to then"
            self._say(section, priorities.OWN_SUMMARY, summary, lead)
        elif self._is_untold(summary):
            line = f"The agent's own summary of earlier work is {self._short(summary)}."
            self._layout.offer(section, priorities.OLD_SUMMARY.worded(line))

    def offer(self) -> None:
        sessions, stored = self._record.sessions, self._record.stored
        start = max(self._task.start, stored.inherited + 1)
        self._reports(start)
        self._edits(start)
        # A final answer has said what came of the output.
        if self._handoff.ended != "completed":
            numbers = sessions.numbers(stored, start, self._told_from - 1, tools=True)
            self._output(sessions.messages(stored, numbers[-_STEPS_SEARCHED:]))

    def _reports(self, start: int) -> None:
        record, sessions = self._record, self._record.sessions
        began = "".join(each.at or "" for each in sessions.messages(record.stored, [start]))
        reports = [
            reply
            for child in sessions.children(record.session.ref)[-_REPORTS * 2 :]
            if child.session.ended == "completed" and (child.session.updated_at or "") >= began
            if (reply := sessions.last(child, "reply")) and reply.number > child.inherited
        ]
        # Without the subagent's own log, its report is the result of the call that started it.
        results = [
            result
            for call in sessions.of_kind(record.stored, "call")
            if call.number > start and (call.tool or "").lower() in SUBAGENT_TOOLS
            if not call.failed and "run_in_background: true" not in call.text
            for result in sessions.results(record.stored, call)[-1:]
        ]
        logged = [each.text[:100] for each in reports]
        told = [each.text for each in results if not self._is_untold(each)]
        reports = [each for each in reports if not any(each.text[:100] in it for it in told)]
        reports += [each for each in results if not any(it in each.text for it in logged)]
        section = self._layout.section("### What its subagents reported", "\n\n")
        reports = sorted(reports, key=lambda each: each.at or "")[-_REPORTS:]
        for position, report in enumerate(reports, 1):
            self._say(section, priorities.SUBAGENT_REPORT.nth(len(reports) - position), report)

    def _edits(self, start: int) -> None:
        record = self._record
        files: dict[int, list[str]] = {}
        for number, path in record.edits:
            if start <= number < self._told_from:
                files.setdefault(number, []).append(path)
        plans = [each.text[:80] for each in self._task.governing if each.kind == "proposal"]
        edits = [
            each
            for each in record.sessions.messages(record.stored, list(files)[-_EDITS:])
            if each.kind == "edit" and not each.failed and changes(each.text, 300)
            if not any(plan in each.text.replace("\n+", "\n") for plan in plans)
        ]
        edits = list({changes(each.text, 300): each for each in edits}.values())
        edits.sort(key=lambda each: each.number)
        section = self._layout.section("### Last edits, oldest first", "\n\n")
        for position, edit in enumerate(edits, 1):
            back = len(edits) - position
            part = priorities.RECENT_EDIT.nth(back) if back else priorities.LAST_EDIT
            lead = f"{listed(files[edit.number], 2)} ({self._short(edit)}):"
            self._layout.offer(section, part.sized(partial(_edit, lead, edit.text)))

    def _output(self, steps: list[Message]) -> None:
        """Since the last edit. Not of files, which can be opened, nor of checks told already.

        Nor of a check that was run again, or of a slip that the agent moved past.
        """
        record = self._record
        skipped = {record.stored.ref(number) for number, _ in record.files("read")}
        skipped |= {each.ref for each in self._handoff.failing}
        skipped |= {each.run.ref for each in record.standing.checks if each.result == "passed"}
        standing = record.standing
        untried = self._checks_that_never_ran(steps)
        skipped |= standing.check_runs - {each.run.ref for each in standing.checks} - untried
        last_run = max((each.number for each in record.commands), default=0)
        since = max([self._last_prompt, *(number for number, _ in record.edits[-1:])])
        outputs = {
            call.text: (call, output)
            for call in steps
            if call.kind in ("command", "call") and call.number >= since
            if not re.match(_OLD_FILE, call.text)
            if call.ref not in skipped and (call.tool or "").lower() not in SUBAGENT_TOOLS
            if not re.search(_HOUSEKEEPING, call.tool or "") and (call.exit or not call.failed)
            if len(output := record.output(call)) > _TELLS_SOMETHING
            if call.number >= last_run or call.ref in untried or not _went_wrong(call, output)
        }
        latest = sorted(outputs.values(), key=lambda each: each[0].number)[-_OUTPUTS:]
        section = self._layout.section("### Last output", "\n\n")
        for position, (call, output) in enumerate(latest, 1):
            back = len(latest) - position
            part = priorities.RECENT_OUTPUT.nth(back) if back else priorities.LAST_OUTPUT
            what = record.without_root(call.text)
            what = outline(what, steps_in(what)) if call.kind == "command" else what
            what = what if call.kind == "command" else f"{call.tool} {one_line(what, 200)}"
            lead = f"Of {code(what, 110)} ({self._short(call)}):"
            wording = partial(_output, lead, record.without_root(output))
            self._layout.offer(section, part.sized(wording))

    def _checks_that_never_ran(self, steps: list[Message]) -> set[str]:
        """The last try at each kind of check that has no result. Its output says why."""
        standing = self._record.standing
        settled = {each.check.kind for each in standing.checks if each.check}
        tries = {
            check.kind: call.ref
            for call in steps
            if call.ref in standing.check_runs
            for step in steps_in(call.text)
            for check in step.checks
        }
        return {ref for kind, ref in tries.items() if kind not in settled}


def _went_wrong(call: Message, output: str) -> bool:
    return call.kind == "command" and bool(call.exit or re.search(_MISUSE, output[:200]))


def _edit(lead: str, edit: str, room: int) -> str:
    return f"{lead}\n{quoted(changes(edit, room))}"


def _output(lead: str, output: str, room: int) -> str:
    return f"{lead}\n{quoted(both_ends(output, room))}"
