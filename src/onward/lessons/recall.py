"""What is added at a prompt: the one or two earlier things that bear on it, and usually nothing."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from onward.words.requests import clues_in

if TYPE_CHECKING:
    from onward.home.caller import Caller
    from onward.lessons.additions import Addition


def for_prompt(
    caller: "Caller", prompt: str, own_session: str | None = None, already: Collection[str] = ()
) -> list["Addition"]:
    """They fit in one frame. `own_session` and `already`, what it has been given, are full refs.

    What is dismissed is left out. For a prompt that only steers, nothing is opened or imported.
    """
    if not (clues := clues_in(prompt)):
        return []
    from onward.lessons.choice import choose

    return choose(caller, prompt, clues, own_session, already)
