"""Labelled questions, each set with the sessions to search."""

import csv
import json
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple


class Question(NamedTuple):
    text: str
    answers: set[str]
    """The refs of the sessions that answer it."""
    own: str | None = None
    """The session that the question was taken from, which does not count."""


class Haystack(NamedTuple):
    name: str
    sessions: list[dict]
    """As in Snapshot v1, with the source id `set`."""
    questions: list[Question]


def _session(native_id: str, at: datetime, turns: list[tuple[str, str]]) -> dict:
    events = [
        {"native_id": str(number), "role": role, "text": text, "created_at": at.isoformat()}
        for number, (role, text) in enumerate(turns)
    ]
    return {"native_id": native_id, "title": "", "events": events}


def locomo(folder: Path) -> Iterator[Haystack]:
    """LoCoMo, by Snap Research (CC BY-NC 4.0). A turn is its speaker's name and words."""
    for sample in json.loads(next(folder.glob("locomo*.json")).read_bytes()):
        talk = sample["conversation"]
        sessions = [
            _session(
                f"D{name.partition('_')[2]}",
                datetime.strptime(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y"),
                [
                    (
                        "user" if turn["speaker"] == talk["speaker_a"] else "assistant",
                        f"{turn['speaker']}: {turn['text']}",
                    )
                    for turn in turns
                ],
            )
            for name, turns in talk.items()
            if re.fullmatch(r"session_\d+", name)
        ]
        questions = [
            Question(each["question"], {f"set:D{number}" for number in evidence})
            for each in sample["qa"]
            if (evidence := re.findall(r"D:?(\d+):", " ".join(each["evidence"])))
        ]
        yield Haystack(sample["sample_id"], sessions, questions)


def hadoop(folder: Path) -> Iterator[Haystack]:
    """Hadoop's reports from GitBugs (CC BY 4.0). A title must find the report that it repeats."""
    csv.field_size_limit(2**31 - 1)

    def rows(name: str) -> list[dict[str, str]]:
        with (folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    reports = {row["Issue id"]: row for row in rows("hadoop-bugs.csv")}
    sessions = [
        _session(
            key,
            datetime.strptime(row["Created"], "%d/%b/%y %H:%M"),
            [("user", f"{row['Summary']}\n\n{row['Description']}")],
        )
        for key, row in reports.items()
    ]
    questions = [
        Question(reports[key]["Summary"], {f"set:{each}" for each in others}, f"set:{key}")
        for row in rows("hadoop-duplicates.csv")
        if (key := row["Issue id"]) in reports
        and (others := set(re.findall(r"\d+", row["Duplicate id"])) & reports.keys() - {key})
    ]
    yield Haystack("hadoop", sessions, questions)


def as_pasted(reports: Haystack) -> list[Question]:
    """Each question as the start of its whole report, in place of the title alone."""
    texts = {f"set:{each['native_id']}": each["events"][0]["text"] for each in reports.sessions}
    return [each._replace(text=texts[each.own][:500]) for each in reports.questions]


def about_coding_logs(logs: str) -> tuple[dict[str, list[Question]], list[str]]:
    """Model-labelled questions by their group, and queries that nothing should answer.

    `logs` is "public" or "projects". Those held out are for scoring only, never for tuning.
    """
    listed = json.loads(Path(__file__).with_name("questions.json").read_bytes())
    groups: dict[str, list[Question]] = {}
    for each in listed["questions"]:
        if each.get("logs", "public") == logs:
            group = f"{each['wording']} words" + ", held out" * each.get("held_out", False)
            groups.setdefault(group, []).append(Question(each["question"], set(each["sessions"])))
    return groups, listed["unrelated"]
