"""What the hook would add to a prompt, for whoever asks. Nothing is noted as given."""

import re

from msgspec import Struct

from onward.base import refs
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.lessons.additions import framed
from onward.lessons.ledger import Ledger
from onward.lessons.recall import for_prompt
from onward.words.gist import BYTES_PER_TOKEN
from onward.words.sentences import size

_WHOLE_REF = r"\w+:[0-9a-f-]{36}"


class Recalled(Struct):
    ref: str
    text: str


class Recall(Struct):
    text: str
    """The items in their frame, as an agent gets them. Empty if there are none."""
    tokens: int
    items: list[Recalled]


def preview(caller: Caller, prompt: str, session: str | None) -> Recall:
    sessions = Sessions.of(caller.home)
    # A session that has only just begun, or that keeps no log, is known by its whole id.
    is_new = session and re.fullmatch(_WHOLE_REF, session)
    own = session if is_new else session and sessions.resolve(session).session.ref
    given = Ledger.of(caller.home).given(refs.unmoved(own)) if own else set()
    found = for_prompt(caller, prompt, own, given)
    text = framed(found)
    return Recall(text, -(-size(text) // BYTES_PER_TOKEN), [Recalled(*each) for each in found])
