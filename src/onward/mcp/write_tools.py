"""Tools that change memories."""

import shlex
from typing import Annotated, Any, ClassVar

from onward.base.errors import UsageError
from onward.base.refs import is_lesson
from onward.mcp.replies import lines
from onward.mcp.tool import Call, Tool, about, one_of
from onward.memory.vocabulary import TYPES, status_named
from onward.present.changes import resolution

Importance = Annotated[int, about("1-5")]
_EMPTY: dict[str, Any] = {"title": "", "tags": [], "files": []}


class Remember(Tool, kw_only=True, rename={"is_global": "global", "source": "from"}):
    """Save one settled fact for later sessions: a decision with its reason, a preference, an issue
    or a todo. Not guesses, a diary, credentials or what the code already says.
    """

    name: ClassVar = "remember"
    writes: ClassVar = True
    content: str = ""
    type: Annotated[str, one_of(TYPES)] = ""
    title: str = ""
    importance: Importance | None = None
    tags: list[str] | None = None
    files: Annotated[list[str], about("It goes stale when these change")] = []
    supersedes: Annotated[str, about("The memory that it replaces")] = ""
    source: Annotated[str, about("A message or lesson to save")] = ""
    is_global: Annotated[bool, about("Apply to every project")] = False

    def run(self, call: Call) -> str:
        if not (self.content or self.source):
            raise UsageError("Give the `content` to save.")
        files = list(map(call.inside_project, self.files))
        saved = call.onward.remember(
            **self.given(files=files, agent=call.agent, session=call.session)
        )
        replies = call.replies
        hint = saved.similar and lines(
            "It is close to this one:",
            replies.memory(call.onward.memory(saved.similar)),
            f'If it replaces that, call update_memory(ref="{replies.short(saved.ref)}",'
            f' supersedes="{replies.short(saved.similar)}").',
        )
        return lines(
            f"{'Saved' if saved.created else 'Already saved'} as {replies.short(saved.ref)}.", hint
        )


class UpdateMemory(Tool, kw_only=True):
    """Change a memory, start or finish a todo, resolve an issue, or confirm a stale memory.
    A session's ref with status resolved closes its unfinished work.
    """

    name: ClassVar = "update_memory"
    writes: ClassVar = True
    destroys: ClassVar = True
    needs_project: ClassVar = False
    ref: str
    content: str = ""
    title: str | None = None
    type: str = ""
    status: Annotated[str, about("active, in_progress, resolved (done) or archived")] = ""
    importance: Importance | None = None
    tags: list[str] | None = None
    files: list[str] | None = None
    clear: Annotated[list[str], about("Fields to empty: title, tags, files")] = []
    supersedes: str = ""
    confirm: Annotated[bool, about("A stale memory is still true")] = False
    outcome: Annotated[
        str, about("Only rate a search hit: helpful, unhelpful, stale, incorrect")
    ] = ""

    def run(self, call: Call) -> str:
        if self.outcome:
            made = call.onward.feedback(self.ref, self.outcome)
            return f"Noted {call.onward.short_ref(made.ref)} as {made.outcome}."
        if call.onward.is_session(self.ref):
            return self._close_or_open(call)
        files = self.files and list(map(call.inside_project, self.files))
        if not _EMPTY.keys() >= set(self.clear):
            raise UsageError(f"Only these can be cleared: {', '.join(_EMPTY)}.")
        emptied = {name: _EMPTY[name] for name in self.clear}
        given = self.given("clear", files=files) if files else self.given("clear")
        changed = call.onward.update(**emptied | given, agent=call.agent, session=call.session)
        return call.replies.memory(changed)

    def _close_or_open(self, call: Call) -> str:
        status = self.status and status_named(self.status)
        if status not in ("resolved", "active"):
            raise UsageError("For a session, set only the status, to resolved or active.")
        changed = (call.onward.resolve if status == "resolved" else call.onward.reopen)(self.ref)
        return resolution(call.onward.short_ref(changed.ref), status)


class Handoff(Tool, kw_only=True):
    """Leave a note for the next session, with a snapshot of git and the todos."""

    name: ClassVar = "handoff"
    writes: ClassVar = True
    content: Annotated[str, about("Default: built from the log")] = ""
    todo: Annotated[str, about("A todo to mark as in progress")] = ""

    def run(self, call: Call) -> str:
        saved = call.onward.handoff(
            self.content or None, todo=self.todo or None, agent=call.agent, session=call.session
        )
        short = call.onward.short_ref
        return f"Saved as {short(saved.ref)}, with snapshot {short(saved.snapshot)}."


class Forget(Tool, kw_only=True):
    """Hide a memory, session or lesson, only if the user asks. They can undo it. Otherwise archive
    it with update_memory.
    """

    name: ClassVar = "forget"
    writes: ClassVar = True
    destroys: ClassVar = True
    needs_project: ClassVar = False
    ref: str

    def run(self, call: Call) -> str:
        if is_lesson(self.ref):
            ref = call.onward.dismiss(self.ref).ref
            return f"Dismissed. Tell the user that `onward feedback {ref} helpful` brings it back."
        ref = shlex.quote(call.onward.hide(self.ref).ref)
        return (
            f"Hidden, not erased. Tell the user that `onward unhide {ref}` brings it back,"
            f" and that `onward forget {ref}` erases it for good."
        )
