"""Where a session's checks stand: the latest result of each, and what has happened since."""

import heapq
import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from onward.history.runs import Run
from onward.shell import reports
from onward.shell.checks import Check
from onward.shell.steps import Step, steps_in
from onward.shell.verdicts import (
    Result,
    Verdict,
    checked_by_hooks,
    deciding,
    runs_hooks,
    verdicts,
    with_checks_by_output,
)

_RUNS_WEIGHED = 400
_LOOKS_BEFORE_MOVING_ON = 4
_TEMPORARY = r"(?:/private)?/(?:tmp|var/folders)/"
_NOT_HERE = r"(?i)no such file|not f(?:ou|i)nd|cannot find|does not (?:exist|contain)|ENOENT"
# These exit with 1 to say "no".
_QUESTIONS = ("grep", "rg", "diff", "cmp", "test", "[", "which", "pgrep", "pkill", "lsof")
# Their tests compile what their build does.
_COMPILERS = ("go", "cargo", "swift", "dotnet", "mvn", "gradle", "gradlew", "mix", "zig")


@dataclass(eq=False)
class Outcome:
    run: Run
    text: str
    """The part of the command line that is the check."""
    check: Check | None
    """None for a failed command that is not one."""
    folder: str
    result: Result
    exit: int | None
    output: str
    edited_since: bool = False
    partly_passed: bool = False
    """Whether a narrower run has passed since."""


class Standing:
    def __init__(self, output: Callable[[Run], str]) -> None:
        self._output = output
        self.checks: list[Outcome] = []
        """Oldest first."""
        self.last_failure: Outcome | None = None
        """A command other than a check that failed, unless the agent has moved past it."""
        self.check_runs: set[str] = set()
        self.tools_run: set[object] = set()
        """Subagents' too."""
        self._looks = 0
        self._hooked: set[str] = set()

    def follow(
        self, own: list[Run], edits: list[int], others: Iterable[tuple[str, Run | None]]
    ) -> None:
        """`edits` are message numbers. `others` are subagents' runs and edits, with their times."""
        times, at = {}, ""
        for run in own:
            times[run.number] = at = run.at or at
        waiting = sorted(edits, reverse=True)
        events = [(times[run.number], run) for run in own[-_RUNS_WEIGHED:]]
        mine = {run.ref for run in own}
        by_time = sorted(others, key=lambda event: event[0])[-_RUNS_WEIGHED:]
        for _, event in heapq.merge(events, by_time, key=lambda event: event[0]):
            is_own = event is not None and event.ref in mine
            while event and is_own and waiting and waiting[-1] <= event.number:
                waiting.pop()
                self._edited()
            if event:
                self._ran(event, is_own)
            else:
                self._edited()
        if waiting:
            self._edited()

    def failures(self) -> list[Outcome]:
        """Latest first, and one for each thing to run."""
        failed = [each for each in self.checks if each.result == "failed"]
        failed += [self.last_failure] if self.last_failure else []
        return list({(each.run.ref, each.text): each for each in reversed(failed)}.values())

    def _edited(self) -> None:
        for each in filter(None, (*self.checks, self.last_failure)):
            each.edited_since = True

    def _ran(self, run: Run, is_own: bool) -> None:
        steps = steps_in(run.command, run.folder or "")
        if all(step.is_idle for step in steps):
            self._looks += is_own
            if self._looks > _LOOKS_BEFORE_MOVING_ON:
                self.last_failure = None
            return
        has_ended = run.state in ("exited", "not_logged")
        output = self._output(run) if has_ended else ""
        steps = with_checks_by_output(steps, output)
        found = verdicts(steps, run.exit, output) if has_ended else {}
        for at, step in enumerate(steps):
            if step.changes_files and run.state not in ("refused", "denied"):
                self._edited()
            if runs_hooks(step) and not any(each.checks for each in steps):
                is_through = run.exit == 0 and step.has_status and at in deciding(steps)
                self._committed(output, is_through)

            verdict = found.get(at, Verdict("not_run"))
            text = " && ".join(steps[n].command.text for n in verdict.shared_with or [at])
            for check in step.checks:
                self.check_runs.add(run.ref)
                self.tools_run.add(check[:3])
                result, exit, _ = verdict
                self._add(Outcome(run, text, check, step.folder, result, exit, output), is_own)
        if is_own and has_ended:
            self.last_failure, self._looks = None, 0
            is_explained = any(each.result in ("failed", "not_run") for each in found.values())
            last = (steps[-1].command, *steps[-1].filters)[-1]
            is_answer = (run.exit == 1 and last.program in _QUESTIONS) or all(
                steps[at].is_idle for at in deciding(steps)
            )
            if run.exit and not (is_explained or is_answer):
                text = outline(run.command, steps)
                self.last_failure = Outcome(run, text, None, "", "failed", run.exit, output)

    def _committed(self, output: str, is_through: bool) -> None:
        """Hooks that were seen to run a kind of check run it for every commit."""
        kinds, is_made = checked_by_hooks(output)
        self._hooked |= kinds
        if is_through or is_made:
            self.checks = [
                each
                for each in self.checks
                if each.result != "failed" or not (each.check and each.check.kind in self._hooked)
            ]

    def _add(self, new: Outcome, is_own: bool) -> None:
        if new.result == "not_run":
            is_news = new.run.state not in ("exited", "not_logged")
            if is_own and is_news and not any(_repeats(old, new) for old in self.checks):
                self.checks.append(new)
            return
        replaced = [
            old
            for old in self.checks
            if _repeats(new, old)
            or (old.result == "failed" and _mends(new, old))
            or (old.result == "not_run" and _is_same_tool(new, old) and _is_narrow(old))
        ]
        for old in self.checks:
            is_part = new.result == "passed" and new.folder == old.folder
            old.partly_passed |= is_part and _is_same_tool(new, old)
        # A subagent's run counts only as news of what the session itself ran.
        if is_own or replaced:
            self.checks = [old for old in self.checks if old not in replaced] + [new]


