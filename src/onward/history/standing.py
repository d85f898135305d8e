"""Where a session's checks stand: the latest result of each, and what has happened since."""

import heapq
from collections.abc import Callable, Iterable

from onward.history.outcomes import (
    Outcome,
    does_away_with,
    hides,
    is_narrow,
    is_same_tool,
    mends,
    overlaps,
    repeats,
)
from onward.history.runs import Run
from onward.shell import verbs
from onward.shell.checks import folder_given
from onward.shell.folders import resolved
from onward.shell.steps import Step, steps_in
from onward.shell.verdicts import (
    KILLED,
    Verdict,
    checked_by_hooks,
    deciding,
    runs_hooks,
    verdicts,
    with_checks_by_output,
)

_RUNS_WEIGHED = 400
_LOOKS_BEFORE_MOVING_ON = 4
# These exit with 1 to say "no".
_QUESTIONS = ("grep", "rg", "diff", "cmp", "test", "[", "which", "pgrep", "pkill", "lsof")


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
        self._before_stash: list[Outcome] | None = None
        self._current_at_stash: list[Outcome] = []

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
        self._current_at_stash = []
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
        output = self._output(run) if has_ended or run.state == "running" else ""
        steps = with_checks_by_output(steps, output)
        found = verdicts(steps, run.exit, output) if has_ended or output else {}
        if not has_ended:
            # A failure that it has printed stands. A pass so far says nothing of the rest.
            found = {at: each for at, each in found.items() if each.result == "failed"}
        for at, step in enumerate(steps):
            is_change = step.changes_files and run.state not in ("refused", "denied")
            if is_change and verbs.git_verb(step.command) == "stash":
                self._stashed(is_undone=bool({"pop", "apply"}.intersection(step.command.words)))
            elif is_change:
                self._edited()
                if run.exit == 0 and not step.checks:
                    self.checks = [each for each in self.checks if not does_away_with(step, each)]
            if runs_hooks(step) and not any(each.checks for each in steps):
                is_through = run.exit == 0 and step.has_status and at in deciding(steps)
                self._committed(output, is_through)

            verdict = found.get(at, Verdict("not_run"))
            text = " && ".join(steps[n].command.text for n in verdict.shared_with or [at])
            for check in step.checks:
                self.check_runs.add(run.ref)
                self.tools_run.add(check.tool)
                result, exit, _ = verdict
                folder = resolved(folder_given(step.command.words), step.folder) or step.folder
                outcome = Outcome(run, text, check, folder, result, exit, output, step.folder)
                self._add(outcome, is_own)
        if is_own and has_ended:
            self.last_failure, self._looks = None, 0
            is_explained = any(each.result in ("failed", "not_run") for each in found.values())
            is_explained |= bool(found) and run.exit in KILLED
            last = (steps[-1].command, *steps[-1].filters)[-1]
            is_answer = (run.exit == 1 and last.program in _QUESTIONS) or all(
                steps[at].is_idle for at in deciding(steps)
            )
            if run.exit and not (is_explained or is_answer):
                text = outline(run.command, steps)
                self.last_failure = Outcome(run, text, None, "", "failed", run.exit, output)

    def _stashed(self, is_undone: bool) -> None:
        """What was checked while the work was put aside says nothing about the work.

        Putting it aside and back is no edit.
        """
        restored = self._current_at_stash
        current = [each for each in self.checks if not each.edited_since]
        self._edited()
        if not is_undone:
            self._current_at_stash = current
        elif self._before_stash is not None:
            self.checks = [each for each in self.checks if each in self._before_stash]
            for each in restored:
                each.edited_since = False
        self._before_stash = None if is_undone else list(self.checks)

    def _committed(self, output: str, is_through: bool) -> None:
        """Hooks that were seen to run a kind of check run it for every commit."""
        kinds, is_made = checked_by_hooks(output)
        self._hooked |= kinds
        if is_through or is_made:
            for each in self.checks:
                if each.result == "passed" and each.check and each.check.kind in self._hooked:
                    each.edited_since = False
            self.checks = [
                each
                for each in self.checks
                if each.result != "failed" or not (each.check and each.check.kind in self._hooked)
            ]

    def _add(self, new: Outcome, is_own: bool) -> None:
        if new.result == "not_run":
            is_news = new.run.state not in ("exited", "not_logged")
            if is_own and is_news and not any(repeats(old, new) for old in self.checks):
                self.checks.append(new)
            return
        if any(repeats(new, old) and hides(new, old) for old in self.checks):
            return
        replaced = [
            old
            for old in self.checks
            if repeats(new, old)
            or (old.result == "failed" and mends(new, old))
            or (old.result == "not_run" and is_same_tool(new, old) and is_narrow(old))
        ]
        for old in self.checks:
            old.partly_passed |= new.result == "passed" and overlaps(new, old)
        # A subagent's run counts only as news of what the session itself ran.
        if is_own or replaced:
            self.checks = [old for old in self.checks if old not in replaced] + [new]


def outline(line: str, steps: tuple[Step, ...]) -> str:
    """The line, unless running it again could undo work. Then only what it consisted of."""
    working = [step.command for step in steps if step.command.words and not step.is_idle]
    is_unsafe = len(working) > 1 and any(map(verbs.is_unsafe_to_repeat, working))
    if len(steps) < 2 or not (is_unsafe or any(step.changes_files for step in steps)):
        return line
    return "; ".join(dict.fromkeys(f"{verbs.name_of(command)} …" for command in working))
