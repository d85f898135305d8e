"""How a project is tested, linted, built and run: one line for each, in the form that works."""

from collections import defaultdict
from typing import Literal

from msgspec import structs

from onward.base.text import one_line
from onward.lessons.command_needs import is_gone
from onward.lessons.model import Finding, Observed, Present, Seen, Source, finding

Result = Literal["passed", "failed", "broke", "refused"]
"""One that `failed` found faults in the code, one that `broke` named none, and one that was
`refused` does not exist in that form.
"""

_PURPOSES = {
    "test": "Test",
    "lint": "Lint",
    "types": "Type check",
    "build": "Build",
    "all": "All checks",
    "run": "Run",
}
# Each later session takes this much from the weight of one, so that a new habit soon wins.
_FADE = 0.2
# In a longer history, what only one session did is no habit.
_SHORT_HISTORY = 10
_MOST_FORMS = 8
_MOST_FOLDERS = 3


class Observation(Observed):
    purpose: str
    command: str
    folder: str
    """From the top of the project."""
    result: Result
    edits: int
    """How many the session had made by then."""
    task: list[str] = []
    """The program that was given a task, and the task."""
    stem: str = ""
    """If it names single files or tests, the command without them."""
    is_partial: bool = False
    rewrites: bool = False
    error: str = ""


Uses = list[Seen[Observation]]


def observe(source: Source) -> list[Observation]:
    # Late, since hooks come here only to ask what is current.
    from onward.lessons.command_forms import observed

    return observed(source)


def conclude(seen: Uses) -> list[Finding]:
    """Every form that works, the best of each purpose first. `current` chooses among them."""
    least = 1 if _count(seen) <= _SHORT_HISTORY else 2
    found = []
    for purpose in _PURPOSES:
        uses = [each for each in seen if each.what.purpose == purpose]
        traps = _traps(uses)
        for command, support in _working_forms(uses, least, traps)[:_MOST_FORMS]:
            found.append(_worded(command, support, traps))
    return found


def _count(uses: Uses) -> int:
    return len({each.session for each in uses})


def _form(use: Observation) -> tuple[str, str]:
    return use.stem or use.command, use.folder


def _working_forms(
    uses: Uses, least: int, traps: list[tuple[Uses, Uses]]
) -> list[tuple[str, Uses]]:
    latest_first = dict.fromkeys(each.session for each in reversed(uses))
    weights = {session: (1 - _FADE) ** age for age, session in enumerate(latest_first)}
    forms: dict[tuple[str, str, bool], Uses] = defaultdict(list)
    for each in uses:
        forms[each.what.command, each.what.folder, False].append(each)
        if each.what.stem:
            forms[each.what.stem, each.what.folder, True].append(each)
    trapped = {_form(failures[0].what) for failures, _ in traps}
    ranked = []
    for (command, _, is_stem), tries in forms.items():
        support = [each for each in tries if each.what.result in ("passed", "failed")]
        last = tries[-1].what
        has_passed = any(each.what.result == "passed" for each in support)
        if not has_passed or _form(last) in trapped or _has_stopped_working(tries):
            continue
        is_one_off = bool(last.stem and not is_stem)
        is_doubtful = is_one_off or (last.is_partial and last.purpose == "run")
        is_doubtful |= is_stem and last.purpose != "test"
        if _count(support) < max(least, 1 + is_doubtful) or (is_one_off and last.purpose == "test"):
            continue
        weight = sum(weights[session] for session in {each.session for each in support})
        flaws = (is_stem or is_one_off) * 2 + last.rewrites + last.is_partial
        rank = is_stem, -weight / 4**flaws, len(command)
        ranked.append((rank, f"{command} …" if is_stem else command, support))
    return [each[1:] for each in sorted(ranked, key=lambda each: each[:2])]


def _has_stopped_working(tries: Uses) -> bool:
    """Once may be one agent's machine."""
    return _count(_since_it_worked(tries, ("refused",))) > 1


def _since_it_worked(tries: Uses, results: tuple[Result, ...]) -> Uses:
    worked = max((at for at, each in enumerate(tries) if each.what.result == "passed"), default=-1)
    return [each for each in tries[worked + 1 :] if each.what.result in results]


def _traps(uses: Uses) -> list[tuple[Uses, Uses]]:
    """The failures of each form that keeps failing, with the runs that worked right after."""
    tries: dict[tuple[str, str], Uses] = defaultdict(list)
    rescues: dict[str, Seen[Observation]] = {}
    waiting: dict[str, list[Observation]] = defaultdict(list)
    for each in uses:
        use = each.what
        tries[_form(use)].append(each)
        if use.result in ("passed", "failed"):
            for failure in waiting.pop(each.session, []):
                if _is_rescue(use, failure):
                    rescues[failure.ref + failure.command] = each
        if use.result != "passed":
            waiting[each.session].append(use)
    found = []
    for form in tries.values():
        failures = _since_it_worked(form, ("refused", "broke", "failed"))
        keys = (each.what.ref + each.what.command for each in failures)
        rescued = [rescues[key] for key in keys if key in rescues]
        refused = [each for each in failures if each.what.result == "refused"]
        if _count(rescued) > 1 or (rescued and len(refused) > 1):
            found.append((failures, rescued))
    return sorted(found, key=lambda each: -_count(each[0]))


def _is_rescue(use: Observation, failure: Observation) -> bool:
    if _form(use) == _form(failure):
        return False
    is_narrower = bool(use.stem or use.is_partial) > bool(failure.stem or failure.is_partial)
    is_same_code = use.edits == failure.edits and not use.rewrites
    return failure.result == "refused" or (
        use.result == "passed" and is_same_code and not is_narrower
    )


def _placed(command: str, folder: str) -> str:
    return f"`{command}` in `{folder}/`" if folder else f"`{command}`"


def _worded(command: str, support: Uses, traps: list[tuple[Uses, Uses]]) -> Finding:
    use, note, complaints = support[-1].what, "", []
    for failures, rescued in traps:
        if not note and any(each.what.folder == use.folder for each in rescued):
            failure = failures[-1].what
            wrong, folder = _form(failure)
            where = " at the top of the project" if use.folder and not folder else ""
            why = f" ({one_line(failure.error, 60)})" if failure.error else ""
            note = f" {_placed(wrong, folder)} keeps failing{where}{why}."
            complaints = [failure.error] if failure.result == "refused" and failure.error else []
    clues = {"form": [command, use.folder, *use.task], "purpose": [use.purpose], "note": [note]}
    clues["complaints"] = complaints
    key = f"{use.purpose} {command} {use.folder}"
    return finding(key, _placed(command, use.folder), support, clues=clues)


def current(findings: list[Finding], present: Present) -> list[Finding]:
    """The best form of each purpose that is still there, and those of the project's other parts."""
    lines = []
    for purpose, label in _PURPOSES.items():
        by_folder: dict[str, Finding] = {}
        for each in findings:
            form = each.clues["form"]
            is_wanted = each.clues["purpose"] == [purpose] and form[1] not in by_folder
            if is_wanted and not is_gone(present, *form):
                by_folder[form[1]] = each
        if not by_folder:
            continue
        best, *others = by_folder.values()
        shown = [best, *(each for each in others if each.sessions * 4 >= best.sessions)]
        forms = "; ".join(each.text for each in shown[:_MOST_FOLDERS])
        lines.append(structs.replace(best, text=f"{label}: {forms}.{best.clues['note'][0]}"))
    return lines
