"""What a check's output says: its verdict, and what is at fault."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from onward.base.text import one_line
from onward.shell.checks import Kind

_SOME = r"[1-9]\d*"
_BAD = r"(?:fail(?:ed|ing|ures?|s)?|errors?|errored)"
# A line of counts, as nearly every test runner ends with. Then what makes it a failure.
_COUNTS = (
    r"(?:(?:Tests?(?: Suites| Files)?|Summary|Results?|test result)\b[^\d\n]{0,20}(?:[\d.]+s\] )?)?"
    r"(?:\d+ tests? run: )?"
    r"\d+ (?:(?:doc)?tests? |specs? |checks? )?(?:pass(?:ed|ing)?|fail(?:ed|ing)?)"
    r"(?:$|[,;.]| +[(|\d]| in \d)"
    r"|(?:Executed )?\d+ (?:(?:doc)?tests?|examples?|runs?|specs?|properties)\b.*\b\d+ "
    r"(?:fail|passed)|\d+ errors? in \d"
    r"|(?:\[\w+\] )?(?:Tests run|Tests|Total tests|Passed! .*Failed|Failed! .*Failed): +\d+,"
    r"|(?:fail|pass) \d+$|\d+% tests passed|(?:ok|FAILED) \| \d+ passed"
    r"|(?:Passed|Failed): Total \d+, |Executed \d+ out of \d+ tests?: "
)
_COUNTS_FAILURE = (
    rf"(?i)(?<![\d.])\b{_SOME} (?:tests? )?{_BAD}\b(?!:)|\b{_BAD}: +{_SOME}|^fail {_SOME}"
    r"|^Failed: Total"
)
# Kind, the line of a pass, the line of a failure. `all` fits a check of any kind.
_SUMMARIES: tuple[tuple[Kind, str, str], ...] = (
    ("test", r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))|PASS$", r"FAIL(?:$|\t)|--- FAIL: "),
    ("test", r"OK(?: \(.*\))?$", r"FAILED \((?:failures|errors)=|(?:FAILURES|ERRORS)!$"),
    (
        "test",
        r"(?:[\d:]+ [-+~\d ]+: )?All tests passed|Test run with .* passed|TEST SUCCEEDED"
        r"|PASSED +\] \d+ test",
        r"Some tests failed|Test run with .* failed|TEST FAILED|FAILED +\] \d+ test",
    ),
    (
        "types",
        r"Success: no issues found|0 errors, \d+ warnings?, \d+ |OK\] No errors",
        rf"Found {_SOME} (?:errors? in |diagnostics?)|{_SOME} errors?, \d+ warnings?, \d+ "
        r"|.*\berror TS\d+:",
    ),
    (
        "lint",
        r"All checks passed|0 issues\.|\d+ problems? \(0 errors|No ESLint warnings or errors"
        r"|\d+ files? inspected, no offenses|Found \d+ errors? \(\d+ fixed, 0 remaining"
        r"|\d+ files? inspected, (?P<all>\d+) offenses? detected, (?P=all) offenses? corrected"
        r"|Checked \d+ files? in .*(?:No fixes applied|Fixed \d+)|All matched files use",
        rf"{_SOME} issues?:|\d+ problems? \({_SOME} error"
        rf"|\d+ files? inspected, (?P<n>{_SOME}) offense(?!s? detected, (?P=n) offenses? corr)"
        rf"|Found {_SOME} errors?(?:\.| \(\d+ fixed, {_SOME})|\d+ files? would be reformatted",
    ),
    (
        "all",
        r"(?:INFO\] )?BUILD SUCCE|Build (?:succeeded|complete)|Compiled successfully|built in \d"
        r"|Finished .* target\(s\) in",
        r"(?:INFO\] )?(?:BUILD|Build) FAIL|error: could not compile|Failed to compile"
        r"|ninja: build stopped|Compilation (?:failed|error)",
    ),
)
# What a task runner says when its task fails, which is the last word.
_TASK_FAILED = (
    r"(?i:g?make(?:\[\d+\])?: \*\*\* .*Error \d+$|.{0,40}\bERROR task failed|task: Failed to run"
    r"|(?:error:? |ELIFECYCLE +|npm (?:ERR!|error) )(?:script|recipe|command|lifecycle|test)\b"
    r".{0,80}\b(?:failed|exited with code [1-9])"
    r"|(?:FAIL|ERROR|Jest)\b.{0,80}\bcoverage\b.{0,80}\bnot (?:reached|me+t))"
)
# How a runner whose summary has no shape that is known here signs off after a failure.
_CLOSES_ON_FAILURE = (
    r"\bFAIL(?:ED|URE)?\b|\bFailed (?:tasks|targets|tests):"
    r"|(?i:\b(?:tests?|specs?|run|build|evaluation|checks?|(?:session|target) \S.{0,60})"
    r" (?:failed|unsuccessful)\b)|returned with error code [1-9]|^rake aborted!"
    rf"|(?i:\b{_SOME} fail(?:ed|ures?|ing)\b|^fail(?:ed|ures)?: +{_SOME})"
)
_NO_FAULT = r"(?i)\b(?:0|no) (?:\w+ )?fail|\bfail\w*:? +0\b|\bexpected\b"
_PLACE = r"\S+\.\w{1,6}(?::\d+(?::\d+)?|\(\d+,\d+\))"
_DIAGNOSIS = (
    rf"{_PLACE}(?::| -) (?:fatal )?error\b|\S+\.go:\d+:\d+: |error\[\w+\]: |FAILED \S+::"
    r"|\S+\.py:\d+:\d+: [A-Z]{1,3}\d{3,4}\b|E {3}\w*Error\b"
    r"|\[ERROR\] \S+:\[\d+,\d+\] |e: \S+\.kts?:|error during build:"
)
_FAILED_TEST = (
    r"^\s*(?:--- FAIL: |(?:FAILED|ERROR) \S+?::|\(fail\) |(?:FAIL|ERROR): (?=\w+ \()|[●✗✕×] "
    r"|not ok \d+ (?:- )?|Failed (?=\S+ \[)|\[  FAILED  \] (?!\d)|\d+\) (?=test |\S+::|\S+#)"
    r"|test (?=\S+ \.\.\. FAILED)|rspec \S+ # |FAIL +\S+ > )(\S.*)|^(\S.* > .*) FAILED$"
)
_FAILED_PLACE = (
    r"(?m)^[ \t]*+(?:FAIL(?:ED)?|ERROR|rspec|\d+\) test .*\n)[ \t]+"
    r"(?:\./)?([\w@.-]*[/.][\w@./-]+)"
)
_TELLING = (
    (5, _FAILED_TEST),
    (4, rf"^\s*(?:{_DIAGNOSIS})|^E {{2,}}\S|^\s*\w*(?:\.\w+)*(?:Error|Exception)\b"),
    (4, r"^panic:|\bpanicked at|^fatal:|^CONFLICT|^\s*\d+:\d+ +error |^\s*--> \S+:\d+"),
    (
        3,
        rf"^\s*\[?{_PLACE}[:\]]? |^\s*FAIL(?:ED)?\b|^ERROR\b"
        rf"|\b{_SOME} (?:fail(?:ed|ing)?|errors?)\b",
    ),
    (2, r"(?i)\berror\b(?:\[\w+\]| \w+\d)?:|^> {3,}\S|^/\S+\.\w+$"),
    (2, r"(?i)not found|no such file|permission denied|^\s*(?:expected|received|actual)\b"),
    (1, r"(?i)\b(?:error|fail(?:ed|ure)?|cannot|unable|undefined|timed out|refused)\b"),
    (1, r'^\s*File ".*", line \d+'),
)
_NOISE = (
    r"[\W_]*+(?:FAILURES|ERRORS|short test summary info)?[\W_]*+$|Exit code -?\d+$|FAIL$"
    r"|.* PASSED\b|\s*(?:\(pass\)|✓|ok\s|--- PASS|=== RUN|\?\s)|(?:\S+ )?(?i:warning)\b"
    r"|Command running in background|# \S+(?: \[\S+\])?$"
    r"|\s*\d+ [|│]|\[[\d:.]{8,}\] "
)


class Report(NamedTuple):
    kind: Kind
    passed: bool
    form: int
    """Which shape of summary it is. Two commands that print the same one run the same tool."""
    is_final: bool = True
    """False where each package has its own, so that a part of the output proves no pass."""


def _lines(output: str) -> list[str]:
    """Without colours, and without the label that a task runner puts before each."""
    plain = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", output)
    label = r"(?m)^(?:\[[a-z][\w:-]*\] |[\w@/-]+:(?:test|lint|build|typecheck)[\w-]*: )"
    return [line[:400].rstrip() for line in re.sub(label, "", plain).splitlines()]


@lru_cache(maxsize=64)
def reports_in(output: str) -> tuple[Report, ...]:
    """The summaries in it, in order."""
    counts, any_summary = re.compile(_COUNTS), re.compile(_ANY_SUMMARY)
    found: list[Report] = []
    for before, whole in pairwise(["", *_lines(output)]):
        line = whole.strip("=* ").lstrip("#ℹ✓✔✖✘✨✅❌[ \t")
        if counts.match(line) or counts.match(whole):
            passed = not re.search(_COUNTS_FAILURE, line)
            if found and re.match(r" *Test (?:Suites|Files)\b", before):
                # The count of files and that of tests are one summary.
                passed &= found.pop().passed
            found.append(Report("test", passed, -1, not line.startswith("test result")))
        elif any_summary.match(line):
            for form, (kind, passing, failing) in enumerate(_SUMMARIES):
                is_failure = bool(re.match(failing, line))
                is_bare_ok = line == "OK" and not re.search(r"Ran \d+ test", output)
                if is_failure or (re.match(passing, line) and not is_bare_ok):
                    found.append(Report(kind, not is_failure, form, is_final=form > 0))
    return tuple(found)


_ANY_SUMMARY = "|".join(f"{passing}|{failing}" for _, passing, failing in _SUMMARIES)


def task_failed(output: str, name: str = "") -> bool:
    """Whether a task runner says that a task failed, or that the one of this name did."""
    said = filter(re.compile(_TASK_FAILED).match, map(str.strip, output.splitlines()))
    naming = rf"[\[\"` ]{re.escape(name)}(?::fix)?[\]\"`]" if name else ""
    return any(re.search(naming, line) for line in said)


def closes_on_failure(output: str) -> bool:
    last = [line for line in _lines(output) if line][-6:]
    telling = (line for line in last if not re.match(_NOISE, line))
    return any(re.search(_CLOSES_ON_FAILURE, it) and not re.search(_NO_FAULT, it) for it in telling)


def count_of_tests(output: str) -> int:
    """How many tests its last summary says were run, or 0."""
    counts = [line for line in _lines(output) if re.match(_COUNTS, line.strip("=* "))]
    if counts and counts[-1].startswith("test result"):
        # Each of cargo's binaries has a summary of its own.
        return 0
    return sum(map(int, re.findall(r"\b(\d{1,9}) (?:pass|fail)", "".join(counts[-1:]))))


def is_silent(output: str) -> bool:
    """Whether it has nothing but a task runner's echo of what it runs."""
    return all(re.match(r"$|[$>] |\(Bash completed with no", line) for line in _lines(output))


