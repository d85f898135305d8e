"""One sync: fetch, take in, and push on top. If another machine was quicker, again."""

import random
import time
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from onward.base import times
from onward.base.errors import EXPECTED, OnwardError, explained
from onward.base.hashes import stable_id
from onward.base.text import clean, counted, decoded
from onward.history.discovery import read_all
from onward.home import erasures, intents
from onward.home.caller import Caller
from onward.home.locks import locked
from onward.sync import layout, parts, purge, state
from onward.sync.docs import DocsExchange
from onward.sync.exchange import Amounts, Exchange
from onward.sync.mirror import OTHER_HASH, Change, Mirror, Reader
from onward.sync.receiver import Receiver
from onward.sync.sender import Sender
from onward.sync.withdrawal import withdraw

_ATTEMPTS = 10
_LOCK_TIMEOUT_SECONDS = 600


class Synced(Struct):
    remote: str
    received: Amounts
    sent: Amounts
    warnings: list[str]


def sync(caller: Caller, may_ask: bool) -> Synced:
    """With `may_ask`, git can ask for credentials on the terminal."""
    if not caller.home.config.sync.remote:
        raise OnwardError("not_set_up", "Sync is not set up. Start with `onward sync init REMOTE`.")
    intents.refuse_unerased(caller.home.path)
    if caller.home.config.sync.history:
        read_all(caller)
    with locked(caller.home.path, "sync", _LOCK_TIMEOUT_SECONDS):
        run = _Run(caller, may_ask)
        try:
            run.until_done()
            run.purge()
            run.state.synced_at, run.state.error = times.iso(times.now()), None
        except EXPECTED as error:
            run.state.error = explained(error).message
            if explained(error).code == "git_error":
                run.mirror.discard()
            raise
        finally:
            state.save(caller.home.path, run.state)
    return Synced(clean(caller.home.config.sync.remote), run.received, run.sent, caller.warnings)


class _Run:
    def __init__(self, caller: Caller, may_ask: bool) -> None:
        self._caller = caller
        self.state = state.load(caller.home.path)
        self._machine = self.state.machine(caller.home.path)
        self.mirror = Mirror(caller.home.path, caller.home.config.sync.remote, may_ask)
        self.received, self.sent = Amounts(), Amounts()

    def until_done(self) -> None:
        self.mirror.update()
        for attempt in range(_ATTEMPTS):
            built_on = self.mirror.refs()
            if not (complaint := self._exchange()):
                return
            if OTHER_HASH in complaint and not built_on and not attempt:
                self.mirror.change_hash()
                continue
            time.sleep(random.uniform(0.1, 0.2 * (attempt + 2)))
            self.mirror.update()
            if self.mirror.refs() == built_on and "lock" not in complaint:
                break
        raise parts.refusal(complaint or "")

    def purge(self) -> None:
        notes = sorted(path for path in self.state.files if f"/{layout.FORGOTTEN}/" in path)
        self.state.unpurged = purge.purge(self.mirror, stable_id(notes) if notes else "")
        if self.state.unpurged:
            self._caller.warn(self.state.unpurged)

    def _look(self) -> dict[str, layout.Item]:
        tip = self.mirror.tip
        self.state.files = self.mirror.tree(tip) if tip else {}
        self.state.docs = list(self.mirror.refs(f"refs/heads/{layout.DOCS_BRANCHES}").values())
        return layout.items_in(self.state.files)

    def _exchange(self) -> str | None:
        """Returns git's complaint if the push failed."""
        mirror, exchange = self.mirror, Exchange(self._caller, self._machine, self._look())
        docs = DocsExchange(exchange, mirror)
        with mirror.reading() as reader:
            marker = list(self._marker(reader))
            receiver = Receiver(exchange, reader, self.received)
            receiver.receive()
            self.received.docs += docs.receive(receiver.sets_of_docs(), receiver.names)
            self.state.machines = [
                name for key, name in receiver.names.items() if key != self._machine
            ]
            withdraw(exchange, reader, set(receiver.names.values()))
            built_on = mirror.refs()
            complaint = self._send(Sender(exchange).parcels(marker, reader), docs)
        if mirror.refs() != built_on:
            for folder, item in self._look().items():
                if item != exchange.items.get(folder) or exchange.is_replaced(item):
                    exchange.mark(item)
            exchange.save_marks()
        self.state.docs += docs.other_names
        if not complaint:
            self._settle(exchange)
        return complaint

    def _send(self, parcels: Iterator[parts.Parcel], docs: DocsExchange) -> str | None:
        """Docs follow the first part, ahead of the bulk of the sessions."""
        sending = parts.Parts(self.mirror, self._machine, self.sent, self._caller.warn)
        branches, waiting = docs.outgoing(), sending.split(parcels)
        if (first := next(waiting, None)) and (complaint := sending.push(first)):
            return complaint
        about_docs = docs.push(branches)
        self.sent.docs += docs.sent
        return next(filter(None, map(sending.push, waiting)), about_docs)

    def _settle(self, exchange: Exchange) -> None:
        seen = exchange.erasures
        if not (seen.unsent or seen.revived):
            return
        with erasures.changing(self._caller.home.path) as record:
            record.unsent -= {
                name for name in seen.unsent if record.projects.get(name) == seen.projects.get(name)
            }
            record.revived, record.spared = set(), exchange.spared
        if spared := len(exchange.spared - seen.spared):
            self._caller.warn(
                f"What the restore brought back ({counted(spared, 'item')}) stays on this machine"
                " only. On the remote and your other machines it is still forgotten."
            )

    def _marker(self, reader: Reader) -> Iterator[Change]:
        if layout.MARKER not in self.state.files:
            yield layout.MARKER, layout.lines([layout.Marker(layout.VERSION)])
            return
        try:
            text = decoded(reader(self.state.files[layout.MARKER]), layout.MARKER)
            version = msgspec.json.decode(text, type=layout.Marker).version
        except ValueError as error:
            message = f"{layout.MARKER} on the remote is damaged ({error}). Delete it there."
            raise OnwardError("invalid_import", message) from error
        if version > layout.VERSION:
            message = "The remote was written by a newer Onward. Upgrade to sync with it."
            raise OnwardError("newer_export", message)
        if version < layout.VERSION:
            yield layout.MARKER, layout.lines([layout.Marker(layout.VERSION)])
