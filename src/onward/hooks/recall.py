"""What a hook adds at a prompt and after a failure."""

from collections.abc import Iterator
from contextlib import contextmanager

from onward.agents.hook_commands import Finished
from onward.base import deadline
from onward.base.errors import EXPECTED, explained
from onward.history import discovery
from onward.home.caller import Caller
from onward.home.hook_state import HookState
from onward.hooks.reply import Reply
from onward.hooks.work import opened
from onward.lessons.additions import Addition, dismissed, fitted, framed, is_among
from onward.lessons.ledger import Ledger, Moment

_CATCH_UP_SECONDS = 0.3
_LOCK_SECONDS = 0.1


class Occasion:
    def __init__(self, caller: Caller, reply: Reply, state: HookState) -> None:
        self.is_behind = False
        self._caller = caller
        self._reply = reply
        self._event = event = reply.event
        # What was added before a compaction has left the agent's context.
        self._since = 0 if event.subagent else state.compacted_at(event.agent, event.session)

    def at_prompt(self) -> None:
        if not (self._caller.home.config.recall.prompts and self._prepare()):
            return
        from onward.lessons.recall import for_prompt

        found = for_prompt(self._caller, self._event.prompt, self._event.ref, self._unwanted())
        self._give("prompt", found)

    def at_failure(self, ended: Finished) -> None:
        if not (self._caller.home.config.recall.failures and self._prepare()):
            return
        from onward.lessons.library import Library
        from onward.lessons.recall import for_error

        library = Library(self._caller)
        self.is_behind |= bool(library.learn(kinds=["fix"]))
        # After a compaction the agent no longer knows what it did itself.
        own = None if self._since else self._event.listener
        self._give("failure", for_error(library, ended.output, own))

    def _prepare(self) -> bool:
        """Catch up briefly, and keep to this project. False if that is excluded."""
        caller, home = self._caller, self._caller.home
        caller.catch_up_seconds = deadline.share(_CATCH_UP_SECONDS)
        home.history.timeout = _LOCK_SECONDS
        try:
            discovery.catch_up(caller)
        except EXPECTED as error:
            if explained(error).code != "busy":
                raise
        self.is_behind = bool(caller.behind)
        caller.confine(None, is_wide=False)
        return home.reach.covers(caller.place.project)

    def _unwanted(self) -> set[str]:
        home = self._caller.home
        return Ledger.of(home).given(self._event.listener, self._since) | dismissed(home)

    def _give(self, moment: Moment, found: list[Addition]) -> None:
        if not found:
            return
        ledger, project = Ledger.of(self._caller.home), self._caller.place.project
        # Asked again under the lock, since hooks run side by side.
        with ledger.db.writing():
            unwanted = self._unwanted()
            new = fitted(each for each in found if not is_among(each.ref, unwanted))
            if text := framed(new):
                ledger.note(self._event.listener, project, moment, [it.ref for it in new], text)
                if self._reply.hand_over:
                    # If it does not arrive, the note is rolled back.
                    self._reply.recalled = text
                    self._reply.hand_over()
        self._reply.recalled = text


@contextmanager
def occasion(
    reply: Reply, home: str | None, state: HookState, seconds: float
) -> Iterator[Occasion]:
    with deadline.within(seconds), opened(reply.event, home, 0) as caller:
        yield Occasion(caller, reply, state)