def outline(line: str, steps: tuple[Step, ...]) -> str:
    """The line, unless running it again could undo work. Then only what it consisted of."""
    if len(steps) < 2 or not any(step.changes_files for step in steps):
        return line
    working = [step.command.words for step in steps if not step.is_idle]
    return "; ".join(
        " ".join(words[: 1 + (words[0] == "git")]) + " …" for words in working if words
    )


def _paths(outcome: Outcome) -> list[str]:
    assert outcome.check
    targets = outcome.check.targets or [""]
    return [posixpath.normpath(posixpath.join(outcome.folder, each)) for each in targets]


def _is_within(path: str, wider: Iterable[str]) -> bool:
    return any(path == each or path.startswith((f"{each}/", f"{each}::")) for each in wider)


def _is_same_tool(new: Outcome, old: Outcome) -> bool:
    assert new.check and old.check
    return new.check[:3] == old.check[:3]


def _is_narrow(outcome: Outcome) -> bool:
    return bool(outcome.check and any(outcome.check[3:]))


def _repeats(new: Outcome, old: Outcome) -> bool:
    """Whether the new run checks all that the old one did."""
    assert new.check and old.check
    return (
        _is_same_tool(new, old)
        and new.check.filters <= old.check.filters
        and new.check.limits <= old.check.limits
        and _reaches(new, old)
    )


def _reaches(new: Outcome, old: Outcome) -> bool:
    assert new.check and old.check
    if new.folder != old.folder and not new.check.targets and not old.check.targets:
        # A task of the same name in another folder is another task.
        return not new.check.runner and _is_within(old.folder, [new.folder])
    return all(_is_within(path, _paths(new)) for path in _paths(old))


def _mends(new: Outcome, old: Outcome) -> bool:
    """Whether a run that is not a repeat still shows that what failed works."""
    assert new.check and old.check
    if _is_same_tool(new, old) and _was_misplaced(new, old):
        return True
    if new.result != "passed" or not new.check.limits <= old.check.limits:
        return False
    if old.check.kind == "all" and reports.task_failed(old.output, new.check.name):
        return not any(new.check[3:]) and new.folder == old.folder
    if not (_is_same_tool(new, old) or _stands_in(new, old)):
        return False
    tests, places = reports.failed_tests(old.output), reports.failed_places(old.output)
    if reports.failure_count(old.output) > len(tests):
        tests, places = set(), set()
    if not new.check.filters <= old.check.filters:
        did_not_compile = not tests and old.edited_since and reports.has_diagnosis(old.output)
        is_chosen = tests and all(_selects(new.check.filters, test) for test in tests)
        if not (is_chosen or did_not_compile):
            return False
    return _reaches(new, old) or (
        bool(places) and all(_has_place(new.check.targets, place, tests) for place in places)
    )


def _was_misplaced(new: Outcome, old: Outcome) -> bool:
    """Whether the old run was in a scratch copy, or failed for being in the wrong folder."""
    assert new.check and old.check
    if re.match(_TEMPORARY, old.folder) and not re.match(_TEMPORARY, new.folder):
        return True
    is_nested = _is_within(new.folder, [old.folder]) or _is_within(old.folder, [new.folder])
    is_same = new.check == old.check or (
        bool(old.check.targets)
        and all(any(p.endswith(f"/{each}") for p in _paths(new)) for each in old.check.targets)
    )
    is_elsewhere = is_nested and is_same and _paths(new) != _paths(old)
    return is_elsewhere and bool(re.search(_NOT_HERE, old.output[:1_000]))


def _stands_in(new: Outcome, old: Outcome) -> bool:
    """Whether a task ran the other's tool, going by what the two printed."""
    assert new.check and old.check
    if new.check.runner == old.check.runner and new.check.kind == old.check.kind:
        return False
    if old.check.kind == "build" and new.check.runner == old.check.runner in _COMPILERS:
        return True
    if new.check.kind not in (old.check.kind, "all") and old.check.kind != "all":
        return False
    if new.check.kind == "all" and re.search(_mention(old.check), new.output):
        return True
    if old.check.kind != "all" and (
        re.search(_mention(old.check), new.output) or re.search(_mention(new.check), old.output)
    ):
        return True
    failed = {each.form for each in reports.reports_in(old.output) if not each.passed}
    passed = {each.form for each in reports.reports_in(new.output)}
    return bool(failed) and -1 not in failed and failed <= passed


def _mention(check: Check) -> str:
    name = re.escape(check.name)
    named = rf"{re.escape(check.runner)} (?:run )?{name}|^\[{name}\]" if check.runner else name
    return rf"(?m)(?<![\w/.-])(?:{named})(?![\w:/.-])"


def _selects(filters: frozenset[str], test: str) -> bool:
    """Patterns come from a log, so they are compared as text and never compiled."""
    parts = [part for each in filters if "not " not in each for part in re.split(r"\|| or ", each)]
    with suppress(ValueError):
        stem, group = next(iter(filters)).strip("^$)").split("(")
        parts += [stem + part for part in group.split("|")]
    return any((word := part.strip("^$()* ").removesuffix(".")) and word in test for part in parts)


def _has_place(targets: frozenset[str], place: str, tests: set[str]) -> bool:
    files = {target for target in targets if "::" not in target}
    return any(f"/{each}/" in f"/{place}/" for each in files) or (
        bool(tests) and all(f"{place}::{test}" in targets for test in tests)
    )
