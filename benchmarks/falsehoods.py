"""Statements in a brief that the log contradicts, judged without Onward's model of the shell."""

import re
from collections.abc import Iterator

from benchmarks.cuts import Step

_FAILURE = re.compile(
    r"(?m)^(?:--- )?FAIL\b|^FAILED |(?:^\W*|, |Tests:? +)[1-9]\d* fail(?:ed|ing)?\b|error TS\d+"
    r"|^Found [1-9]\d* errors?|^error: script .* exited with code|^test result: FAILED"
)
_READS = re.compile(r"(?:rtk )?(?:cat|sed|nl|head|tail|rg|grep|git|gh)\b")
_SPAN = re.compile(r"(`+) ?(.+?) ?\1(?!`)")


def _spans(text: str) -> list[str]:
    return [span for _, span in _SPAN.findall(text)]


def _last_run(shown: str, steps: list[Step]) -> Step | None:
    """A command that was shortened may stand for several, so only a whole one is judged."""
    runs = (step for step in reversed(steps) if step.kind == "run")
    return next((run for run in runs if " ".join(run.text.split()) == shown), None)


def _failed(run: Step) -> bool:
    return bool(run.exit or (_FAILURE.search(run.output) and not _READS.match(run.text)))


def _about_commands(heading: str, line: str, steps: list[Step]) -> Iterator[str]:
    if not (spans := _spans(line)) or not (run := _last_run(spans[0], steps)):
        return
    words = _SPAN.sub("", line).lower()
    if re.search(r"\bexit 0\b|\bpassed\b", words) and "fail" not in words and _failed(run):
        yield f"shown as passed, but failed: {spans[0]}"
    if "still failing" in f"{heading} {words}".lower():
        if run.exit == 0 and not re.search(r"(?i)fail|error", run.output):
            yield f"shown as failing, but passed: {spans[0]}"
        elif any(it.kind == "edit" and not it.exit and it.line > run.line for it in steps):
            yield f"shown as still failing, but files were edited since: {spans[0]}"


def _is_deleted(path: str, steps: list[Step]) -> bool:
    removal = re.compile(rf"\brm [^\n;&|]*(?<![\w.-]){re.escape(path)}(?![\w./-])")
    for step in reversed([step for step in steps if not step.exit]):
        if any(each.endswith(path) for each in step.written):
            return False
        if any(each.endswith(path) for each in step.deleted):
            return True
        if step.kind == "run" and path in step.text:
            return bool(removal.search(step.text))
    return False


def _about_files(line: str, steps: list[Step]) -> Iterator[str]:
    for path in _spans(line):
        edits = [step for step in steps if any(each.endswith(path) for each in step.written)]
        if _is_deleted(path, steps):
            yield f"shown as edited, but deleted: {path}"
        elif edits and all(step.exit for step in edits):
            yield f"shown as edited, but every edit failed: {path}"


def _about_git(line: str, steps: list[Step]) -> Iterator[str]:
    runs = [it.text for it in steps if it.kind == "run" and "mktemp -d" not in it.text]
    for claim, command in (
        (r"(?<!not )(?<!nothing )\bcommitted\b", r"\bgit\b.* (?:commit|merge|cherry-pick|revert)"),
        (r"(?<!not )\bpushed\b", r"\bgit\b.* push"),
        (r"\bopened\b.*\b(?:pull|merge) request", r" [pm]r create"),
    ):
        said = re.search(claim, _SPAN.sub("", line).lower())
        if said and not any(re.search(command, run) for run in runs):
            yield f"no command in the project shows this: {line}"


def in_brief(text: str, steps: list[Step]) -> Iterator[str]:
    """Quotations are the session's own words, and are not judged."""
    heading = ""
    for line in text.splitlines():
        if line.startswith("#"):
            heading = line
        elif line.startswith("Edited"):
            yield from _about_files(line, steps)
        elif not line.startswith(">"):
            yield from _about_commands(heading, line, steps)
            if line.startswith(("Progress", "Committed")):
                yield from _about_git(line, steps)
