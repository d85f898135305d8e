"""What a machine keeps about its own syncing, in `sync/state.json`."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onward.base.files import replacing
from onward.home.location import make_private_folder
from onward.home.machine import machine_id


class State(Struct):
    seed: str = msgspec.field(default_factory=lambda: os.urandom(8).hex())
    synced_at: str | None = None
    error: str | None = None
    unpurged: str | None = None
    machines: list[str] = []
    files: dict[str, str] = {}
    """The remote's, as last seen. They let `status` answer without the network."""
    docs: list[str] = []
    """Likewise, the commits of its branches of docs."""

    def machine(self, home: str) -> str:
        return machine_id(self.seed, home)


def load(home: str) -> State:
    with suppress(FileNotFoundError, ValueError):
        return msgspec.json.decode(Path(home, "sync/state.json").read_bytes(), type=State)
    return State()


def save(home: str, state: State) -> None:
    make_private_folder(os.path.join(home, "sync"))
    with replacing(os.path.join(home, "sync/state.json")) as file:
        file.write(msgspec.json.encode(state))
