"""Which messages say what the agent was working on. The last prompt is often only "yes"."""

import re
from typing import NamedTuple

from onward.brief.handoff import Record
from onward.history.model import Message

OWN_OUTPUT = "<bash-stdout>"
"""What opens the output of a command that the user ran in the agent's prompt."""
_BARE = 80
_SUBSTANTIAL = 20
_FURTHEST_BACK = 12
_SHORT_ANSWER = 300
_INTERJECTIONS = 2
_YES = r"(?i)\W*(?:y(?:es|eah|ep|up)?|ok(?:ay)?|sure|go(?!\s+\w)|lgtm|approved|sounds good)\b"
_GO_AHEAD = _YES + (
    r"|.*\b(?:continue|keep going|go (?:on|ahead)|carry on|resume|proceed|next|again|retry"
    r"|do (?:it|this|that))\b|.*(?:继续|好的)"
)


class Task(NamedTuple):
    latest: Message | None
    governing: list[Message]
    """The plan, the reply that was agreed to and the prompts that still hold, weightiest first."""
    background: Message | None
    """The request whose result a short last prompt, such as "commit", is about."""
    start: int
    """The number of the first message that belongs to it."""


def is_substantial(prompt: Message) -> bool:
    return len(prompt.text) > _SUBSTANTIAL and not _says_go_ahead(prompt)


def _says_go_ahead(prompt: Message) -> bool:
    return len(prompt.text) <= _BARE and bool(re.match(_GO_AHEAD, prompt.text))


def _refers_back(prompt: Message) -> bool:
    is_answer = len(prompt.text) <= _SHORT_ANSWER and re.match(_YES, prompt.text)
    return prompt.kind != "slash_command" and bool(len(prompt.text) <= _BARE or is_answer)


def task_of(record: Record, final_answers: set[int]) -> Task:
    prompts = record.own("prompt", "task", "slash_command")[-_FURTHEST_BACK:]
    if not prompts:
        return Task(None, record.own("proposal")[-1:], None, 0)
    answers = [each for each in record.replies if each.number in final_answers]
    first, background = prompts[-1], None
    holding, agreed = [first], []
    for before in reversed(prompts[:-1]):
        answer = [each for each in answers if before.number < each.number < first.number][-1:]
        if answer and _refers_back(first):
            agreed += answer
        if answer and not _says_go_ahead(first):
            background = before if _refers_back(first) else None
            break
        if not answer and sum(map(is_substantial, holding)) > _INTERJECTIONS:
            break
        # It was told to go on, or was spoken to before it had finished.
        first = before
        holding.append(before)
    start = (background or first).number
    plans = [each for each in record.own("proposal") if each.text and each.number > first.number]
    governing = [
        *plans[-1:],
        *filter(None, (_expansion(record, each) for each in holding)),
        *agreed[:1],
        *_pointed_at(record, first),
        *(
            each
            for each in holding[1:]
            if each.kind != "slash_command" and not _says_go_ahead(each)
        ),
        *agreed[1:][-1:],
    ]
    return Task(prompts[-1], governing, background, start)


def _pointed_at(record: Record, prompt: Message) -> list[Message]:
    """The output that a short prompt such as "fix these" follows."""
    before = record.sessions.messages(record.stored, [prompt.number - 1])
    own = [each for each in before if each.kind == "injected" and each.text.startswith(OWN_OUTPUT)]
    return own if _refers_back(prompt) else []


def _expansion(record: Record, prompt: Message) -> Message | None:
    """What a slash command or a skill stands for. The agent's program puts it right after it."""
    if not re.match(r"[/$][\w:-]+(?:\s|$)", prompt.text):
        return None
    for each in record.sessions.messages(record.stored, [prompt.number + 1]):
        is_own = each.text.startswith(("<local-command", "<system-reminder", "<command-", "["))
        if each.kind == "injected" and not is_own:
            return each
    return None
