"""Telling from a command's words that it tests, lints, checks types or builds.

Words decide, wherever they stand, so that launchers and task runners need not be known.
"""

import posixpath
import re
from itertools import pairwise
from typing import Literal, NamedTuple

from onward.shell import verbs
from onward.shell.folders import TEMPORARY
from onward.shell.parser import SHELLS, commands_in, program_name

Kind = Literal["test", "lint", "types", "build", "all"]

_TASKS: dict[Kind, str] = {
    "types": r"typecheck(?:ing)?|types|typing",
    "lint": r"lint(?:er|ing|s)?|vet|clippy|analy[sz]e|style",
    "test": r"tests?|specs?|e2e|unit|integration|smoke|cov|coverage",
    "build": r"build|compile|assemble",
    "all": r"checks?|ci|verify|validate|precommit|preflight|qa",
}
# After the shape that such programs' names have come those whose names say nothing.
_TOOLS: dict[Kind, str] = {
    "test": r"(?!(?:la|at|con|pro|fas|shor|grea|speed)test$)[a-z]+test(?:s|sum)?"
    r"|(?:php|[jnx]|cpp)unit|(?:r|php|shell)spec|jest|mocha|ava|karma|tox|nox|bats|pest"
    r"|behave|cucumber|ginkgo|busted",
    "lint": r"[a-z-]+lint|[a-z]{3,}(?<!health)(?<!type)check|ruff|flake8|pyflakes|rubocop"
    r"|standardrb|biome|credo|phpcs|detekt|clang-tidy|gosec|bandit",
    "types": r"(?:vue-)?tsc|tsgo|mypy|(?:based)?pyright|pyrefly|ty|phpstan|psalm|dialyzer|srb",
    "build": r"(?:xcode|ms|es)build|gcc|g\+\+|cc|clang(?:\+\+)?|javac|rustc|swiftc|kotlinc|ninja",
    "all": r"pre-commit|prek",
}
# These name a folder more often than a task, as in `vulture tests`.
_FOLDERS = ("tests", "spec", "specs", "types", "coverage", "integration", "unit", "e2e", "checks")
_TASK_RUNNERS = (
    r"g?make|just|task|mise|rake|rails|p?npm|yarn|bun|deno|composer|poe|inv(?:oke)?|pdm|hatch|nx"
    r"|turbo|gradlew?|mix|crystal|mage|doit|grunt|gulp|lerna|moon|pixi|rye"
)
_MAVEN_PHASES = ("package", "verify", "install")
_PASSES_ON = ("run", "run-script", "exec", "x", "--", "-m", "task", "tool", "run-many")
_INTERPRETER = r"(?:python|node|ruby|php|perl|tsx|ts-node|bun|deno|lua|elixir|Rscript)[\d.]*"
_SCRIPT = r".+\.(?:sh|bash|py|[cm]?[jt]s|rb|php|pl|exs|lua|ps1|bat|cmd|R)"
_RUNS_NOTHING = (
    r"--(?:help|version|list(?:-?[tT]ests)?|co|collect-only|dry-run|no-run|init|watch(?:All)?"
    r"|show-?[cC]onfig|print-config|fixtures|markers)|-h|-list"
)
_NOT_A_TASK = {
    *("help", "version", "config", "install", "uninstall", "init", "clean", "watch", "serve"),
    *("list", "rule", "linters", "cache", "setup", "seed", "generate", "gen", "load", "prepare"),
    *("update", "autoupdate", "create", "report", "deploy", "publish", "reset", "migrate"),
}
_FILTER = r"-k|-run|-t|-g|-Dtest|--(?:filter|grep|tests|example|name|test-?[nN]ame-?[pP]attern)"
_LEAVES_OUT = (
    r"-m|-skip|--(?:ignore(?:-glob)?|deselect|skip|exclude(?:-\w+)?|select|only|project|shard|test"
    r"|bin|testPathIgnorePatterns|grep-invert|testsuite|group|tag)"
)
LAST_FAILED = frozenset(("--lf", "--last-failed", "--only-failures", "--failed", "--rerun-failed"))
_PARTLY = "|".join([r"-short|--(?:lib|doc|changed|onlyChanged)", *LAST_FAILED])
_BRINGS_IN = r"-tags|--(?:features|all-features|all-targets|ignored|include-ignored)"
_CHANGES_FOLDER = r"-C|--(?:prefix|cwd|dir|directory)"
_SELECTS_PACKAGE = r"-F|-pl|workspace|--(?:filter|workspace|package|project)"
_TAKES_A_VALUE = (
    r"workspace|-[cCefFjnopuW]|-(?:count|timeout|tags|bench\w*|\w+profile|parallel|ldflags|scheme|pl)"
    r"|--(?:tb|config|timeout|reporter|env|name|profile|filter|prefix|cwd|dir|directory|workspace"
    r"|package|project|with|extra|group|python|features|target|format|output\S*|mode|cov\S*"
    r"|basetemp|(?:cache|target)-dir"
    r"|maxfail|max-warnings|type|title|label|tag|branch|stage|context|namespace|file|repo)"
)
# Letters that mean something else to other programs.
_LONG_OPTIONS = {
    ("gradle", "-x"): "--exclude",
    ("ctest", "-E"): "--exclude",
    ("ctest", "-R"): "--filter",
    ("rspec", "-e"): "--filter",
    ("tox", "-e"): "--only",
    ("nox", "-s"): "--only",
    ("nox", "--session"): "--only",
}
_EVERYTHING = {".", "...", "all", "test", "tests", "spec"}


