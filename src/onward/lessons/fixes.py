"""Lessons of the kind `fix`: an error, and what made the same command work afterwards."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from onward.base.text import one_line
from onward.lessons.errors import Error, described, differs_by_a_name, errors_in, is_same_shape
from onward.lessons.model import Finding, Lesson, Observed, Present, Seen, Source, finding

if TYPE_CHECKING:
    from onward.lessons.library import Library

_ERROR_WIDTH = 160
_FILES_SHOWN = 4
_INSTALLS_BY_NAME = r"\b(?:install|add|get|i)(?: -(?![re] )\S+)* [\w@]"
_DRASTIC = r"(?i)(?:^|&& |xargs )(?:rm|p?kill|killall|dropdb) |\b(?:drop|reset|prune)\b|down -v"
_OF_ANY_CAUSE = r"^failed$|syntax|indentation|^expected .*\bfound\b|unexpected token"


class Observation(Observed):
    """One error of a failed run, and what ended it. Without `passed`, a line of a passing run."""

    error: Error
    passed: str = ""
    """The ref of the run that passed."""
    check: str = ""
    commands: list[str] = []
    files: list[str] = []
    form: str = ""
    """How the command was run instead, if that is what helped."""
    scripts: list[str] = []
    """The project's files that the commands run."""
    is_own_doing: bool = False
    """Whether the session was mending what it had just written."""
    is_in_place: bool = False
    """Whether it only edited files that the error pointed at."""
    change: str = ""
    """The edit that satisfied a linter, in words."""
    leftover: str = ""
    """The folder whose stray files caused it."""


def observe(source: Source) -> Sequence[Observation]:
    from onward.lessons.repairs import Repairs

    return Repairs(source).observations()


def conclude(seen: list[Seen[Observation]]) -> list[Finding]:
    noise = {each.what.error[2:4] for each in seen if not each.what.passed}
    groups: dict[str, list[Seen[Observation]]] = defaultdict(list)
    foremost: dict[str, Observation] = {}
    for each in seen:
        what = each.what
        if what.passed and what.error[2:4] not in noise:
            first = foremost.setdefault(what.ref, what)
            if what.error.sort != "hint" or first is what:
                groups[_key(what)].append(each)
    found = [_lesson(key, its, foremost) for key, its in groups.items()]
    return sorted(found, key=lambda it: (it.sessions, it.last_seen or ""), reverse=True)


def _key(what: Observation) -> str:
    error = what.error
    if what.leftover:
        return f"leftover {what.leftover}"
    names = () if _reach(what) == "any" else error.names
    return " ".join([error.shape, *names, error.test, error.service])


def _reach(what: Observation) -> str:
    """Whether the fix holds for `any` names in the error, for `related` ones or only the `same`."""
    error, said = what.error, " ".join([*what.commands, what.form, what.check]).lower()
    if error.test or any(name.lower() in re.findall(r"[a-z\d]+", said) for name in error.names):
        return "same"
    if re.search(_INSTALLS_BY_NAME, " ; ".join(what.commands)):
        return "same"
    if what.files and (what.is_own_doing or error.sort == "slip"):
        return "same"
    if error.sort == "slip":
        return "related"
    is_about_a_file = re.search(r"no such file|enoent|filenotfound", error.shape)
    is_terse = len(set(error.shape.split()) - {"_"}) < (6 if what.files else 3)
    return "same" if is_about_a_file or is_terse or what.is_in_place else "any"


def _remedy(what: Observation) -> tuple[object, ...]:
    return bool(what.form), tuple(what.commands), bool(what.files)


def _lesson(key: str, its: list[Seen[Observation]], foremost: dict[str, Observation]) -> Finding:
    """The way that worked in most sessions, and of those the latest."""
    votes = Counter(way for way, _ in {(_remedy(it.what), it.session) for it in its})
    best = max(
        reversed(its),
        key=lambda it: (
            votes[_remedy(it.what)],
            bool(it.what.change),
            foremost[it.what.ref] is it.what,
        ),
    ).what
    error = best.error
    alike = [it.what for it in its if _remedy(it.what) == _remedy(best)]
    common = [path for path in best.files if all(path in it.files for it in alike)]
    files = common or best.files
    found = finding(key, _text(best, files), its, files)
    found.evidence = list(dict.fromkeys([best.ref, best.passed, *found.evidence]))[:6]
    is_style = error.sort in ("rule", "format")
    leads = is_style or foremost[best.ref] is best
    is_slip = bool(best.files) and best.is_own_doing
    is_repeated = found.sessions > 1 and (is_style or bool(common and not error.test))
    found.clues = {
        "error": [error.shape, error.test, error.service, _reach(best)],
        "names": [*error.names],
        "leftover": [best.leftover] * bool(best.leftover),
        "scripts": best.scripts,
        "fix": [best.passed, *best.commands, *files],
        "traits": [
            *["minor"] * (not leads or (is_slip and not is_repeated)),
            *["in place"] * (best.is_in_place and not (best.commands or best.change)),
            *["common"] * bool(re.search(_OF_ANY_CAUSE, error.shape)),
        ],
    }
    return found


