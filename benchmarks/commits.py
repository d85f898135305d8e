"""Whether `explain COMMIT` puts first a session that the logs' publisher linked to the commit.

Run as `python -m benchmarks.commits DATA`, where DATA holds `logs/one-project`. The project's files
are not published, so its history is rebuilt from subjects, times and paths, with made-up content.
"""

import argparse
import json
import os
import subprocess
from collections import Counter
from pathlib import Path

from benchmarks.scratch import scratch_home
from onward import Onward, OnwardError

PROJECT = "/Users/dev/Code/agents-md-evaluator"
CASES = ("Hashes alone, folder gone", "Every hash changed", "Subjects changed too")


def _rebuild(repo: Path, commits: list[dict], reworded: bool) -> list[str]:
    def git(*arguments: str, at: str = "") -> str:
        who = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")
        dates = {"GIT_AUTHOR_DATE": at} if at else {}
        command = ["git", "-C", repo, *who, *arguments]
        return subprocess.check_output(command, env=os.environ | dates, text=True).strip()

    repo.mkdir()
    git("init", "-q", "-b", "main")
    hashes = []
    for number, commit in enumerate(commits):
        for name in commit["files"]:
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(f"Stand-in for version {number}\n")
        git("add", "-Af")
        subject = f"Change {number}" if reworded else commit["subject"]
        git("commit", "-q", "--allow-empty", "-m", subject, at=commit["at"])
        hashes.append(git("rev-parse", "HEAD"))
    return hashes


def measure(data: Path, case: str, verbose: bool) -> str:
    commits = json.loads((data / "commits.json").read_bytes())
    with scratch_home() as home:
        project, hashes = PROJECT, [each["commit"] for each in commits]
        if case != CASES[0]:
            project = str(home / "project")
            hashes = _rebuild(Path(project), commits, reworded=case == CASES[2])
        for log in (data / "sessions").rglob("*.jsonl"):
            copy = home / ".claude/projects/project" / log.relative_to(data / "sessions")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(log.read_bytes().replace(PROJECT.encode(), project.encode()))
        right, matched = 0, Counter[str]()
        with Onward(cwd=home) as onward:
            onward.ingest()
        with Onward(cwd=home, project=project) as onward:
            for commit, hash in zip(commits, hashes, strict=True):
                try:
                    items = onward.explain(hash).items
                except OnwardError:
                    items = []
                is_right = bool(items) and items[0].session[len("claude:") :] in commit["sessions"]
                right += is_right
                matched[items[0].matched if items else "none"] += 1
                if verbose and not is_right:
                    print(commit["commit"][:7], commit["subject"], commit["sessions"])
                    print(*(f"  {it.session} {it.how}" for it in items), sep="\n")
    ways = ", ".join(f"{way} {count}" for way, count in matched.most_common())
    return f"| {case} | {right} of {len(commits)} ({right / len(commits):.0%}) | {ways} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true", help="Print each miss.")
    options = parser.parse_args()
    print("| History | Linked session first | Matched by |\n|---|---|---|")
    for case in CASES:
        print(measure(options.data.resolve() / "logs/one-project", case, options.misses))


if __name__ == "__main__":
    main()
