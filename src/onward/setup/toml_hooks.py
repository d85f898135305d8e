"""Hooks that are a TOML list of tables, each with its `event` and `command`."""

import json
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import tomlkit

from onward.agents.wiring import Setting

_BOM = "\ufeff"
# With the blank line above it, but not the comments below, which are about the next table.
_TABLE = re.compile(r"(?m)(?:^\r?\n)?^\[\[\w+\]\]\r?\n(?:\w+ *=.*(?:\n|\Z))+")
_COMMAND = re.compile(r"(?m)^command *=[^\r\n]*")


def with_hook(text: str, setting: Setting, own_command: re.Pattern[str]) -> str:
    name, command = setting.keys[0], setting.entry["command"]
    places = _places(text, setting, own_command)
    if not places:
        newline = "\r\n" if "\r\n" in text else "\n"
        lines = [
            f"{key} = {json.dumps(it, ensure_ascii=False)}" for key, it in setting.entry.items()
        ]
        gap = newline * (bool(text) + (text[-1:] not in ("", "\n")))
        appended = text + gap + newline.join([f"[[{name}]]", *lines, ""])
        # A list that is written in brackets cannot be added to in this way.
        with suppress(tomllib.TOMLDecodeError):
            _data(appended)
            return appended
    elif all(_data(text)[name][at]["command"] == command for at in places):
        return text
    document: Any = tomlkit.parse(text.removeprefix(_BOM))
    for at in places:
        document[name][at]["command"] = command
    if not places:
        table = tomlkit.inline_table()
        table.update(setting.entry)
        document[name].append(table)
    edited = _BOM * text.startswith(_BOM) + tomlkit.dumps(document)
    line = f"command = {json.dumps(command, ensure_ascii=False)}"
    return _as_text(text, edited, setting, own_command, partial(_COMMAND.sub, lambda _: line))


def without_hook(text: str, setting: Setting, own_command: re.Pattern[str]) -> str:
    if not (places := _places(text, setting, own_command)):
        return text
    document: Any = tomlkit.parse(text.removeprefix(_BOM))
    for at in reversed(places):
        del document[setting.keys[0]][at]
    edited = _BOM * text.startswith(_BOM) + tomlkit.dumps(document)
    return _as_text(text, edited, setting, own_command, lambda table: "")


def _as_text(
    text: str, edited: str, setting: Setting, own: re.Pattern[str], change: Callable[[str], str]
) -> str:
    """The same change made to the text, if it can be: tomlkit moves tables and drops comments."""
    with suppress(ValueError):
        changed = _TABLE.sub(
            lambda it: change(it[0]) if _places(it[0], setting, own) else it[0], text
        )
        empty: dict[str, Any] = {setting.keys[0]: []}
        if empty | _data(changed) == empty | _data(edited):
            return changed
    return edited


def _data(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix(_BOM))


def _places(text: str, setting: Setting, own_command: re.Pattern[str]) -> list[int]:
    hooks = _data(text).get(setting.keys[0], [])
    if not (isinstance(hooks, list) and all(isinstance(hook, dict) for hook in hooks)):
        raise ValueError(f"{setting.keys[0]} is not a list of tables")
    return [
        at
        for at, hook in enumerate(hooks)
        if hook.get("event") == setting.entry["event"]
        and own_command.search(str(hook.get("command")))
    ]
