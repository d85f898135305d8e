"""Logged text as HTML that can run nothing and fetch nothing."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import pygments
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from onward.base.text import printable

# Past these, a text is shown plain: formatting it would hold the page up.
_LONGEST_FORMATTED = 100_000
_LONGEST_HIGHLIGHTED, _LONGEST_HIGHLIGHTED_LINE = 20_000, 1_000
_DIFF_LINES = (
    (("+++", "--- ", "diff --git", "index ", "*** "), "file"),
    (("@@",), "hunk"),
    (("+",), "added"),
    (("-",), "removed"),
)


def highlighted(code: str, language: str, _: str = "") -> Markup:
    code = printable(code)
    if language == "diff":
        return diff(code)
    longest_line = max(map(len, code.split("\n")))
    if len(code) > _LONGEST_HIGHLIGHTED or longest_line > _LONGEST_HIGHLIGHTED_LINE:
        return escape(code)
    try:
        lexer = get_lexer_by_name(language or "text", stripnl=False, ensurenl=False)
    except ClassNotFound:
        return escape(code)
    return Markup(pygments.highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="t-")))


def diff(text: str) -> Markup:
    def line(content: str) -> Markup:
        kind = next((name for starts, name in _DIFF_LINES if content.startswith(starts)), "same")
        return Markup('<span class="line {}">{}\n</span>').format(kind, content)

    return Markup().join(map(line, printable(text).splitlines()))


def _opening(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    token = tokens[at]
    token.attrs.pop("style", None)
    if token.tag == "a":
        token.attrs |= {"rel": "noopener noreferrer", "target": "_blank"}
    return str(renderer.renderToken(tokens, at, options, env))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(re.match(r"(?i)https?://", url))


@cache
def _parser(keeps_breaks: bool) -> MarkdownIt:
    parser = _Parser("js-default", {"highlight": highlighted, "breaks": keeps_breaks})
    for rule in ("link_open", "th_open", "td_open"):
        parser.add_render_rule(rule, _opening)
    return parser.disable("image")


def markdown(text: str, keeps_breaks: bool = True) -> Markup:
    text = printable(text)
    if len(text) > _LONGEST_FORMATTED:
        return Markup('<pre class="wrapped">{}</pre>').format(text)
    return Markup(_parser(keeps_breaks).render(text))


def marked(text: str, spans: list[tuple[int, int]]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        before, match = printable(text[done:start]), printable(text[start:end])
        parts.append(Markup("{}<mark>{}</mark>").format(before, match))
        done = end
    return Markup().join([*parts, printable(text[done:])])
