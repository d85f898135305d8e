"""A command line as its simple commands, in the order in which they are written."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

SHELLS = ("sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd")
# The parser's recovery from errors is slower than linear, and longer lines are mostly files.
_LONGEST = 10_000
_JOINS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", "&": "&", ";": ";"}
_SIMPLE = (
    *("command", "declaration_command", "unset_command", "test_command"),
    *("variable_assignment", "variable_assignments"),
)
_REDIRECTS = ("file_redirect", "herestring_redirect", "heredoc_redirect")
_SEQUENCES = ("program", "list", "pipeline", "redirected_statement", "negated_command", "ERROR")
_GROUPS = (
    *("subshell", "compound_statement", "if_statement", "while_statement", "for_statement"),
    *("c_style_for_statement", "case_statement"),
)
_GROUP_PARTS = ("do_group", "elif_clause", "else_clause", "case_item")


class Redirection(NamedTuple):
    operator: str
    """With its descriptor, if one is written: `>`, `2>&`, `<<`."""
    target: str
    """For a here-document, its delimiter."""


class Command(NamedTuple):
    words: tuple[str, ...]
    """Without quotes. Variables, globs and substitutions are left as they were written."""
    assignments: tuple[str, ...] = ()
    redirections: tuple[Redirection, ...] = ()
    """Those of the groups around it, then its own."""
    then: str = ";"
    """What joins it, or the group that it ends, to the next: `|`, `&&`, `||`, `;` or `&`."""
    groups: tuple[int, ...] = ()
    """A number for each subshell, block or `sh -c` around it, the outermost first."""
    is_negated: bool = False
    """Whether a `!` stands before it, or before the group that it ends."""
    text: str = ""
    """As it was written, without the redirections that follow it."""

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


@lru_cache(maxsize=512)
def _parsed(line: str) -> tuple[Command, ...]:
    walk = _Walk()
    with suppress(RecursionError):
        walk.script(line, ())
    return tuple(walk.found)


def commands_in(line: str) -> tuple[Command, ...]:
    """Of a line that is not valid, those that can be made out. Functions' bodies are left out."""
    return _parsed(line[:_LONGEST])


@cache
def _bash() -> "Language":
    """Only the compiled grammar: its package's own imports would add a tenth to a start hook."""
    from importlib.machinery import PathFinder
    from importlib.util import find_spec, module_from_spec

    from tree_sitter import Language

    package = find_spec("tree_sitter_bash")
    grammar = package and PathFinder.find_spec("_binding", package.submodule_search_locations)
    assert grammar and grammar.loader
    grammar.loader.exec_module(binding := module_from_spec(grammar))
    return Language(binding.language())


class _Walk:
    """Follows the text's order and not the tree's grouping, which has `(a && b 2>&1) | c`."""

    def __init__(self) -> None:
        self.found: list[Command] = []
        self._latest = 0
        """Where the last command or group begins in `found`."""
        self._groups = 0

    def script(self, text: str, groups: tuple[int, ...]) -> None:
        from tree_sitter import Parser

        source = text.replace("\r\n", "\n").encode(errors="replace") + b"\n"
        self._sequence(Parser(_bash()).parse(source).root_node.children, groups)

    def _sequence(self, nodes: list["Node"], groups: tuple[int, ...]) -> None:
        waiting, is_negated = nodes[::-1], False
        while waiting:
            node, start = waiting.pop(), len(self.found)
            if (kind := node.type) in _SEQUENCES or kind in _GROUP_PARTS:
                waiting += reversed(node.children)
            elif kind in _JOINS and self.found:
                self.found[-1] = self.found[-1]._replace(then=_JOINS[kind])
            elif kind in _REDIRECTS:
                self._redirect(node, groups)
                if kind == "heredoc_redirect":
                    # The rest of the line on which it opens is inside this node.
                    waiting += reversed(node.children)
            elif kind == "!":
                is_negated = True
            elif kind in _SIMPLE or kind in _GROUPS:
                if kind in _GROUPS:
                    self._sequence(node.children, self._within(groups))
                else:
                    self._simple(node, groups)
                if is_negated and len(self.found) > start:
                    self.found[-1] = self.found[-1]._replace(is_negated=True)
                self._latest, is_negated = start, False

    def _within(self, groups: tuple[int, ...]) -> tuple[int, ...]:
        self._groups += 1
        return (*groups, self._groups)

    def _simple(self, node: "Node", groups: tuple[int, ...]) -> None:
        words, assignments, start = list[str](), list[str](), len(self.found)
        parts = [node] if node.type == "variable_assignment" else list(_parts(node))
        for part in parts:
            if part.type not in _REDIRECTS:
                is_assignment = part.type == "variable_assignment" and not words
                (assignments if is_assignment else words).append(_unquoted(part))
        command = Command(tuple(words), tuple(assignments), groups=groups, text=_text(node))
        if script := _script_given(command):
            self.script(script, self._within(groups))
            self.found[start:] = [
                each._replace(assignments=command.assignments + each.assignments)
                for each in self.found[start:]
            ]
        else:
            self.found.append(command)
        self._latest = start
        for part in parts:
            if part.type in _REDIRECTS:
                self._redirect(part, groups)

    def _redirect(self, node: "Node", groups: tuple[int, ...]) -> None:
        operator, rest = "", list[str]()
        for part in node.children:
            if part.type in ("heredoc_body", "heredoc_end", *_REDIRECTS, *_JOINS, "pipeline"):
                break
            if part.type == "file_descriptor" or not (part.is_named or rest):
                operator += _text(part)
            else:
                rest.append(_unquoted(part))
        target = rest[0] if rest else ""
        if _text_before(node) == b"-":
            # The tree leaves out the dash in `python - <<EOF`.
            rest.insert(1, "-")
        own = (Redirection(operator, target.strip("'\"") if "<<" in operator else target),)
        for at, each in enumerate(self.found[self._latest :], self._latest):
            if each.groups != groups:
                self.found[at] = each._replace(redirections=own + each.redirections)
            else:
                # The tree takes the words after a redirection for more of its target.
                words, redirections = (*each.words, *rest[1:]), each.redirections + own
                self.found[at] = each._replace(words=words, redirections=redirections)


def _script_given(command: Command) -> str | None:
    """What `sh -c` is to run."""
    if command.program in SHELLS[:4]:
        for at, word in enumerate(command.words[1:-1], 1):
            if re.fullmatch(r"-[a-z]*c[a-z]*", word):
                return command.words[at + 1]
            if word[:1] != "-" and not re.fullmatch(r"-[a-z]*o", command.words[at - 1]):
                break
    return None


def _parts(node: "Node") -> Iterator["Node"]:
    for part in node.children:
        if part.type.endswith("_expression"):
            yield from _parts(part)
        elif not part.is_missing:
            yield part


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _text_before(node: "Node") -> bytes:
    if not (node.parent and node.prev_sibling):
        return b""
    start, text = node.parent.start_byte, node.parent.text or b""
    return text[node.prev_sibling.end_byte - start : node.start_byte - start].strip()


def _unquoted(node: "Node") -> str:
    kind, text = node.type, _text(node)
    if kind in ("command_name", "concatenation", "variable_assignment"):
        return "".join(map(_unquoted, node.children))
    if kind in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    if kind == "string":
        return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", text[1:-1])
    # Before a letter it is more often in a Windows path than an escape.
    return re.sub(r"\\([^\w.])", r"\1", text) if kind == "word" and "\\" in text else text
