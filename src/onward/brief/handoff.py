"""The facts of a session that the next agent needs, taken from its log alone."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from onward.agents.contract import Ending, RunState, Step
from onward.base import deadline, paths, times
from onward.base.errors import OnwardError
from onward.base.text import ends
from onward.brief import plan_state
from onward.brief.elsewhere import Missing, missing_here
from onward.brief.file_changes import FileChanges
from onward.brief.latest import may_be_running
from onward.brief.plan_state import PlanState
from onward.brief.succession import Succession
from onward.git import commands as git
from onward.history import delivery, runs
from onward.history.delivery import Delivery
from onward.history.model import Filter, Message, Stored
from onward.history.runs import Run
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.shell.git_calls import Project

if TYPE_CHECKING:
    from onward.history.standing import Standing

_SCANNED_OUTPUT = 40_000
_EARLIER_SESSIONS = 4


class Command(Struct):
    command: str
    exit: int | None
    """None if it is not known. `state` says why."""
    ref: str
    state: RunState
    folder: str | None


class Failure(Struct):
    command: str
    exit: int | None
    ref: str
    lines: list[str]
    edited_since: bool
    part: str
    """What failed, without whatever else the command line did."""


class Handoff(Struct):
    session: str
    agent: str
    title: str
    ended: Ending
    end_detail: str | None
    may_be_running: bool
    updated_at: str | None
    resets_at: str | None
    cwd: str | None
    branch: str | None
    prompts: list[str]
    earlier_prompts: list[str]
    """From the sessions that this one was forked from or took over from."""
    last_reply: str | None
    plan: list[Step]
    plan_state: PlanState
    """Whether the plan is `current`, possibly `behind` the work, or `lapsed` and no open work."""
    planning: bool
    """Whether the agent was in plan mode, and so might not edit yet."""
    delivery: Delivery
    files_edited: list[str]
    files_deleted: list[str]
    subagent_files_edited: list[str]
    files_read: list[str]
    commands: list[Command]
    failing: list[Failure]
    uncommitted: list[str] | None
    """Git's short status of the worktree now. None where there is no repository to ask."""
    machine: str | None
    """None for this one."""
    missing: Missing | None
    """What it left on that machine and is not here."""
    owner: str | None = None
    """For a session from the team's hub, the role that sent it."""


