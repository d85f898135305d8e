"""What redaction misses among planted credentials, and what it masks in public logs.

Run as `python -m benchmarks.redaction DATA`, where DATA holds `logs/public/`.
No masked value is printed, only its shape.
"""

import argparse
import re
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from benchmarks.planted import Planted, planted
from benchmarks.scratch import scratch_home
from onward import Onward, OnwardError
from onward.base import text as gate
from onward.base.redaction import find_secrets, redact

DRAWS = 10
LEAK = 8


def is_missed(each: Planted) -> bool:
    """Whether any eight characters in a row are left."""
    left, secret = gate.clean(each.text), each.secret
    return any(secret[at : at + LEAK] in left for at in range(len(secret) - LEAK + 1))


def report_misses(seed: int, in_detail: bool) -> None:
    cases = list(planted(seed, DRAWS))
    missed = list(filter(is_missed, cases))
    print("| Planted | Cases | Missed |\n|---|---|---|")
    for group, count in Counter(each.group for each in cases).items():
        its = sum(each.group == group for each in missed)
        print(f"| {group} | {count:,} | {its:,} ({its / count:.1%}) |")
    for part in ("kind", "setting") if in_detail else ():
        counts = Counter((each.group[:14], getattr(each, part)) for each in missed)
        for (group, name), count in counts.items():
            print(f"{count:5} {group}: {name!a}")


def texts_in(logs: Path) -> list[str]:
    """Everything that reaches redaction while the logs are read."""
    with scratch_home() as home, mock.patch.object(gate, "redact", wraps=redact) as spy:
        with Onward(home / "onward", home) as onward:
            for folder in sorted(logs.glob("*/*/")):
                is_chat = folder.parent.name in ("chatgpt", "claude-ai")
                for path in sorted(folder.glob("*.json")) if is_chat else [folder]:
                    try:
                        onward.import_file(path)
                    except OnwardError as error:
                        print(f"Not read: {path.relative_to(logs)} ({error.code})")
        return [call.args[0] for call in spy.call_args_list]


def shape(text: str) -> str:
    return re.sub("[a-z]", "a", re.sub("[A-Z]", "A", re.sub(r"\d", "9", text)))


def report_alarms(what: str, texts: list[str]) -> None:
    """Each is shown by what leads up to it, for a reader to judge."""
    distinct = dict.fromkeys(texts)
    alarms: dict[str, str] = {}
    for text in distinct:
        for (start, end), rule in find_secrets(text):
            lead = re.sub(r"[\w+/-]*\d[\w+/-]*", "…", redact(text[:start])[-40:])
            alarms.setdefault(text[start:end], f"{rule}: {lead!a} {shape(text[start:end])[:40]!a}")
    size = sum(map(len, distinct))
    print(f"\n{what}: {len(alarms)} distinct values masked in {size:,} characters")
    for about in alarms.values():
        print(" ", about)


def report_speed(texts: list[str]) -> None:
    def seconds() -> float:
        start = time.process_time()
        for text in texts:
            redact(text)
        return time.process_time() - start

    speed = sum(map(len, texts)) / 1e6 / min(seconds() for _ in range(9))
    print(f"{speed:.1f} million characters a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--detail", action="store_true", help="count misses by kind and setting")
    options = parser.parse_args()
    report_misses(options.seed, options.detail)
    texts = texts_in(options.data / "logs/public")
    report_alarms("What Onward keeps of the logs", texts)
    files = filter(Path.is_file, sorted((options.data / "logs/public").rglob("*")))
    report_alarms("Their whole files", [each.read_text("utf-8", "replace") for each in files])
    report_speed(texts)


if __name__ == "__main__":
    main()
