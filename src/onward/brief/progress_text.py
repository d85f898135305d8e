"""How far the work got, and whether it may go on, in words."""

from onward.base.text import counted
from onward.brief import priorities
from onward.brief.layout import code
from onward.brief.session_text import SessionText

_PLAN_MODE = (
    "**It was in plan mode** when it stopped. Edit nothing for this work until the user approves"
    " a plan or asks for the edits."
)


class ProgressText(SessionText):
    def offer(self) -> None:
        layout, section = self._layout, self._layout.section()
        if self._handoff.planning:
            layout.offer(section, priorities.PLAN_MODE.worded(_PLAN_MODE))
        if facts := self._facts(in_detail=True):
            forms = (f"Progress: {'; '.join(it)}." for it in (self._facts(in_detail=False), facts))
            layout.offer(section, priorities.PROGRESS.worded(*forms))

    def _facts(self, in_detail: bool) -> list[str]:
        branch, delivery = self._handoff.branch, self._handoff.delivery
        facts = [f"on branch {code(branch)}"] if branch else []
        if delivery.commits:
            facts.append(self._committed() if in_detail else "committed")
        if delivery.pushed:
            facts.append("pushed")
        elif delivery.pushed_earlier and in_detail:
            facts.append("its last push came before that")
        if url := delivery.pull_request:
            facts.append(
                f"opened pull request {code(url)}" if in_detail else "opened a pull request"
            )
        changed = {path for number, path in self._record.changes if number > delivery.number}
        if delivery.number and changed:
            facts.append(f"changed {counted(len(changed), 'file')} after that commit")
        return facts

    def _committed(self) -> str:
        delivery = self._handoff.delivery
        words = ["committed"]
        if delivery.commits > 1:
            has_name = delivery.commit or delivery.subject
            words.append(f"{delivery.commits} times" + ", last" * bool(has_name))
        if name := " ".join(filter(None, [(delivery.commit or "")[:7], delivery.subject])):
            words.append(code(name, 100))
        if delivery.branch not in (None, self._handoff.branch):
            words.append(f"on {code(delivery.branch or '')}")
        return " ".join(words)
