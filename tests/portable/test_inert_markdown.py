import re
from html import unescape

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from onward.portable.inert_markdown import phrase, quotation

from support.logs import ClaudeLog

PIECES = [
    *("<img src=x>", "<script>", "<!--", "![a](http://x.example/a)", "[a](b)", "[a]: /b", "![a]"),
    *("`", "``", "```", "~~~", "\\", "|", "-|-", "\n", "\n", "\n\n", "\r", "\u2028", "\t", " "),
    *("    ", "> ", "- ", "1. ", "[", "]", "!", "(", ")", ":", "a", "[x] ", "*"),
]
LIVE = r"<(?:img|script|a |!--)"


def rendered(text, tables=True):
    return MarkdownIt("commonmark", {"html": True}).enable(["table"] * tables).render(text)


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
@example("a|b\n-|-\n `x|<img src=x>`")
@example("[a `]: /b`\n\n![a `]")
def test_no_text_renders_as_html_an_image_or_a_link(text):
    for tables in (True, False):
        assert not re.search(LIVE, rendered(f"# {phrase(text)}\n\n{quotation(text)}", tables))


def test_exports_are_inert_and_their_code_reads_as_written(onward, repo):
    hostile = "<img src=x> ![a](http://x.example/a)"
    text = f"{hostile} and `List<int>`\n\n```c\nif (a<b && f[0](c)) {{}}\n```\n\n    x <y> z"
    ClaudeLog(repo).user(text).assistant(text)
    onward.remember(text, title=hostile, tags=["<img src=x>"])
    onward.export("notes.md", history=True)
    html = rendered((repo / "notes.md").read_text(encoding="utf-8").partition("\n")[2])
    assert not re.search(LIVE, html)
    for part in (hostile, "<code>List<int></code>", "if (a<b && f[0](c)) {}\n", "x <y> z\n"):
        assert unescape(html).count(part) >= 3
