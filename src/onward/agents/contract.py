"""What Onward asks of an agent, and the records it gets back."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from onward.base.times import Moment

if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished
    from onward.agents.hook_events import Event
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring
    from onward.home.hook_state import HookState

Role = Literal["user", "assistant", "tool", "context"]
Ending = Literal["completed", "rate_limited", "error", "unfinished"]
Starter = Literal["script", "import", "brief"]
"""What began a session: a program or another agent, a copy of another agent's session, or a prompt
that held Onward's brief. None is a person, or a log that does not say.
"""
StepStatus = Literal["pending", "in_progress", "completed"]
RunState = Literal["exited", "unfinished", "running", "refused", "denied", "stopped", "not_logged"]
"""What became of a command: it gave a status, never finished, was left running, was refused by the
user, was denied by a sandbox (often with a status), was cut short, or ended with no status logged.
"""
MAX_COUNT = 2**40
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
Amount = Annotated[float, Meta(ge=0, le=MAX_COUNT)]


class Step(Struct):
    step: str
    status: StepStatus


class Session(Struct, omit_defaults=True):
    """What is known of a session so far. The same agent's others are named by their native ids."""

    native_id: str
    parent: str | None = None
    forked_from: str | None = None
    continues: str | None = None
    """The ref, as printed, of the session whose handoff this one was given."""
    cwd: str | None = None
    last_cwd: str | None = None
    folder_hint: str | None = None
    """Where the log has only a hash or a slug of its folder. Known folders are tried for it."""
    remote: str | None = None
    branch: str | None = None
    branches: str | None = None
    """Each branch that it has worked on, with spaces between. `Transcript` keeps this."""
    start_commit: str | None = None
    end_commit: str | None = None
    model: str | None = None
    title: str | None = None
    started_at: int | None = None
    updated_at: int | None = None
    ended: Ending = "unfinished"
    end_detail: str | None = None
    resets_at: int | None = None
    plan: list[Step] = []
    plan_number: int = 0
    """The message at which the plan last changed."""
    planning: bool = False
    """Whether it is in a mode in which it may plan but not edit."""
    inherited: int = 0
    """Messages up to this number are a copy of another session's."""
    messages: int = 0
    spoken: int = 0
    """How many messages make it a conversation. With none, the session is not listed."""
    started_by: Starter | None = None
    imported_from: str | None = None
    """The ref of another agent's session, of which it began as a copy."""


class Message(Struct, gc=False):
    number: int
    role: Role
    kind: str
    text: str
    at: int | None
    tool: str | None = None
    call: int | None = None
    """For a tool's result, the number of the call."""
    key: int | None = None
    """Equal in a message and in its copy in a fork."""
    searchable: bool = True
    folder: str | None = None
    """For a command, where it started."""
    interim: bool = False
    """For a reply, whether the log says that the turn went on after it."""


class Touch(Struct, gc=False):
    number: int
    path: str
    action: Literal["read", "edit"]


class Outcome(Struct, gc=False):
    """How the call with this number went. It may be in an earlier update."""

    number: int
    exit: int | None
    failed: bool
    state: RunState | None = None
    """Only a command has one."""


class Usage(Struct, gc=False, array_like=True):
    """One call to a model. Of several records with one key, the largest of each figure counts."""

    key: Annotated[int, Meta(ge=0, lt=2**62)]
    """Equal in a call and in its copy in a fork."""
    at: Moment | None
    model: str | None
    branch: str | None
    input: Count = 0
    """Without what was read from the cache or written to it."""
    output: Count = 0
    """With the model's reasoning."""
    cache_read: Count = 0
    cache_write: Count = 0
    cost: Amount | None = None
    """In US dollars, where the agent logged it."""
    limit_hit: bool = False
    """Whether a usage limit refused the call."""


class LimitReading(Struct, gc=False):
    """How much of one of its limits the agent said was used."""

    name: str
    """The agent's own name for the limit."""
    used: Amount
    """A share, where 1 is all of it."""
    minutes: Count | None
    """The length of its window."""
    resets_at: Moment | None
    seen_at: Moment


class Update(Struct):
    """More of one session. If `after` is 0, it starts over, and is joined to what is stored."""

    session: Session
    after: int
    messages: list[Message] = []
    touches: list[Touch] = []
    outcomes: list[Outcome] = []
    rewinds: list[tuple[int, int]] = []
    """The first and last numbers of each stretch of talk that the user took back."""
    root: str | None = None
    """The top of the repository, where the log names one above the session's folder."""
    usage: list[Usage] = []
    limits: list[LimitReading] = []


class Batch(Struct):
    """One step through a log. It is stored together with its bookmark or not at all."""

    updates: list[Update]
    bookmark: bytes
    """Handed back to `read` to carry on from here. Stored as it is, so it holds no secrets."""
    size: int
    """Bytes of the log that this step covers."""
    restarted: bool = False
    more: bool = False
    skipped: dict[str, int] = {}
    unknown: dict[str, int] = {}
    """Record types that the reader has never heard of, with their counts."""
    disowned: list[str] = []
    """Native ids of sessions that are not the user's. Any stored from this log are removed."""


