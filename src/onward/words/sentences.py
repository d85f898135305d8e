"""A message as sentences, and which of them set a rule."""

import re
from functools import lru_cache
from typing import NamedTuple

GAP = "[…]"
SENTENCE_END = r"(?<=[.!?])(?<!\b\d\.)(?<!\b[a-z]\.[a-z]\.) (?=[^a-z])|(?<=[。！？])"
_FIRM_RULE = (
    r"(?i)\b(?:don['’]?t|do not|never|must|always|avoid|shouldn['’]?t|should not|no new|important"
    r"|not allowed|constraint|from now on)\b|不要|不能|必须|别|禁止"
)
_RULE = _FIRM_RULE + (
    r"|\b(?:only|instead|rather|without|keep(?! going| on\b)|leave|make sure|ensure|no need|stop"
    r"|actually|wait|wrong|prefer|can['’]?t|cannot)\b|^\W*no\b|只"
)
_PASTED = (
    r"\s{4}|\t|\s*(?:[$>|{}<+#│⎿➜\"]|at \S+ ?\(|File \"|\d\d:\d\d|\d{4}-\d\d|\[\w|-\S)|.*[;{}]$"
)
_LIST_ITEM = r"\s*(?:[-*•]|\d{1,2}[.)]) "
_WRAPPED_WIDTH = range(55, 125)
_LONGEST_READ = 40_000


class Sentence(NamedTuple):
    text: str
    """With the space or line break that followed it."""
    is_prose: bool


def size(text: str) -> int:
    return len(text.encode())


def is_rule(sentence: str, firm: bool = False) -> bool:
    """Whether it seems to correct the agent or to set it a limit. A question rarely does."""
    is_question = sentence.rstrip().endswith("?")
    return bool(re.search(_FIRM_RULE if firm or is_question else _RULE, sentence))


def states_a_rule(text: str, firm: bool = False) -> bool:
    return any(each.is_prose and is_rule(each.text, firm) for each in sentences_of(text))


def lines_of(text: str) -> list[str]:
    """Lines that are not blank, less the backslash that some terminals need for a new line."""
    if len(text) > _LONGEST_READ:
        text = f"{text[: _LONGEST_READ // 2]}\n{GAP}\n{text[-_LONGEST_READ // 2 :]}"
    return [kept for line in text.splitlines() if (kept := line.removesuffix("\\").rstrip())]


@lru_cache(16)
def sentences_of(text: str) -> list[Sentence]:
    paragraphs: list[Sentence] = []
    in_code = was_wrapped = False
    for line in lines_of(text):
        if line.lstrip().startswith("```"):
            in_code, was_wrapped = not in_code, False
            continue
        squeezed = " ".join(line.split())
        if was_wrapped and not re.match(f"{_LIST_ITEM}|#", line):
            paragraphs[-1] = Sentence(f"{paragraphs[-1].text} {squeezed}", True)
        else:
            paragraphs.append(Sentence(squeezed, not (in_code or re.match(_PASTED, line[:400]))))
        is_open = squeezed[-1] not in ".!?:*"
        was_wrapped = paragraphs[-1].is_prose and is_open and len(line) in _WRAPPED_WIDTH
    found = []
    for paragraph, is_prose in paragraphs:
        *parts, last = [part for part in re.split(SENTENCE_END, paragraph) if part]
        found += [Sentence(part + " ", is_prose) for part in parts]
        found.append(Sentence(last + "\n", is_prose))
    return found
