"""Editing JSON with comments by splicing its text, so that all else stays as it was typed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

MAX_DEPTH = 100
_GAP = re.compile(r"(?:[ \t\r\n\ufeff]++|//[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\w.+-]++')
_REST_OF_LINE = re.compile(r"(?:[ \t]*+(?://[^\r\n]*+|/\*[^\r\n]*?\*/))*+[ \t]*+(?=\r?\n)")

Path = tuple[str | int, ...]


@dataclass
class Node:
    start: int
    end: int = 0
    value: Any = None
    children: dict[str | int, "Node"] = field(default_factory=dict)
    lead: int = 0
    """Where its key starts, or itself in a list."""
    comma: int | None = None
    """Where the comma after it is."""


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _read(text: str, at: int, depth: int = 0) -> Node:
    node = Node(at)
    if not text.startswith(("{", "["), at):
        try:
            token = _SCALAR.match(text, at)
            node.value = json.loads(token[0] if token else "")
        except ValueError:
            raise json.JSONDecodeError("Expecting a value", text, at) from None
        node.end = token.end() if token else at
        return node
    if depth == MAX_DEPTH:
        raise json.JSONDecodeError(f"It is nested over {MAX_DEPTH} deep", text, at)
    closing = "}" if text[at] == "{" else "]"
    at = _skip(text, at + 1)
    while not text.startswith(closing, at):
        lead = at
        key: str | int = len(node.children)
        if closing == "}":
            name = _read(text, at, depth + 1)
            key, at = name.value, _skip(text, name.end)
            if not isinstance(key, str) or not text.startswith(":", at):
                raise json.JSONDecodeError("Expecting a name and a colon", text, lead)
            if key in node.children:
                raise json.JSONDecodeError(f"The name {key!r} is repeated", text, lead)
            at = _skip(text, at + 1)
        child = node.children[key] = _read(text, at, depth + 1)
        child.lead, at = lead, _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
        elif not text.startswith(closing, at):
            raise json.JSONDecodeError(f"Expecting a comma or {closing}", text, at)
    values = {key: child.value for key, child in node.children.items()}
    node.value, node.end = values if closing == "}" else list(values.values()), at + 1
    return node


class Document:
    """Raises ValueError for text that is not one JSON object."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if _skip(text, 0) == len(text):
            gap = self._newline if text.strip("\ufeff") and not text.endswith("\n") else ""
            text = f"{text}{gap}{{}}{self._newline}"
        self._take(text)
        first = next(iter(self._root.children.values()), None)
        self._unit = (first and self._indent_at(first.lead)) or "  "

    def _take(self, text: str) -> None:
        root = _read(text, _skip(text, 0))
        if not isinstance(root.value, dict) or _skip(text, root.end) != len(text):
            raise json.JSONDecodeError("Expecting one object and no more", text, root.end)
        self.text, self._root = text, root

    def _node(self, path: Path) -> Node | None:
        node: Node | None = self._root
        for key in path:
            node = node.children.get(key) if node else None
        return node

    def get(self, path: Path) -> Any:
        node = self._node(path)
        return node.value if node else None

    def objects(self, path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Every object at or below a path."""
        if node := self._node(path):
            if isinstance(node.value, dict):
                yield path, node.value
            for key in node.children:
                yield from self.objects((*path, key))

    def _indent_at(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _written(self, value: Any, indent: str | None) -> str:
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        lines = json.dumps(value, ensure_ascii=False, indent=self._unit)
        return lines.replace("\n", self._newline + indent)

    def set(self, path: Path, value: Any) -> None:
        """Replace what is at a path, or add it. One past a list's end appends."""
        if node := self._node(path):
            written = self._written(value, self._indent_at(node.lead))
            self._take(self.text[: node.start] + written + self.text[node.end :])
            return
        parent, key = self._node(path[:-1]), path[-1]
        if parent is None or parent.value is None:
            self.set(path[:-1], [value] if isinstance(key, int) else {key: value})
        elif isinstance(parent.value, list if isinstance(key, int) else dict):
            self._append(parent, "" if isinstance(key, int) else f"{json.dumps(key)}: ", value)
        else:
            name = ".".join(map(str, path[:-1]))
            raise ValueError(f"{name} is not {'a list' if isinstance(key, int) else 'an object'}")

    def _append(self, parent: Node, name: str, value: Any) -> None:
        text, newline = self.text, self._newline
        last = next(reversed(parent.children.values()), None)
        at = parent.start + 1 if last is None else (last.comma or last.end - 1) + 1
        trailing = "," if last and last.comma else ""
        outer = self._indent_at(parent.start)
        if rest := _REST_OF_LINE.match(text, at):
            on_own_line = last and "\n" in text[parent.start : last.lead]
            indent = self._indent_at(last.lead) if last and on_own_line else outer + self._unit
            at, added = (
                rest.end(),
                newline + indent + name + self._written(value, indent) + trailing,
            )
        elif last:
            added = f" {name}{self._written(value, None)}{trailing}"
        else:
            indent = outer + self._unit
            added = newline + indent + name + self._written(value, indent) + newline + outer
        text = text[:at] + added + text[at:]
        if last and not last.comma:
            text = f"{text[: last.end]},{text[last.end :]}"
        self._take(text)

    def remove(self, path: Path) -> None:
        parent, node = self._node(path[:-1]), self._node(path)
        if not (parent and node):
            return
        text = self.text
        start = len(text[: node.lead].rstrip(" \t"))
        end = (node.comma or node.end - 1) + 1
        if re.match(r"[ \t]*\r?\n", text[end : end + 200]) and text[start - 1] == "\n":
            start -= 2 if text[start - 2] == "\r" else 1
        text = text[:start] + text[end:]
        siblings = list(parent.children.values())
        if len(siblings) == 1:
            close = parent.end - 1 - (end - start)
            if not text[parent.start + 1 : close].strip():
                text = text[: parent.start + 1] + text[close:]
        elif node.comma is None and (comma := siblings[-2].comma):
            text = text[:comma] + text[comma + 1 :]
        self._take(text)
