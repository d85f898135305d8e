"""What was said in a session: requests, answers, replies and plans."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, count

from onward.base import refs
from onward.base.text import counted, one_line
from onward.brief import priorities
from onward.brief.layout import excerpt, quoted
from onward.brief.parts import Part, Wordings
from onward.brief.session_text import SessionText
from onward.history.sessions import Message
from onward.words.gist import outline, states_a_rule

_FURTHEST_BACK = 100
_PROMPTS_OFFERED = 200
_SHORT_ANSWER = 40
_STEP_MARKS = {"completed": "[x]", "in_progress": "[~]", "pending": "[ ]"}


class DialogueText(SessionText):
    def offer(self) -> None:
        self._requests()
        self._answers()
        self._replies()
        self._plan()

    def _requests(self) -> None:
        layout, record = self._layout, self._record
        prompts = record.own("prompt", "task", "slash_command")
        unique = list({each.text: each for each in reversed(prompts)}.values())[::-1]
        if record.earlier_prompts:
            origin = refs.split_message(self._short(record.earlier_prompts[0]))[0]
            heading = f"### Asked before this session ({origin})"
            section = layout.section(heading, "\n\n", lambda n: f"({n} more left out.)")
            # With little said since, these are still the task.
            is_task = sum(len(each.text) for each in prompts) < 120
            for wordings in self._ranked(record.earlier_prompts, is_task):
                layout.offer(section, wordings)
        section = layout.section(
            "### What the user asked" + (", oldest first" if len(unique) > 1 else ""),
            "\n\n",
            lambda missing: f"({counted(missing, 'other prompt')} left out.)",
        )
        section.unoffered = max(0, len(unique) - _PROMPTS_OFFERED)
        for wordings in self._ranked(unique):
            layout.offer(section, wordings)

    def _ranked(self, prompts: list[Message], is_task: bool = True) -> Iterator[Wordings]:
        """The goal and the latest request come first, then rules, then the rest, newest first."""
        if len(prompts) > _PROMPTS_OFFERED:
            prompts = prompts[:1] + prompts[1 - _PROMPTS_OFFERED :]
        substantial = [each for each in prompts if len(each.text) > _SHORT_ANSWER] or prompts
        for position, prompt in enumerate(prompts):
            back = min(len(prompts) - 1 - position, _FURTHEST_BACK)
            if not is_task:
                part = priorities.EARLIER_REQUEST.nth(back)
            elif back == 0:
                part = priorities.LATEST_REQUEST
            elif prompt is substantial[0] or position == 0:
                part = priorities.FIRST_REQUEST
            elif prompt is substantial[-1]:
                part = priorities.GOVERNING_REQUEST
            elif states_a_rule(prompt.text):
                part = priorities.RULE.nth(back)
            elif len(prompt.text) > 20:
                part = priorities.EARLIER_REQUEST.nth(back)
            else:
                part = priorities.OLD_PROMPT.nth(back)
            yield part.sized(partial(excerpt, prompt.text))

    def _answers(self) -> None:
        """Choices that the user made in a form, which are in no prompt."""
        section = self._layout.section("### What the user chose when asked", "\n\n")
        for question in self._record.own("question")[-3:]:
            if not question.failed and (answer := self._record.output(question)):
                answer = answer.partition("questions: ")[2].rpartition(". You can now")[0] or answer
                self._layout.offer(section, priorities.FORM_ANSWER.sized(partial(excerpt, answer)))

    def _replies(self) -> None:
        layout, record = self._layout, self._record
        if not record.replies:
            return
        last = record.replies[-1]
        unanswered = last.number < self._last_prompt
        heading = "### Last reply" + (" (the last request came after it)" if unanswered else "")
        before = layout.section("### What it said before that", "\n\n")
        for part, reply in self._earlier_replies(last):
            layout.offer(before, part.sized(partial(excerpt, reply.text, is_reply=True)))
        wording = partial(excerpt, last.text, is_reply=True)
        layout.offer(layout.section(heading), priorities.LAST_REPLY.sized(wording))

    def _earlier_replies(self, last: Message) -> list[tuple[Part, Message]]:
        """The last reply is often only "Now the tests:". What was found out is in those before."""
        record = self._record
        this_turn = [each for each in record.replies[:-1] if each.number > self._last_prompt]
        informative = [
            each for each in this_turn if len(each.text) > 110 or not each.text.endswith(":")
        ]
        chosen = {
            each.number: (priorities.RECENT_REPLY.nth(back), each)
            for back, each in enumerate(informative[::-1][:3])
        }
        finding = priorities.KEY_FINDING
        for position, each in enumerate(sorted(this_turn, key=lambda each: -len(each.text))[:2]):
            if len(each.text) > 150:
                chosen[each.number] = (finding.nth(position), each)
        answered = [each for each in record.replies if each.number < self._last_prompt][-1:]
        if answered and answered[0] is not last:
            # "Yes, do that" means nothing without what it answers.
            is_bare = len(record.prompts[-1].text) <= _SHORT_ANSWER * 2
            part = priorities.GOVERNING_REQUEST if is_bare else priorities.PREVIOUS_REPLY
            chosen[answered[0].number] = (part, answered[0])
        return [chosen[number] for number in sorted(chosen)]

    def _plan(self) -> None:
        layout, record = self._layout, self._record
        plan = record.stored.plan
        is_open = any(each.status != "completed" for each in plan)
        is_current = record.stored.plan_number > self._last_prompt
        if is_open or is_current:
            section = layout.section(
                "### Its plan", left_out=lambda n: f"({counted(n, 'more step')}.)"
            )
            upcoming = chain([priorities.CURRENT_STEP], map(priorities.NEXT_STEP.nth, count()))
            for step in plan:
                part = priorities.COMPLETED_STEP if step.status == "completed" else next(upcoming)
                wording = f"{_STEP_MARKS[step.status]} {one_line(step.step, 160)}"
                layout.offer(section, part.worded(quoted(wording)))
        for proposal in record.own("proposal")[-1:]:
            if proposal.text:
                outcome = (
                    "turned down"
                    if proposal.failed
                    else "approved"
                    if record.output(proposal)
                    else "not yet answered"
                )
                section = layout.section(
                    f"### The plan it proposed ({outcome}; {self._short(proposal)})"
                )
                recent = len([each for each in record.prompts if each.number > proposal.number]) < 2
                part = (
                    priorities.GOVERNING_REQUEST
                    if recent and not is_open
                    else priorities.OLD_PROPOSED_PLAN
                )
                layout.offer(section, part.sized(partial(_outline, proposal.text)))


def _outline(plan: str, room: int) -> str:
    return quoted(outline(plan, room))
