"""What is added at a prompt or an error: one or two things that bear on it, and usually nothing."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from onward.words.requests import clues_in

if TYPE_CHECKING:
    from onward.home.caller import Caller
    from onward.lessons.additions import Addition
    from onward.lessons.library import Library

_MOST = 2
_LEARNING_SECONDS = 0.3


def for_prompt(
    caller: "Caller", prompt: str, own_session: str | None = None, already: Collection[str] = ()
) -> list["Addition"]:
    """They fit in one frame. `own_session` and `already`, what it has been given, are full refs.

    An error that it quotes brings its fix, and what is dismissed is left out.
    For a prompt that only steers, nothing is opened or imported.
    """
    if not (clues := clues_in(prompt)):
        return []
    from onward.lessons.additions import fitted
    from onward.lessons.choice import choose
    from onward.lessons.errors import errors_in, may_hold_error

    found = choose(caller, prompt, clues, own_session, already)
    if may_hold_error(prompt) and errors_in(prompt):
        from onward.lessons.library import Library

        library = Library(caller)
        library.learn(_LEARNING_SECONDS, ["fix"])
        pasted = [it for it in for_error(library, prompt, own_session) if it.ref not in already]
        found = fitted([*pasted[:1], *found][:_MOST])
    return found


def for_error(library: "Library", output: str, own_session: str | None) -> list["Addition"]:
    """The fixes for an error, but for those that only `own_session` has taught."""
    from onward.lessons.additions import Addition, is_among
    from onward.lessons.fixes import for_failure

    own = [own_session] if own_session else []
    return [
        Addition(each.ref, f"{each.text} ({each.ref})")
        for each in for_failure(library, output)
        if each.sessions > 1 or not all(is_among(ref, own) for ref in each.evidence)
    ]
