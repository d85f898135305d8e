"""The form of a command that is worth passing on, and what one session shows about it."""

import posixpath
import re
import shlex
from bisect import bisect

from onward.base import deadline
from onward.history.runs import Run
from onward.lessons.commands import Observation, Result
from onward.lessons.model import Source
from onward.shell import reports, verbs, verdicts
from onward.shell.checks import Check, checks_in
from onward.shell.folders import TEMPORARY, is_within
from onward.shell.steps import Step, steps_in

_LONGEST = 120
_SCRATCH = rf"{TEMPORARY}|/tmp$|/dev/null|\$\{{?TMP|\$\(mktemp"
_PASSING_SETTING = r"\w*(?:CACHE|COLOR|TMP|DEBUG|BACKTRACE|OFFLINE|BYTECODE|UNBUFFERED)\w*=.*|CI=.*"
# Options that change how much is printed, or get round a sandbox, and not what is checked.
_INCIDENTAL = (
    r"env|time|nohup|-[qvxs]+|-r[aAfEsx]+|-count=1"
    r"|--(?:quiet|silent|verbose|no-header|nocapture|no-colou?r|fix"
    r"|offline|no-daemon|no-cache|no-sync|stacktrace|info|no-fail-fast|disable-warnings|exitfirst)"
    r"|--(?:tb|colou?r|reporter|console|maxfail|durations|message-format|output-format)=.*"
)
_INCIDENTAL_PAIR = (
    r"-p no:cacheprovider|--(?:tb|colou?r|reporter|maxfail|output-format) \w+|g?timeout \d+[smh]?"
)
_ONE_OFF_TARGET = r"/(?!(?:tests?|src)$)[^/]+$|\.\w|::"
_RUN_TASK = r"(?:[\w-]*:)?(?:dev|start|serve|server|run|bootRun|runserver|phx\.server)"
_RUNS_THE_PROJECT = (
    r"(?:p?npm|yarn|bun|deno|g?make|just|task|mise|composer|poe|pdm|hatch|pixi|mix|turbo|mvnw?"
    r"|\S*(?:gradlew?|rails|mvnw)|(?:\S+ )?\S*manage\.py|next|vite|astro|hugo|php artisan)"
    rf"(?: run| task)? {_RUN_TASK}(?<!npm run)(?= -| \d|$)"
    r"|(?:cargo|dotnet|swift|flutter|zig build) run(?: (?:--bin|-p|--project) \S+)?(?= |$)"
    r"|go run \.(?= |$)|(?:uvi|guni|hyper)corn [\w.]+:\w+|flask(?: --app \S+)? run"
    r"|(?:streamlit run|fastapi dev) \S+|docker[ -]compose up"
)
# These may as well be an experiment, so it takes several sessions to believe in them.
_MAY_RUN_THE_PROJECT = (
    r"go run \./\S+|(?:python[\d.]*|node|tsx|ruby|(?:bun|deno)(?: run)?)"
    r" (?:\./|src/)?(?:main|app|server|index|cli)\.\w+"
)
_LAUNCHER = r"(?:\w+=\S* )*(?:(?:uv|poetry|pipenv|pdm) run |(?:mise|bundle) exec (?:-- )?|npx )?"
_LAUNCHER += r"(?:\S*python[\d.]* -m )?"


def observed(source: Source) -> list[Observation]:
    changes = [number for number, _ in source.sessions.files(source.stored, "edit")]
    found, others = list[Observation](), 0
    for run in source.runs:
        deadline.check()
        steps = steps_in(run.command, run.folder or "")
        is_check = any(step.checks for step in steps)
        results = verdicts.verdicts(steps, run.exit, source.output(run)) if is_check else {}
        for at, step in enumerate(steps):
            others += step.changes_files
            folder = _from_root(step.folder, source.root)
            if folder is None or not (words := _lasting(step, source.root)):
                continue
            edits = others + bisect(changes, run.number)
            blank = Observation(run.ref, run.at, "run", "", folder, "passed", edits)
            if at in results:
                found += _of_check(blank, step, words, results[at], source.output(run))
            elif not step.is_idle:
                found += _of_start(blank, words, run, source)
    return [each for each in found if len(each.command) <= _LONGEST and _is_portable(each.command)]


def _from_root(folder: str, root: str) -> str | None:
    if not (root and folder):
        return ""
    return folder[len(root) :].strip("/") if is_within(folder, root) else None


