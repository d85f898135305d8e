"""How a project is tested, linted, built and run."""

from onward.lessons.model import Finding, Observed, Present, Seen, Source, finding


class Observation(Observed):
    command: str


def observe(source: Source) -> list[Observation]:
    return [Observation(run.ref, run.at, run.command) for run in source.runs if run.exit == 0]


def conclude(seen: list[Seen[Observation]]) -> list[Finding]:
    uses: dict[str, list[Seen[Observation]]] = {}
    for each in seen:
        uses.setdefault(each.what.command, []).append(each)
    found = [finding(command, command, support) for command, support in uses.items()]
    return sorted(found, key=lambda each: -each.sessions)[:5]


def current(findings: list[Finding], present: Present) -> list[Finding]:
    return findings
