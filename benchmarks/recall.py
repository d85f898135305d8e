"""Recall at a prompt: each real prompt is asked of the sessions that ended before its own began.

    python -m benchmarks.recall DATA [--show PROJECT]

A recalled piece of work is right if it edited a file that the prompt's own work went on to edit,
leaving out files that over a tenth of the sessions (and over three) edit. That is a proxy, so
`--show` prints what is recalled.
"""

import argparse
import shutil
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from benchmarks.scratch import scratch_home
from onward import Onward
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.history.work import Work, work_in
from onward.home.caller import Caller
from onward.lessons import choice
from onward.lessons.additions import Addition, framed
from onward.lessons.recall import for_prompt
from onward.words.titles import subject_of

IDLE = """yep | sounds good, go ahead | hold on | nope, revert that | run the tests again | push it
| can you open a PR for this? | what did you just do? | that didn't work | looks great, thank you!
| please fix the lint errors | why? | do the second option | undo the last change | is it done yet?
| keep going until everything passes | show me the diff | I don't understand, say it more simply
| squash these commits and force push | good morning! | ok that's all for today | are you sure?
| let me think about it for a minute | same for the other two | d'accord, continue | 好的，继续
| stop, you are going in circles | give me a shorter answer | use the simpler approach"""
UNRELATED = """what is the boiling point of ethanol? | plan a three day trip to Kyoto
| write a SQL query that finds duplicate customer emails | center a div vertically with flexbox
| my Kubernetes pod is stuck in CrashLoopBackOff | implement Dijkstra's algorithm in Rust
| the login page shows a blank screen on Safari | add dark mode to the iOS settings screen
| what is the difference between TCP and UDP? | migrate the orders table to Postgres 16
| fix the memory leak in AudioMixer.cpp | send a password reset link when the user asks for it
| add pagination to the product list in views.py | how do I list open ports on Linux?
| translate this paragraph into German | the shopping cart total ignores the discount code
| write a bash script that renames photos by date | cache the weather forecast for ten minutes
| update README.md with the new Bluetooth pairing steps | how does garbage collection work in Java?
| add a progress bar to the video upload form | the nightly backup job times out on large disks"""


@dataclass
class Asked:
    work: Work
    text: str
    is_first: bool


class Project:
    def __init__(self, name: str) -> None:
        self.caller = Caller(lambda _: None, project=name)
        home = self.caller.home
        sessions = Sessions.of(home)
        listed = sessions.listed(Filter(self.caller.projects_in_scope()))
        self.asked = [
            Asked(work, sessions.messages(work.stored, [work.first])[0].text, not at)
            for stored in sorted(map(sessions.by_id, listed), key=lambda it: it.session.started_at)
            for at, work in enumerate(work_in(sessions, home.projects, stored))
        ]
        self.work = {each.work.ref: each.work for each in self.asked}
        edits = {(it.stored.id, file) for it in self.work.values() for file in it.files}
        counts = Counter(file for _, file in edits)
        self.common = {file for file, count in counts.items() if count > max(3, len(listed) / 10)}
        self.seconds: list[float] = []

    def earlier(self, work: Work) -> list[Work]:
        start = work.stored.session.started_at
        others = (each for each in self.work.values() if each.stored.id != work.stored.id)
        return [each for each in others if each.stored.session.updated_at < start]

    def ask(self, prompt: str, during: Work | None = None) -> list[Addition]:
        known = self.earlier(during) if during else self.work.values()
        everything = {each.stored.session.ref for each in self.work.values()}
        later = everything - {each.stored.session.ref for each in known}
        with mock.patch.object(choice, "dismissed", lambda _: later):
            start = time.perf_counter()
            found = for_prompt(self.caller, prompt, during and during.stored.session.ref)
            self.seconds.append(time.perf_counter() - start)
        return found

    def score(self, asked: list[Asked], show: bool) -> str:
        named = right = helped = answerable = 0
        sizes = []
        for each in asked:
            wanted = set(each.work.files) - self.common
            useful = {old.ref for old in self.earlier(each.work) if wanted & set(old.files)}
            found = self.ask(each.text, each.work)
            sizes.append(len(framed(found).encode()))
            hits = sum(it.ref in useful for it in found)
            if wanted:
                named, right = named + len(found), right + hits
                helped, answerable = helped + bool(hits), answerable + bool(useful)
            if show and found:
                print(f"\n{hits}/{len(found)} {each.text[:160]!r}\n{framed(found)}")
        return (
            f"{len(asked)} prompts, {percent(sum(map(bool, sizes)), len(asked))} answered,"
            f" precision {percent(right, named)}, coverage {percent(helped, answerable)},"
            f" {statistics.mean(sizes):.0f} bytes"
        )

    def quiet(self, prompts: list[str], show: bool) -> str:
        loud = [(each, found) for each in prompts if (found := self.ask(each))]
        for prompt, found in loud if show else []:
            print(f"\nnot quiet: {prompt[:160]!r}\n{framed(found)}")
        return f"quiet {percent(len(prompts) - len(loud), len(prompts))}"


def percent(part: int, whole: int) -> str:
    return f"{100 * part / max(whole, 1):.0f}% ({part}/{whole})"


def report(projects: dict[str, Project], shown: str | None) -> Iterator[str]:
    for name, project in projects.items():
        show = name == shown
        first = [each for each in project.asked if each.is_first]
        half = len(first) // 2
        parts = {
            "first prompts, older half": first[:half],
            "first prompts, newer half": first[half:],
            "later prompts": [each for each in project.asked if not each.is_first],
            "first prompts cut to their titles": [
                Asked(each.work, subject_of(each.text) or "", True) for each in first
            ],
        }
        for part, asked in parts.items():
            yield f"{name}, {part}: {project.score(asked, show)}"
        foreign = [
            it.text for other in projects.values() if other is not project for it in other.asked
        ]
        others = {"idle": IDLE.split("|"), "unrelated": UNRELATED.split("|"), "foreign": foreign}
        for part, prompts in others.items():
            yield f"{name}, {part} prompts: {project.quiet([it.strip() for it in prompts], show)}"
        yield f"{name}: median {1000 * statistics.median(project.seconds):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", choices=["one-project", "git-sync"])
    options = parser.parse_args()
    logs = options.data.resolve() / "logs"
    with scratch_home() as home:
        shutil.copytree(logs / "one-project/sessions", home / ".claude/projects/any")
        shutil.copytree(logs / "codex-projects/sessions", home / ".codex/sessions")
        with Onward(cwd=home) as onward:
            onward.ingest()
            for former in ("github.com/entirehq/git-sync", "github.com/entireio/gitsync"):
                onward.merge_projects(former, NAMES["git-sync"])
        projects = {name: Project(project) for name, project in NAMES.items()}
        print(*list(report(projects, options.show)), sep="\n")


NAMES = {
    "one-project": "/Users/dev/Code/agents-md-evaluator",
    "git-sync": "github.com/entireio/git-sync",
}

if __name__ == "__main__":
    main()
