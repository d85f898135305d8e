"""How each check in a command line came out, from the line's status and its output."""

import re
from typing import Literal, NamedTuple

from onward.shell import reports, verbs
from onward.shell.checks import Check, checks_in, kind_of
from onward.shell.parser import program_name
from onward.shell.steps import Step, keep_all

Result = Literal["passed", "failed", "unknown", "not_run"]

_NOT_STARTED = (126, 127)
KILLED = (124, 130, 137, 141, 143)
NO_SUCH_CHECK = (
    r"(?im)^.{0,80}(?:command not found|missing script|no rule to make target [`'][\w:-]+'\."
    r"|no task \S+ found|script not found|unrecognized (?:subcommand|arguments)"
    r"|unknown (?:command|flag)|failed to spawn"
    r"|: No module named \w+$|\bcd:.*no such file|\bcd: .*can't cd)"
)
# The machine stood in its way: a sandbox, no network, or a container that is not up.
HINDERED = (
    r"(?i)operation not permitted|read-only file system|\bE(?:PERM|ROFS|AI_AGAIN|NOTFOUND)\b"
    r"|could not resolve host|failure in name resolution|network is unreachable|dns error"
    r"|UnknownHostException|connect to the docker|(?:service|container) \S+ is not running"
    r"|no such container"
)
_NO_TESTS = r"(?im)^[^\w\n]*+no tests (?:ran|found)|^No test files found|^[= ]*\d+ deselected in "


class Verdict(NamedTuple):
    result: Result
    exit: int | None = None
    """The line's status, where that is the check's own."""
    shared_with: tuple[int, ...] = ()
    """The steps of which one failed, if the output does not tell which."""


def with_checks_by_output(steps: tuple[Step, ...], output: str) -> tuple[Step, ...]:
    """A command of any name that prints a test runner's summary is a test."""
    working = [each for each in steps if not each.is_idle]
    if len(working) != 1 or (step := working[0]).checks or step.changes_files:
        return steps
    if checks_in(words := step.command.words):
        # It was set aside as saying nothing about the project.
        return steps
    if any(verbs.takes_data(word, not at) for at, word in enumerate(words[:3])) or any(
        "\n" in word or word == "-" for word in words
    ):
        return steps
    if len(steps) > 1 and any(verbs.looks(each.command) for each in steps):
        return steps
    if not any(each.kind == "test" for each in reports.reports_in(output)):
        return steps
    check = Check("test", "", " ".join([program_name(words[0]), *words[1:]]))
    return tuple(each._replace(checks=(check,)) if each is step else each for each in steps)


def verdicts(steps: tuple[Step, ...], exit: int | None, output: str) -> dict[int, Verdict]:
    """By the position of each step that is a check."""
    places = [at for at, step in enumerate(steps) if step.checks]
    said = {at: _echoed(steps, at, output) or _reported(steps, at, output) for at in places}
    found = {at: Verdict(said[at]) for at in places}
    chain = deciding(steps)
    if exit == 0:
        for at in chain:
            # A script may swallow its runner's status, but then it ends on the failure.
            last = reports.reports_in(output)[-1:]
            is_belied = len(places) == 1 and last and last[0].kind == "test" and not last[0].passed
            # A loop has only the status of its last round.
            is_looped = bool(steps[at].command.groups) and said.get(at) == "failed"
            if at in found and steps[at].has_status and not (is_belied or is_looped):
                found[at] = Verdict("passed", 0)
    elif exit is not None:
        found |= _blamed(steps, chain, said, exit, output)
    could_not_start = re.search(NO_SUCH_CHECK, output[:2_000]) or re.search(_NO_TESTS, output)
    is_hindered = (
        re.search(HINDERED, output)
        and not (reports.failed_tests(output) or reports.has_diagnosis(output))
        and all(each.kind == "all" for each in reports.reports_in(output))
    )
    for at in places:
        if found[at].result == "passed":
            did_nothing = _selected_nothing(output) and steps[at].checks[0].kind == "test"
        else:
            did_nothing = bool(is_hindered or (could_not_start and said[at] == "unknown"))
        if did_nothing:
            found[at] = Verdict("not_run")
    return found


def _selected_nothing(output: str) -> bool:
    """Go and cargo pass when a filter fits no test in any package."""
    has_none = re.search(r"\[no tests to run\]|ok\. 0 passed.* [1-9]\d* filtered out", output)
    return bool(has_none) and not re.search(r"(?m)^ok\s.*[s)]$|ok\. [1-9]\d* passed", output)


def deciding(steps: tuple[Step, ...]) -> list[int]:
    """The steps that must all succeed for the line to exit with 0."""
    last = len(steps) - 1
    if last > 0 and steps[last].command.program == "exit":
        saved = steps[last].command.words[-1].strip("${}") + "=$?"
        saving = (at for at, step in enumerate(steps) if saved in step.command.assignments)
        last = next(saving, last + 1) - 1
    if last < 0 or steps[last].then == "&":
        return []
    first = last
    while first and steps[first - 1].then == "&&":
        first -= 1
    is_fallback = first and steps[first - 1].then == "||"
    return list(range(first + bool(is_fallback), last + 1))


