"""A session's checks and last commands in words."""

import re
from collections import Counter
from functools import partial

from onward.base import refs
from onward.brief import priorities
from onward.brief.layout import Section, code, listing, quoted
from onward.brief.session_text import SessionText
from onward.brief.task import task_of
from onward.history.outcomes import Outcome, is_narrow
from onward.history.standing import outline
from onward.shell import reports, verbs
from onward.shell.checks import is_tool
from onward.shell.steps import steps_in
from onward.shell.verdicts import KILLED, deciding

_WITHOUT_STATUS = {
    "unfinished": "never finished",
    "running": "left running",
    "refused": "turned down",
    "denied": "denied by the sandbox",
    "stopped": "turned down or stopped",
    "not_logged": "exit status not logged",
}
_LEFT_OPEN = _WITHOUT_STATUS.keys() - {"not_logged"}
_FORBIDS = r"(?i)\b(?:don.t|do not|never|no need to) run"
_FORMS_OF_A_CHECK = 2
_RECENT_COMMANDS = 4


class CommandText(SessionText):
    def offer(self) -> None:
        self._failures()
        self._checks()
        self._last_commands()

    def left_failing(self, facts: Section) -> None:
        """For a session that finished, and so has moved past anything but a check."""
        for failure in self._record.standing.failures():
            if failure.check and (self._is_recent(failure) or not failure.edited_since):
                lead = "Failed earlier" if _since(failure) else "Left failing"
                notes = f"{self._short(failure.run)}{_since(failure)}"
                line = f"{lead}: {self._named(failure, 100)} ({notes})"
                self._layout.offer(facts, priorities.FINISHED_FAILURE.worded(line))

    def _is_recent(self, outcome: Outcome) -> bool:
        if refs.split_message(outcome.run.ref)[0] != self._handoff.session:
            return True
        return sum(each.number > outcome.run.number for each in self._record.prompts) < 2

    def _named(self, outcome: Outcome, width: int) -> str:
        """The whole line only if it is this check and what prepares for it."""
        line = outcome.run.command
        others = [step for step in steps_in(line) if step.command.text != outcome.text]
        is_plain = all(verbs.prepares(step.command) and step.is_idle for step in others)
        is_whole = outcome.result == "failed" and is_plain and len(line) <= width
        return self._command(line if is_whole else outcome.text, width)

    def _where(self, outcome: Outcome, named: str) -> str:
        folder = self._record.relative(f"{outcome.started_in}/").rstrip("/")
        is_plain = not folder or outcome.started_in == self._record.session.cwd
        return "" if is_plain or named.startswith("`cd ") else f", in {code(folder, 80)}"

    def _failures(self) -> None:
        still = self._layout.section("### Still failing", "\n\n")
        earlier = self._layout.section("### Failed earlier", "\n\n")
        for position, failure in enumerate(self._record.standing.failures()):
            is_recent = self._is_recent(failure)
            if not failure.check and self._handoff.ended == "completed":
                continue
            status = f"exit {failure.exit}" if failure.exit else "its output reports failures"
            since = _since(failure) + ("" if is_recent else "; several requests ago")
            named = self._named(failure, 200)
            status += self._where(failure, named)
            head = f"{named} ({status}{since}; {self._short(failure.run)})"
            bare = f"{self._named(failure, 80)} ({status}{_since(failure)})"
            part = (priorities.FAILURE if is_recent else priorities.OLD_FAILURE).nth(position)
            self._layout.offer(
                earlier if _since(failure) else still,
                part.sized(partial(self._failure, bare, head, failure.output)),
            )

    def _failure(self, bare: str, head: str, output: str, most_lines: int) -> str:
        if not most_lines:
            return bare
        lines = self._record.without_root("\n".join(reports.telling_lines(output, most_lines)))
        return "\n".join(filter(None, [head, quoted(lines)]))

    def _checks(self) -> None:
        section = self._layout.section("### Checks")
        shown, lines = Counter[object](), set[str]()
        for outcome in reversed(self._record.standing.checks):
            assert outcome.check
            named = self._named(outcome, 130)
            line = f"- {named}: {_result(outcome)}{self._where(outcome, named)}"
            tool = outcome.check.tool
            if outcome.result == "failed" or line in lines:
                continue
            if is_narrow(outcome) and shown[tool] >= _FORMS_OF_A_CHECK:
                continue
            part = (
                priorities.CHECK_AGAIN if shown[tool] and is_narrow(outcome) else priorities.CHECK
            )
            self._layout.offer(section, part.nth(len(lines)).worded(line))
            shown[tool] += 1
            lines.add(line)
        if asked := self._asked_for():
            lead = "Named in the request or plan, and not run"
            self._layout.offer(
                section, priorities.CHECKS_TO_RUN.sized(partial(listing, lead, asked))
            )

    def _asked_for(self) -> list[str]:
        record = self._record
        texts = [each.text for each in (*record.prompts[-1:], *record.own("proposal")[-1:])]
        texts += [each.step for each in self._handoff.plan if each.status != "completed"]
        texts += [each.text for each in record.prompts[:1]]
        found: dict[object, str] = {}
        for line in _commands_quoted("\n".join(texts)):
            for step in steps_in(line):
                for check in step.checks:
                    if check.tool not in record.standing.tools_run:
                        found.setdefault(check.tool, step.command.text)
        return list(found.values())

    def _last_commands(self) -> None:
        """What it was doing when it stopped."""
        record, standing = self._record, self._record.standing
        section = self._layout.section("### Last commands")
        start = task_of(record, record.sessions.final_answers(record.stored)).start
        last = record.commands[-1:]
        left_open = [r for r in last if r.state in _LEFT_OPEN and r.number > self._last_prompt]
        doing = [
            run
            for run in record.commands[-40:]
            if run.number > start
            and not (run.exit or run.ref in standing.check_runs)
            and not all(step.is_idle for step in steps_in(run.command))
        ]
        left_open = [run for run in left_open if all(each.run != run for each in standing.checks)]
        latest = {
            self._command(outline(run.command, steps_in(run.command)), 130): run
            for run in doing[-_RECENT_COMMANDS:] + left_open
        }
        runs = sorted(latest.items(), key=lambda each: each[1].number)
        for back, (named, run) in zip(range(len(runs) - 1, -1, -1), runs, strict=True):
            steps = steps_in(run.command)
            has_status = all(step.has_status for step in steps[-1:]) and (
                outline(run.command, steps) == run.command or len(deciding(steps)) == len(steps)
            )
            status = _WITHOUT_STATUS.get(run.state) or ("exit 0" if has_status else "ran")
            part = priorities.RECENT_COMMAND.nth(back)
            part = priorities.UNFINISHED_COMMAND if run in left_open else part
            self._layout.offer(section, part.worded(f"- {named}: {status}"))


