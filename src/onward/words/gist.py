"""Shortening a message to its most useful sentences, in the writer's own words."""

import re
from typing import NamedTuple

GAP = "[…]"
_SENTENCE_END = r"(?<=[.!?])(?<!\b\d\.)(?<!\b[a-z]\.[a-z]\.) (?=[^a-z])|(?<=[。！？])"
_RULE = (
    r"(?i)\b(?:don['’]?t|do not|never|must|always|only|avoid|instead|rather|without|keep|leave"
    r"|make sure|ensure|shouldn['’]?t|should not|no need|stop|actually|wait|wrong|prefer|no new"
    r"|important|can['’]?t|cannot|not allowed|constraint)\b|^\W*no\b|不要|不能|必须|别|禁止|只"
)
_OUTLOOK = (
    r"(?i)\b(?:next|remain(?:s|ing)?|still|not yet|todo|left|because|cause|problem|issue"
    r"|however|caveat|fail(?:s|ed|ing)?|blocked|decided|recommend|want me to)\b|\?[^\w?]*+$|下一步"
)
_PASTED = (
    r"\s{4}|\t|\s*(?:[$>|{}<+#│⎿➜\"]|at \S+ ?\(|File \"|\d\d:\d\d|\d{4}-\d\d|\[\w|-\S)|.*[;{}]$"
)
_LIST_ITEM = r"\s*(?:[-*•]|\d{1,2}[.)]) "
_WRAPPED_WIDTH = range(55, 125)
_LONGEST_READ = 40_000
BYTES_PER_TOKEN = 4


class _Sentence(NamedTuple):
    text: str
    """With the space or line break that followed it."""
    is_prose: bool


def size(text: str) -> int:
    return len(text.encode())


def states_a_rule(text: str) -> bool:
    """Whether a prompt seems to correct the agent or to set it a limit."""
    return any(each.is_prose and re.search(_RULE, each.text) for each in _sentences(text))


def _lines(text: str) -> list[str]:
    """Lines that are not blank, less the backslash that some terminals need for a new line."""
    if len(text) > _LONGEST_READ:
        text = f"{text[: _LONGEST_READ // 2]}\n{GAP}\n{text[-_LONGEST_READ // 2 :]}"
    return [kept for line in text.splitlines() if (kept := line.removesuffix("\\").rstrip())]


def _sentences(text: str) -> list[_Sentence]:
    paragraphs: list[_Sentence] = []
    in_code = was_wrapped = False
    for line in _lines(text):
        if line.lstrip().startswith("```"):
            in_code, was_wrapped = not in_code, False
            continue
        squeezed = " ".join(line.split())
        if was_wrapped and not re.match(f"{_LIST_ITEM}|#", line):
            paragraphs[-1] = _Sentence(f"{paragraphs[-1].text} {squeezed}", True)
        else:
            paragraphs.append(_Sentence(squeezed, not (in_code or re.match(_PASTED, line[:400]))))
        is_open = squeezed[-1] not in ".!?:*"
        was_wrapped = paragraphs[-1].is_prose and is_open and len(line) in _WRAPPED_WIDTH
    found = []
    for paragraph, is_prose in paragraphs:
        *parts, last = [part for part in re.split(_SENTENCE_END, paragraph) if part]
        found += [_Sentence(part + " ", is_prose) for part in parts]
        found.append(_Sentence(last + "\n", is_prose))
    return found


def gist(text: str, room: int, *, is_reply: bool = False) -> str:
    """At most about `room` bytes of the text: its opening, its rules or outlook, and its end."""
    if size(text) <= room:
        return re.sub(r"\\?\n[\s\\]*\n|\\\n", "\n", text.strip())
    sentences = _sentences(text)
    # A reply often opens with a mere "Perfect!"
    least = 16 if is_reply else 0
    prose = [
        at for at, each in enumerate(sentences) if each.is_prose and size(each.text) > least
    ] or [0]

    def worth(index: int) -> float:
        sentence, is_prose = sentences[index]
        marked = is_prose and re.search(_OUTLOOK if is_reply else _RULE, sentence)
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


def outline(text: str, room: int) -> str:
    """A long Markdown plan as its headings and numbered steps."""
    if size(text) > room:
        steps = [line.strip("# ") for line in _lines(text) if re.match(r"#+ |\d{1,2}[.)] ", line)]
        if len(steps) > 3:
            shown = "\n".join(_ends_of(step, 110) for step in steps)
            return shown if size(shown) <= room else _start_of(shown, room) + f" {GAP}"
    return gist(text, room)


def _start_of(text: str, room: int) -> str:
    start = text.encode()[:room].decode(errors="ignore")
    at_word = start[: max(start.rfind(" "), start.rfind("\n"))]
    return at_word if len(at_word) > len(start) * 0.7 else start


def _ends_of(text: str, room: int) -> str:
    if size(text) <= room:
        return text
    room -= size(GAP) + 2
    return f"{_start_of(text, room * 2 // 3)} {GAP} {_start_of(text[::-1], room // 3)[::-1]}"
