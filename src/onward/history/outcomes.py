"""The result of one run of a check, and what a later run shows about it."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct

from onward.history.runs import Run
from onward.shell import reports, verbs
from onward.shell.checks import LAST_FAILED, Check
from onward.shell.folders import TEMPORARY
from onward.shell.steps import Step, steps_in
from onward.shell.verdicts import (
    Result,
)

_TELLING_COUNT = 5
_NOT_HERE = r"(?i)no such file|not f(?:ou|i)nd|cannot find|does not (?:exist|contain)|ENOENT"
# Their tests compile what their build does.
_COMPILERS = ("go", "cargo", "swift", "dotnet", "mvn", "gradle", "mix", "zig", "bazel")
_SHARE_TASKS = ({"npm", "yarn", "pnpm", "turbo"}, {"rake", "rails"})
_RUN_THE_TESTS = (("mvn", "verify"), ("gradle", "build"), ("gradle", "check"))


class Outcome(Struct, eq=False):
    run: Run
    text: str
    """The part of the command line that is the check."""
    check: Check | None
    """None for a failed command that is not one."""
    folder: str
    result: Result
    exit: int | None
    output: str
    started_in: str = ""
    """Differs from `folder` if an option of the command names that."""
    edited_since: bool = False
    partly_passed: bool = False
    """Whether a narrower run has passed since."""


def _paths(outcome: Outcome) -> list[str]:
    assert outcome.check
    targets = outcome.check.targets or [""]
    return [posixpath.normpath(posixpath.join(outcome.folder, each)) for each in targets]


def _is_within(path: str, wider: Iterable[str]) -> bool:
    return any(
        path == each or path.startswith((f"{each}/", f"{each}:", f"{each}.")) for each in wider
    )


def is_same_tool(new: Outcome, old: Outcome) -> bool:
    assert new.check and old.check
    return new.check.tool == old.check.tool


def is_narrow(outcome: Outcome) -> bool:
    return bool(outcome.check and outcome.check.is_narrow)


def repeats(new: Outcome, old: Outcome) -> bool:
    """Whether the new run checks all that the old one did."""
    assert new.check and old.check
    return (
        is_same_tool(new, old)
        and new.check.filters <= old.check.filters
        and new.check.limits <= old.check.limits
        and new.check.extras >= old.check.extras
        and _reaches(new, old)
        and not _ran_far_fewer(new, old)
    )


def hides(new: Outcome, old: Outcome) -> bool:
    """Whether the run only looked again at tests that failed, and lost their summary."""
    return (
        (new.result, old.result) == ("unknown", "failed")
        and not (old.edited_since or reports.is_silent(new.output))
        and bool(reports.failed_tests(old.output) or reports.failure_count(old.output))
    )


def overlaps(new: Outcome, old: Outcome) -> bool:
    """Whether the new run may have checked some of what failed in the old one."""
    assert new.check and old.check
    if not is_same_tool(new, old) or new.folder != old.folder:
        return False
    chosen = ((new.check.limits, old.check.limits), (new.check.filters, old.check.filters))
    if any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in chosen):
        return False
    places = reports.failed_places(old.output) if old.result == "failed" else set()
    files = frozenset(each.partition(":")[0] for each in new.check.targets)
    if files and places and not any(_has_place(files, place, set()) for place in places):
        return False
    if not is_narrow(new) and _ran_far_fewer(new, old):
        return False
    if any(each.endswith(test) for each in new.check.limits for test in _failed_tests(old)):
        return False
    return any(_is_within(path, _paths(old)) for path in _paths(new)) or any(
        _is_within(path, _paths(new)) for path in _paths(old)
    )


def _failed_tests(outcome: Outcome) -> set[str]:
    return reports.failed_tests(outcome.output) if outcome.result == "failed" else set()


def does_away_with(step: Step, old: Outcome) -> bool:
    """Whether it deletes the files that failed, or formats those that failed a `--check`."""
    assert old.check
    operands = [word for word in step.command.words if word[:1] != "-"]
    if old.result != "failed" or old.started_in != step.folder:
        return False
    if "rm" in operands[:2] and old.check.targets:
        removed = [posixpath.normpath(word) for word in operands[1:]]
        return all(_is_within(each, removed) for each in old.check.targets)
    checked = [word for each in steps_in(old.text) for word in each.command.words]
    is_same = operands == [word for word in checked if word[:1] != "-"]
    return is_same and not verbs.CHECK_OPTIONS.isdisjoint(checked)


def _ran_far_fewer(new: Outcome, old: Outcome) -> bool:
    """Whether the counts show other tests, chosen by a word or option whose meaning is unknown."""
    if new.text == old.text or old.result != "failed":
        return False
    return 0 < 2 * reports.count_of_tests(new.output) < reports.count_of_tests(old.output)


def _reaches(new: Outcome, old: Outcome) -> bool:
    assert new.check and old.check
    if new.folder != old.folder and not new.check.targets and not old.check.targets:
        # A task of the same name in another folder is another task.
        return not new.check.runner and _is_within(old.folder, [new.folder])
    return all(_is_within(path, _paths(new)) for path in _paths(old))


def mends(new: Outcome, old: Outcome) -> bool:
    """Whether a run that is not a repeat still shows that what failed works."""
    assert new.check and old.check
    if is_same_tool(new, old) and _was_misplaced(new, old):
        return True
    if new.result != "passed" or not new.check.limits - LAST_FAILED <= old.check.limits:
        return False
    if is_same_tool(new, old) and old.check.extras and not new.check.extras:
        return False
    if old.check.kind == "all" and reports.task_failed(old.output, new.check.name):
        return not is_narrow(new) and new.folder == old.folder
    if not (is_same_tool(new, old) or _stands_in(new, old)):
        return False
    tests, places = reports.failed_tests(old.output), reports.failed_places(old.output)
    if reports.failure_count(old.output) > len(tests):
        tests, places = set(), set()
    if not new.check.filters <= old.check.filters:
        did_not_compile = not tests and old.edited_since and reports.has_diagnosis(old.output)
        is_chosen = tests and all(_selects(new.check.filters, test) for test in tests)
        if not (is_chosen or did_not_compile):
            return False
    is_chosen_few = bool(new.check.filters or new.check.limits & LAST_FAILED)
    return ((is_chosen_few or not _ran_far_fewer(new, old)) and _reaches(new, old)) or (
        bool(places) and all(_has_place(new.check.targets, place, tests) for place in places)
    )


def _was_misplaced(new: Outcome, old: Outcome) -> bool:
    """Whether the old run was in a scratch copy, or failed for being in the wrong folder."""
    assert new.check and old.check
    if re.match(TEMPORARY, old.folder) and not re.match(TEMPORARY, new.folder):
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
    if new.check.runner == old.check.runner:
        if old.check.kind == "build" and new.check.runner in _COMPILERS:
            return True
        if old.check.kind == "test" and new.check.task in _RUN_THE_TESTS:
            return True
        if new.check.kind == old.check.kind:
            return False
    elif (
        any({new.check.runner, old.check.runner} <= each for each in _SHARE_TASKS)
        and new.check.name == old.check.name
    ):
        return True
    has_passed = any(each[:2] == (old.check.kind, True) for each in reports.reports_in(new.output))
    if not old.check.runner and has_passed and re.search(_mention(old.check), new.output):
        return True
    if new.check.kind not in (old.check.kind, "all") and old.check.kind != "all":
        return False
    if new.check.kind == "all" and re.search(_mention(old.check), new.output):
        return True
    if old.check.kind != "all" and (
        re.search(_mention(old.check), new.output) or re.search(_mention(new.check), old.output)
    ):
        return True
    # As many tests, give or take one that was added, are the same tests.
    before, after = reports.count_of_tests(old.output), reports.count_of_tests(new.output)
    if _TELLING_COUNT <= before <= after <= before + 1:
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
    if len(tests) == 1:
        files = {re.sub(r":\d+$", "", each) for each in files}
    return any(f"/{each}/" in f"/{place}/" for each in files) or (
        bool(tests) and all(f"{place}::{test}" in targets for test in tests)
    )
