"""One call of a hook: a payload in, a reply out. It knows nothing of streams or processes."""

import json
import os
import time
from collections.abc import Callable

from onward.agents import hook_events
from onward.agents.hook_events import Event
from onward.base.brief_marks import OPENING, split_brief
from onward.base.startup import import_msgspec_alone
from onward.daemon import demand
from onward.home import diagnostics
from onward.home.hook_state import HookState
from onward.home.location import choose_home, default_home, named_home, pending_files
from onward.hooks.reply import Reply

TYPE_CHECKING = False  # Importing `typing` would slow the hooks that have nothing to say.
if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished

LARGEST_PAYLOAD = 32 * 1024 * 1024
_BRIEF_SECONDS = 4
_RECALL_SECONDS = 2
# What is left once the slow parts have had their time, to word the reply and print it.
_RESERVE_SECONDS = 0.6


class Call:
    """`take` the payload, send the `reply`, and then `finish` where nobody waits. None can fail."""

    def __init__(self, agent: str, home: str | None) -> None:
        self.seconds: float = _BRIEF_SECONDS
        self._agent = agent
        self._home = home
        self._began = time.monotonic()
        self._folder = self._chosen_home = ""
        self._unsent: list[Reply] = []
        self._briefing: Reply | None = None
        """The reply, for as long as its brief is being made."""
        self._fault = ""
        self._is_echo = False
        self._snapshot: tuple[Event, int, str] | None = None
        self._behind: Event | None = None

    def take(self, data: bytes) -> None:
        self._try(lambda: self._handle(data))
        self._end_brief()

    def reply(self) -> bytes:
        """As much as is ready, and only once. Another thread may ask while `take` is at work."""
        try:
            return self._unsent.pop().encoded()
        except IndexError:
            return b""

    @property
    def seconds_left(self) -> float:
        return self._began + self.seconds - time.monotonic()

    def give_up(self) -> None:
        self._log(f"{self._agent}: Gave up after {self.seconds} seconds.")
        self._fault = self._fault or f"It took over {self.seconds} seconds."
        self._end_brief()

    @property
    def is_recording(self) -> bool:
        return self._snapshot is not None

    @property
    def has_more_to_do(self) -> bool:
        return bool(self._snapshot or self._behind or pending_files(self._chosen_home))

    @property
    def lacks_a_daemon(self) -> bool:
        return not self._is_echo and demand.is_due(self._daemons_home)

    def start_daemon(self) -> None:
        self._try(lambda: demand.start(self._daemons_home))

    @property
    def _daemons_home(self) -> str:
        """Never a project's local home, or every such project would keep a process."""
        return named_home(self._home) or default_home()

    def finish(self) -> None:
        self._try(self._catch_up)
        self._try(self._recover)

    def leave_to_another(self) -> None:
        if self._snapshot:
            self._state.end_snapshot(self._snapshot[2])

    def _work_in(self, folder: str) -> None:
        self._chosen_home, self._folder = choose_home(self._home, folder)[0], folder
        diagnostics.log_to(self._chosen_home)

    @property
    def _state(self) -> HookState:
        return HookState(self._chosen_home)

    def _log(self, message: str, error: BaseException | None = None) -> None:
        if not self._chosen_home:
            self._work_in(os.path.expanduser("~"))
        diagnostics.logger().error(message, exc_info=error)

    def _try(self, work: Callable[[], object]) -> None:
        try:
            work()
        except BaseException as error:
            self._note_fault(error)

    def _note_fault(self, error: BaseException) -> None:
        from onward.base.errors import EXPECTED, explained
        from onward.base.text import clean, one_line

        is_explained = isinstance(error, EXPECTED)
        cause = explained(error).message if is_explained else f"{type(error).__name__}: {error}"
        line = one_line(clean(cause), 300)
        self._fault = self._fault or line
        self._log(f"{self._agent}: {line}", None if is_explained else error)

    def _handle(self, data: bytes) -> None:
        if len(data) > LARGEST_PAYLOAD:
            self._log(f"{self._agent}: A payload can be {LARGEST_PAYLOAD >> 20} MiB.")
            return
        try:
            # PowerShell's pipe can add a byte-order mark to one that is there.
            payload = json.loads(data.decode("utf-8", "replace").lstrip("\ufeff"), strict=False)
        except ValueError:
            payload = None
        if not self._agent or not isinstance(payload, dict):
            self._log("A hook was not run as `onward hook AGENT` with a JSON object on stdin.")
            return
        event = Event(self._agent, payload)
        self._work_in(event.folder)
        self._unsent.append(reply := self._reply_to(event))
        if hook_events.ECHO in payload:
            self._is_echo, reply.echo = True, str(payload[hook_events.ECHO])
            return
        state, session = self._state, (event.agent, event.session)
        if event.kind in (hook_events.COMPACTION, hook_events.COMPACTED):
            state.note_compaction(*session)
        if event.kind in (hook_events.START, hook_events.COMPACTED):
            self._brief(reply, after_compaction=event.kind == hook_events.COMPACTED)
        elif event.kind == hook_events.PROMPT:
            self._at_prompt(reply)
        elif event.kind == hook_events.COMMAND_END:
            self._after_command(reply)
        elif event.kind:
            if event.kind == hook_events.COMPACTION:
                state.set_stage(*session, "compacted")
            self._snapshot = event, time.time_ns() // 1_000_000, state.begin_snapshot()

    def _reply_to(self, event: Event) -> Reply:
        return Reply(event)

    def _at_prompt(self, reply: Reply) -> None:
        event = reply.event
        stage = self._state.stage(event.agent, event.session)
        if event.subagent:
            return
        if stage in ("compacted", "owed") or (not stage and event.waits_for_a_prompt):
            self._brief(reply, after_compaction=stage == "compacted")
        else:
            self.seconds = _RECALL_SECONDS
        is_handed_over = OPENING in event.prompt or split_brief(event.prompt)[0]
        if is_handed_over or self._fault or not (event.session and event.is_typed):
            return
        import_msgspec_alone()
        from onward.words.requests import clues_in

        if clues_in(event.prompt):
            # Copilot runs this beside its start hook, whose brief is not to be repeated.
            self._state.await_brief(event.agent, event.session, self.seconds_left / 2)
            self._recall(reply)

    def _after_command(self, reply: Reply) -> None:
        """Most hosts call this after every command, so it looks before it loads anything."""
        from onward.lessons.errors import may_hold_error

        event, self.seconds = reply.event, _RECALL_SECONDS
        if not (event.session and may_hold_error(event.result)):
            return
        import_msgspec_alone()
        from onward.agents.registry import agent_named
        from onward.shell.failures import can_print_own_error

        ended = agent_named(event.agent).finished_command(event.payload)
        if ended and can_print_own_error(ended.command, ended.status):
            self._recall(reply, ended)

    def _recall(self, reply: Reply, failed: "Finished | None" = None) -> None:
        from onward.hooks import recall

        seconds = min(_RECALL_SECONDS, self.seconds_left) - _RESERVE_SECONDS / 2
        with recall.occasion(reply, self._home, self._state, seconds) as occasion:
            if failed:
                occasion.at_failure(failed)
            else:
                occasion.at_prompt()
            self._behind = reply.event if occasion.is_behind else self._behind

    def _brief(self, reply: Reply, after_compaction: bool) -> None:
        import_msgspec_alone()
        from onward.hooks import briefing

        self._briefing, state = reply, self._state
        seconds = self.seconds_left - _RESERVE_SECONDS
        if briefing.brief(reply, self._home, state, after_compaction, seconds, self._note_fault):
            self._behind = reply.event
        self._end_brief()

    def _end_brief(self) -> None:
        reply, self._briefing = self._briefing, None
        if reply:
            event, session = reply.event, (reply.event.agent, reply.event.session)
            # The start hook says it once, and not every prompt again.
            was_said = event.kind == hook_events.PROMPT and not event.waits_for_a_prompt
            reply.fault = "" if was_said and not reply.brief else self._fault
            if not reply.brief and self._state.stage(*session) == "briefing":
                self._state.set_stage(*session, "owed")

    def _catch_up(self) -> None:
        if self._snapshot:
            self._behind, moment, begun = self._snapshot
            try:
                from onward.hooks import work

                work.snapshot(self._behind, self._home, moment)
            finally:
                self._state.end_snapshot(begun)
        if self._behind:
            from onward.hooks import work

            work.catch_up(self._behind, self._home)
            self._state.tidy()

    def _recover(self) -> None:
        if pending_files(self._chosen_home):
            from onward.recovery import finish_from

            finish_from(self._folder, self._home)
