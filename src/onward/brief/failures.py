"""Which of a session's commands is still failing, and what its output says."""

import os
import re
from collections.abc import Callable
from itertools import chain, pairwise
from typing import NamedTuple

from onward.base.text import one_line
from onward.history.runs import Run
from onward.shell.parser import commands_in

_LAUNCHERS = {"time", "timeout", "sudo", "env", "nice", "npx", "bunx", "uvx", "command", "exec"}
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "hatch", "bundle"}
_PREPARATION = {"cd", "export", "source", ".", "set", "echo", "printf", "sleep", "true", "pwd"}
# These exit with 1 to say "no", which is an answer.
_QUESTIONS = {"grep", "rg", "ag", "diff", "cmp", "test", "[", "which", "type", "pgrep", "pkill"}
_QUESTIONS |= {"lsof", "git grep", "git diff", "git check-ignore"}
_LOOKING = {"ls", "cat", "head", "tail", "sed", "find", "wc", "nl", "stat", "ps"}
_LOOKING |= {"git status", "git log", "git show", "git remote", "git branch", "git config"}
_WITH_SUBCOMMAND = {"go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "swift", "dotnet", "mix"}
_WITH_SUBCOMMAND |= {
    "git",
    "gh",
    "docker",
    "ruff",
    "ty",
    "make",
    "just",
    "mvn",
    "gradle",
    "gradlew",
}
_CHECK = (
    r"pytest|unittest|tox|nox|mypy|pyright|ruff(?: check)?|ty check|flake8|tsc|eslint|jest|vitest"
    r"|mocha|rspec|phpunit|ctest|playwright|xcodebuild|make|gcc|g\+\+|clang"
    r"|(?!git |gh )\w+ (?:test|build|check|lint|vet|clippy|typecheck|verify|compile|ci)[\w:-]*"
)
_NARROWING = (
    r"(?:-k|-run|-t|-g|-m|--(?:filter|grep|lf|co|collect-only|help|version|ignore|deselect|no-run"
    r"|dry-run|list|skip|test[NP]\w+))(?:=.*)?"
)
_TAKES_A_VALUE = {"-n", "-j", "-c", "-o", "-W", "--tb", "--config", "--timeout", "--reporter"}
_EVERYTHING = {".", "./..."}
_REPORTS_FAILURE = (
    r"(?m)\b[1-9]\d* (?:failed|failing)\b|^(?:--- )?FAIL(?:ED)?\b|test result: FAILED"
    r"|\bFound [1-9]\d* errors?\b|^error(?:\[E\d+\])?: |\berror TS\d+|BUILD FAIL"
)
_TELLING = (
    (3, r"^E {2,}\S|^\w*(?:\.\w+)*(?:Error|Exception)\b|^panic:|\bpanicked at|^fatal:"),
    (3, r"^(?:--- )?FAIL(?:ED)?\b|^ERROR\b|\b[1-9]\d* (?:failed|failing|errors?)\b"),
    (2, r"(?i)\berror\b(?:\[\w+\]| \w+\d)?:|^\S+\.\w+:\d+(?::\d+)?:? |^\s*[●✗✕×] |^> {3,}\S"),
    (2, r"(?i)not found|no such file|permission denied|^\s*(?:expected|received|actual)\b"),
    (1, r"(?i)\b(?:error|fail(?:ed|ure)?|cannot|unable|undefined|timed out|refused)\b"),
    (1, r'^\s*File ".*", line \d+|^\s*--> \S+:\d+'),
)
_NOISE = (
    r"[\W_]*+(?:FAILURES|ERRORS|short test summary info)?[\W_]*+$"
    r"|Exit code -?\d+$|FAIL$|.* PASSED\b"
)


class _Program(NamedTuple):
    """One program within a command line."""

    program: str
    targets: frozenset[str]
    narrowing: frozenset[str]
    folder: str
    """The last part of where the command line changed to, if it did."""

    @property
    def is_check(self) -> bool:
        return bool(re.fullmatch(_CHECK, self.program))

    def _names(self, target: str) -> bool:
        """Whether this has the target, be it from another folder or as an absolute path."""
        theirs = "/" + target.lstrip("./")
        ours = ("/" + each.lstrip("./") for each in self.targets)
        return any(each.endswith(theirs) or theirs.endswith(each) for each in ours)

    def covers(self, other: "_Program") -> bool:
        """Whether this passing shows that the other would pass."""
        if self.program != other.program or not self.narrowing <= other.narrowing:
            return False
        if self.folder and other.folder and self.folder != other.folder:
            return False
        if not self.is_check:
            return all(map(self._names, other.targets))
        wide = not self.targets or bool(self.targets & _EVERYTHING)
        within = tuple(
            target.rstrip("./") + mark for target in self.targets for mark in ("/", "::")
        )
        return wide or (
            bool(other.targets)
            and all(self._names(each) or each.startswith(within) for each in other.targets)
        )


def _runs(command: str) -> list[_Program]:
    runs, is_aside, has_script, folder = [], False, False, ""
    for each in commands_in(command):
        if each.program == "cd":
            folder = os.path.basename(each.words[-1].rstrip("/"))
        run = _run(list(each.words), folder)
        if run and (run.is_check or not is_aside):
            runs.append(run)
        # After a here-document only checks count: the rest tries out a scrap, or takes a look.
        has_script = has_script or any(
            "<<" in word for word in chain(each.words, *each.redirections)
        )
        is_aside = has_script or each.then == "|"
    return runs


def _run(words: list[str], folder: str) -> _Program | None:
    while words:
        name = os.path.basename(words[0]).rstrip("0123456789.") or words[0]
        if name in _LAUNCHERS or re.match(r"\w+=|\d|-", words[0]):
            words = words[1:]
        elif (name in _RUNNERS and words[1:2] in (["run"], ["exec"])) or words[1:2] == ["-m"]:
            words = words[2:]
        else:
            break
    if not words or name in _PREPARATION:
        return None
    plain = [
        word
        for before, word in pairwise(words)
        if word[:1] not in ("-", "") and before not in _TAKES_A_VALUE and "<<" not in word
    ]
    if name in _WITH_SUBCOMMAND and plain:
        plain = (
            plain[1:]
            if plain[0] == "run" and len(plain) > 1 and name not in ("go", "cargo")
            else plain
        )
        name, plain = f"{name} {plain[0]}", plain[1:]
    targets = frozenset(word for word in plain if not word.isdigit())
    narrowing = frozenset(word for word in words if re.fullmatch(_NARROWING, word))
    return _Program(name, targets, narrowing, folder)


def is_check(command: str) -> bool:
    """Whether the command tests, builds or lints."""
    return any(run.is_check for run in _runs(command))


def only_looks(command: str) -> bool:
    return all(run.program in _LOOKING | _QUESTIONS for run in _runs(command))


def reports_failure(command: Run, output: Callable[[Run], str]) -> bool:
    """Whether a check failed although a pipe or `|| true` made its exit status 0."""
    hides_status = (
        command.exit == 0 and re.search(r"[|;\n]", command.command) and is_check(command.command)
    )
    return bool(hides_status and re.search(_REPORTS_FAILURE, output(command)))


def still_failing(commands: list[Run], output: Callable[[Run], str]) -> list[Run]:
    """The last failure that nothing has put right since, and the last such failure of a check."""
    passed: set[_Program] = set()
    passed_text: set[str] = set()
    found: list[Run] = []
    for command in reversed(commands):
        if command.exit is None:
            continue
        runs = _runs(command.command)
        if command.exit == 0 and not reports_failure(command, output):
            passed.update(runs)
            passed_text.add(command.command)
            continue
        checks = [run for run in runs if run.is_check]
        if found and not checks:
            continue
        answered_no = command.exit == 1 and runs and runs[-1].program in _QUESTIONS and not checks
        if command.command in passed_text or answered_no or only_looks(command.command):
            continue
        if all(any(later.covers(run) for later in passed) for run in checks or runs):
            continue
        if checks:
            return [*found, command]
        found = [command]
    return found


def telling_lines(output: str, most: int) -> list[str]:
    """The lines that say what went wrong, in their order. Failing that, the last ones."""
    lines = [line[:400].rstrip() for line in output.splitlines()]
    lines = list(dict.fromkeys(line for line in lines if not re.match(_NOISE, line)))
    ranks = [next((rank for rank, mark in _TELLING if re.search(mark, line)), 0) for line in lines]
    if not any(ranks):
        chosen = list(range(len(lines)))[-most:]
    else:
        # The first error is usually the cause, and the last line the summary.
        telling = [index for index, rank in enumerate(ranks) if rank]
        last = max(telling, key=lambda index: (ranks[index], index))
        chosen = sorted(telling, key=lambda index: (index != last, -ranks[index], index))[:most]
    return [one_line(lines[index].strip("= "), 180) for index in sorted(chosen)]
