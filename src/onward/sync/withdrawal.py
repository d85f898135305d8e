"""Taking back the sessions that this machine sent of projects that it has erased.

What another machine wrote is for that machine to erase.
"""

from contextlib import suppress

from onward.base.text import counted
from onward.history import records
from onward.home.ledger import key_of
from onward.sync import identity, layout, streams
from onward.sync.exchange import Exchange
from onward.sync.mirror import Reader


def withdraw(exchange: Exchange, reader: Reader, machines: set[str]) -> None:
    """The sessions get tombstones here, which the sender then passes on."""
    caller = exchange.caller
    if not (projects := set(map(caller.home.projects.canonical, exchange.erasures.unsent))):
        return
    moved, others = identity.projects_by_key(exchange), machines - {exchange.settings.machine}
    left = set()
    for item in exchange.of_kind(layout.SESSIONS):
        with suppress(ValueError):
            session = streams.read(item, reader)
            project = moved.get(item.key, session.project or "")
            if (
                item.key in exchange.forgotten
                or caller.home.projects.canonical(project) not in projects
            ):
                continue
            was_passed_on = session.origin and session.origin.machine in others
            if item.machine == exchange.machine and not was_passed_on:
                records.block(caller.home.history, [f"{session.agent}:{session.native_id}"])
            else:
                left.add(item.key)
                exchange.mark(item, "erased")  # So it is taken again if the project is included.
    exchange.save_marks()
    if left := left.difference(map(key_of, records.tombstones(caller.home.history))):
        caller.warn(
            f"The remote keeps {counted(len(left), 'session')} of {', '.join(sorted(projects))}"
            " that other machines wrote. To erase those too, run"
            " `onward project exclude --forget` on each."
        )
