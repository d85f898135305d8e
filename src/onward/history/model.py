"""Sessions and messages as they are read back, and the filter that selects them."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from onward.agents.contract import Ending, Role, Starter, Step
from onward.history import numbering
from onward.history.origin import Origin
from onward.history.schema import MAX_NUMBER, id_range
from onward.home.database import marks

SHOWN = "spoken AND in_reach(project, ref)"


class Tokens(Struct):
    input: int
    """Without what was cached."""
    output: int
    cache_read: int
    cache_write: int


class Session(Struct):
    ref: str
    agent: str
    native_id: str
    project: str | None
    cwd: str | None
    title: str
    parent: str | None
    forked_from: str | None
    started_at: str | None
    updated_at: str | None
    ended: Ending
    model: str | None
    branch: str | None
    start_commit: str | None
    end_commit: str | None
    messages: int
    source: str
    source_gone: bool
    machine: str | None
    """None for this one."""
    tokens: Tokens | None = None
    """Of its own calls to models, where the agent logs them."""
    owner: str | None = None
    """The role that sent it to the team's hub. None for what is on this machine."""


class Stored(Struct):
    """A session with what only Onward needs to know of it."""

    id: int
    session: Session
    folder: str | None
    continues: str | None
    end_detail: str | None
    resets_at: int | None
    plan: list[Step]
    plan_number: int
    planning: bool
    inherited: int
    origin: Origin | None
    labels: numbering.Shifts
    started_by: Starter | None
    withheld: int = 0
    """Messages up to this number are copies from a session that is hidden or out of reach."""

    def label(self, number: int) -> int:
        """What ends the ref of the message at this place."""
        return numbering.shifted(self.labels, number)

    def ref(self, number: int) -> str:
        return f"{self.session.ref}/{self.label(number)}"

    def number(self, label: int) -> int:
        """The place of the message whose ref ends so. 0 if there can be none."""
        return min(numbering.unshifted(self.labels, label), MAX_NUMBER)

    def ids(self, first: int = 0, last: int = MAX_NUMBER) -> tuple[int, int]:
        return id_range(self.id, max(first, self.withheld + 1), last)


class Message(Struct):
    ref: str
    role: Role
    kind: str
    at: str | None
    tool: str | None
    call: str | None
    """For a tool's result, the ref of its call."""
    exit: int | None
    failed: bool
    text: str
    number: int = 0
    """Its place in the session. Its ref stays as it is when messages are found before it."""

    @property
    def label(self) -> int:
        """The number that ends its ref."""
        return int(self.ref.rpartition("/")[2])


class Filter(Struct, frozen=True):
    """Which sessions a listing or a search covers."""

    projects: tuple[str, ...] | None = None
    agent: str | None = None
    source: str | None = None
    since: int | None = None
    until: int | None = None
    session: str | None = None
    branch: str | None = None

    def covers(self, moment: int) -> bool:
        return (self.since or 0) <= moment and (self.until is None or moment <= self.until)

    def sql(self) -> tuple[str, list[Any]]:
        conditions: list[tuple[str, Sequence[Any]]] = [(SHOWN, [])]
        if self.projects is not None:
            conditions.append((f"project IN ({marks(self.projects)})", self.projects))
        if self.agent:
            conditions.append(("sessions.agent = ?", [self.agent]))
        if self.source:
            within = "name = ? OR substr(name, 1, length(?) + 1) IN (? || '/', ? || '\\')"
            conditions.append(
                (f"source IN (SELECT id FROM sources WHERE {within})", [self.source] * 4)
            )
        if self.branch:
            was_on = "(sessions.branch = ? OR instr(' ' || branches || ' ', ' ' || ? || ' '))"
            conditions.append((was_on, [self.branch] * 2))
        if self.session:
            conditions.append(("? IN (ref, parent)", [self.session]))
        if self.since is not None:
            conditions.append(("updated_at >= ?", [self.since]))
        if self.until is not None:
            conditions.append(("started_at <= ?", [self.until]))
        values = [value for _, its in conditions for value in its]
        return " AND ".join(condition for condition, _ in conditions), values


class Totals(Struct):
    sessions: int
    subagents: int
    messages: int
    updated_at: str | None
