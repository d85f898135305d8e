"""Whether the right session comes first.

Run as `python -m benchmarks.quality DATA`, where DATA holds `retrieval/` and `logs/`.
"""

import argparse
import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from benchmarks import datasets
from benchmarks.datasets import Haystack, Question
from benchmarks.scratch import scratch_home
from onward import Onward, OnwardError

LIMIT = 20
LOGS = {"public": "logs/public/*/", "projects": "logs/*-project*/sessions/"}
STOP_WORDS = set(
    """a an and are as at be been but by can did do does for from had has have he her his how i if
    in into is it its not of on or she so that the their them they this to was we were what when
    where which who why will with would you""".split()  # noqa: SIM905
)
Finder = Callable[[str], Iterable[str | None]]
Ranks = dict[tuple[str, str], list[int]]


def rank(question: Question, sessions: Iterable[str | None]) -> int:
    """Of the first right session among those found, from 1. It is 0 if none was."""
    others = (each for each in dict.fromkeys(sessions) if each != question.own)
    return next((at for at, each in enumerate(others, 1) if each in question.answers), 0)


def plain_fts5(haystack: Haystack, db: sqlite3.Connection) -> Finder:
    """The baseline: a row for each message, porter, OR, stop words dropped."""
    db.execute("CREATE VIRTUAL TABLE t USING fts5(text, ref UNINDEXED, tokenize = porter)")
    for session in haystack.sessions:
        rows = [(event["text"], f"set:{session['native_id']}") for event in session["events"]]
        db.executemany("INSERT INTO t VALUES (?, ?)", rows)

    def find(text: str) -> list[str]:
        words = [word for word in re.findall(r"[^\W_]+", text.lower()) if word not in STOP_WORDS]
        sql = "SELECT ref FROM t(?) ORDER BY rank LIMIT 200"
        found = db.execute(sql, [" OR ".join(f'"{word}"' for word in words)])
        return list(dict.fromkeys(ref for (ref,) in found))[:LIMIT]

    return find


def finders(onward: Onward, with_model: bool) -> dict[str, Finder]:
    def finder(**options: object) -> Finder:
        return lambda text: [
            hit.session
            for hit in onward.search(text, all_projects=True, limit=LIMIT, **options).items
        ]

    found = {"keywords": finder(keyword=True)}
    if with_model:
        onward.embed()
        found |= {"model, weighted": finder(), "model, rrf": finder(fusion="rrf")}
    return found


def score(ranks: Ranks, name: str, questions: list[Question], ways: dict[str, Finder]) -> None:
    for way, find in ways.items():
        ranks.setdefault((name, way), []).extend(rank(each, find(each.text)) for each in questions)


def imported(haystack: Haystack, home: Path) -> Onward:
    file = home / "snapshot.json"
    snapshot = {"schema_version": 1, "source_id": "set", "sessions": haystack.sessions}
    file.write_text(json.dumps(snapshot), encoding="utf-8")
    onward = Onward(home / haystack.name, home, discover=False)
    onward.import_file(file)
    return onward


def with_logs(folders: Iterable[Path], home: Path, name: str) -> Onward:
    onward = Onward(home / name, home, discover=False)
    for folder in sorted(folders):
        with suppress(OnwardError):
            onward.ingest(folder)
    return onward


def weak_marks(onward: Onward, name: str, keyword: bool) -> Iterator[str]:
    """How often the first right hit is marked as weak, and a hit for an unrelated query is not."""

    def hits(text: str) -> list:
        return onward.search(text, all_projects=True, limit=LIMIT, keyword=keyword).items

    groups, unrelated = datasets.about_coding_logs(name)
    way = f"{name} logs, {'keywords' if keyword else 'model'}"
    for group, questions in groups.items():
        right = (
            [hit for hit in hits(each.text) if hit.session in each.answers] for each in questions
        )
        marks = [bool(its[0].weak) for its in right if its]
        yield f"Right hits marked weak, {way}, {group}: {sum(marks)} of {len(marks)}"
    found = [its for its in map(hits, unrelated) if its]
    unmarked = sum(not all(hit.weak for hit in its) for its in found)
    yield f"Unrelated queries, {way}: {len(found)} of {len(unrelated)} hit, {unmarked} not weakly"


def report(ranks: Ranks) -> None:
    print("| Set | Search | Questions | hit@1 | hit@5 | MRR |\n|---|---|---|---|---|---|")
    for (name, way), found in ranks.items():
        within = (sum(0 < each <= most for each in found) for most in (1, 5))
        sums = [*within, sum(1 / each for each in found if each)]
        figures = " | ".join(f"{100 * each / len(found):.1f}" for each in sums)
        print(f"| {name} | {way} | {len(found)} | {figures} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--no-model", action="store_true")
    options = parser.parse_args()
    ranks: Ranks = {}
    with scratch_home() as home:
        for name, read in (("LoCoMo", datasets.locomo), ("Hadoop", datasets.hadoop)):
            for haystack in read(options.data / "retrieval"):
                with imported(haystack, home) as onward, closing(sqlite3.connect(":memory:")) as db:
                    ways = {"plain FTS5": plain_fts5(haystack, db)}
                    ways |= finders(onward, not options.no_model)
                    score(ranks, name, haystack.questions, ways)
                    if name == "Hadoop":
                        score(ranks, "Hadoop, pasted", datasets.as_pasted(haystack), ways)
        for name, folders in LOGS.items():
            with with_logs(options.data.glob(folders), home, name) as onward:
                ways = finders(onward, not options.no_model)
                for group, questions in datasets.about_coding_logs(name)[0].items():
                    score(ranks, f"{name} logs, {group}", questions, ways)
                for keyword in {True, options.no_model}:
                    print(*weak_marks(onward, name, keyword), sep="\n")
    report(ranks)


if __name__ == "__main__":
    main()