class Agent:
    name: str
    label: str
    version = 2
    """Raise it when the reader yields something else for the same log, which is then read again.

    What Onward 0.1.0 stored counts as version 0.
    """
    program: str | None = None
    """The command that starts it in a terminal."""
    variables: tuple[str, ...] = ()
    """The environment variables that move its logs."""
    has_working_folder = True
    """Whether it starts the MCP server in a project."""
    keeps_brief = True
    """Whether a resumed session still has the brief that a hook gave it."""

    def folder(self) -> str | None:
        """Where its settings are."""
        return None

    def is_installed(self) -> bool:
        from shutil import which

        return os.path.isdir(self.folder() or "") or bool(self.program and which(self.program))

    def log_folders(self) -> list[str]:
        """Where it keeps its logs, whether or not these exist."""
        return []

    def log_folders_in(self, added: str) -> list[str]:
        """A folder that the user adds may stand for one above the logs, such as another home."""
        found = []
        for usual in self.log_folders():
            names = usual.split(os.sep)
            if names[-1] == os.path.basename(added):
                return [added]
            endings = (os.path.join(added, *names[start:]) for start in range(1, len(names)))
            found += [*filter(os.path.isdir, endings)][:1]
        return list(dict.fromkeys(found)) or [added]

    def logs_in(self, folder: str) -> Iterator[str]:
        """The paths of its logs in one such folder. Called before every read, so it opens none."""
        return iter(())

    def logs_in_projects(self, roots: list[str]) -> Iterator[str]:
        """The logs that it keeps in these projects' own top folders."""
        return iter(())

    def files_of(self, path: str) -> Iterable[str]:
        """Other files or folders whose change is a change of this log, such as SQLite's `-wal`."""
        return ()

    def holds_many(self, path: str) -> bool:
        """Whether the log holds unrelated sessions, so that refusing one must not stop the rest.

        Each update from such a log is a whole session, unless it follows one in the same read.
        """
        return False

    def hint_for(self, folder: str) -> str | None:
        """What its logs would give as `Session.folder_hint` for work in this folder."""
        return None

    def recognises(self, sample: "Sample") -> bool:
        """Whether a file is one of this agent's logs."""
        return False

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        """What the log holds beyond the bookmark, in at least one batch."""
        raise NotImplementedError

    def read_chosen(self, path: str) -> Iterator[Batch]:
        """All of a log that the user imports by name, even if it came with a repository."""
        return self.read(path, None)

    def running_session(self) -> str | None:
        """The native id of the session that started this process, where the agent tells."""
        return None

    def retention(self) -> str | None:
        """When the agent deletes its logs, if it does."""
        return None

    def wire(self, wiring: "Wiring") -> None:
        """Say which hooks, MCP entry and skill its settings need."""

    def hook_context(self, brief: str, event: "Event", state: "HookState") -> str:
        """As much of a brief as the session is to be given."""
        return brief

    def finished_command(self, payload: dict[str, Any]) -> "Finished | None":
        """From the payload that follows a tool. None unless a shell command ran to its end."""
        from onward.agents.hook_commands import in_usual_form

        return in_usual_form(payload, 0)

    def hook_reply(self, event: str, context: str, for_the_user: str) -> dict[str, object]:
        """What a hook prints to give the model this context."""
        # Codex drops the whole reply if it holds any other key.
        specific = {"hookEventName": event or "SessionStart", "additionalContext": context}
        shown = {"systemMessage": for_the_user} if for_the_user else {}
        return {**shown, "hookSpecificOutput": specific}

    def hook_fault(self, event: str, context: str, line: str) -> dict[str, object]:
        """The same with a line that must reach the user. `context` may be empty."""
        reply = self.hook_reply(event, context, line)
        if "systemMessage" in reply:
            return reply if context else {"systemMessage": line}
        # This host shows its user nothing from a hook, so the model is asked to.
        return self.hook_reply(event, f"{context}\nTell the user: {line}".lstrip(), line)

    def distrusts_hooks(self) -> bool:
        """Whether it is known to skip Onward's hooks until the user approves them."""
        return False

    def start_arguments(self, prompt: str) -> list[str]:
        """For `program` to open a conversation with this prompt."""
        return [prompt]

    def resume_arguments(self, native_id: str) -> list[str] | None:
        return None


def application_folder(name: str) -> str:
    """Where a desktop program keeps its data on this system."""
    if sys.platform == "win32":
        from platformdirs import user_config_dir

        return user_config_dir(name, appauthor=False, roaming=True)
    # platformdirs would add 13 ms to a session's start, and on macOS it follows XDG variables
    # that these programs ignore.
    if sys.platform == "darwin":
        return os.path.expanduser(f"~/Library/Application Support/{name}")
    return os.path.join(configured_folder("XDG_CONFIG_HOME", "~/.config"), name)


def configured_folder(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def walk(folder: str, wanted: Callable[[str], bool], depth: int) -> Iterator[str]:
    """Files with a wanted name, down to `depth` folders below. Unreadable folders are passed."""
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError:
        return
    for entry in entries:
        if wanted(entry.name):
            yield entry.path
        elif depth and entry.is_dir():
            yield from walk(entry.path, wanted, depth - 1)
