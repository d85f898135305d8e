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
_MAX_ITEMS = 50
_MAX_BODY = 1_000


def tool_calls(script: str) -> Iterator[tuple[str, Any]]:
    """Each `tools.name(argument)`, with None for whatever in the argument is computed."""
    tokens = [each for each in _TOKEN.findall(script) if each[:2] not in ("//", "/*")]
    return _Script(tokens, {}).calls()


def _bound(names: str | list[str], item: Any) -> dict[str, Any]:
    """`names` is a variable, or a bracket and the variables within it."""
    if isinstance(names, str):
        return {names: item}
    values = dict(zip(names[1:], item, strict=False)) if isinstance(item, list) else item
    return {name: values.get(name) if isinstance(values, dict) else None for name in names[1:]}


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:].strip("{}"), 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _string(token: str) -> str | None:
    if token[0] == "`" and re.search(r"(?<!\\)\$\{", token):
        return None
    return unescaped(token[1:-1])


def unescaped(quoted: str) -> str:
    """What a string means, as JavaScript, JSON or Rust writes it between its quotes."""
    text = _ESCAPE.sub(_unescape, quoted)
    return valid_unicode(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


class _Script:
    def __init__(
        self, tokens: list[str], variables: dict[str, Any], is_in_loop: bool = False
    ) -> None:
        self._tokens = tokens
        self._at = 0
        self._variables = variables
        self._is_in_loop = is_in_loop

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def _next(self) -> str:
        self._at += 1
        return self._peek(-1)

    def calls(self) -> Iterator[tuple[str, Any]]:
        while token := self._next():
            if (loop := self._loop(token)) is not None:
                yield from loop
            elif token in ("const", "let", "var") and self._peek(1) == "=":
                name = self._peek()
                self._at += 2
                if not self._holds_call():
                    self._variables[name] = self._value(0)
            elif token == "tools" and self._peek() == "." and self._peek(2) == "(":
                name = self._peek(1)
                self._at += 3
                yield name, self._value(0)

    def _loop(self, token: str) -> list[tuple[str, Any]] | None:
        """The calls of a `for … of` or a `map` over a literal list, once for each item."""
        start = self._at
        if token == "for" and self._peek(1) in ("const", "let"):
            self._at += 2
            names = self._names()
            items = self._value(0) if self._next() == "of" else None
            self._at += 1
        elif self._peek() + self._peek(1) + self._peek(2) == ".map(":
            items = self._variables.get(token)
            self._at += 3 + (self._peek(3) == "async")
            has_brackets = self._peek() == "("
            self._at += has_brackets
            names = self._names()
            self._at += 2 * (self._peek() == ",") + has_brackets + len("=>")
        else:
            return None
        is_literal = isinstance(items, list) and None not in items and len(items) <= _MAX_ITEMS
        body = self._body() if is_literal and not self._is_in_loop else []
        # How often a loop that can be left early went round is not known.
        if not (items and body) or "break" in body or "continue" in body:
            self._at = start
            return None
        calls: list[tuple[str, Any]] = []
        for item in items:
            turn = _Script(body, self._variables | _bound(names, item), is_in_loop=True)
            calls += turn.calls()
        return calls

    def _names(self) -> str | list[str]:
        """A loop's variable, or those that it takes an item apart into."""
        if (first := self._next()) not in ("[", "{"):
            return first
        names = [first]
        while (token := self._next()) not in ("]", "}", "") and len(names) < _MAX_DEPTH:
            names += [token] if token != "," else []
        return names

    def _body(self) -> list[str]:
        """One block, statement or expression."""
        start, nesting, is_block = self._at, 0, self._peek() == "{"
        while (token := self._peek()) and self._at - start < _MAX_BODY:
            nesting += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
            if nesting < 0 or (not nesting and token == ";"):
                break
            self._at += 1
            if is_block and not nesting:
                break
        return self._tokens[start : self._at]

    def _holds_call(self) -> bool:
        """Whether the value that starts here may be, or directly list, a tool call."""
        starts = {self._peek(), self._peek(1)}
        return self._peek(2) == "map" or bool(starts & {"await", "tools", "Promise"})

    def _value(self, depth: int) -> Any:
        token = self._peek()
        if not token or token in ",)]}" or depth > _MAX_DEPTH:
            return None
        self._at += 1
        if token == "{":
            return dict(self._members("}", depth))
        if token == "[":
            return [value for _, value in self._members("]", depth)]
        value: Any = _string(token) if token[0] in "\"'`" else self._variables.get(token)
        if re.fullmatch(r"[0-9]{1,12}", token):
            value = int(token)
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