def _since(failure: Outcome) -> str:
    if failure.edited_since:
        return "; files were edited since" + (", and only a part was rerun" * failure.partly_passed)
    return "; only a part of it has passed since" * failure.partly_passed


def _result(outcome: Outcome) -> str:
    if outcome.result == "not_run":
        return _WITHOUT_STATUS[outcome.run.state]
    if outcome.result == "unknown" and outcome.run.exit in KILLED:
        said = f"timed out or killed (exit {outcome.run.exit})"
    elif outcome.result == "unknown":
        is_silent = outcome.run.state == "exited" and reports.is_silent(outcome.output)
        said = "printed nothing, status hidden" if is_silent else "result unknown"
    else:
        said = "exit 0" if outcome.exit == 0 else "passed"
    return said + ", but files changed since" * outcome.edited_since


def _commands_quoted(text: str) -> list[str]:
    """Code spans and the lines of shell blocks, as far as they may be a check."""
    parts = re.split(r"(?m)^[ \t]*```(.*)\n?", text)
    found: list[str] = []
    for at in range(0, len(parts), 2):
        if at % 4 == 0:
            for line in parts[at].splitlines():
                # A lone word is as often a name as a command.
                says_run = re.search(r"(?i)\b(?:run|pass|verif|green|clean)", line)
                spans = re.findall(r"`([^`]{3,200})`", re.split(_FORBIDS, line)[0])
                found += [span for span in spans if " " in span or says_run]
        elif parts[at - 1].strip() in ("", "sh", "bash", "shell", "zsh", "console"):
            found += [line.strip().removeprefix("$ ") for line in parts[at].splitlines()]
    plausible = (line for line in found if re.fullmatch(r"[a-z.][^(){}<│─]{2,200}", line))
    return [line for line in plausible if _starts_like_a_command(line)][:200]


def _starts_like_a_command(line: str) -> bool:
    """`build` and `test_fees.py` alone name a task and a file."""
    checks = [check for step in steps_in(line) for check in step.checks]
    return " " in line or line.startswith("./") or any(is_tool(each.name) for each in checks)
