"""Following one session from each failure to the run that passed, and what was done between."""

import posixpath
import re

from msgspec import Struct

from onward.base import paths
from onward.base.text import one_line
from onward.history.outcomes import Outcome, mends, repeats
from onward.history.runs import Run
from onward.lessons import remedies
from onward.lessons.errors import Error, errors_in
from onward.lessons.fixes import Observation
from onward.lessons.model import Source
from onward.shell import reports, verbs
from onward.shell.checks import folder_given
from onward.shell.folders import TEMPORARY, resolved
from onward.shell.steps import Step, steps_in
from onward.shell.verdicts import KILLED, deciding, verdicts, with_checks_by_output

_MOST_ERRORS = 8
# With more than this between a failure and a pass, nobody can say what the fix was.
_MOST_FILES = 8
_MOST_COMMANDS = 4
_MOST_PROMPTS = 2
_MOST_OPEN = 60
_SANDBOX = (
    r"(?i)operation not permitted|read-only file system|\bE(?:PERM|ROFS)\b|\bsandbox.{0,20}den"
    r"|(?:permission denied|EACCES).*cache|cache.*permission denied"
)
# No edit mends these, so one that came before the pass is chance.
_NOT_IN_THE_CODE = (
    r"(?i)no such host|resolve host|name resolution|network is unreachable|EAI_AGAIN"
    r"|\.lock\b.*exists"
    r"|permission denied|no space left"
)
_STYLE = ("rule", "format")


class _Try(Struct, eq=False):
    """One command of a line, and how it came out."""

    step: Step
    outcome: Outcome


class _Open(Struct, eq=False):
    """An error, since the last run that showed it."""

    error: Error
    failed: _Try
    written: frozenset[str]
    """What the session had edited when the error first came."""
    steps: list[Step] = []
    edits: list[tuple[int, str]] = []
    prompts: int = 0
    ended_by: _Try | None = None
    """A run that no longer had this error, though it failed with another."""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for _, path in self.edits))


class Repairs:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._open: list[_Open] = []
        self._written: set[str] = set()
        self._found: list[Observation] = []
        self._noise: dict[object, Observation] = {}

    def observations(self) -> list[Observation]:
        source = self._source
        if not source.runs:
            return []
        events: list[tuple[int, Run | str | None]] = [
            *source.sessions.files(source.stored, "edit"),
            *((each.number, None) for each in source.sessions.of_kind(source.stored, "prompt")),
            *((run.number, run) for run in source.runs),
        ]
        for number, event in sorted(events, key=lambda each: each[0]):
            if isinstance(event, Run):
                self._ran(event)
            elif event:
                self._edited(number, paths.relative(event, source.root, source.stored.session.cwd))
            else:
                for each in self._open:
                    each.prompts += 1
        return [*self._found, *self._noise.values()]

    def _edited(self, number: int, path: str) -> None:
        if paths.is_absolute(path):
            return
        self._written.add(path)
        for each in self._open:
            if not each.ended_by:
                each.edits.append((number, path))

    def _ran(self, run: Run) -> None:
        if run.state not in ("exited", "not_logged") or run.exit in KILLED:
            return
        steps = steps_in(run.command, run.folder or "")
        is_idle = all(step.is_idle for step in steps)
        output = "" if is_idle else self._source.output(run)
        steps = with_checks_by_output(steps, output)
        tries = _tries(run, steps, output)
        if any(it.outcome.result == "failed" for it in tries) and re.search(_SANDBOX, output):
            return
        for each in tries:
            if verbs.git_verb(each.step.command) == "stash" and each.step.changes_files:
                # What happens while the work is put aside says nothing about the work.
                self._open.clear()
            self._tried(each)
        working = [it.outcome for it in tries if not verbs.prepares(it.step.command)]
        if working and all(it.check and it.result == "passed" for it in working):
            for error in errors_in(output):
                if error.sort not in _STYLE:
                    bare = error._replace(line="")
                    self._noise.setdefault(error[2:4], Observation(run.ref, run.at, bare))

    def _tried(self, new: _Try) -> None:
        result, step = new.outcome.result, new.step
        same = [each for each in self._open if _is_again(new, each.failed)]
        shown = errors_in(new.outcome.output) if result == "failed" or same else []
        still = {error[2:] for error in shown}
        # `lint --fix` mends what it can even when it fails.
        if result != "failed" or (step.checks and step.changes_files):
            for each in self._open:
                is_mere_rerun = each in same and not (step.checks and step.changes_files)
                if result != "not_run" and not (each.ended_by or is_mere_rerun):
                    each.steps.append(step)
        if result == "passed":
            for each in same:
                self._open.remove(each)
                if each.error[2:] not in still:
                    self._close(each, new)
        elif result == "failed":
            earlier = {each.error[2:]: each for each in same}
            for each in same:
                if each.error[2:] in still:
                    self._open.remove(each)
                elif shown and not (step.filters or each.ended_by) and _is_past(each):
                    each.ended_by = new
            for error in shown[:_MOST_ERRORS]:
                before = earlier.get(error[2:])
                written = before.written if before else frozenset(self._written)
                self._open.append(_Open(error, new, written))
            del self._open[:-_MOST_OPEN]

    def _close(self, it: _Open, passed: _Try) -> None:
        root, failed, error = self._source.root, it.failed.outcome, it.error
        is_style = error.sort in _STYLE
        if re.match(TEMPORARY, failed.folder) and not failed.folder.startswith(root or "\0"):
            return
        form = remedies.other_form(it.failed.step, (it.ended_by or passed).step, root)
        if (
            failed.check
            and passed.outcome.check
            and passed.outcome.check.filters - failed.check.filters
        ):
            form = ""
        steps = remedies.among(it.steps, is_style, has_other_fix=bool(it.files or form))
        files = [path for path in it.files if not path.endswith(".md") or path in failed.output]
        was_confined = remedies.is_confined(it.failed.step) and not remedies.is_confined(
            passed.step
        )
        if re.search(_NOT_IN_THE_CODE, error.line) or (was_confined and error.sort == "missing"):
            files = []
        named = [path for path in files if posixpath.basename(path) in failed.output]
        if is_style:
            is_automatic = steps and (error.sort == "format" or not named)
            files, steps = ([], steps) if is_automatic else (named or files, [])
        if (files or steps) and not remedies.adds_settings(it.failed.step, passed.step):
            form = ""
        commands = list(dict.fromkeys(remedies.shown(step, root) for step in steps))
        if not (files or commands or form) or len(commands) > _MOST_COMMANDS:
            return
        if any(remedies.may_lose_work(step, root) for step in steps):
            return
        if len(files) > _MOST_FILES or (files and it.prompts > (_MOST_PROMPTS if named else 0)):
            return
        is_own_doing = bool(it.written) and (
            error.sort == "slip" or not it.written.isdisjoint(files)
        )
        self._found.append(
            Observation(
                failed.run.ref,
                failed.run.at,
                error._replace(
                    line=one_line(error.line.replace(f"{root}/", "") if root else error.line, 300)
                ),
                passed.outcome.run.ref,
                remedies.title(it.failed.step, root),
                commands,
                files,
                form,
                [path for step in steps for path in remedies.scripts(step, root)],
                is_own_doing,
                is_in_place=bool(files) and named == files and error.sort in ("slip", *_STYLE),
                change=self._change(it, files) if error.sort == "rule" else "",
                leftover=remedies.leftover(steps, error.line, root)
                if not files and error.sort == "missing"
                else "",
            )
        )

    def _change(self, it: _Open, files: list[str]) -> str:
        """How a linter's rule was satisfied, if one small edit can be told to have done it."""
        numbers = list(dict.fromkeys(number for number, path in it.edits if path in files))
        edits = self._source.sessions.messages(self._source.stored, numbers)
        hunks = [hunk for each in edits for hunk in each.text.split("\n@@")[1:]]
        if len(hunks) > 1:
            names = re.findall(r"\b[a-z]+[A-Z_]\w+|(?<=[`'])[\w.]+(?=[`'])", it.error.line)
            hunks = [hunk for hunk in hunks if any(name in hunk for name in names)]
        return remedies.change_in(hunks[-1]) if hunks else ""