def _blamed(
    steps: tuple[Step, ...], chain: list[int], said: dict[int, Result], exit: int, output: str
) -> dict[int, Verdict]:
    """One step of the chain failed. Those before it passed, and those after it never ran."""
    able = [
        at
        for at in chain
        if not verbs.prepares(steps[at].command)
        and (steps[at].has_status or (steps[at].filters[-1:] and not _is_lenient(steps[at])))
    ]
    reached = max((at for at in chain if said.get(at) == "passed"), default=-1)
    suspects = [at for at in able if said.get(at) == "failed" and steps[at].has_status][:1]
    suspects = suspects or [at for at in able if at > reached] or able[-1:]
    checks = [at for at in suspects if at in said and steps[at].has_status]
    if len(checks) > 1 and reports.task_failed(output):
        # A task runner names each task as it starts it, so the last one named has failed.
        named = [at for at in checks if re.search(_announcement(steps[at].checks[0]), output)]
        checks = suspects = named[-1:] or checks
    shows_fault = reports.has_diagnosis(output) or reports.task_failed(output)
    if checks and shows_fault:
        suspects = checks
    if not suspects:
        return {}
    found = {at: Verdict("passed") for at in chain if at < suspects[0] and steps[at].has_status}
    found |= {at: Verdict("not_run") for at in chain if at > suspects[-1]}
    if exit in _NOT_STARTED:
        found |= dict.fromkeys(checks, Verdict("not_run"))
    elif checks == suspects and exit > 0 and exit not in KILLED:
        shared = tuple(checks) if len(checks) > 1 else ()
        found |= dict.fromkeys(checks, Verdict("failed", exit, shared))
    return {at: verdict for at, verdict in found.items() if at in said}


def _announcement(check: Check) -> str:
    return rf"(?m)(?:^\[|^> \S+ |script \"|: |recipe `){re.escape(check.name)}(?:[\]\"`]|$)"


def _is_lenient(step: Step) -> bool:
    return step.filters[-1].program in ("head", "tail", "tee", "cat", "sort", "wc", "sed")


def _echoed(steps: tuple[Step, ...], at: int, output: str) -> Result | None:
    """What `; echo $?` or `&& echo fine` after a check shows."""
    step, following = steps[at], steps[at + 1 : at + 2]
    if not following or following[0].command.program != "echo":
        return None
    text = " ".join(following[0].command.words[1:])
    status = r"\$\?" if step.has_status else r"\$\{PIPESTATUS\[0\]\}|\$\{?pipestatus\[1\]\}?"
    if len(parts := re.split(status, text)) == 2:
        printed = re.findall(
            rf"(?m)^{re.escape(parts[0])}(\d{{1,3}}){re.escape(parts[1])} *$", output
        )
        alike = [
            n for n, each in enumerate(steps) if each.command.words == following[0].command.words
        ]
        if len(printed) == len(alike):
            own = int(printed[alike.index(at + 1)])
            return "unknown" if own in _NOT_STARTED + KILLED else "failed" if own else "passed"
    elif step.has_status and text and step.then in ("&&", "||") and "$" not in text:
        lines = output.splitlines()
        if text in lines:
            return "passed" if step.then == "&&" else "failed"
        otherwise = steps[at + 2 : at + 3] if following[0].then == "||" else ()
        if any(" ".join(each.command.words[1:]) in lines for each in otherwise):
            return "failed"
    return None


def _reported(steps: tuple[Step, ...], at: int, output: str) -> Result:
    """What the check's own part of the output says."""
    step, others = steps[at], [each for n, each in enumerate(steps) if each.checks and n != at]
    kinds = {check.kind for check in step.checks}
    found = list(reports.reports_in(output))
    if others:
        if any(reports.task_failed(output, check.name) for check in step.checks):
            return "failed"
        own = kinds | {"all"} if "build" in kinds else kinds
        found = [each for each in found if each.kind in own or "all" in kinds]
        rivals = [n for n, each in enumerate(steps) if kinds & {c.kind for c in each.checks}]
        if len(rivals) > 1:
            if len(found) != len(rivals):
                return "unknown"
            found = [found[rivals.index(at)]]
    if any(not each.passed for each in found) or (not others and reports.task_failed(output)):
        return "failed"
    if not found:
        is_own_end = keep_all(step.filters) and all(
            each is step or verbs.prepares(each.command) for each in steps
        )
        is_fault = reports.has_diagnosis(output) or (
            is_own_end and reports.closes_on_failure(output)
        )
        return "failed" if is_fault and not others else "unknown"
    # That it compiled does not show that its tests passed.
    fitting = [
        each
        for each in found
        if each.kind != "all" or "test" not in kinds or "BUILD SUCCESS" in output
    ]
    is_whole = keep_all(step.filters) or _head_cut_nothing(step, output)
    return "passed" if any(is_whole or each.is_final for each in fitting) else "unknown"


def _head_cut_nothing(step: Step, output: str) -> bool:
    most = re.fullmatch(r"head -(?:n ?)?(\d+)", " | ".join(each.text for each in step.filters))
    return bool(most and output.count("\n") + 1 < int(most[1]))


def runs_hooks(step: Step) -> bool:
    is_commit = verbs.git_verb(step.command) == "commit"
    return is_commit and not {"-n", "--no-verify"}.intersection(step.command.words)


def checked_by_hooks(output: str) -> tuple[set[str], bool]:
    """The kinds of check that a commit's output shows, and whether it reports the commit made."""
    made = re.search(r"(?m)^\[\S+ (?:\(root-commit\) )?[0-9a-f]{7,40}\] ", output)
    before = output[: made.start()] if made else output
    kinds: set[str] = {each.kind for each in reports.reports_in(before)}
    # Hooks announce a step as a shell does, or end its line with how it went.
    steps = re.findall(r"(?m)^[$>✔✓🥊] .{0,200}|^.{0,100}\.\.(?:Passed|Failed)$", before)
    words = re.findall(r"(?<![\w/.-])[a-z][\w:-]*+(?!/|\.\w)", " ".join(steps[:60]).lower())
    return (kinds | {kind for word in set(words) if (kind := kind_of(word))}) - {"all"}, bool(made)
