"""The manual's `console` blocks: reading them, running them, and comparing what they print.

A page's blocks run in order, in one copy of the demo's sample project, which is shown as
`~/bike-share`. Each `$ ` line is a shell of its own. In the output, `...` stands for any text, and
spacing, times and random ids may differ. An id that a block printed can be typed in a later one.
A block that cannot run there follows a line such as `<!-- not run: it needs a second machine -->`.
"""

import re
import subprocess
from dataclasses import dataclass

_BLOCK = re.compile(r"(?ms)^(<!-- not run: \S[^\n]*-->\n+)?^ *```console\n(.*?)^ *```$")
_ID = r"\b(?:[lms]-[0-9a-z]*\d[0-9a-z]*|(?<!:)(?=[a-f]*\d)[0-9a-f]{7,40})\b"
_ANY_ID = r"(?:[lms]-[0-9a-z]+|[0-9a-f]{7,40})"
_TIME = (
    r"\b(?:\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d)?)?|\d\d:\d\d(?::\d\d)?"
    r"|\d+ (?:second|minute|hour|day)s? ago|just now|\d+(?:\.\d+)? m?s"
    r"|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b"
)
_VARYING = re.compile(rf"(\s*\.\.\.\s*)|({_TIME})|({_ID})")


@dataclass(frozen=True)
class Example:
    command: str
    output: str


def examples_in(text):
    found = []
    for excuse, block in _BLOCK.findall(text):
        before, *parts = re.split(r"(?m)^ *\$ (.*)\n", block)
        assert not before, f"A console block starts with a `$ ` line, not with {before!r}"
        if not excuse:
            found += map(Example, parts[::2], parts[1::2])
    return found


def match(shown, printed):
    """The real id for each one that is shown, or None if the texts differ."""
    shown, pattern, ids, end = _evenly_spaced(shown), "", [], 0
    for part in _VARYING.finditer(shown):
        gap, _, name = part.groups()
        pattern += re.escape(shown[end : part.start()])
        pattern += ".*?" if gap else f"({_ANY_ID})" if name else _TIME
        ids += [name] if name else []
        end = part.end()
    found = re.fullmatch(pattern + re.escape(shown[end:]), _evenly_spaced(printed), re.DOTALL)
    return found and dict(zip(ids, found.groups(), strict=True))


def differences(examples, folder, shown_as):
    """Run them in the folder. `shown_as` has the names that the manual gives to real paths."""
    real_ids, found = {}, []
    for example in examples:
        command = re.sub(_ID, lambda name: real_ids.get(name[0], name[0]), example.command)
        printed = subprocess.run(
            ["sh", "-c", command],
            cwd=folder,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
            check=False,
        ).stdout
        for path, name in shown_as.items():
            printed = printed.replace(path, name)
        ids = match(example.output, printed)
        if ids is None or "Traceback (most recent call last)" in printed:
            found.append(f"$ {example.command}\n{printed}")
        real_ids.update(ids or {})
    return found


def _evenly_spaced(text):
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
