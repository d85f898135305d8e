"""What an agent said about why it made a change."""

import re

from onward.history.commits import Made
from onward.history.model import Stored
from onward.history.sessions import Sessions
from onward.words.gist import gist
from onward.words.reasons import gives_cause, telling
from onward.words.sentences import GAP, size

_ROOM = 300
_END_OF_BODY = r"""(?im)^\s*(?:EOF\b|[\w-]+-by:|🤖)|["']\s*(?:$|&&|;)"""
_WRAP = r"(?<=\S)\n *(?![-*•] |\d+[.)] |\s)"


def reason_for_edit(sessions: Sessions, stored: Stored, number: int) -> str | None:
    """From the reply before the edit or the one that closed its turn. A cause comes first."""
    first, last = sessions.exchange(stored, number)
    replies = (sessions.last(stored, "reply", before=at) for at in (number, last))
    before, closing = (telling(it.text) if it and it.number > first else [] for it in replies)
    for sentences in (before, closing):
        if any(map(gives_cause, sentences)):
            return _shortened(sentences)
    return _shortened(before or closing)


def reason_for_commit(sessions: Sessions, made: Made) -> str | None:
    """The body of the commit's message, as the agent typed it."""
    for command in sessions.messages(made.stored, [made.number]) if made.subject else ():
        _, _, rest = command.text.partition(f"{made.subject}\n\n")
        body = re.split(_END_OF_BODY, rest)[0]
        return _shortened(telling(re.sub(_WRAP, " ", body)))
    return None


def _shortened(sentences: list[str]) -> str | None:
    """The first sentence, the causes and then the rest, as far as there is room."""
    order = sorted(range(len(sentences)), key=lambda at: at > 0 and not gives_cause(sentences[at]))
    chosen: list[int] = []
    left = _ROOM
    for at in order:
        left -= size(f"{sentences[at]}; {GAP} ")
        if chosen and left < 0:
            break
        chosen.append(at)
    shown = ""
    for at in sorted(chosen):
        if shown:
            shown += " " if shown[-1] in ".!。" else "; "
            shown += "" if at - 1 in chosen else f"{GAP} "
        shown += sentences[at]
    return gist(shown, _ROOM) or None