class Check(NamedTuple):
    kind: Kind
    runner: str
    """What was given the task, as `npm` or `go`. Empty for a program that is a check itself."""
    name: str
    targets: frozenset[str] = frozenset()
    """The files, folders or packages that it was kept to. None means all."""
    filters: frozenset[str] = frozenset()
    """Patterns for the names of the tests to run."""
    limits: frozenset[str] = frozenset()
    """Other options that make it check less."""
    extras: frozenset[str] = frozenset()
    """Options that bring in code which is otherwise left out."""

    @property
    def task(self) -> tuple[str, str]:
        return self.runner, self.name

    @property
    def tool(self) -> tuple[Kind, str, str]:
        """The same for two runs of one check, however each was narrowed."""
        return self.kind, self.runner, self.name

    @property
    def is_narrow(self) -> bool:
        return bool(self.targets or self.filters or self.limits)


def folder_given(words: tuple[str, ...]) -> str:
    """Where an option such as `make -C` moves a check to."""
    parts = [part for word in words for part in word.split("=", 1)]
    given = (value for option, value in pairwise(parts) if re.fullmatch(_CHANGES_FOLDER, option))
    return next(given, "")


def kind_of(word: str) -> Kind | None:
    return _tool(word) or _task(word)


def is_tool(word: str) -> bool:
    return _tool(word) is not None


def _tool(word: str) -> Kind | None:
    name = program_name(word).partition("@")[0]
    return next((kind for kind, shape in _TOOLS.items() if re.fullmatch(shape, name)), None)


def _task(word: str) -> Kind | None:
    """`test:e2e`, `run_tests` and `:app:testDebug` name a test, but `test:setup` does not."""
    if not re.fullmatch(r"[\w:.-]{2,60}", word):
        return None
    word = re.sub(r"(?i)type[-_:]?check|check[-_:]?types", "typecheck", word)
    parts = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", word).lower())
    if _NOT_A_TASK.intersection(parts):
        return None

    found = [kind for part in parts for kind, shape in _TASKS.items() if re.fullmatch(shape, part)]
    if found == ["all"] and {"fmt", "format"}.intersection(parts):
        return "lint"
    return min(found, key=lambda kind: kind == "all", default=None)


def checks_in(words: tuple[str, ...]) -> list[Check]:
    """Usually one or none. `make lint test` has two."""
    if any(re.fullmatch(_RUNS_NOTHING, word) for word in words):
        return []
    found: tuple[int, Check] | None = None
    runner, depth = "", 0
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        if word in _PASSES_ON or re.match(r"\w+=|[\d+]", word):
            continue
        if re.fullmatch(_TAKES_A_VALUE, before) and runner and runner not in SHELLS:
            continue
        is_handed_on = before in _PASSES_ON[:3] or bool(found and _tool(word) and "/" not in word)
        if found and not (is_handed_on and (found[1].runner or found[1].name == "coverage")):
            continue
        if not found and runner in SHELLS and " " in word and not re.search(r"[|;\n]", word):
            return [check for each in commands_in(word) for check in checks_in(each.words)]
        if not found and word in _MAVEN_PHASES and program_name(words[0]) in verbs.MAVEN:
            # Each of these phases runs the tests on its way.
            found = at, Check("all", runner, "verify")
            continue
        if not found and (verbs.takes_data(word, is_first=not at) or " " in word):
            return []
        if check := _named(word, runner, before):
            found = at, check
        elif word[:1] != "-" and (not found or is_handed_on):
            runner, depth = program_name(word), depth + 1
        if not found and depth > 6:
            return []
    if found:
        return _with_arguments(found[1], words[: found[0]], words[found[0] + 1 :])
    return [Check("build", runner, "build")] if runner in ("make", "gmake") else []


