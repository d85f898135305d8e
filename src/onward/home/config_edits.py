"""Changing `config.toml`, with its comments and layout kept."""

import os
from collections.abc import Mapping
from typing import Any

import tomlkit

from onward.base.files import replacing
from onward.git.checkout import read_text
from onward.home import config
from onward.home.location import make_private_folder


def change(home: str, changes: Mapping[str, object]) -> None:
    config.load(home)  # A file that is broken is reported, not rewritten.
    path = os.path.join(home, config.FILE_NAME)
    document = tomlkit.parse(read_text(path))
    for name, value in changes.items():
        *tables, last = name.split(".")
        table: Any = document
        for each in tables:
            table = table.setdefault(_as_spelled(table, each), tomlkit.table())
        if value is None:
            table.pop(_as_spelled(table, last), None)
        else:
            table[_as_spelled(table, last)] = value
    config.parse(text := tomlkit.dumps(document), path)
    make_private_folder(home)
    with replacing(path) as file:
        file.write(text.encode())


def _as_spelled(table: Mapping[str, object], key: str) -> str:
    return next((each for each in table if each.lower() == key), key)