class Record:
    """A session's messages, sorted into what a handoff draws on."""

    def __init__(self, caller: Caller, sessions: Sessions, stored: Stored) -> None:
        self.caller = caller
        self.sessions = sessions
        self.stored = stored
        self.session = stored.session
        self._roots = (
            caller.home.projects.root_of(stored.folder),
            caller.home.projects.root_of(stored.session.cwd),
        )
        if stored.origin:
            self._roots = stored.origin.root, stored.session.cwd
        kinds = ("prompt", "task", "reply", "question", "proposal", "slash_command")
        self._messages = sessions.of_kind(stored, *kinds)
        self.prompts = self.own("prompt", "task")
        self.replies = self.own("reply")
        self.commands = runs.of_session(sessions, stored)
        changes = FileChanges(sessions, stored, self.commands, self.relative)
        self.edits, self.deletions = changes.edits, changes.deletions
        self.changes = sorted(self.edits + self.deletions)
        self.earlier_prompts = self._earlier_prompts()
        known = caller.home.projects.known(stored.folder)
        self.worktree = known.worktree if known else stored.folder
        if stored.origin:
            place, project = caller.place, stored.session.project or ""
            self.worktree = (
                place if place.project == project else caller.home.projects.main_place(project)
            ).worktree
        if caller.home.reach.is_confined and not stored.origin and not self._is_within_reach():
            self.worktree = None
        has_git = self.worktree and os.path.exists(f"{self.worktree}/.git")
        self.status = None
        # What was changed or committed in this checkout says nothing of a colleague's work.
        if self.worktree and has_git and not self.session.owner:
            with deadline.optional("git status", caller.unread):
                try:
                    self.status = git.status(self.worktree)
                except OnwardError as error:
                    caller.warn(error.message)
                    caller.unread += ["git status"] * ("git status" not in caller.unread)

    def _missing(self) -> Missing | None:
        if origin := self.stored.origin:
            with deadline.optional("whether its work is on this machine", self.caller.unread):
                return missing_here(origin, self.session.end_commit, self.worktree or "")
        return None

    def _is_within_reach(self) -> bool:
        """Another project's checkout may have taken the session's folder since."""
        if not (self.worktree and os.path.isdir(self.worktree)):
            return True
        return self.caller.home.reach.covers(
            self.caller.home.projects.locate(self.worktree).project
        )

    def own(self, *kinds: str) -> list[Message]:
        inherited = self.stored.inherited
        return [each for each in self._messages if each.kind in kinds and each.number > inherited]

    def relative(self, path: str) -> str:
        return paths.relative(path, *self._roots)

    def without_root(self, text: str) -> str:
        root = self._roots[0]
        if not root or root == "/":
            return text
        return text.removeprefix(f"cd {root} && ").replace(f"{root}/", "")

    def files(self, action: str) -> list[tuple[int, str]]:
        touches = self.sessions.files(self.stored, action)
        return [(number, self.relative(path)) for number, path in touches]

    def output(self, call: Message | Run) -> str:
        if isinstance(call, Run):
            return ends(runs.output_of(self.sessions, self.stored, call), _SCANNED_OUTPUT)
        results = self.sessions.results(self.stored, call)
        return ends("\n".join(each.text for each in results), _SCANNED_OUTPUT)

    @cached_property
    def standing(self) -> "Standing":
        from onward.history.standing import Standing

        sessions = self.sessions
        owners: dict[str, Stored] = {}
        others: list[tuple[str, Run | None]] = []
        for child, commands, changes in self._subagents:
            for run in commands:
                owners[run.ref] = child
                others.append((run.at or "", run))
            last_edit = sessions.messages(child, [number for number, _ in changes.edits[-1:]])
            others += [(each.at or "", None) for each in last_edit]

        def output(run: Run) -> str:
            whole = runs.output_of(sessions, owners.get(run.ref, self.stored), run)
            return ends(whole, _SCANNED_OUTPUT)

        standing = Standing(output)
        standing.follow(self.commands, [number for number, _ in self.changes], others)
        return standing

    @cached_property
    def _subagents(self) -> list[tuple[Stored, list[Run], FileChanges]]:
        found = []
        for child in self.sessions.children(self.session.ref):
            commands = runs.of_session(self.sessions, child)
            changes = FileChanges(self.sessions, child, commands, self.relative)
            found.append((child, commands, changes))
        return found

    @cached_property
    def plan_state(self) -> PlanState:
        final = self.sessions.final_answers(self.stored)
        answers = [each for each in self.replies if each.number in final]
        work = {number for number, _ in self.changes} | {each.number for each in self.commands}
        return plan_state.state_of(self.stored.plan, self.stored.plan_number, sorted(work), answers)

    def _is_planning(self) -> bool:
        """Approving a plan can open a fresh session with it, and this one's log then says no."""
        if not self.stored.planning:
            return False
        stopped = times.from_log(self.session.updated_at) or 0
        next_up = Filter(since=stopped, until=stopped + times.MINUTE)
        succession = Succession(self.sessions, self.caller.home.projects)
        return not any(
            later.id != self.stored.id and succession.holds_plan(later, self.stored)
            for later in self.sessions.recent(next_up, None, _EARLIER_SESSIONS)
        )

    def _delivery(self) -> Delivery:
        project = Project(*self._roots, self.session.cwd)
        found = delivery.in_log(self.commands, self.output, project, self.session.branch)
        if self.status and self.worktree:
            with deadline.optional("its commits", self.caller.unread):
                delivery.add_from_git(found, self.session, self.worktree)
        return found

    def _earlier_prompts(self) -> list[Message]:
        """A relayed session may open with "carry on", so the goal is in the one before it."""
        sessions = self.sessions
        found: list[Message] = []
        succession = Succession(sessions, self.caller.home.projects)
        current, seen = self.stored, {self.session.ref}
        for _ in range(_EARLIER_SESSIONS):
            if current.inherited:
                prompts = sessions.of_kind(current, "prompt")
                return [each for each in prompts if each.number <= current.inherited] + found
            began = current.session.started_at or ""
            origin = current.session.forked_from or current.continues
            try:
                later, current = current, sessions.resolve(origin or "")
            except OnwardError:
                break
            if current.session.ref in seen or not succession.carries_on(later, current):
                break
            seen.add(current.session.ref)
            prompts = [
                each for each in sessions.of_kind(current, "prompt") if (each.at or "") <= began
            ]
            found = [each for each in prompts if each.number > current.inherited] + found
        return found

    def handoff(self) -> Handoff:
        from onward.shell.reports import telling_lines

        stored, session = self.stored, self.session
        deleted = {path for _, path in self.deletions}
        by_subagents = [
            path for _, _, its in self._subagents for _, path in its.edits if path not in deleted
        ]
        return Handoff(
            session=session.ref,
            agent=session.agent,
            title=session.title,
            ended=session.ended,
            end_detail=stored.end_detail,
            may_be_running=may_be_running(stored),
            updated_at=session.updated_at,
            resets_at=times.iso_or_none(stored.resets_at),
            cwd=session.cwd,
            branch=session.branch,
            prompts=[each.text for each in self.prompts],
            earlier_prompts=[each.text for each in self.earlier_prompts],
            last_reply=self.replies[-1].text if self.replies else None,
            plan=stored.plan if stored.plan_number > stored.inherited else [],
            plan_state=self.plan_state,
            planning=self._is_planning(),
            delivery=self._delivery(),
            files_deleted=[path for _, path in self.deletions],
            files_edited=list(dict.fromkeys(path for _, path in self.edits)),
            subagent_files_edited=list(dict.fromkeys(by_subagents)),
            files_read=list(dict.fromkeys(path for _, path in self.files("read"))),
            commands=[
                Command(
                    each.command,
                    each.exit,
                    each.ref,
                    each.state,
                    each.folder and self.relative(each.folder),
                )
                for each in self.commands
            ],
            failing=[
                Failure(
                    each.run.command,
                    each.run.exit,
                    each.run.ref,
                    telling_lines(each.output, 10),
                    each.edited_since,
                    each.text,
                )
                for each in self.standing.failures()
            ],
            uncommitted=self.status
            and [f"{status} {path}" for status, path in self.status.changes],
            machine=session.machine,
            missing=self._missing(),
            owner=session.owner,
        )
