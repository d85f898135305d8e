"""What was said in a session: requests, answers, replies and plans."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, count

from onward.base import refs
from onward.base.text import counted, one_line
from onward.brief import priorities
from onward.brief.layout import Section, code, excerpt, quoted
from onward.brief.parts import Part
from onward.brief.task import OWN_OUTPUT, is_substantial
from onward.brief.task_text import TaskText
from onward.history.model import Message
from onward.words.sentences import states_a_rule
from onward.words.titles import subject_of

_PROMPTS_OFFERED = 200
_LEADING_RULES = 3
_RECENT_PROMPTS = 3
_RECENT_REPLIES = 8
_LONG_PROMPT = 1_500
_FINDING = 200
_ANNOUNCEMENT = r"(?i)(?:^|[.!] )(?:now,? |next,? |first,? )?(?:let me|let['’]s|i['’]ll|now) "
_QUESTION = r"(?i)(?:(?:but|and|so) )?(?:what|where|why|how|which|who|is|does|did)\b[^.?]*\??"
_STEP_MARKS = {"completed": "[x]", "in_progress": "[~]", "pending": "[ ]"}


class DialogueText(TaskText):
    def offer(self) -> None:
        self._inherited_requests()
        self._requests()
        self._answers()
        self._replies()
        self._plan()

    def _inherited_requests(self) -> None:
        if not (earlier := self._record.earlier_prompts):
            return
        origin = refs.split_message(self._short(earlier[0]))[0]
        heading = f"### Asked before this session ({origin})"
        section = self._layout.section(heading, "\n\n", lambda n: f"({n} more left out.)")
        chosen = {}
        # With little said since, these are still the task.
        if sum(len(each.text) for each in self._record.prompts) < 120:
            last = next(filter(is_substantial, reversed(earlier)), earlier[-1])
            chosen = {
                last.ref: priorities.GOVERNING_REQUEST,
                earlier[-1].ref: priorities.LATEST_REQUEST,
            }
        self._offer_prompts(section, earlier, chosen, has_goal=bool(chosen))

    def _requests(self) -> None:
        layout, record, task = self._layout, self._record, self._task
        chosen = {
            each.ref: priorities.GOVERNING_REQUEST.nth(position)
            for position, each in enumerate(task.governing)
        }
        if task.background:
            chosen[task.background.ref] = priorities.BACKGROUND_REQUEST
        if task.latest:
            chosen[task.latest.ref] = priorities.LATEST_REQUEST
        prompts = record.own("prompt", "task", "slash_command")
        unique = list({each.text: each for each in reversed(prompts)}.values())[::-1]
        current = [each for each in prompts if each.ref in chosen and each is not task.background]
        current = list({each.text: each for each in current}.values())
        said = {each.text for each in current}
        section = layout.section(
            "### Earlier requests, oldest first",
            "\n\n",
            lambda missing: f"({counted(missing, 'other prompt')} left out.)",
        )
        self._offer_prompts(section, [each for each in unique if each.text not in said], chosen)
        for proposal in record.own("proposal")[-1:]:
            if proposal.text and proposal.ref not in chosen:
                self._say(
                    layout.section(), priorities.OLD_PROPOSED_PLAN, proposal, self._lead(proposal)
                )
        asker = "its parent agent" if record.session.parent else self._person
        section = layout.section(f"### What {asker} asked", "\n\n")
        others = [each for each in task.governing if each not in prompts]
        for each in sorted(current + others, key=lambda each: each.number):
            self._say(section, chosen[each.ref], each, self._lead(each))

    def _lead(self, message: Message) -> str:
        """What a message among the requests is, unless it is a prompt."""
        if message.kind == "proposal":
            answered = "approved" if self._record.output(message) else "not yet answered"
            return f"The plan it proposed, {'turned down' if message.failed else answered}"
        # Some commands log what they are about only in the session's title.
        if (title := self._handoff.title).startswith(f"{message.text}: ") and title[0] == "/":
            return f"About {code(title.partition(': ')[2])}"
        leads = {"reply": "The agent had said", "injected": "That command stands for"}
        if message.kind == "injected" and message.text.startswith(OWN_OUTPUT):
            return f"A command that {self._person} ran had printed"
        return leads.get(message.kind, "")

    def _offer_prompts(
        self,
        section: Section,
        prompts: list[Message],
        chosen: dict[str, Part],
        has_goal: bool = True,
    ) -> None:
        if len(prompts) > _PROMPTS_OFFERED:
            section.unoffered = len(prompts) - _PROMPTS_OFFERED
            prompts = prompts[:1] + prompts[1 - _PROMPTS_OFFERED :]
        goal = next(filter(is_substantial, prompts), None) or next(iter(prompts), None)
        if goal and has_goal:
            chosen = {goal.ref: priorities.FIRST_REQUEST} | chosen
        said = [
            each
            for at, each in enumerate(prompts, 1 - len(prompts))
            if each.ref in chosen
            or states_a_rule(each.text)
            or (is_substantial(each) and (-at < _RECENT_PROMPTS or not _is_spent(each.text)))
        ]
        section.unoffered += len(prompts) - len(said)
        prompts = said
        others = [each for each in reversed(prompts) if each.ref not in chosen]
        chosen = chosen | {
            each.ref: part for each, part in zip(others, _parts_for(others), strict=True)
        }
        for prompt in prompts:
            self._say(section, chosen[prompt.ref], prompt)

    def _answers(self) -> None:
        """Choices that the user made in a form, which are in no prompt."""
        section = self._layout.section(f"### What {self._person} chose when asked", "\n\n")
        for question in filter(self._is_untold, self._record.own("question")[-3:]):
            if not question.failed and (answer := self._record.output(question)):
                answer = answer.partition("questions: ")[2].rpartition(". You can now")[0] or answer
                wording = partial(self._cited, question, answer, "")
                self._layout.offer(section, priorities.FORM_ANSWER.sized(wording))

    def _replies(self) -> None:
        layout, record = self._layout, self._record
        if not record.replies:
            return
        last = record.replies[-1]
        before = layout.section("### What it said before that", "\n\n")
        for part, reply in self._earlier_replies():
            if reply is not last and reply not in self._task.governing:
                self._say(before, part, reply)
        if last not in self._task.governing and self._is_untold(last):
            order = "; the last request came after it" * (last.number < self._last_prompt)
            section = layout.section(f"### Last reply ({self._short(last)}{order})")
            wording = partial(excerpt, last.text, is_reply=True)
            layout.offer(section, priorities.LAST_REPLY.sized(wording))

    def _earlier_replies(self) -> list[tuple[Part, Message]]:
        """The last reply is often only "Now the tests:". What was found out is in those before."""
        replies = self._record.replies
        informative = [
            each
            for each in replies[:-1]
            if each.number > self._last_prompt and not _only_announces(each.text)
        ]
        chosen = {
            each.number: (priorities.RECENT_REPLY.nth(back), each)
            for back, each in enumerate(informative[::-1][:_RECENT_REPLIES])
        }
        for each in sorted(informative, key=lambda each: len(each.text))[-1:]:
            if len(each.text) > _FINDING:
                chosen[each.number] = (priorities.KEY_FINDING, each)
        earlier = [each for each in replies if each.number < self._last_prompt]
        answers = [each for each in earlier if each.number in self._final_answers]
        for each in (answers or earlier)[-1:]:
            if answers or not _only_announces(each.text):
                chosen[each.number] = (priorities.PREVIOUS_REPLY, each)
        return [chosen[number] for number in sorted(chosen)]

    def _plan(self) -> None:
        layout, record = self._layout, self._record
        plan = record.stored.plan
        is_open = any(each.status != "completed" for each in plan)
        is_current = record.stored.plan_number > self._last_prompt
        if (is_open or is_current) and record.plan_state != "lapsed":
            done = sum(each.status == "completed" for each in plan)
            tally = f", {done} of {len(plan)} steps done" * bool(done)
            doubt = " (it may be behind the work)" * (record.plan_state == "behind")
            section = layout.section(
                f"### Its plan{doubt}{tally}",
                left_out=lambda missing: f"({counted(missing, 'other step')} not shown.)",
            )
            upcoming = chain([priorities.CURRENT_STEP], map(priorities.NEXT_STEP.nth, count()))
            for step in plan:
                part = priorities.COMPLETED_STEP if step.status == "completed" else next(upcoming)
                wording = f"{_STEP_MARKS[step.status]} {one_line(step.step, 160)}"
                layout.offer(section, part.worded(quoted(wording)))


def _parts_for(prompts: list[Message]) -> Iterator[Part]:
    """For prompts that were dealt with, newest first. Only their rules still hold."""
    rules = count()
    for back, prompt in enumerate(prompts):
        is_long = len(prompt.text) > _LONG_PROMPT
        if prompt.kind == "task":
            # A subagent is told its limits anew with each task.
            yield priorities.OLD_PROMPT.nth(back)
        elif states_a_rule(prompt.text, firm=is_long):
            # Limits in a long plan were mostly that plan's own.
            leads = not is_long and states_a_rule(prompt.text, firm=back >= _RECENT_PROMPTS)
            leads = leads and next(rules) < _LEADING_RULES
            yield (priorities.RULE if leads else priorities.OTHER_RULE).nth(back)
        elif back < _RECENT_PROMPTS and is_substantial(prompt):
            yield priorities.EARLIER_REQUEST.nth(back)
        else:
            yield priorities.OLD_PROMPT.nth(back)


def _is_spent(prompt: str) -> bool:
    """A question or a bare paste matters only until it is answered."""
    return bool(re.fullmatch(_QUESTION, prompt)) or not subject_of(prompt)


def _only_announces(reply: str) -> bool:
    is_heading = reply.startswith("#") and "\n" not in reply
    return len(reply) < _FINDING * 3 // 4 and (
        is_heading or reply.endswith(":") or bool(re.search(_ANNOUNCEMENT, reply))
    )