def _text(what: Observation, files: list[str]) -> str:
    more = len(files) - _FILES_SHOWN
    listed = ", ".join(files[:_FILES_SHOWN]) + (f" and {more} more" if more > 0 else "")
    listed += f", where {what.change}" if what.change else ""
    steps = [f"editing {listed}"] * bool(files)
    if what.leftover:
        steps.append(f"removing a leftover folder in `{what.leftover}`")
    elif what.commands:
        steps.append("running " + ", then ".join(f"`{each}`" for each in what.commands))
    fix = [f"after {' and '.join(steps)}"] * bool(steps) + [what.form] * bool(what.form)
    error = one_line(what.error.line, _ERROR_WIDTH)
    text = f"`{what.check}` failed with “{error}”. It passed {', '.join(fix)}."
    is_drastic = any(re.search(_DRASTIC, each) for each in what.commands)
    return text + " Check first that nothing still needs it." * is_drastic


def current(findings: list[Finding], present: Present) -> list[Finding]:
    return [
        each
        for each in findings
        if not (each.files and all(map(present.lacks, each.files)))
        and not any(map(present.lacks, each.clues["scripts"]))
    ]


def is_notable(found: Finding) -> bool:
    """The others are of use only to someone who has that very error."""
    return "minor" not in found.clues.get("traits", ())


def for_failure(
    library: "Library", output: str, command: str = "", exit: int | None = None
) -> list[Lesson]:
    """The fixes to put before an agent whose command printed this, the best first."""
    errors = errors_in(output)
    # A mere complaint beside a real error is not what went wrong.
    errors = [each for each in errors if each.sort != "hint"] or errors
    helpful = [each for each in library.findings("fix") if errors and _may_help(each, output)]
    found = _matching(helpful, errors)
    if not found or _ends_well(output):
        return []
    from onward.lessons.repairs import may_have_failed

    if command and not may_have_failed(command, exit, output):
        return []
    return [library.lesson("fix", each) for each in found]


def _may_help(found: Finding, output: str) -> bool:
    """That a slip was once mended where it stood says nothing about the same slip elsewhere."""
    traits = found.clues["traits"]
    if "minor" not in traits or not found.files:
        return True
    is_there = any(path.rpartition("/")[2] in output for path in found.files)
    return "common" not in traits and (is_there or "in place" not in traits)


def _ends_well(output: str) -> bool:
    """Some hosts give no status, and a passing run may print warnings."""
    from onward.shell import reports

    end = "\n".join(output[-2_000:].strip().splitlines()[-5:])
    said = reports.reports_in(end)
    is_fine = bool(said) and all(each.passed for each in said) and not reports.task_failed(end)
    return is_fine and not errors_in(end)


def for_text(library: "Library", text: str) -> list[Lesson]:
    """The fixes for an output, or for the part of an error that a person typed."""
    findings = library.findings("fix")
    found = _matching(findings, errors_in(text))
    if not found and "\n" not in text.strip() and (error := described(text)):
        typed = " ".join(text.lower().split())
        found = _matching(findings, [error]) or [
            each for each in findings if typed in each.text.lower().rpartition("”. It passed")[0]
        ]
    return [library.lesson("fix", each) for each in found]


def _matching(findings: list[Finding], errors: Iterable[Error]) -> list[Finding]:
    """One for each fix, however many of the errors it ended."""
    found: dict[tuple[str, ...], Finding] = {}
    for error in errors:
        fitting = [each for each in findings if _fits(each, error)]
        if fitting:
            best = max(fitting, key=lambda each: each.clues["names"] == [*error.names])
            found.setdefault(tuple(best.clues["fix"][1:] or best.clues["fix"]), best)
    return list(found.values())


def _fits(found: Finding, error: Error) -> bool:
    shape, test, service, reach = found.clues["error"]
    for folder in found.clues["leftover"]:
        return error.sort == "missing" and folder in error.line
    is_renamed = reach == "any" and differs_by_a_name(shape, error.shape)
    if not (is_renamed or is_same_shape(shape, error.shape)):
        return False
    if any(a and b and a != b for a, b in ((test, error.test), (service, error.service))):
        return False
    ours, theirs = found.clues["names"], [*error.names]
    if reach == "any" or ours == theirs:
        return True
    if shape != error.shape:
        shared = min(len(ours), len(theirs))
        return bool(shared) and ours[-shared:] == theirs[-shared:]
    return reach == "related" and not set(ours).isdisjoint(theirs)
