"""What a prompt is about: the files, the identifiers and the other words that it names."""

import re
from collections import Counter
from typing import NamedTuple

from onward.words.query import content_terms
from onward.words.titles import names_something, subject_of

_HEAD, _TAIL = 8_000, 2_000
_MOST_OF_A_KIND = 14
_MOST_FILES = 40
_SHORT = 200
_FILE = r"(?<![\w./-])(?:[\w./-]{1,200}/)?[\w-][\w.-]{0,80}\.[A-Za-z][a-z0-9]{0,5}\b(?![(/]|\.\w)"
_IDENTIFIER = r"[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]*)+|[A-Za-z0-9]+(?:_[A-Za-z0-9]+)+"
# Three or more lines that each start with a time or a tag, as a program's log does.
_LOG = r"(?m)(?:^[ \t]*(?:\[[\w:.-]{2,40}(?: \w+)?\]|[\d-]{10}[T ]\d|\d\d:\d\d:).*\n?){3,}"
_TROUBLE = r"(?i)error\b|exception\b|\b(?:fail|fatal|panic)"
_LONG_COMMAND = r"(?m)(?:^.* \\\r?\n)+.*"
_UUID = r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
_CARRIES_ON = (
    r"(?i)^\W*(?:yes|yeah|yep|no|nope|also|and|but|wait|actually|oh)\b"
    r"|\b(?:it|this|that|these|those|them|still|instead|too|continue)\b"
    r"|(?:^\W*|\b(?:and|to|then|please) )commit\b"
)
# What is said to steer an agent in any project, whatever the work is about.
_STEERING = frozenset(
    """able actually add already always amend another anything approve approved ask awesome bad
    best better bit branch broken bug build change check ci clean code come commit cool correct
    create current diff different else ensure error even ever every everything exactly explain fail
    failure few file find fine first fix follow get git give got happen help hmm idea implement
    instead issue know latest lgtm like lint look lot main make many master maybe mean merge message
    mind much need never new nice nope nothing one open option perfect plan pr problem pull push put
    quick re read ready really rebase recent redo remove repo request rerun retry revert review
    right run same say second see seem ship show something sorry sound stage status step still stop
    stuff suggestion summarise summarize summary take tell test thing think third time try two undo
    update use wait want way well without wrong yep yet""".split()  # noqa: SIM905
)
# These steer too, as in "good job", but not beside a topic, as in "job queue".
_ALSO_THINGS = frozenset(
    """agent branch build claude codex commit copilot cursor diff error file gemini job merge
    message option plan request review session status step summary task""".split()  # noqa: SIM905
)


class Clues(NamedTuple):
    """Each kind with the most telling first."""

    files: list[str]
    names: list[str]
    """Identifiers, such as `retryCount` and `max_age`."""
    words: list[str]
    pairs: list[tuple[str, str]]
    """Those of the words that follow one another."""


def _is_topic(word: str) -> bool:
    """Of a term in lower case: whether it could say what a piece of work is about."""
    bases = {word, *(word.removesuffix(end) for end in ("s", "es", "d", "ed", "ing"))}
    bases |= {word[:-3] + "e", word[:-4]} if word.endswith("ing") else set()
    bases |= {word[:-3], word[:-3] + "y"} if word.endswith("ed") else set()
    is_word = len(word) > 1 and not word.isdigit() and not (" " in word and word.isascii())
    return is_word and _STEERING.isdisjoint(bases) and names_something(word)


def _topics(text: str) -> list[str]:
    terms = content_terms(text, or_all=False)
    found = dict.fromkeys(filter(_is_topic, set(terms)), True)
    for pair in re.findall(r"\b(?=(\w+) (\w+))", text.lower()):
        for word, other in (pair, pair[::-1]):
            if found.get(other) and word.removesuffix("s") in _ALSO_THINGS:
                found[word] = False
    return [term for term in terms if term in found]


def _without_routine(text: str) -> str:
    """A pasted run says much the same whatever is asked about it, apart from what went wrong."""

    def trouble(log: re.Match[str]) -> str:
        lines = (it for it in log[0].splitlines(keepends=True) if re.search(_TROUBLE, it))
        # A tag names what reports the trouble, which is the same for any cause.
        return "".join(re.sub(r"^(?:\s*\[[^\]]*\])+", "", it) for it in lines)

    def files(command: re.Match[str]) -> str:
        return " ".join(re.findall(_FILE, command[0]))

    text = re.sub(rf"\bhttps?://\S+|{_UUID}", " ", text)
    return re.sub(_LOG, trouble, re.sub(_LONG_COMMAND, files, text))


def clues_in(prompt: str) -> Clues | None:
    """None for a prompt that only steers, such as "yes", "try again" or "commit and push"."""
    # What a person types stands before a long paste, or after it.
    text = prompt if len(prompt) <= _HEAD + _TAIL else f"{prompt[:_HEAD]}\n{prompt[-_TAIL:]}"
    text = _without_routine(text).replace("\\", "/")
    files = Counter(each for each in re.findall(_FILE, text) if len(each) > 3)
    prose = re.sub(_FILE, " ", text)
    tokens = re.findall(r"\w+", prose)
    names = Counter(it for it in tokens if 4 < len(it) < 80 and re.fullmatch(_IDENTIFIER, it))
    words = Counter(topics := _topics(prose))
    if not (files or names or words) or (len(tokens) < 3 and not (files or names or topics[1:])):
        return None
    leading = _topics(re.sub(_FILE, " ", subject_of(text) or "")) if len(text) > _SHORT else []
    ranked = list(dict.fromkeys([*leading, *(word for word, _ in words.most_common())]))
    del ranked[_MOST_OF_A_KIND:]
    pairs = re.findall(r"\b(?=(\w+)[\s-]+(\w+))", prose.lower())
    return Clues(
        [file for file, _ in files.most_common(_MOST_FILES)],
        [name for name, _ in names.most_common(_MOST_OF_A_KIND)],
        ranked,
        [pair for pair in dict.fromkeys(pairs) if pair[0] in ranked and pair[1] in ranked],
    )


def follows_up(prompt: str) -> bool:
    """Whether it carries on with the request before it, rather than making one of its own."""
    if len(prompt) > _SHORT:
        return False
    topics = len(set(_topics(prompt)))
    return topics <= 1 or (topics <= 4 and bool(re.search(_CARRIES_ON, prompt)))