def has_diagnosis(output: str) -> bool:
    """Whether a compiler or a test names a fault, in a shape that stray logging does not have."""
    return any(map(re.compile(_DIAGNOSIS).match, _lines(output)))


def failed_tests(output: str) -> set[str]:
    found = (re.match(_FAILED_TEST, line) for line in _lines(output))
    return {re.split(r" - | \(| \[| \.\.\.", each[1] or each[2])[0] for each in found if each}


def failure_count(output: str) -> int:
    """How many tests the summary says failed, which may be more than a cut output names."""
    counts = re.findall(r"\b(\d{1,9}) fail(?:ed|ing|ures?)?\b(?!:)", output[-1_000:])
    return int(counts[-1]) if counts else 0


def failed_places(output: str) -> set[str]:
    """The files or packages whose tests failed or, without any, those of the faults found."""
    text = "\n".join(_lines(output))
    faults = r"(?m)^(?:\./)?([\w@./-]+\.\w+)(?::\d+:|\(\d+,)"
    return set(re.findall(_FAILED_PLACE, text) or re.findall(faults, text))


def telling_lines(output: str, most: int) -> list[str]:
    """The lines that say what went wrong, in their order. Failing that, the last ones."""
    lines = list(dict.fromkeys(line for line in _lines(output) if not re.match(_NOISE, line)))
    ranks = [next((rank for rank, mark in _TELLING if re.search(mark, line)), 0) for line in lines]
    chosen = list(range(len(lines)))[-most:]
    if any(ranks):
        ranked = sorted((at for at, rank in enumerate(ranks) if rank), key=lambda at: -ranks[at])
        if ranks[ranked[0]] > 3:
            ranked = [at for at in ranked if ranks[at] > 1]
        # The first failing test, then why it failed, and only then the other tests.
        reasons = [at for at in ranked[1:] if ranks[at] < 5]
        why = [at for at in reasons if at == ranked[0] + 1] or reasons
        chosen = list(dict.fromkeys([ranked[0], *why[:1], *ranked]))[:most]
    return [one_line(lines[at].strip("= "), 180) for at in sorted(chosen)]
