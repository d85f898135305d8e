"""Holding things back from the hub, and leaving it."""

from collections.abc import Iterable

from msgspec import Struct

from onward.base.errors import OnwardError, UsageError
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home import hidden
from onward.home.caller import Caller
from onward.home.config_edits import change
from onward.home.ledger import key_of
from onward.hub import consent, push
from onward.hub.connection import PATIENT_SECONDS, READ_SECONDS, connect, joined_address
from onward.hub.difference import delete_sessions, output_key
from onward.memory.memories import Memories
from onward.search.lookup import kind_of


class HeldBack(Struct):
    refs: list[str]
    """In every project."""
    tool_output: bool
    """Whether this project's is held back."""


class Left(Struct):
    url: str
    withdrawn_sessions: int = 0
    withdrawn_memories: int = 0


def held_back(caller: Caller) -> HeldBack:
    sending = consent.load(caller.home.path)
    names = caller.home.projects.names(caller.place.project)
    return HeldBack(sorted(sending.held), not sending.without_output.isdisjoint(names))


def hold(caller: Caller, typed: Iterable[str], tool_output: bool) -> HeldBack:
    """It holds whether or not the hub can be reached."""
    if (refs := _resolved(caller, typed)) or tool_output:
        with consent.changing(caller.home.path) as sending:
            sending.held.update(refs)
            sending.without_output.update([caller.place.project] * tool_output)
        if caller.home.config.hub.url:
            _withdraw_now(caller)
    return held_back(caller)


def _withdraw_now(caller: Caller) -> None:
    try:
        with push.turn(caller.home, 0), connect(joined_address(caller), READ_SECONDS) as hub:
            done = push.update(caller, hub, sends=False)
    except OnwardError as error:
        caller.warn(f"{error.message} What was sent already is withdrawn by the next push.")
    else:
        if done.withdrawn_sessions or done.withdrawn_memories:
            caller.warn("What had been sent is withdrawn. The next push sends what may still go.")


def release(caller: Caller, typed: Iterable[str], tool_output: bool) -> HeldBack:
    """The hub's marks go too, since the machine that left them may be gone."""
    home, refs = caller.home, _resolved(caller, typed)
    if not (refs or tool_output):
        raise UsageError("Name a session or a memory, or add --tool-output.")
    names = home.projects.names(caller.place.project) if tool_output else []
    with consent.changing(home.path) as sending:
        sending.held.difference_update(refs)
        sending.without_output.difference_update(names)
    if still := sorted(set(refs).intersection(hidden.below(home.history, list(sending.held)))):
        caller.warn(f"{', '.join(still)} stays held back with the session that started it.")
    if home.config.hub.url:
        keys = [*map(key_of, hidden.below(home.history, refs)), *map(output_key, names)]
        try:
            with connect(joined_address(caller), READ_SECONDS) as hub:
                sql = "DELETE FROM onward.withheld WHERE owner = session_user AND key = ANY(%s)"
                hub.db.execute(sql, [keys])
        except OnwardError as error:
            caller.warn(error.message)
    return held_back(caller)


def _resolved(caller: Caller, typed: Iterable[str]) -> list[str]:
    caller.home.reach.check_person()
    catch_up(caller)
    with caller.home.reach.hidden_too():
        return [_ref_of(caller, each) for each in typed]


def _ref_of(caller: Caller, typed: str) -> str:
    if (kind := kind_of(caller.home, typed)) == "memory":
        return Memories(caller).resolve(typed)[1].memory
    sessions = Sessions.of(caller.home)
    if kind != "session" or sessions.split(typed)[1] is not None:
        raise UsageError("Only a whole session or a memory can be held back.")
    return sessions.resolve(typed).session.ref


def leave(caller: Caller, withdraw: bool) -> Left:
    """If withdrawing fails, sending has ended but the hub stays joined, to try again."""
    address, home = joined_address(caller), caller.home
    home.reach.check_person()
    left = Left(address.url)
    with consent.changing(home.path) as sending:
        sending.agreed = [each for each in sending.agreed if each.hub != address.url]
    if withdraw:
        with push.turn(home), connect(address, PATIENT_SECONDS) as hub:
            own = "WHERE owner = session_user"
            gone = hub.rows(f"DELETE FROM onward.memories {own} RETURNING memory")
            refs = [ref for (ref,) in hub.rows(f"SELECT ref FROM onward.sessions {own}")]
            delete_sessions(hub, refs)
            left.withdrawn_sessions, left.withdrawn_memories = len(refs), len(set(gone))
    change(home.path, {"hub.url": ""})
    home.config.hub.url = ""
    return left
