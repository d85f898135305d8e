"""Reading a hook's payload and answering in time."""

import _thread
import json
import os
import sys
import time

from onward.agents import hook_events
from onward.agents.hook_events import Event
from onward.base.brief_marks import OPENING, split_brief
from onward.home import diagnostics
from onward.home.hook_state import HookState
from onward.home.location import choose_home, pending_files

DEADLINE_SECONDS = 4
# What is left once the slow parts have had their time, to word the brief and print it.
_RESERVE_SECONDS = 0.6
_BACKGROUND_SECONDS = 120
_LARGEST_PAYLOAD = 32 * 1024 * 1024


class Hook:
    def __init__(self, arguments: list[str]) -> None:
        words = [part for word in arguments for part in _split_option(word)]
        self._arguments = arguments
        self._home = words[words.index("--home") + 1] if "--home" in words[:-1] else None
        names = [word for word in words if word != self._home and not word.startswith("-")]
        self._agent = names[0].lower().removesuffix("-code") if names else ""
        self._in_background = "--wait" not in words
        self._began = time.monotonic()
        self._unanswered: list[Event] = []
        """The event that waits for a brief. Whoever takes it from here answers it."""
        self._fault = ""
        self._folder = self._chosen_home = ""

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

    def run(self) -> None:
        self._limit(DEADLINE_SECONDS)
        try:
            self._handle(sys.stdin.buffer.read(_LARGEST_PAYLOAD + 1))
        except BaseException as error:
            self._note_fault(error)
            self._answer("", "")
        try:
            if pending_files(self._chosen_home) and self._detached():
                from onward.recovery import finish_from

                finish_from(self._folder, self._home)
        except BaseException as error:
            self._note_fault(error)

    def _limit(self, seconds: float) -> None:
        def give_up() -> None:
            time.sleep(seconds)
            try:
                self._log(f"{self._agent}: Gave up after {seconds} seconds.")
                self._fault = self._fault or f"It took over {seconds} seconds."
                self._answer("", "")
            finally:
                os._exit(0)

        _thread.start_new_thread(give_up, ())

    def _note_fault(self, error: BaseException) -> None:
        from onward.base.errors import EXPECTED, explained
        from onward.base.text import clean, one_line

        is_explained = isinstance(error, EXPECTED)
        cause = explained(error).message if is_explained else f"{type(error).__name__}: {error}"
        line = one_line(clean(cause), 300)
        self._fault = self._fault or line
        self._log(f"{self._agent}: {line}", None if is_explained else error)

    def _handle(self, data: bytes) -> None:
        if len(data) > _LARGEST_PAYLOAD:
            self._log(f"{self._agent}: A payload can be {_LARGEST_PAYLOAD >> 20} MiB.")
            return
        try:
            payload = json.loads(data.decode("utf-8-sig", "replace"), strict=False)
        except ValueError:
            payload = None
        if not self._agent or not isinstance(payload, dict):
            self._log("A hook was not run as `onward hook AGENT` with a JSON object on stdin.")
            return
        event = Event(self._agent, payload)
        self._work_in(event.folder)
        state = self._state
        if event.kind in (hook_events.START, hook_events.COMPACTED):
            self._brief(event, after_compaction=event.kind == hook_events.COMPACTED)
        elif event.kind == hook_events.PROMPT:
            stage = state.stage(event.agent, event.session)
            if stage in ("compacted", "owed") or (not stage and event.waits_for_a_prompt):
                self._brief(event, after_compaction=stage == "compacted")
        elif event.kind:
            if event.kind == hook_events.COMPACTION:
                state.set_stage(event.agent, event.session, "compacted")
            self._record(event, data)

    def _brief(self, event: Event, after_compaction: bool) -> None:
        state, session = self._state, (event.agent, event.session)
        stage = state.stage(*session)
        is_new = not (after_compaction or event.is_resumed)
        if is_new and stage == "handed over":
            return
        left = state.claim_brief(event.agent, event.folder) if is_new else ""
        is_pasted = OPENING in event.prompt
        self._unanswered.append(event)
        # A prompt that points to a brief has the agent read it, if this gives none.
        if is_new and (left or is_pasted or split_brief(event.prompt)[0]):
            self._answer("" if is_pasted else left, "Onward: the brief from `onward continue`.")
            state.set_stage(*session, "handed over" if event.session else "briefed")
            return
        stage = "briefed" if stage == "handed over" else stage
        if after_compaction or stage != "briefed":
            # Copilot runs its prompt hook while this one is still at work.
            state.set_stage(*session, "compacted" if after_compaction else "briefing")
        from onward.agents.registry import agent_named
        from onward.base import deadline
        from onward.hooks import start, work

        has_brief = stage == "briefed" and agent_named(event.agent).keeps_brief
        asked = state.claim_session(event.agent, event.folder) if is_new else None
        spent = time.monotonic() - self._began
        with deadline.within(DEADLINE_SECONDS - _RESERVE_SECONDS - spent):
            made = start.brief(
                event, self._home, after_compaction, has_brief, self._note_fault, asked
            )
        text = agent_named(event.agent).hook_context(made.text, event, state)
        self._answer(text, made.summary, made.notice)
        if made.text or not (self._fault or made.is_partial):
            state.set_stage(*session, "briefed")
        if made.is_behind and self._detached():
            work.catch_up(event, self._home)

    def _answer(self, brief: str, summary: str, notice: str | None = None) -> None:
        if not self._unanswered:
            return
        event = self._unanswered.pop()
        if not brief and self._state.stage(event.agent, event.session) == "briefing":
            self._state.set_stage(event.agent, event.session, "owed")
        if not (brief or self._fault):
            return
        from onward.agents.registry import agent_named, agents

        if event.agent not in agents():
            return
        if self._fault:
            lack = "Onward's brief may be incomplete" if brief else "Onward gave no brief"
            advice = "" if "`onward doctor`" in self._fault else " Run `onward doctor`."
            summary = f"{lack}: {self._fault}{advice}"
        agent = agent_named(event.agent)
        summary = f"{summary} {notice}" if notice else summary
        answer = agent.hook_fault if self._fault or notice else agent.hook_reply
        reply = json.dumps(answer(event.name, brief, summary), ensure_ascii=False)
        sys.stdout.buffer.write(reply.encode() + b"\n")
        sys.stdout.buffer.flush()

    def _record(self, event: Event, data: bytes) -> None:
        """The agent is not kept waiting for this."""
        if self._in_background and sys.platform == "win32":
            _run_again_detached(self._arguments, data)
            return
        moment = time.time_ns() // 1_000_000
        begun = self._state.begin_snapshot()
        if self._in_background and not self._detached():
            return
        try:
            from onward.hooks import work

            work.snapshot(event, self._home, moment)
        finally:
            self._state.end_snapshot(begun)
        work.catch_up(event, self._home)
        self._state.tidy()

    def _detached(self) -> bool:
        """Fork. True in the child, which outlives the agent and holds none of its pipes."""
        if sys.platform == "win32" or os.fork():
            return False
        os.setsid()
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        self._limit(_BACKGROUND_SECONDS)
        return True


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


def _run_again_detached(arguments: list[str], data: bytes) -> None:
    import subprocess

    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "onward", "hook", *arguments, "--wait"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdin
    process.stdin.write(data)
    process.stdin.close()


def main(arguments: list[str]) -> None:
    try:
        Hook(arguments).run()
    finally:
        # Nothing is left to flush, and tearing the interpreter down takes a tenth of the time.
        os._exit(0)
