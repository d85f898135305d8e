"""Whether the brief of a session that is cut off holds what the agent went on to need.

Run as `python -m benchmarks.handoffs DATA`, where DATA holds `logs/one-project/sessions` (Claude
Code) and `logs/codex-projects/sessions`.
"""

import argparse
import random
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import mean

from benchmarks import falsehoods
from benchmarks.cuts import Cut, cuts_in, steps_in
from benchmarks.scratch import scratch_home
from onward import Onward

LOGS = {"claude": "logs/one-project/sessions", "codex": "logs/codex-projects/sessions"}
MEASURES = ("Next files", "Next checks", "Identifiers", "Request kept")
_CHECK = re.compile(
    r"\b(?:(?:go|cargo|swift|make|just|mise|bun|p?npm|yarn) (?:run )?"
    r"(?:test|lint|vet|build|check|typecheck)\b|pytest|mypy|ruff check|tsc|eslint|golangci-lint)"
)
_IDENTIFIER = re.compile(r"\b[A-Za-z]\w*(?:[a-z][A-Z]|[a-z]_[a-z])\w+")
_NEXT_EDITS = 3
_COMMON_IDENTIFIER = 0.1


def _pairs(text: str) -> set[str]:
    return {" ".join(pair) for pair in pairwise(re.findall(r"\w+", text.lower()))}


def _checks(text: str) -> set[str]:
    return {check.replace(" run ", " ") for check in _CHECK.findall(text)}


def _share(wanted: set[str], named: set[str]) -> float | None:
    return len(wanted & named) / len(wanted) if wanted else None


def scores(cut: Cut, brief: str, common: set[str]) -> Iterator[float | None]:
    """For each of the measures. Only what the log showed before the cut is asked for."""
    seen = "\n".join("\n".join([it.text, it.output, *it.written]) for it in cut.before)
    edits = [step for step in cut.after if step.kind == "edit" and not step.exit]
    files = {Path(path).name for step in edits for path in step.written}
    yield _share({name for name in files if name in seen}, {it for it in files if it in brief})
    checks = _checks("\n".join(step.text for step in cut.after if step.kind == "run"))
    yield _share(checks & _checks(seen), _checks(brief))
    names = set(_IDENTIFIER.findall("\n".join(step.text for step in edits[:_NEXT_EDITS])))
    yield _share((names - common) & set(_IDENTIFIER.findall(seen)), set(_IDENTIFIER.findall(brief)))
    request = next(step for step in reversed(cut.before) if step.kind == "request")
    yield _share(_pairs(request.text), _pairs(brief))


def briefs(log: Path, lines: list[bytes], budgets: list[int], home: Path) -> list[str]:
    """From a home that has only ever seen these lines."""
    folder = home / "cut"
    folder.mkdir()
    (folder / log.name).write_bytes(b"".join(lines))
    with Onward(folder / "onward", home, discover=False) as onward:
        onward.ingest(folder / log.name)
        ref = onward.sessions(all_projects=True).items[0].ref
        texts = [onward.context(ref, budget=budget, full=True).text for budget in budgets]
    shutil.rmtree(folder)
    return texts


def measure(agent: str, options: argparse.Namespace, home: Path) -> Iterator[str]:
    """A row of the table for each budget."""
    paths = sorted((options.data / LOGS[agent]).rglob("*.jsonl"))
    logs = {path: path.read_bytes().splitlines(keepends=True) for path in paths}
    logs = {
        path: lines
        for path, lines in logs.items()
        if "subagents" not in path.parts and b'"subagent"' not in b"".join(lines[:1])
    }
    steps = {path: steps_in(lines) for path, lines in logs.items()}
    sessions_using = Counter(
        name
        for its in steps.values()
        for name in {name for step in its for name in _IDENTIFIER.findall(step.text)}
    )
    common = {name for name, n in sessions_using.items() if n > _COMMON_IDENTIFIER * len(logs)}
    results = defaultdict(list)
    for path in [path for path in logs if options.only in path.name]:
        possible = list(cuts_in(steps[path]))
        for cut in random.Random(path.name).sample(possible, min(options.cuts, len(possible))):
            texts = briefs(path, logs[path][: cut.lines], options.budget, home)
            for budget, text in zip(options.budget, texts, strict=True):
                false = list(falsehoods.in_brief(text, cut.before))
                results[budget].append((bool(false), len(text), *scores(cut, text, common)))
                place = f"{path.name}, {cut.lines} lines, {budget} tokens"
                if options.show:
                    print(f"\n======== {place}\n{text}")
                for statement in false:
                    print(f"False in {place}: {statement}")
    for budget, rows in results.items():
        false, sizes, *shares = zip(*rows, strict=True)
        asked = [[share for share in column if share is not None] for column in shares]
        figures = [f"{100 * mean(each):.0f} ({len(each)})" if each else "" for each in asked]
        cells = [agent, budget, len(rows), sum(false), *figures, round(mean(sizes))]
        yield f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--agent", nargs="+", choices=LOGS, default=list(LOGS))
    parser.add_argument("--budget", nargs="+", type=int, default=[1_000, 2_000])
    parser.add_argument("--cuts", type=int, default=2, help="at most this many in each session")
    parser.add_argument("--only", default="", help="only the logs with this in their names")
    parser.add_argument("--show", action="store_true", help="print each brief")
    options = parser.parse_args()
    with scratch_home() as home:
        rows = [row for agent in options.agent for row in measure(agent, options, home)]
    headings = ["Agent", "Budget", "Briefs", "With a false statement", *MEASURES, "Characters"]
    print(f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
