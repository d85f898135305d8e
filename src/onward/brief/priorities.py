"""What gets room in a brief, most important first. `docs/handoffs.md` says the same in words.

A part has ever fuller forms. Room goes to the lowest rank, so a part's fuller forms wait behind
the short forms of others. To move a part, change its ranks; to add one, add a row.
"""

from collections.abc import Callable
from typing import NamedTuple

WHOLE = 10**9
Wordings = list[tuple[float, str]]


class Part(NamedTuple):
    ranks: list[float]
    """One for each form."""
    sizes: list[int] | None = None
    """How many bytes, lines or names each form may hold."""
    steps: list[float] | None = None
    """In a series, how far each form of an item ranks behind that of the item before."""

    def nth(self, position: int) -> "Part":
        steps = zip(self.ranks, self.steps or (), strict=True)
        return self._replace(ranks=[round(rank + position * step, 6) for rank, step in steps])

    def later(self, delay: float) -> "Part":
        return self._replace(ranks=[rank + delay for rank in self.ranks])

    def worded(self, *forms: str) -> Wordings:
        return list(zip(self.ranks, forms, strict=True))

    def sized(self, wording: Callable[[int], str]) -> Wordings:
        return self.worded(*map(wording, self.sizes or ()))


# fmt: off
# 1. Why it stopped, the latest request and the first one.
NOTHING_KNOWN       = Part([0])
WHY_IT_STOPPED      = Part([0, 2.9, 12])
RECAP_HEADING       = Part([0, 2.9])
LATEST_REQUEST      = Part([1, 8, 20, 42], [110, 300, 700, 1_500])
MISSING_COMMIT      = Part([1.5])
MISSING_EDITS       = Part([1.6, 15], [2, 8])
FIRST_REQUEST       = Part([2, 9, 31, 52], [110, 280, 600, 1_500])

# 2. The failing command, files edited, the last reply, the current plan step, uncommitted changes.
FAILURE             = Part([3, 7, 18, 44], [0, 2, 5, 10], steps=[1, 1, 1, 1])
FILES_EDITED        = Part([3.5, 14, 32, 70], [2, 6, 14, WHOLE])
LAST_REPLY          = Part([4, 11, 28, 48, 75], [130, 350, 800, 1_800, WHOLE])
MEMORIES_LEFT_OUT   = Part([4.5])
CURRENT_STEP        = Part([5])
UNCOMMITTED         = Part([6, 16, 39, 72], [2, 6, 14, 60])
WHERE_TO_READ_ON    = Part([6.5, 15])

# Then a saved handoff, the spec and the most important memories, among what is left of step 2.
SAVED_HANDOFF       = Part([6.8, 18.8, 44.8, 82], [200, 600, 1_500, WHOLE])
UNFINISHED_COMMAND  = Part([7])
LAST_LONG_REQUEST   = Part([7.5, 21, 50], [140, 400, 1_000])
SPEC                = Part([9.5, 21.5, 47.5, 82], [200, 600, 1_500, WHOLE])
ACTIVE_DOCS         = Part([10.5, 22.5, 55.5], [3, 10, 40])
NEXT_STEP           = Part([11], steps=[0.5])
LOGS_NOT_READ       = Part([11])
LEADING_MEMORY      = Part([11.5, 53, 83], [200, 600, WHOLE], steps=[2.5, 0, 0])

# 3. Prompts that set a limit or correct the agent, newest first; the last check that passed.
RULE                = Part([13, 40], [170, 400], steps=[1 / 6, 0.1])
PASSED_CHECK        = Part([17])
OLD_FAILURE         = Part([17, 21, 32, 58], [0, 2, 5, 10], steps=[1, 1, 1, 1])

# 4. What a short last prompt was answering; findings; an approved plan; answers given in a form.
REPLY_AGREED_TO     = Part([19, 41], [380, 760])
KEY_FINDING         = Part([22, 44], [320, 640], steps=[8, 8])
PROPOSED_PLAN       = Part([23, 45], [450, 1_200])
OUTDATED_HANDOFF    = Part([24, 36, 62, 82], [200, 600, 1_500, WHOLE])
OTHER_PROMPT        = Part([24, 55], [130, 400], steps=[1 / 3, 0.1])
OWN_SUMMARY         = Part([25])
OTHER_DOCS          = Part([25, 37, 70], [3, 10, 40])
FORM_ANSWER         = Part([26, 60])

# 5. Other prompts, recent commands, files read.
FILES_ONLY_READ     = Part([27, 58], [4, 10])
LAST_EDIT           = Part([28.5])
RECENT_COMMAND      = Part([29], steps=[4])
HANDOFF_OF_THIS_LOG = Part([29])
COMMITS             = Part([30])
RECENT_REPLY        = Part([33, 55], [200, 400], steps=[1, 1])
TERSE_PROMPT        = Part([34, 55], [130, 400], steps=[1 / 3, 0.1])
COMPLETED_STEP      = Part([35])
FINDING             = Part([36, 58], [320, 640], steps=[8, 8])
ALSO_CUT_OFF        = Part([37], steps=[10])
FILES_READ          = Part([38, 58], [4, 10])
PREVIOUS_REPLY      = Part([41, 63], [380, 760])
OTHER_MEMORY        = Part([41, 53, 83], [200, 600, WHOLE], steps=[0.01, 0, 0])
SUBAGENTS           = Part([46])
OLD_PROPOSED_PLAN   = Part([47], [300])
WHOLE_PROMPT        = Part([80], steps=[0.01])

# A session that finished gets a few lines in place of its parts above.
FINISHED_REQUEST    = Part([1, 21], [120, 320])
FINISHED_REPLY      = Part([3, 23], [120, 320])
FINISHED_GOAL       = Part([5])
FINISHED_PLAN       = Part([6])
FINISHED_FAILURE    = Part([7])
FINISHED_EDITS      = Part([8])
FINISHED_CHANGES    = Part([9])
FINISHED_MORE       = Part([10])
# fmt: on

# How far the prompts of an earlier session rank behind this one's.
INHERITED_TASK_DELAY = 0.5
INHERITED_BACKGROUND_DELAY = 20.5
_LEADING_MEMORIES = 12


def memory(position: int) -> Part:
    return (LEADING_MEMORY if position < _LEADING_MEMORIES else OTHER_MEMORY).nth(position)


def repository_memory(position: int, last_own_rank: float) -> Part:
    """What came with the repository gets only the room that the user's own memories leave."""
    own = memory(position)
    rank = max(own.ranks[0], last_own_rank + (position + 1) / 1_000)
    return own._replace(ranks=[rank, max(rank + 8, own.ranks[1]), rank + 84])