def _is_portable(command: str) -> bool:
    return not re.search(r"[$`\n|<>]|REDACTED|(?:^|[ ='])(?:/|~|[A-Z]:\\)", command)


def _lasting(step: Step, root: str) -> list[str]:
    """Its words, without those that served only that moment or that machine."""
    words = [*step.command.assignments, *step.command.words]
    kept: list[str] = []
    for word in words:
        if root.strip("/") and step.folder and is_within(word, root):
            word = posixpath.relpath(word, step.folder)
            word = f"./{word}" if not kept and "/" not in word else word
        before = kept[-1] if kept else ""
        if re.search(_SCRATCH, word) or re.fullmatch(_PASSING_SETTING, word):
            if before[:1] == "-" and "=" not in before + word:
                kept.pop()
            elif "=" not in word:
                return []
        elif re.fullmatch(_INCIDENTAL_PAIR, f"{before} {word}"):
            kept.pop()
        elif not re.fullmatch(_INCIDENTAL, word) or (
            word == "-x" and "gradle" in step.command.text
        ):
            kept.append(word)
    return kept[:-1] if kept[-1:] == ["--"] else kept


def _of_check(
    blank: Observation, step: Step, words: list[str], verdict: verdicts.Verdict, output: str
) -> list[Observation]:
    result = _result(verdict, output)
    if not result or not (checks := checks_in(tuple(words))):
        return []
    if (check := checks[0]).name == "test -c":
        # It builds only the tests.
        return []
    blank.result, blank.purpose = result, check.kind if len(checks) == 1 else "all"
    blank.command = shlex.join(words)
    blank.rewrites = step.changes_files
    blank.task = [check.runner, check.name]
    if result in ("refused", "broke"):
        blank.error = _complaint(output)
    if check.filters or any(re.search(_ONE_OFF_TARGET, each) for each in check.targets):
        blank.stem = _stem(words, check)
    blank.is_partial = bool(check.limits)
    return [blank]


def _result(verdict: verdicts.Verdict, output: str) -> Result | None:
    """None if the run says nothing of its form."""
    if verdict.result == "passed":
        return "passed"
    if re.search(verdicts.HINDERED, output):
        return None
    if re.search(verdicts.NO_SUCH_CHECK, output[:2_000]):
        return "refused" if verdict.result != "unknown" else None
    if verdict.result != "failed":
        return None
    return "failed" if reports.failed_tests(output) or reports.has_diagnosis(output) else "broke"


def _complaint(output: str) -> str:
    lines = [line.strip() for line in output[:4_000].splitlines()]
    for shape in (verdicts.NO_SUCH_CHECK, r"(?i)error\b.*\w"):
        if line := next((line for line in lines if re.search(shape, line)), None):
            return re.sub(r"(?i)^(?:E +|error: |\S*sh:(?: line)?(?: ?\d+:)? |/\S+: )", "", line)[
                :200
            ]
    return ""


def _stem(words: list[str], check: Check) -> str:
    """The command up to where it names what to check."""
    for end in range(1, len(words)):
        if (found := checks_in(tuple(words[:end]))) and found[0][:3] == check[:3]:
            return shlex.join(words[: end + (words[end] in ("run", "check"))])
    return shlex.join(words)


def _of_start(blank: Observation, words: list[str], run: Run, source: Source) -> list[Observation]:
    shape = f"{_LAUNCHER}(?:{_RUNS_THE_PROJECT}|({_MAY_RUN_THE_PROJECT}))"
    if not (found := re.match(shape, shlex.join(words))) or verbs.takes_data(words[0], True):
        return []
    output = source.output(run)
    if re.search(verdicts.NO_SUCH_CHECK, output[:2_000]):
        blank.result, blank.error = "refused", _complaint(output)
    elif run.exit not in (0, None, *verdicts.KILLED) or re.search(r"(?i)error|traceback", output):
        return []
    elif run.exit != 0 and (run.state == "unfinished" or not output.strip()):
        # A server is stopped or left running, so what it printed has to show that it started.
        return []
    elif run.exit is None and run.state == "stopped" and not re.search(r"://|:\d{4}", output):
        return []
    blank.command, blank.is_partial = found[0], bool(found[1])
    named = [word for word in found[0].split() if "=" not in word]
    blank.task = [named[0], named[-1]]
    return [blank]
