"""How often a line leads to the message that wrote it.

Replays the edits in a folder of Claude Code logs into a scratch repository, with a commit after
each session. A log holds each file as it was before an edit, so other changes come too.
Lines are an `agent`'s, were there `earlier`, or changed `between` edits, often by a formatter.

    python -m benchmarks.lines LOGS PROJECT_ROOT
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from pathlib import Path

from onward import Onward


def edits_in(logs, root):
    found = {}
    for log in logs:
        times = {}
        for record in map(json.loads, filter(str.strip, log.read_text().split("\n"))):
            content = (record.get("message") or {}).get("content")
            for block in content if isinstance(content, list) else ():
                result = record.get("toolUseResult")
                if block["type"] == "tool_use":
                    times[block["id"]] = datetime.fromisoformat(record["timestamp"])
                elif isinstance(result, dict) and result.get("filePath", "").startswith(f"{root}/"):
                    at = times.get(block.get("tool_use_id"))
                    if at and ("newString" in result or "content" in result):
                        found[at, result["filePath"]] = at, log.stem, result
    return [found[key] for key in sorted(found)]


def carried(lines, text, writer):
    """Pairs of line and writer, after the file has come to hold `text`."""
    new = text.removesuffix("\n").split("\n")
    old_words, new_words = (
        ["".join(it.split()) for it in its] for its in ([a for a, _ in lines], new)
    )
    writers = [writer] * len(new)
    for old, at, size in SequenceMatcher(None, old_words, new_words, False).get_matching_blocks():
        writers[at : at + size] = [who for _, who in lines[old : old + size]]
    return list(zip(new, writers, strict=True))


def replay(edits, root, repo):
    files = {}

    def commit(at):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{at:%FT%T%z}")
        git = ["git", "-C", repo, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for call in (["add", "-Af"], ["commit", "-q", "--allow-empty", "-m", "Change"]):
            subprocess.run([*git, *call], env=os.environ | dates, check=True)

    def save(name, text, writer):
        files[name] = carried(files.get(name, []), text, writer)
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)

    for _, _, result in edits:
        if (name := result["filePath"][len(root) + 1 :]) not in files:
            files[name] = []
            if result.get("originalFile"):
                save(name, result["originalFile"], "earlier")
    commit(edits[0][0] - timedelta(hours=1))
    for (at, session, result), following in zip(edits, [*edits[1:], None], strict=True):
        name, before = result["filePath"][len(root) + 1 :], result.get("originalFile") or ""
        if before:
            save(name, before, "between")
        after = result.get("content") or before.replace(
            result["oldString"], result["newString"], -1 if result.get("replaceAll") else 1
        )
        save(name, after, at)
        if following and following[1] != session:
            commit(at + timedelta(seconds=1))
    return files


def main(folder, root):
    logs = sorted(Path(folder).glob("*.jsonl"))
    edits = edits_in(logs, root)
    counts, seconds = Counter(), []
    with tempfile.TemporaryDirectory() as scratch:
        repo, copies = Path(scratch, "repo"), Path(scratch, ".claude/projects/replayed")
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=scratch, PATH=path)
        subprocess.run(["git", "init", "-q", "-b", "main", repo], check=True)
        copies.mkdir(parents=True)
        for log in logs:
            (copies / log.name).write_text(log.read_text().replace(root, str(repo)))
        files = replay(edits, root, repo)
        with Onward(cwd=repo) as onward:
            onward.ingest()
            for name, lines in files.items():
                start = time.perf_counter()
                runs = onward.attribute_lines(name).runs
                seconds.append(time.perf_counter() - start)
                found = [run.writer for run in runs for _ in run.lines]
                for number, ((text, truth), writer) in enumerate(
                    zip(lines, found, strict=False), 1
                ):
                    if text.strip():
                        outcome = _outcome(truth, writer and datetime.fromisoformat(writer.at))
                        who = truth if isinstance(truth, str) else "agent"
                        counts[who, outcome] += 1
                        if outcome != "right":
                            print(
                                who, outcome, f"{name}:{number}", text.strip()[:70], file=sys.stderr
                            )
    print(f"{len(edits)} edits of {len(files)} files")
    for (who, outcome), count in sorted(counts.items()):
        print(f"{who:8} {outcome:9} {count:6}")
    print(
        f"seconds a file: median {sorted(seconds)[len(seconds) // 2]:.2f}, most {max(seconds):.2f}"
    )


def _outcome(truth, found):
    if isinstance(truth, str):
        return "credited" if found else "right"
    if not found:
        return "missed"
    return "right" if abs(truth - found) < timedelta(milliseconds=2) else "wrong"


if __name__ == "__main__":
    main(*sys.argv[1:])
