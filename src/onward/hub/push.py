"""Sending the projects that the person agreed to, and keeping them up to date."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import apsw
from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.progress import tracked
from onward.history import records
from onward.history.discovery import catch_up
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.home.locks import locked
from onward.hub import consent, search_rows, upload
from onward.hub.connection import PATIENT_SECONDS, Hub, connect, joined_address
from onward.hub.consent import Consent
from onward.hub.difference import Difference, Due

_TURN_SECONDS = 600
_TITLES_SHOWN = 10


class PushPlan(Struct):
    url: str
    role: str
    project: str
    sessions: int
    """With their subagents."""
    memories: int
    tool_output: bool
    held_back: int
    """How many of the project's sessions are hidden or held back."""
    latest: dict[str, str]
    """The titles of the latest sessions that would go, by ref."""


class Pushed(Struct):
    sessions: int = 0
    memories: int = 0
    withdrawn_sessions: int = 0
    withdrawn_memories: int = 0


def plan(caller: Caller) -> PushPlan:
    address, home = joined_address(caller), caller.home
    _read_logs(caller)
    with connect(address, PATIENT_SECONDS) as hub:
        asked = _consent_here(caller, hub)
        hub.allow(upload.STEP_SECONDS)
        found = Difference(home, hub, consent.load(home.path), [asked])
    [(outgoing, sessions, revisions)] = found.due
    barred = [it for ref, it in found.bars.sessions.items() if ref in found.bars]
    return PushPlan(
        address.url,
        hub.role,
        asked.project,
        len(sessions),
        len({each.memory for each in revisions}),
        outgoing.tool_output,
        sum(each.project in asked.names for each in barred),
        outgoing.titles(sessions, _TITLES_SHOWN),
    )


def push(caller: Caller, agree: bool) -> Pushed:
    """Every project that was agreed to goes, so an erasure in any of them reaches the hub."""
    address, home = joined_address(caller), caller.home
    home.reach.check_person()
    _read_logs(caller)
    project = caller.place.project
    names = set(home.projects.names(project))
    given = [it for it in consent.load(home.path).given_to(address.url) if it.project in names]
    is_agreed = any(names & {project, *home.project_names()} <= set(it.names) for it in given)
    if not (is_agreed or agree):
        message = f"You have not agreed to send {project} to this hub. Run `onward hub push`."
        raise OnwardError("hub_not_agreed", message)
    with turn(home), connect(address, PATIENT_SECONDS) as hub:
        if not is_agreed:
            asked = _consent_here(caller, hub)
            with consent.changing(home.path) as sending:
                sending.agreed = [*(each for each in sending.agreed if each not in given), asked]
        done = update(caller, hub)
    if project in home.projects.excluded():
        caller.warn(f"{project} is excluded, so nothing of it is sent.")
    elif not (hub.is_owner or names.intersection(hub.granted)):
        caller.warnings[:] = [it for it in caller.warnings if it != hub.lacks_grant(project)]
        raise OnwardError("hub_not_granted", hub.lacks_grant(project))
    return done


def keep_up(caller: Caller, goes_on: Callable[[], bool] = lambda: True) -> Pushed:
    """Asks nothing, and touches the hub only if something was agreed to."""
    address, home = joined_address(caller), caller.home
    if not consent.load(home.path).given_to(address.url):
        return Pushed()
    with turn(home), connect(address, PATIENT_SECONDS) as hub:
        return update(caller, hub, goes_on)


@contextmanager
def turn(home: Home, seconds: float = _TURN_SECONDS) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(home.path, "hub-push", seconds))
        except apsw.BusyError:
            raise OnwardError("hub_busy", "Another push from this home is still running.") from None
        yield


def _read_logs(caller: Caller) -> None:
    while catch_up(caller) and caller.behind:
        pass


def _consent_here(caller: Caller, hub: Hub) -> Consent:
    projects = caller.home.projects
    names = projects.names(caller.place.project)
    if names[0] in projects.excluded():
        raise OnwardError("excluded", f"{names[0]} is excluded, so nothing of it is sent.")
    return Consent(hub.address.url, hub.project_among(names), names)


def update(
    caller: Caller, hub: Hub, goes_on: Callable[[], bool] = lambda: True, sends: bool = True
) -> Pushed:
    """Withdraw, and then send. It starts again if the person changes their mind meanwhile."""
    home, done = caller.home, Pushed()
    while True:
        hub.allow(upload.STEP_SECONDS)
        choices, sending = _choices(home), consent.load(home.path)
        home.reach.refresh()
        found = Difference(home, hub, sending, sending.given_to(hub.address.url))
        found.withdraw()
        due = list(_granted(caller, hub, found.due)) if sends else []
        again = {it.ref for each in due for it in each.sessions}
        again.update(it.memory for each in due for it in each.revisions)
        done.withdrawn_sessions += len(found.unwanted_sessions - again)
        done.withdrawn_memories += len(found.unwanted_memories - again)
        for each in due:
            upload.send_revisions(hub, each.revisions, found.machine)
            done.memories += len({it.memory for it in each.revisions})
        for batch in upload.batches(_parcels(due, hub.role, found.machine)):
            if not goes_on():
                return done
            if _choices(home) != choices:
                break
            upload.send_sessions(hub, batch)
            done.sessions += len(batch)
        if done.sessions:
            search_rows.settle(hub)
        if _choices(home) == choices:
            return done


def _choices(home: Home) -> object:
    sending = consent.load(home.path)
    return (
        (sending.agreed, sending.held, sending.without_output),
        (home.hidden_at(), home.projects.excluded(), records.tombstones(home.history)),
    )


def _granted(caller: Caller, hub: Hub, due: list[Due]) -> Iterator[Due]:
    for each in due:
        if hub.is_owner or each.outgoing.project in hub.granted:
            yield each
        else:
            caller.warn(hub.lacks_grant(each.outgoing.project))


def _parcels(due: list[Due], role: str, machine: str) -> Iterator[upload.Parcel]:
    for outgoing, sessions, _ in due:
        for candidate in tracked("Sending sessions", sessions):
            if record := outgoing.record(candidate, role):
                yield upload.parcel_of(record, candidate, machine, outgoing.tool_output)
