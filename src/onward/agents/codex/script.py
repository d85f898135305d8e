"""Reading tool calls out of the JavaScript that Codex's code mode logs. Nothing is run."""

import re
from collections.abc import Iterator
from typing import Any

from onward.base.text import valid_unicode

_TOKEN = re.compile(
    r"""
      //[^\n]* | /\*(?:[^*]|\*(?!/))*+(?:\*/)?
    | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | `(?:[^`\\]|\\.)*+`?
    | [\w$]+ | \S
    """,
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "0": "", "\n": ""}
_MAX_DEPTH = 20


def tool_calls(script: str) -> Iterator[tuple[str, Any]]:
    """Each `tools.name(argument)`, with None for whatever in the argument is computed."""
    return _Script(script).calls()


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:].strip("{}"), 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _string(token: str) -> str | None:
    if token[0] == "`" and re.search(r"(?<!\\)\$\{", token):
        return None
    text = _ESCAPE.sub(_unescape, token[1:-1])
    return valid_unicode(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


class _Script:
    def __init__(self, source: str) -> None:
        self._tokens = [each for each in _TOKEN.findall(source) if each[:2] not in ("//", "/*")]
        self._at = 0
        self._variables: dict[str, Any] = {}

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def _next(self) -> str:
        self._at += 1
        return self._peek(-1)

    def calls(self) -> Iterator[tuple[str, Any]]:
        while token := self._next():
            if token in ("const", "let", "var") and self._peek(1) == "=":
                name = self._peek()
                self._at += 2
                if not self._holds_call():
                    self._variables[name] = self._value(0)
            elif token == "tools" and self._peek() == "." and self._peek(2) == "(":
                name = self._peek(1)
                self._at += 3
                yield name, self._value(0)

    def _holds_call(self) -> bool:
        """Whether the value that starts here may be, or directly list, a tool call."""
        return bool({self._peek(), self._peek(1)} & {"await", "tools", "Promise"})

    def _value(self, depth: int) -> Any:
        token = self._peek()
        if not token or token in ",)]}" or depth > _MAX_DEPTH:
            return None
        self._at += 1
        if token == "{":
            return dict(self._members("}", depth))
        if token == "[":
            return [value for _, value in self._members("]", depth)]
        value = _string(token) if token[0] in "\"'`" else self._variables.get(token)
        return None if self._peek() in ("+", ".", "(", "[", "?") else value

    def _members(self, closer: str, depth: int) -> Iterator[tuple[Any, Any]]:
        while self._peek() not in (closer, ""):
            key = self._peek().strip("\"'")
            if closer == "}" and self._peek(1) == ":":
                self._at += 2
            yield key, self._value(depth + 1)
            self._skip_rest_of_member(closer)
        self._at += 1

    def _skip_rest_of_member(self, closer: str) -> None:
        nesting = 0
        while (token := self._peek()) and (nesting or token != closer):
            self._at += 1
            if token == "," and not nesting:
                return
            nesting = max(0, nesting + (token in ("(", "[", "{")) - (token in (")", "]", "}")))
