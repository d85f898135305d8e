"""Whether a plan's open steps can be believed. Agents often stop ticking them off."""

import re
from typing import Literal

from onward.agents.contract import Step
from onward.history.model import Message

PlanState = Literal["current", "behind", "lapsed"]
"""Up to date; possibly behind the work; or left as it was while the work was finished."""

_STEPS_UNNOTICED = 5
_STEPS_TO_OUTLIVE = 30
_SAYS_IT_IS_LEFT = (
    r"(?i)\b(?:remain(?:s|ing)?|still|not yet|left to|next|blocked|pending|to ?do|(?:can|could"
    r"|did|have|has)(?:n['’]t| ?not))\b"
)


def state_of(plan: list[Step], updated: int, work: list[int], answers: list[Message]) -> PlanState:
    """`updated` and `work`, its edits and commands, are message numbers. `answers` closed turns."""
    open_steps = [each for each in plan if each.status != "completed"]
    since = [number for number in work if number > updated]
    if not open_steps:
        return "current"
    # The last step is often the answer itself.
    needed = 0 if [each.status for each in open_steps] == ["in_progress"] else len(open_steps)
    for answer in answers:
        done = sum(number < answer.number for number in since)
        # What an answer called undone is no news after much more work.
        is_left = len(since) - done < _STEPS_TO_OUTLIVE and _leaves(answer.text, open_steps)
        if answer.number > updated and done >= needed and not is_left:
            return "lapsed"
    return "behind" if len(since) >= _STEPS_UNNOTICED else "current"


def _leaves(answer: str, open_steps: list[Step]) -> bool:
    """Whether a sentence of the answer names one of the steps as undone."""
    for sentence in re.split(r"(?<=[.!?])\s+|\n\n", answer):
        if sentence.endswith("?") or re.search(_SAYS_IT_IS_LEFT, sentence):
            said = _words(sentence)
            if any(2 * len(said & (its := _words(it.step))) >= len(its) > 0 for it in open_steps):
                return True
    return False


def _words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.lower())}
