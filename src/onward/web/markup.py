"""Logged text as HTML that can run nothing and fetch nothing."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any
from unicodedata import category
from urllib.parse import quote, unquote

import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from onward.base.text import printable
from onward.web import diffs

Linker = Callable[[str], str | None]
"""Given the path in a link, the workbench's address for it, if it has one."""

# Past these, a text is shown plain: formatting it would hold the page up.
_LONGEST_FORMATTED = 100_000
_LONGEST_HIGHLIGHTED, _LONGEST_HIGHLIGHTED_LINE = 20_000, 1_000
_WEB_ADDRESS = r"(?i)https?://"
_TASK = r"(<li>\s*(?:<p>)?)\[([ xX])\] "

# Asterisks that belong to a glob or a product: *.pyc, src/*/build, **/x, a*b.
_WILDCARD = re.compile(
    r"(?a)(?<=\w)\*+(?=\w)|(?<![^\s/(\"'])\*\*(?=/)|(?<=/)\*(?!\*)|\*(?=/)|\*[._-](?=\w)"
)


@lru_cache(maxsize=100)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None


def highlighted(code: str, language: str) -> Markup:
    code = printable(code)
    if language == "diff":
        return diffs.as_html(code)
    longest_line = max(map(len, code.split("\n")))
    is_long = len(code) > _LONGEST_HIGHLIGHTED or longest_line > _LONGEST_HIGHLIGHTED_LINE
    if is_long or not (language and (lexer := _lexer(language))):
        return escape(code)
    html = pygments.highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="t-"))
    return Markup(html if code.endswith("\n") else html.removesuffix("\n"))


def _fenced(code: str, language: str, _: str) -> str:
    """Not Markup, which would escape the tags that the parser puts around it."""
    return str(highlighted(code, language))


def _link(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    token = tokens[at]
    target = str(token.attrs.pop("href"))
    if re.match(_WEB_ADDRESS, target):
        token.attrs |= {"href": target, "rel": "noopener noreferrer", "target": "_blank"}
    elif (linker := env.get("linker")) and (address := _within_docs(target, linker)):
        token.attrs["href"] = address
    else:
        token.attrs["title"] = printable(unquote(target))
    return str(renderer.renderToken(tokens, at, options, env))


def _within_docs(target: str, linker: Linker) -> str | None:
    path, _, heading = map(unquote, target.partition("#"))
    fragment = f"#{quote(_anchor(heading))}" if heading else ""
    if not path:
        return fragment or "#main"
    return (address := linker(path)) and address + fragment


def _anchor(heading: str) -> str:
    """GitHub's name for it, with a prefix that keeps a document from taking the page's own ids."""
    kept = (it for it in heading.strip().lower() if it in " -_" or category(it)[0] in "LMN")
    return "heading-" + "".join(kept).replace(" ", "-")


def _heading(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    if env.get("linker"):
        parts = tokens[at + 1].children or ()
        words = (it.content or it.markup * (it.markup == "__") for it in parts)
        name = first = _anchor("".join(words))
        taken: Counter[str] = env.setdefault("anchors", Counter())
        while name in taken:
            taken[first] += 1
            name = f"{first}-{taken[first]}"
        taken[name] = 0
        tokens[at].attrs["id"] = name
    return str(renderer.renderToken(tokens, at, options, env))


def _cell(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """The policy forbids inline styles."""
    if style := tokens[at].attrs.pop("style", None):
        tokens[at].attrs["class"] = str(style).removeprefix("text-align:")
    return str(renderer.renderToken(tokens, at, options, env))


def _strong(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """`__init__` is a name far more often than it is bold."""
    is_name = tokens[at].markup == "__"
    return "__" if is_name else str(renderer.renderToken(tokens, at, options, env))


def _wildcard(state: StateInline, is_silent: bool) -> bool:
    if not (found := _WILDCARD.match(state.src, state.pos, state.posMax)):
        return False
    state.pending += "" if is_silent else found[0]
    state.pos = found.end()
    return True


def _as_written(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return tokens[at].markup


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """A path passes too, but only a linker can give it an address."""
        has_scheme = re.match(r"(?i)[a-z][a-z0-9+.-]*:(?!\d+$)", url)
        return bool(re.match(_WEB_ADDRESS, url)) or not has_scheme


@cache
def _parser(rules: tuple[str, ...] = (), keeps_breaks: bool = False) -> MarkdownIt:
    """With `rules`, it knows only those."""
    options = {"highlight": _fenced, "breaks": keeps_breaks}
    parser = _Parser("zero" if rules else "js-default", options).enable(rules).disable("image")
    parser.inline.ruler.before("emphasis", "wildcard", _wildcard)
    for rule in ("em_open", "em_close") if rules else ():
        parser.add_render_rule(rule, _as_written)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("heading_open", _heading)
    for rule in ("th_open", "td_open"):
        parser.add_render_rule(rule, _cell)
    for rule in ("strong_open", "strong_close"):
        parser.add_render_rule(rule, _strong)
    return parser


def _rendered(parser: MarkdownIt, text: str, linker: Linker | None = None) -> Markup:
    text = printable(text)
    if len(text) > _LONGEST_FORMATTED:
        return Markup('<pre class="wrapped">{}</pre>').format(text)
    html = parser.render(text, {"linker": linker})
    return Markup(re.sub(_TASK, lambda found: found[1] + ("☐ " if found[2] == " " else "☑ "), html))


def markdown(text: str) -> Markup:
    return _rendered(_parser(keeps_breaks=True), text)


def document(text: str, linker: Linker) -> Markup:
    return _rendered(_parser(), text, linker)


def as_typed(text: str) -> Markup:
    """Only code is formatted: people paste tracebacks and globs, which Markdown would mangle."""
    return _rendered(_parser(("fence", "backticks")), text)


def inline(text: str) -> Markup:
    """For a line inside a link."""
    return Markup(_parser(("backticks", "emphasis")).renderInline(printable(text)))


def with_code(message: str) -> Markup:
    return Markup(_parser(("backticks",)).renderInline(printable(message)))


def marked(text: str, spans: list[tuple[int, int]]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        before, match = printable(text[done:start]), printable(text[start:end])
        parts.append(Markup("{}<mark>{}</mark>").format(before, match))
        done = end
    return Markup().join([*parts, printable(text[done:])])
