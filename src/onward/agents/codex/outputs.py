"""What a command's result says, in each of the forms that Codex logs or a script prints."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from onward.agents.codex.script import unescaped
from onward.agents.contract import RunState
from onward.agents.shapes import as_object
from onward.agents.transcript import as_text
from onward.shell import effects

_STATUS = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d{1,12})$")
_NOT_RUN = (
    r"(?:exec_command|exec command|shell command|write_stdin) (?:failed|rejected)|failed to parse"
    r"|approval policy is "
)
_QUOTED = r'"((?:[^"\\]|\\.)*+)"'
_JSON_START = r'(?m)^[^\n{\[]{0,80}+(?=\[?\s*\{\s*")'
_JSON_STARTS_TRIED = 100
_LABELLED = r"(?im)(?:^|[\s\[(,])(exit(?:[_ ]?code)?|session(?:[_ ]?id)?)\W{1,3}?(-?\d{1,12})\b"


class Result(NamedTuple):
    text: str
    exit: int | None = None
    process: str | None = None
    """Its id, while it is still running."""
    state: RunState | None = None
    """Set where Codex did not let it run."""


def of_tool(output: str) -> Result:
    """From the output of a tool that the model called itself."""
    if output.startswith("{") and "metadata" in (wrapped := as_object(output)):
        status = as_object(wrapped["metadata"]).get("exit_code")
        return Result(as_text(wrapped.get("output")), effects.exit_status(status))
    if re.match(_NOT_RUN, output):
        return _not_run(output)
    header, found, text = output.partition("\nOutput:")
    stated, running = _STATUS.search(header), _RUNNING.search(header)
    if not (stated or running):
        return Result(output)
    text = text.removeprefix("\n") if found else output
    return Result(text, int(stated[1]) if stated else None, running[1] if running else None)


def _not_run(output: str) -> Result:
    """Codex logs these as Rust prints a value, one inside the other."""
    if wrapped := re.search(rf"`: CreateProcess \{{ message: {_QUOTED}", output):
        output = unescaped(wrapped[1])
    if re.search(r"Sandbox\(?Denied", output):
        status = re.search(r"ExecToolCallOutput \{ exit_code: (-?\d{1,9})", output)
        said = re.search(
            rf"(?:aggregated_output: \w+ \{{ text|Denied \{{ message): {_QUOTED}", output
        )
        return Result(
            unescaped(said[1]) if said else output, status and int(status[1]), None, "denied"
        )
    rejection = re.search(rf"Rejected\({_QUOTED}", output)
    text = unescaped(rejection[1]) if rejection else output
    if "rejected by user" in text:
        return Result(text, state="refused")
    is_forbidden = rejection or text.startswith("approval policy")
    return Result(text, state="denied" if is_forbidden else "stopped")


def of_script(
    printed: list[str], names_fields: bool, only_runs: bool
) -> tuple[list[Result], list[str]]:
    """The results that a script printed, in order, and the rest.

    If it `only_runs` commands, plain text goes with the nearest result.
    `names_fields` is whether the script picks out `exit_code` or `session_id`. If it does not,
    only a whole result counts, since a command's own output may have those words.
    """
    results: list[Result] = []
    plain: list[str] = []
    for text in printed:
        found = list(_json_results(text, names_fields))
        if not found and names_fields:
            found = _labelled_results(text)
        if not found:
            plain.append(text)
            continue
        if only_runs:
            found[0], plain = _with_text(found[0], *plain, found[0].text), []
        results += found
    if only_runs and results:
        results[-1], plain = _with_text(results[-1], results[-1].text, *plain), []
    return results, plain


def _with_text(result: Result, *texts: str) -> Result:
    return result._replace(text="\n".join(filter(None, texts)))


def _json_results(text: str, names_fields: bool) -> Iterator[Result]:
    if '"exit_code"' not in text and '"session_id"' not in text and not names_fields:
        return
    at = 0
    for _ in range(_JSON_STARTS_TRIED):
        if not (start := re.compile(_JSON_START).search(text, at)):
            return
        try:
            value, at = json.JSONDecoder().raw_decode(text, start.end())
            yield from _results_in(value, names_fields)
        except ValueError:
            # Codex cuts the middle out of long output, but a result starts with its status.
            at = start.end() + 1
            head, cut, rest = text[start.end() :].partition(',"output":"')
            for result in _results_in(as_object(head + "}"), names_fields) if cut else ():
                yield result._replace(
                    text=unescaped(rest.partition('"}\n{"')[0].removesuffix('"}'))
                )


def _results_in(value: object, names_fields: bool) -> Iterator[Result]:
    if isinstance(value, dict):
        picked = names_fields and not value.keys().isdisjoint(("exit_code", "session_id", "output"))
        if picked or "wall_time_seconds" in value:
            status = effects.exit_status(value.get("exit_code"))
            process = effects.exit_status(value.get("session_id")) if status is None else None
            yield Result(as_text(value.get("output")), status, str(process) if process else None)
            return
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _results_in(each, names_fields)


def _labelled_results(text: str) -> list[Result]:
    """Such as `exit=1`, on a short line above or below the output."""
    lines = text.strip().splitlines() or [""]
    edges = dict.fromkeys(line for line in (lines[0], lines[-1]) if len(line) < 60)
    found = [each for line in edges for each in re.findall(_LABELLED, line)]
    if len(found) != 1:
        return []
    [(label, number)] = found
    return [Result(text, int(number)) if label[0] in "eE" else Result(text, None, number)]