def _named(word: str, runner: str, before: str) -> Check | None:
    if word[:1] == "-":
        word = "--check" if word in verbs.CHECK_OPTIONS else word
        kind = word in ("--check", "--test", "--build") and runner and _task(word[2:])
        return Check("lint" if kind == "all" else kind, runner, word[2:]) if kind else None
    if runner == "cmake" or re.fullmatch(verbs.FORMATTER, runner):
        return None
    name = program_name(word)
    is_interpreted = runner in SHELLS or bool(re.fullmatch(_INTERPRETER, runner))
    is_program = not runner or before in _PASSES_ON or word.startswith("./") or "bin/" in word
    if (runner, word) == ("cargo", "nextest"):
        return Check("test", runner, "test")
    if (kind := _tool(word)) and (is_program or ("/" not in word and word != "cc")):
        return Check(kind, "", name.partition("@")[0])
    if re.fullmatch(_SCRIPT, name) or "/" in word:
        is_script = re.fullmatch(_SCRIPT, name) or (not runner and "." not in name)
        is_scrap = re.match(TEMPORARY, word)
        runs = is_script and (is_program or is_interpreted) and not is_scrap
        kind = _task(name.rpartition(".")[0] or name) if runs else None
        return Check(kind, "", name) if kind else None
    # The shell has a `test` of its own, and `npm ci` installs.
    if "." in word or (word, before) in (("test", ""), ("ci", "npm")) or not (kind := _task(word)):
        return None
    if word in _FOLDERS and not (is_program or re.fullmatch(_TASK_RUNNERS, runner)):
        return None
    if (runner, word) == ("cargo", "check"):
        kind = "build"
    runner = "" if before in ("run", "-m") and not runner else runner
    return Check(kind, runner, re.sub(r"[:_-]fix$", "", word))


def _with_arguments(check: Check, lead: tuple[str, ...], rest: tuple[str, ...]) -> list[Check]:
    if check.runner:
        # The nearest word, since `rtk test bun run test` has a launcher that says `test` too.
        named = [
            word
            for before, word in pairwise(("", *lead))
            if word not in _PASSES_ON
            and not re.match(r"-|\w+=|[\d+]", word)
            and not re.fullmatch(_TAKES_A_VALUE, before)
        ]
        named = [word for word in named if word != "clean"] or [check.runner]
        runner = re.sub(r"^(mvn|gradle)w$", r"\1", program_name(named[-1]))
        check = check._replace(runner=runner)
        if re.search(r"-D(?:skipTests|maven\.test\.skip)(?!=false)", " ".join(lead + rest)):
            check = Check("build", runner, "compile")
        if runner == "gradle" and ":" in check.name:
            project, _, task = check.name.rpartition(":")
            check, rest = check._replace(name=task), (*rest, f"--project={project}")
        if check.task == ("go", "test") and {"-c", "-exec=true"}.intersection(rest):
            return [Check("build", "go", "test -c")]
    elif check.kind == "build" and "test" in rest:
        check = Check("test", check.name, "test")
    limits = {value for option, value in pairwise(lead) if re.fullmatch(_SELECTS_PACKAGE, option)}
    targets, filters, others = set[str](), set[str](), list[Check]()
    program = check.runner or check.name
    waiting = [_LONG_OPTIONS.get((program, word), word) for word in reversed(rest)]
    while waiting:
        word = waiting.pop()
        option, has_value, value = word.partition("=")
        if re.fullmatch(f"{_FILTER}|{_LEAVES_OUT}|{_TAKES_A_VALUE}", option):
            if not has_value and waiting and waiting[-1][:1] != "-":
                value = waiting.pop()
            if re.fullmatch(_FILTER, option):
                filters.add(value)
            elif re.fullmatch(f"{_LEAVES_OUT}|{_SELECTS_PACKAGE}|-p", option) and (
                value and not value.startswith("no:")
            ):
                limits.add(f"{option}={value}")
        elif re.fullmatch(_PARTLY, word):
            limits.add(word)
        elif word[:1] in ("-", "") or has_value or word.isdigit():
            continue
        elif (
            word == rest[0]
            and not check.runner
            and word in (*_NOT_A_TASK, "format", "fmt", "server")
        ):
            return [check._replace(name=f"{check.name} {word}")] if "--check" in rest else []
        elif check.runner and word in ("test", "lint", "build", "typecheck", "check", "vet"):
            others.append(Check(_task(word) or "all", check.runner, word))
        elif check.task == ("cargo", "test") and word != "run" and "." not in word:
            filters.add(word)
        elif word not in ("run", "check", "analyse", "discover") and not word.endswith(".sln"):
            targets.add(posixpath.normpath(word).removesuffix("/..."))
    options = (word.partition("=")[0] for word in rest)
    extras = frozenset(each for each in options if re.fullmatch(_BRINGS_IN, each))
    narrowed = frozenset(() if targets & _EVERYTHING else targets), frozenset(filters)
    return [
        Check(each.kind, each.runner, each.name, *narrowed, frozenset(limits), extras)
        for each in dict.fromkeys([check, *others])
    ]