def _tries(run: Run, steps: tuple[Step, ...], output: str) -> list[_Try]:
    """A line's failure is laid on a step that is no check only if no other can be to blame."""
    found = verdicts(steps, run.exit, output)
    chain = [at for at in deciding(steps) if not steps[at].is_idle]
    is_explained = any(each.result == "failed" for each in found.values())
    blamed = [at for at in chain if at not in found or found[at].result != "passed"]
    commits = [at for at in blamed if verbs.git_verb(steps[at].command) == "commit"]
    blamed = commits if commits and reports.reports_in(output) else blamed
    tries = []
    for at, step in enumerate(steps):
        result = found[at].result if at in found else "unknown"
        if (run.exit and not is_explained and blamed == [at] and step.has_status) or (
            result == "not_run" and not run.exit and chain == [at] and _complains(output)
        ):
            result = "failed"
        elif at not in found and at in chain:
            if run.exit == 0 and step.has_status:
                result = "passed"
            elif run.exit and not is_explained:
                result = "not_run"
            elif len(chain) == 1 and _complains(output):
                result = "failed"
        folder = resolved(folder_given(step.command.words), step.folder) or step.folder
        check = step.checks[0] if step.checks else None
        text = step.command.text
        tries.append(
            _Try(step, Outcome(run, text, check, folder, result, run.exit, output, step.folder))
        )
    return tries


def may_have_failed(command: str, exit: int | None, output: str) -> bool:
    """Not if it only showed a file or a log, or is known to have passed."""
    run = Run("", 0, None, command, None, exit, "exited", [])
    tries = _tries(run, with_checks_by_output(steps_in(command), output), output)
    return any(not it.step.is_idle and it.outcome.result != "passed" for it in tries)


def _complains(output: str) -> bool:
    """For a command whose status is not known."""
    return any(each.sort in ("missing", "cause") for each in errors_in(output[-1_500:]))


def _is_again(new: _Try, old: _Try) -> bool:
    if new.outcome.run is old.outcome.run:
        return False
    if new.outcome.check and old.outcome.check:
        return repeats(new.outcome, old.outcome) or mends(new.outcome, old.outcome)
    return remedies.is_same_command(new.step, old.step)


def _is_past(it: _Open) -> bool:
    """Whether the error was ended for certain. After an edit, another may only have come first."""
    has_remedy = remedies.among(it.steps, it.error.sort in _STYLE, has_other_fix=True)
    return not it.files and bool(has_remedy or it.error.sort not in _STYLE)
