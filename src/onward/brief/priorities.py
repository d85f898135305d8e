"""What gets room in a brief, most important first. `docs/handoffs.md` says the same in words.

A line's position is its priority. `part` admits a part in its shortest form, and `fuller` lets it
grow. The numbers are sizes: how many bytes, lines or names it may hold by then.
"""

from onward.brief.parts import WHOLE, Part, Rank, fuller, part

# fmt: off
# 1. Why it stopped, the request, and a few words on where the work stands.
NOTHING_KNOWN       = part()
WHY_IT_STOPPED      = part()
RECAP_HEADING       = part()
PLAN_MODE           = part()
LATEST_REQUEST      = part(110)
FINISHED_REQUEST    = part(120)
MISSING_COMMIT      = part()
MISSING_EDITS       = part(2)
FIRST_REQUEST       = part(110)
fuller(WHY_IT_STOPPED)
fuller(RECAP_HEADING)
FAILURE             = part(0)
FILES_EDITED        = part(2)
LAST_REPLY          = part(130)
FINISHED_REPLY      = part(120)
MEMORIES_LEFT_OUT   = part()
CURRENT_STEP        = part()
UNCOMMITTED         = part(2)
WHERE_TO_READ_ON    = part()
GOVERNING_REQUEST   = part(110)

# In a large brief, the end of the conversation. It leaves room for the parts below.
CONVERSATION        = part()

# A session that finished gets only the parts named FINISHED, so it stays short.
FINISHED_GOAL       = part()
FINISHED_PLAN       = part()
FINISHED_FAILURE    = part()
FINISHED_EDITS      = part()
FINISHED_CHANGES    = part()
FINISHED_MORE       = part()

# 2. A saved handoff, the spec, the checks, the next steps and the most important memories.
SAVED_HANDOFF       = part(200)
UNFINISHED_COMMAND  = part()
fuller(FAILURE, 2)
fuller(LATEST_REQUEST, 300)
fuller(GOVERNING_REQUEST, 300)
SPEC                = part(200)
ACTIVE_DOCS         = part(3)
LOGS_NOT_READ       = part()
fuller(LAST_REPLY, 350)
NEXT_STEP           = part()
TOP_MEMORY          = part(200)
PROGRESS            = part()
fuller(WHY_IT_STOPPED)
CHECK               = part()
CHECKS_TO_RUN       = part(4)
fuller(FILES_EDITED, 8)
fuller(PROGRESS)
FILES_DELETED       = part(3)
fuller(MISSING_EDITS, 8)

# 3. Standing rules, the files read for the task, and then the request or plan itself.
RULE                = part(170)
FORM_ANSWER         = part(350)
FILES_READ          = part(6)
fuller(UNCOMMITTED, 6)
fuller(FAILURE, 5)
OLD_FAILURE         = part(0)
fuller(SAVED_HANDOFF, 600)
fuller(FINISHED_REQUEST, 320)
fuller(FINISHED_REPLY, 320)
fuller(LATEST_REQUEST, 1_200)
fuller(GOVERNING_REQUEST, 1_200)
LEADING_MEMORY      = part(200)
fuller(SPEC, 600)
fuller(ACTIVE_DOCS, 10)
OUTDATED_HANDOFF    = part(200)
OTHER_DOCS          = part(3)
ALSO_CUT_OFF        = part()
HANDOFF_OF_THIS_LOG = part()

# 4. What was found and done for it: findings, the last edits and output, a summary. Then lessons.
KEY_FINDING         = part(320)
LAST_EDIT           = part(300)
fuller(FILES_EDITED, 14)
fuller(FILES_READ, 12)
fuller(LATEST_REQUEST, 6_000)
fuller(GOVERNING_REQUEST, 6_000)
fuller(LAST_REPLY, 800)
LAST_OUTPUT         = part(300)
OWN_SUMMARY         = part(600)
SUBAGENT_REPORT     = part(500)
BACKGROUND_REQUEST  = part(300)
fuller(FIRST_REQUEST, 280)
RECENT_EDIT         = part(300)
fuller(WHERE_TO_READ_ON)
CHECK_AGAIN         = part()
RECENT_COMMAND      = part()
RECENT_REPLY        = part(320)
COMPLETED_STEP      = part()
OTHER_RULE          = part(170)
LEARNT_COMMAND      = part()
LEARNT_RULE         = part()
OTHER_MEMORY        = part(200)

# 5. More of all that.
fuller(LATEST_REQUEST, WHOLE)
fuller(GOVERNING_REQUEST, WHOLE)
fuller(FORM_ANSWER, WHOLE)
fuller(RULE, 400)
fuller(FAILURE, 10)
fuller(OLD_FAILURE, 2)
fuller(UNCOMMITTED, 14)
fuller(LAST_REPLY, 1_800)
fuller(KEY_FINDING, 1_200)
fuller(LAST_EDIT, 900)
fuller(SAVED_HANDOFF, 1_500)
fuller(SPEC, 1_500)
PREVIOUS_REPLY      = part(380)
EARLIER_REQUEST     = part(130)
OLD_SUMMARY         = part()
fuller(BACKGROUND_REQUEST, 1_500)
fuller(OWN_SUMMARY, 2_500)
fuller(SUBAGENT_REPORT, 1_500)
fuller(RECENT_EDIT, 700)
fuller(LAST_OUTPUT, 900)
fuller(RECENT_REPLY, 600)
RECENT_OUTPUT       = part(400)
fuller(TOP_MEMORY, 600)
fuller(LEADING_MEMORY, 600)
fuller(OTHER_MEMORY, 600)
fuller(OUTDATED_HANDOFF, 600)
fuller(ACTIVE_DOCS, 40)
fuller(OTHER_DOCS, 10)
fuller(OLD_FAILURE, 5)
fuller(FILES_EDITED, WHOLE)
fuller(FILES_DELETED, 20)
fuller(FILES_READ, 30)
fuller(UNCOMMITTED, 60)
fuller(LAST_REPLY, WHOLE)
fuller(KEY_FINDING, WHOLE)
fuller(LAST_EDIT, 3_000)
fuller(SUBAGENT_REPORT, WHOLE)
fuller(OWN_SUMMARY, WHOLE)
fuller(RECENT_EDIT, 2_000)
fuller(PREVIOUS_REPLY, 1_500)

# 6. Prompts that were dealt with, and the rest of everything.
OLD_PROMPT          = part(130)
OLD_PROPOSED_PLAN   = part(300)
fuller(BACKGROUND_REQUEST, WHOLE)
fuller(RULE, WHOLE)
fuller(OTHER_RULE, WHOLE)
fuller(FIRST_REQUEST, WHOLE)
fuller(EARLIER_REQUEST, 1_500)
fuller(OLD_PROMPT, 600)
fuller(SAVED_HANDOFF, WHOLE)
fuller(OUTDATED_HANDOFF, WHOLE)
fuller(SPEC, WHOLE)
fuller(OTHER_DOCS, 40)
fuller(TOP_MEMORY, WHOLE)
fuller(LEADING_MEMORY, WHOLE)
fuller(OTHER_MEMORY, WHOLE)
# fmt: on

_TOP_MEMORIES = 3
_LEADING_MEMORIES = 8


def memory(position: int) -> Part:
    if position < _TOP_MEMORIES:
        return TOP_MEMORY.nth(position)
    return (LEADING_MEMORY if position < _LEADING_MEMORIES else OTHER_MEMORY).nth(position)


def repository_memory(position: int, last_own: Rank) -> Part:
    """What came with the repository gets only the room that the user's own memories leave."""
    return memory(position).behind((*last_own, position))
