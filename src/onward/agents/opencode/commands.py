"""Slash commands. OpenCode logs only what one expands to, so its template has to be recognised."""

import os
import re
from functools import cached_property

from onward.agents.contract import configured_folder, walk
from onward.agents.shapes import as_object
from onward.git.checkout import find_checkout, read_text

_PROGRAMS = ("opencode", "kilo")
_ARGUMENTS = re.compile(r"(\$ARGUMENTS|\$\d+|!`[^`]+`)")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
# A template with less wording of its own would match what people type.
_LEAST_WORDING = 20
_ANY = "!`any text`"
_BUILT_IN = (
    ("init", f"Please analyze this codebase and create an AGENTS.md file containing:{_ANY}"),
    (
        "init",
        f"Create or update `AGENTS.md` for this repository.{_ANY}"
        f"(honor these):$ARGUMENTS## How to investigate{_ANY}",
    ),
    (
        "review",
        f"You are a code reviewer. Your job is to review code changes{_ANY}"
        f"Input:$ARGUMENTS\n---\n{_ANY}",
    ),
)


class Commands:
    def __init__(self, cwd: str | None) -> None:
        self._cwd = cwd

    def typed(self, text: str) -> str | None:
        """The command that expands to this text, if there is one."""
        for name, template in self._templates:
            if (arguments := _arguments(template, text)) is not None:
                return f"/{name} {arguments}".strip()
        return None

    @cached_property
    def _templates(self) -> list[tuple[str, str]]:
        settings = configured_folder("XDG_CONFIG_HOME", "~/.config")
        places = [(own := os.path.join(settings, name), own, name) for name in _PROGRAMS]
        if self._cwd:
            checkout = find_checkout(self._cwd)
            roots = dict.fromkeys([self._cwd, checkout.root if checkout else self._cwd])
            places += [
                (root, os.path.join(root, f".{name}"), name) for root in roots for name in _PROGRAMS
            ]
        found = [each for place in places for each in _defined(*place)]
        return [*sorted(found, key=lambda each: -len(each[1])), *_BUILT_IN]


def _defined(settings_folder: str, folder: str, program: str) -> list[tuple[str, str]]:
    settings = as_object(_text(os.path.join(settings_folder, f"{program}.json")))
    found = [
        (name, str(as_object(command).get("template", "")))
        for name, command in as_object(settings.get("command")).items()
    ]
    for top in (os.path.join(folder, name) for name in ("command", "commands")):
        for file in walk(top, lambda name: name.endswith(".md"), depth=3):
            name = os.path.relpath(file, top).removesuffix(".md").replace(os.sep, "/")
            found.append((name, _FRONT_MATTER.sub("", _text(file))))
    return found


def _text(file: str) -> str:
    return read_text(file, 200_000) if os.path.isfile(file) else ""


def _arguments(template: str, text: str) -> str | None:
    """What fills the template's gaps, or None if the text is not made from it."""
    parts = _ARGUMENTS.split(template.strip())
    if not any(gap.startswith("$") for gap in parts[1::2]):
        if len(parts) == 1 and text == parts[0]:
            return "" if len(text) >= _LEAST_WORDING else None
        # Arguments that have no place of their own follow in a paragraph.
        parts += [] if not parts[-1] else ["$ARGUMENTS", ""]
    wording = [each.strip(" ") for each in parts[::2]]
    if sum(map(len, wording)) < _LEAST_WORDING or not text.startswith(wording[0].rstrip()):
        return None
    filled: dict[str, str] = {}
    at = len(wording[0].rstrip())
    if len(parts) == 3 and "$" not in template and parts[1] != _ANY and text[at : at + 1] == " ":
        return None
    for index, gap in enumerate(parts[1::2], 1):
        following, is_last = wording[index].strip(), index == len(wording) - 1
        if is_last and not text.endswith(following):
            return None
        end = (
            len(text) - len(following)
            if is_last
            else text.find(following or " ", at + (not following))
        )
        if end < at:
            return None
        filled.setdefault(gap, text[at:end].strip())
        at = end + len(following)
    numbered = (filled[gap] for gap in sorted(filled) if gap.startswith("$"))
    return filled.get("$ARGUMENTS") or " ".join(filter(None, numbered))
