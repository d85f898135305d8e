"""Shortening a message to its most useful sentences, in the writer's own words."""

import re

from onward.words.outline import has_sections, outline
from onward.words.sentences import GAP, is_rule, sentences_of, size

_OUTLOOK = (
    r"(?i)\b(?:next|remain(?:s|ing)?|still|not yet|todo|left|because|cause|problem|issue"
    r"|however|caveat|fail(?:s|ed|ing)?|blocked|decided|recommend|want me to)\b|\?[^\w?]*+$|下一步"
)
_A_TITLE = 50
BYTES_PER_TOKEN = 4


def tidied(text: str) -> str:
    """All of it, without blank lines."""
    return re.sub(r"\\?\n[\s\\]*\n|\\\n", "\n", text.strip())


def gist(text: str, room: int, *, is_reply: bool = False) -> str:
    """At most about `room` bytes of the text: its opening, its rules or outlook, and its end."""
    if size(whole := tidied(text)) <= room:
        return whole
    if has_sections(text) and size(shown := outline(text, room)) > min(room // 3, _A_TITLE):
        return shown
    sentences = sentences_of(text)
    # A reply often opens with a mere "Perfect!"
    least = 16 if is_reply else 0
    prose = [
        at for at, each in enumerate(sentences) if each.is_prose and size(each.text) > least
    ] or [0]

    def worth(index: int) -> float:
        sentence, is_prose = sentences[index]
        marked = is_prose and (re.search(_OUTLOOK, sentence) if is_reply else is_rule(sentence))
        bonus = 4 if index == prose[0] else 2.5 if index == prose[-1] else 2 if marked else 0
        return bonus + (is_prose and size(sentence) > least) - index / len(sentences)

    chosen: dict[int, str] = {}
    left = room
    for index in sorted(range(len(sentences)), key=worth, reverse=True):
        sentence = sentences[index].text
        if size(sentence) > room * 3 // 4 and not chosen:
            sentence = _ends_of(sentence.strip(), room if len(prose) == 1 else room * 3 // 4) + "\n"
        cost = size(sentence) + (size(GAP) + 1 if chosen and index - 1 not in chosen else 0)
        if cost <= left or not chosen:
            chosen[index] = sentence
            left -= cost
        elif worth(index) < 2:
            break
    shown = ""
    for index in range(len(sentences)):
        if index in chosen:
            shown += chosen[index]
        elif shown and not shown.rstrip().endswith(GAP):
            shown = f"{shown[:-1]} {GAP}{shown[-1]}"
    return shown.strip() or _ends_of(text, room)


def _start_of(text: str, room: int) -> str:
    start = text.encode()[:room].decode(errors="ignore")
    at_word = start[: max(start.rfind(" "), start.rfind("\n"))]
    return at_word if len(at_word) > len(start) * 0.7 else start


def _ends_of(text: str, room: int) -> str:
    if size(text) <= room:
        return text
    room -= size(GAP) + 2
    return f"{_start_of(text, room * 2 // 3)} {GAP} {_start_of(text[::-1], room // 3)[::-1]}"
