"""What the person agreed to send, and what they hold back, in `hub/sending.json`.

It is in no backup, so a backup that is restored on another machine asks again.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.files import replacing
from onward.home.location import make_private_folder
from onward.home.locks import locked
from onward.home.machine import machine_id

_FILE = "hub/sending.json"


class Consent(Struct):
    hub: str
    project: str
    names: list[str]
    """The project's names at the time. One that is merged into it later needs a new consent."""


class Sending(Struct):
    seed: str = msgspec.field(default_factory=lambda: os.urandom(8).hex())
    agreed: list[Consent] = []
    held: set[str] = set()
    """Refs of sessions and memories. Like the next, it outlasts leaving a hub."""
    without_output: set[str] = set()
    """Projects whose tool output stays here."""

    def machine(self, home: str) -> str:
        return machine_id(self.seed, home)

    def given_to(self, hub: str) -> list[Consent]:
        return [each for each in self.agreed if each.hub == hub]


def load(home: str) -> Sending:
    path = Path(home, _FILE)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Sending)
    except FileNotFoundError:
        return Sending()
    except ValueError as error:
        advice = "Move it away, and hold back again what it held back."
        raise OnwardError("damaged", f"{path} is damaged ({error}). {advice}") from None


@contextmanager
def changing(home: str) -> Iterator[Sending]:
    with locked(home, "hub-consent", 60):
        yield (record := load(home))
        make_private_folder(os.path.join(home, "hub"))
        with replacing(os.path.join(home, _FILE)) as file:
            file.write(msgspec.json.encode(record))
