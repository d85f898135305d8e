"""Telling apart who wrote each line of Aider's history, in which replies are not escaped.

A person's lines begin with `#### ` and Aider's own with `> `. Both end in two spaces, unless an
editor has trimmed the file. A reply's headings and quotations begin in the same ways.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from typing import Literal, NamedTuple

Speaker = Literal["person", "aider", "model"]

_MARKS: dict[Speaker, str] = {"person": "####", "aider": ">"}
_FENCE = re.compile(r" {0,3}(`{3,12}+|~{3,12}+)([^`]*)$")
_USAGE = r"Tokens: [\d.,kM]+ sent|\d+ prompt tokens"
_AFTER_A_REPLY = re.compile(rf"> (?:{_USAGE}|Applied edit to |\^C |litellm\.)")
_QUESTION = "(Y)es/(N)o"


class Passage(NamedTuple):
    speaker: Speaker
    text: str


def passages(lines: list[str]) -> Iterator[Passage]:
    """One session's inputs, notices and replies. Each notice is a passage of its own."""
    return _Splitter(lines).passages()


def _speaker(line: str) -> Speaker:
    mark = line.partition(" ")[0]
    return next((who for who, its in _MARKS.items() if mark == its), "model")


def _unmarked(line: str) -> str:
    return line.partition(" ")[2].rstrip()


class _Splitter:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._speakers = [_speaker(line) for line in lines]
        marked = [line for line, who in zip(lines, self._speakers, strict=True) if who != "model"]
        self._is_trimmed = not any(line.endswith("  ") for line in marked[:3])
        self._logs_usage = any(re.match(f"> (?:{_USAGE})", line) for line in marked)
        self._interrupted = False
        self._marked = [index for index in range(len(lines)) if self._is_marked(index)]

    def passages(self) -> Iterator[Passage]:
        lines, start = self._lines, 0
        while start < len(lines):
            end = start + 1
            if not lines[start].strip():
                pass
            elif self._speakers[start] == "aider" and (end := self._end_of_notice(start)):
                text = "\n".join([_unmarked(lines[start]), *lines[start + 1 : end]]).rstrip()
                self._interrupted = self._interrupted or text.startswith("^C")
                yield Passage("aider", text)
            elif self._speakers[start] == "person" and self._is_marked(start):
                end = self._end_of_run(start)
                self._interrupted = False
                yield Passage("person", "\n".join(map(_unmarked, lines[start:end])))
            else:
                end = self._end_of_reply(start)
                yield Passage("model", "\n".join(lines[start:end]).strip())
            start = end

    def _is_marked(self, index: int) -> bool:
        return self._is_trimmed or self._lines[index].endswith("  ")

    def _end_of_run(self, start: int) -> int:
        end = start + 1
        while end < len(self._lines) and self._speakers[end] == self._speakers[start]:
            end += 1
        return end

    def _end_of_notice(self, start: int) -> int:
        """0 for a quotation that opens a reply. A notice marks only the first of its lines."""
        if self._is_marked(start):
            return start + 1
        is_usage = re.match(f"> (?:{_USAGE})", self._lines[start])
        if start > 1 and not self._lines[start - 1].strip() and not is_usage:
            return 0
        at = bisect(self._marked, start)
        runs_on = at < len(self._marked) and self._speakers[self._marked[at]] == "model"
        return (self._marked[at] if runs_on else start) + 1

    def _end_of_reply(self, start: int) -> int:
        index = start
        while index < len(self._lines):
            if self._speakers[index] == "model":
                index = self._end_of_fence(index)
                continue
            end = self._end_of_run(index)
            if index > start and self._ends_reply(index, end):
                return index
            index = end
        return index

    def _ends_reply(self, start: int, end: int) -> bool:
        lines = self._lines
        if self._speakers[start] == "aider":
            if any(_AFTER_A_REPLY.match(line) or _QUESTION in line for line in lines[start:end]):
                return True
            following = (i for i in range(end, len(lines)) if lines[i].strip())
            after = next(following, None)
            is_last_word = after is None or self._speakers[after] == "person"
            return is_last_word and not self._is_trimmed and self._is_marked(end - 1)
        if self._is_trimmed:
            return self._interrupted or not self._logs_usage
        runs_on = end < len(lines) and self._speakers[end] == "model" and bool(lines[end].strip())
        return self._is_marked(start) and not (runs_on and self._logs_usage)

    def _end_of_fence(self, start: int) -> int:
        """Past the code block that opens here. A reply that was cut short may never close it."""
        opening = None if self._interrupted else _FENCE.match(self._lines[start])
        for index in range(start + 1, len(self._lines)) if opening else ():
            line = self._lines[index]
            if _AFTER_A_REPLY.match(line):
                break
            if opening and (fence := _FENCE.match(line)) and fence[1].startswith(opening[1]):
                return start + 1 if fence[2].strip() else index + 1
        return start + 1
