"""The sentences that tell why or what was changed, as against those that report progress."""

import re

from onward.words.sentences import sentences_of

_CAUSE = (
    r"(?i)\b(?:because|since|so(?! far)|caus(?:e[sd]?|ing)|instead of|rather than|otherwise"
    r"|previously|no longer|to (?:avoid|prevent)|(?:issue|problem|bug|reason) (?:is|was))\b"
    r"|因为|原因"
)
_INTENT = r"(?i)\b(?:let me|let['’]s|I['’]ll|I will|I['’]m (?:now )?\w+ing|I (?:\w+ )?need to)\b"
_PROGRESS = (
    r"(?i)^\W*(?:(?:good|great|perfect|ok(?:ay)?|done)\W+)?(?:(?:now|next|first|then|finally)\b"
    r"|(?:step|change|part) \w+\W*:|I (?:now )?(?:have|see|understand|found)"
    r"|here['’]s|here (?:is|are)|committed|pushed|verifi(?:ed|cation)|ran "
    r"|all\b.*\b(?:done|complete|implemented|in place|clean))"
    r"|\b(?:tests?|lint|checks?|typecheck|build)\b.{0,30}\b(?:pass(?:e[sd]|ing)?|clean|green)\b"
    r"|\b(?:is|are) (?:now )?(?:complete|done)\W*$|\?$"
)
_ITEM = r"^(?:[-*•]|\d{1,2}[.)]) "
_FEWEST_WORDS = 4


def telling(text: str) -> list[str]:
    """Whole statements of prose, without headings, lead-ins and talk of progress."""
    found = []
    for sentence, is_prose in sentences_of(text):
        plain = re.sub(_ITEM, "", re.sub(r"(?<![\w/])\*\*(.+?)\*\*", r"\1", sentence.strip()))
        is_statement = len(plain.split()) >= _FEWEST_WORDS or not plain.isascii()
        is_progress = re.search(_PROGRESS, plain) or re.search(_INTENT, plain)
        if is_prose and (gives_cause(plain) or not is_progress) and is_statement:
            is_heading = plain.endswith(":") or re.fullmatch(r"\*\*[^*]+\*\*", sentence.strip())
            if gives_cause(plain) or not is_heading:
                found.append(plain.removesuffix(":"))
    return found


def gives_cause(sentence: str) -> bool:
    return bool(re.search(_CAUSE, sentence))
