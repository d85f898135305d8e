"""Finds the regular expressions in Onward's source, and writes text to make each backtrack."""

import ast
import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from re import _compiler, _parser
from typing import NamedTuple

import onward
from onward.base import days
from onward.base.patterns import Pattern
from onward.base.redaction import commands, pairs, shapes, syntax, tables
from onward.search import snippets
from onward.shell import reports

_SCANNING = ("search", "findall", "finditer", "sub", "split")
_ANCHORED = ("match", "fullmatch")
_LETTERS = " \naA0_-./:=?\"'\\<>[]{}()@*#`,;&|$%+\t\r\x1b!é你"


class Expression(NamedTuple):
    place: str
    pattern: re.Pattern
    method: str

    def run(self, text: str) -> None:
        subject = text.encode() if isinstance(self.pattern.pattern, bytes) else text
        found = getattr(self.pattern, self.method)(subject)
        for _ in found if self.method == "finditer" else ():
            pass


class _Names(dict):
    """A local variable inside a pattern stands for a word."""

    def __missing__(self, name: str) -> str:
        return "x"


def expressions() -> list[Expression]:
    root = Path(onward.__file__).parent
    found = [*_from_tables()]
    for file in sorted(root.rglob("*.py")):
        if re.search(r"(?m)^import re$", source := file.read_text(encoding="utf-8")):
            name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
            found += _in_module(name, source)
    return list({(each.pattern, each.method): each for each in found}.values())


def _from_tables() -> Iterator[Expression]:
    """Patterns that reach `re` through a loop or an attribute."""
    for rule in shapes.RULES:
        yield Expression("redaction.shapes", re.compile(rule.pattern, re.A | re.S), "finditer")
    for pattern in (*(it for _, it in commands._POSITIONS), pairs._COOKIE):
        yield Expression("redaction.commands", re.compile(pattern), "finditer")
    links = (*pairs._FIELDS, *pairs._NEIGHBOURS)
    links += (pairs._COOKIES, pairs._DESCRIBES, pairs._REST_OF_LINE, tables._INSERTED, tables._ROW)
    for pattern in (*links, pairs._ASSIGNED, pairs._SENTENCE, syntax._QUOTED, syntax._BARE):
        yield Expression("redaction.pairs", re.compile(pattern), "match")
    for pattern in days.IN_A_SENTENCE:
        yield Expression("base.days", re.compile(rf"\b{pattern}"), "search")
    for _, pattern in reports._TELLING:
        yield Expression("shell.reports", re.compile(pattern), "search")
    yield Expression("base.snippet", re.compile(snippets._WORD.format("a")), "finditer")


def _in_module(name: str, source: str) -> Iterator[Expression]:
    names = _Names(vars(importlib.import_module(f"onward.{name}")))
    for call in ast.walk(ast.parse(source)):
        match call:
            case ast.Call(ast.Attribute(ast.Name(owner), method)) if (
                method in _SCANNING + _ANCHORED
            ):
                how = "finditer" if method in _SCANNING[1:] else method
                if isinstance(names[owner], re.Pattern):
                    yield Expression(name, names[owner], how)
                elif isinstance(names[owner], Pattern):
                    yield Expression(name, names[owner].compiled, how)
                elif owner == "re":
                    words = [ast.unparse(each) for each in [*call.args, *call.keywords]]
                    flags = re.findall(r"\bre\.([A-Z]+)\b", " ".join(words[1:]))
                    with suppress(AttributeError, TypeError):
                        pattern = eval(words[0], {}, names)
                        yield Expression(
                            name, re.compile(pattern, sum(re.RegexFlag[f] for f in flags)), how
                        )


def hostile_shapes(pattern: re.Pattern) -> list[tuple[str, str, str]]:
    """Each is a start, a piece to repeat and an end.

    They stay inside one of the pattern's repeats, or begin a match again and again.
    """
    source = pattern.pattern
    tree = _parser.parse(
        source.decode("latin-1") if isinstance(source, bytes) else source, pattern.flags
    )
    pairs = {("", letter): None for letter in " \na0"}
    _walk(tree, [""], pairs)
    return [(start, piece, end) for start, piece in pairs if piece for end in ("\0", "a", "\n\0")]


def _walk(nodes: _parser.SubPattern, starts: list[str], pairs: dict) -> list[str]:
    """Returns a few texts that match up to the end of these nodes."""
    for node in nodes:
        kind, value = str(node[0]), node[1]
        if kind.endswith("_REPEAT"):
            least, most, body = value
            pieces = _walk(body, [""], {})
            once = _walk(body, starts, pairs)
            for start in starts[:4] if most > 1 else ():
                for piece in [*pieces, *(each + pieces[-1] for each in pieces[:2])]:
                    pairs[start, piece] = None
                for piece in ("", *pieces[:2]):
                    pairs |= dict.fromkeys(("", start + piece + gap) for gap in ("", " ", "\n"))
                for cut in range(1, len(start)) if len(start) < 40 else ():
                    pairs[start[:cut], start[cut:] + pieces[0]] = None
            starts = (
                [each + pieces[0] * (least - 1) for each in once] if least else starts + once[:1]
            )
        elif kind in ("BRANCH", "GROUPREF_EXISTS"):
            options = value[1] if kind == "BRANCH" else filter(None, value[1:])
            starts = [text for each in options for text in _walk(each, starts[:2], pairs)[:2]]
        elif kind in ("SUBPATTERN", "ATOMIC_GROUP"):
            starts = _walk(value[3] if kind == "SUBPATTERN" else value, starts, pairs)
        elif kind.startswith("ASSERT"):
            _walk(value[1], starts, pairs)
        elif kind == "LITERAL":
            starts = [start + chr(value) for start in starts]
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            one = _compiler.compile(_parser.SubPattern(nodes.state, [node]))
            letters = [each for each in _LETTERS if one.match(each)] or ["x"]
            letters = letters if starts == [""] else [*letters[2:3], letters[0]]
            starts = [start + letter for letter in letters for start in starts]
        starts = list(dict.fromkeys(starts))[:14]
    return starts
