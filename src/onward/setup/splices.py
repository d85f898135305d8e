"""An agent's settings with and without Onward's entries. Unreadable text is a ValueError."""

import json
import re
import tomllib
from typing import Any

import tomlkit

from onward.agents.wiring import Setting
from onward.setup.jsonc import Document, Path
from onward.setup.toml_hooks import with_hook, without_hook

_OWN_HOOK = re.compile(r"\bonward(?:\.exe)?['\"]? hook [\w-]")
_COMMAND_KEYS = ("command", "commandWindows", "args", "bash", "powershell")
_TOML_HEADER = r"^[ \t]*\[[^\r\n=]*\][ \t]*(?:#[^\r\n]*)?\r?$"


def with_settings(text: str, settings: list[Setting]) -> str:
    """Entries that are there keep their place and whatever the user added: only commands change."""
    if settings[0].file.endswith(".toml"):
        for setting in settings:
            text = _toml_with(text, setting)
        return text
    document = Document(text)
    for setting in settings:
        for key, value in (setting.required or {}).items():
            if document.get((key,)) is None:
                document.set((key,), value)
        wanted = setting.entry["hooks"][0] if "hooks" in setting.entry else setting.entry
        for path in (found := _own_entries(document, setting)):
            for key in filter(wanted.__contains__, _COMMAND_KEYS):
                present = document.get((*path, key))
                if present != (command := _as_restricted(wanted[key], present)):
                    document.set((*path, key), command)
            if setting.in_list and "args" not in wanted and document.get((*path, "args")):
                # With these, the line would be taken for the name of a program.
                document.remove((*path, "args"))
        if not found:
            # Appended, because Codex's trust in the user's other hooks goes by their positions.
            listed = document.get(setting.keys)
            end = (len(listed) if isinstance(listed, list) else 0,) if setting.in_list else ()
            document.set((*setting.keys, *end), setting.entry)
    return document.text


def _as_restricted(command: Any, present: Any) -> Any:
    """A server that the user made read-only, or gave a project, stays so."""
    if not (isinstance(command, list) and isinstance(present, list)):
        return command
    rest, kept = list(present), []
    for flag, length in (("--project", 2), ("--read-only", 1)):
        if flag in rest and flag not in command:
            at = rest.index(flag)
            kept += rest[at : at + length]
            del rest[at : at + length]
    return present if rest == command else command + kept


def names_a_project(text: str, server: Setting) -> bool:
    """Whether the server's entry in a JSON file has a `--project`."""
    arguments = Document(text).get((*server.keys, "args"))
    return isinstance(arguments, list) and "--project" in arguments


def without_settings(text: str, settings: list[Setting]) -> str:
    if settings[0].file.endswith(".toml"):
        for setting in settings:
            text = _toml_without(text, setting)
        return text
    document = Document(text)
    untouched = document.text
    for setting in settings:
        while found := _own_entries(document, setting):
            path = found[0]
            while len(path) > 1 and _holds_only(document.get(path[:-1]), path[-1]):
                path = path[:-1]
            document.remove(path)
    return text if document.text == untouched else document.text


def _holds_only(container: Any, key: str | int) -> bool:
    if isinstance(container, dict):
        return container.keys() <= {key, "matcher"}
    return len(container) == 1


def _own_entries(document: Document, setting: Setting) -> list[Path]:
    if not setting.in_list:
        return [setting.keys] if isinstance(document.get(setting.keys), dict) else []
    return [
        path
        for path, entry in document.objects(setting.keys)
        if any(_OWN_HOOK.search(_as_line(entry.get(key))) for key in _COMMAND_KEYS)
    ]


def _as_line(command: Any) -> str:
    return " ".join(map(str, command)) if isinstance(command, list) else str(command)


def _toml_data(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix("\ufeff"))


def _toml_entry(text: str, setting: Setting) -> Any:
    table = _toml_data(text).get(setting.keys[0], {})
    if not isinstance(table, dict):
        raise ValueError(f"{setting.keys[0]} is not a table")
    return table.get(setting.keys[1])


def _edited_toml(text: str, setting: Setting, entry: dict[str, Any] | None) -> str:
    document: Any = tomlkit.parse(text.removeprefix("\ufeff"))
    table, name = document[setting.keys[0]], setting.keys[1]
    if entry is None:
        del table[name]
    elif isinstance(table.get(name), dict):
        table[name].update(entry)
    else:
        table[name] = entry
    edited = "\ufeff" * text.startswith("\ufeff") + tomlkit.dumps(document)
    _toml_data(edited)
    return edited


def _toml_with(text: str, setting: Setting) -> str:
    if setting.in_list:
        return with_hook(text, setting, _OWN_HOOK)
    present = _toml_entry(text, setting)
    if isinstance(present, dict):
        entry = {key: _as_restricted(each, present.get(key)) for key, each in setting.entry.items()}
        if present | entry == present:
            return text
        setting = setting._replace(entry=entry)
    # Appended as text: tomlkit may put a table between a comment and what it describes.
    lines = ["", f"[{'.'.join(setting.keys)}]"]
    lines += [
        f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in setting.entry.items()
    ]
    newline = "\r\n" if "\r\n" in text else "\n"
    appended = (
        text + newline * (text[-1:] not in ("", "\n")) + newline.join([*lines[not text :], ""])
    )
    try:
        _toml_data(appended)
    except tomllib.TOMLDecodeError:
        return _edited_toml(text, setting, setting.entry)
    return appended


def _toml_without(text: str, setting: Setting) -> str:
    if setting.in_list:
        return without_hook(text, setting, _OWN_HOOK)
    if _toml_entry(text, setting) is None:
        return text
    # Cut as text: tomlkit would take the comments above the next table with it.
    own = re.compile(r"\s*\[{}\.([\"']?){}\1[].]".format(*setting.keys))
    kept = ""
    for table in re.split(f"(?m)(?={_TOML_HEADER})", text):
        if own.match(table):
            lines = table.splitlines(keepends=True)
            last = max(at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
            kept = re.sub(r"(?<=\n)\r?\n\Z", "", kept) + "".join(lines[last + 1 :])
        else:
            kept += table
    edited = _edited_toml(text, setting, None)
    try:
        meanings = [_toml_data(each) for each in (kept, edited)]
    except tomllib.TOMLDecodeError:
        return edited
    for meaning in meanings:
        meaning.setdefault(setting.keys[0], {})
    return kept if meanings[0] == meanings[1] else edited
