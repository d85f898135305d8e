"""Logged text as Markdown in which no renderer finds HTML, an image or a disguised link.

The parser only suggests where code is. Whatever it says, the result is inert: code gets a fence
that it cannot close, and everything else is escaped.
"""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt

from onward.brief.layout import inert, quoted

# Some renderers draw or run these instead of showing them.
_DRAWN = r"mermaid|math|latex|\w*uml|\w+json|stl|dot|graphviz|vega.*|dataview.*"
# After other characters, a bare address could swallow the opening backtick.
_SPAN = re.compile(r"""(?<!\S)[(*"']{0,4}(`{1,8})(?!`)(.{1,500}?)(?<!`)\1(?!`)""")
_ESCAPES = {"<": "&lt;", "`": "&#96;", "&": "&amp;", "\\": "&#92;", "](": "]\\(", "~~~": "\\~~~"}
_ACTIVE = re.compile(r"[<`]|&(?=#?\w+;)|\\(?=[<`&])|\]\(|~~~")
_DEFINITION = re.compile(r"^([\s>*+\-\d.)]*(?:\[[ xX]\] +)?)\[(?![ xX]\] )")
_TABLE_RULE = re.compile(r"(?m)^[ \t>|:]*-[ \t|:-]*$")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).disable("inline")


def _escaped(text: str) -> str:
    return _ACTIVE.sub(lambda found: _ESCAPES[found[0]], text)


def _line(text: str, may_be_table: bool) -> str:
    parts, done = [], 0
    for span in _SPAN.finditer(text):
        # A table ends its cell at a bar even within code.
        if not (may_be_table and "|" in span[2]):
            parts += [_escaped(text[done : span.start()]), span[0]]
            done = span.end()
    return _DEFINITION.sub(r"\1\\[", "".join([*parts, _escaped(text[done:])]))


def phrase(text: str) -> str:
    """For a heading, or a part of a line."""
    return _line(" ".join(inert(text).split()), False)


def _prose(lines: list[str]) -> list[str]:
    may_be_table = bool(_TABLE_RULE.search("\n".join(lines)))
    return [_line(each, may_be_table) for each in lines]


def _fence(code: str) -> str:
    return "`" * (1 + max(map(len, re.findall("`+", f"`` {code}"))))


def verbatim(text: str) -> str:
    """For a tool's input or output, which is not Markdown."""
    text = "\n".join(inert(text).splitlines())
    return f"{_fence(text)}\n{text}\n{_fence(text)}"


def _lines(text: str) -> Iterator[str]:
    lines, done = inert(text).splitlines(), 0
    for token in _parser().parse("\n".join(lines) + "\n"):
        if token.type in ("fence", "code_block") and token.map:
            yield from _prose(lines[done : token.map[0]])
            fence = _fence(token.content)
            language = token.info.strip().lower()
            is_shown = re.fullmatch(r"[\w+#-]+", language) and not re.fullmatch(_DRAWN, language)
            yield fence + (language if is_shown else "")
            yield from token.content.splitlines()
            yield fence
            done = token.map[1]
    yield from _prose(lines[done:])


def quotation(text: str) -> str:
    return quoted("\n".join(_lines(text)))
