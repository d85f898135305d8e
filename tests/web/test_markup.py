import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward.web import diffs, markup

PIECES = [
    *"<>\"'`[]()!*_\\\n |-:",
    "```",
    "script",
    "javascript:",
    "http://x",
    "&#106;",
    "//x",
    "diff",
]


def text_of(html):
    return unescape(re.sub("<[^>]+>", "", html))


@pytest.mark.parametrize("language", ["python", "diff", "unheard-of", ""])
@pytest.mark.parametrize("render", [markup.markdown, markup.as_typed])
def test_a_code_block_shows_its_code_and_nothing_else(render, language):
    html = render(f"```{language}\nif a < b:\n    pass\n```")
    assert html.startswith("<pre><code")
    assert text_of(html).strip() == "if a < b:\n    pass"


def test_a_prompt_is_shown_as_it_was_typed():
    typed = "# not a heading\n    C:\\Users\\.cache *.py and *.md &amp;\n[1]: http://x\n---"
    assert text_of(markup.as_typed(typed)).strip() == typed


def test_a_name_between_double_underscores_is_not_made_bold():
    assert markup.markdown("__init__.py is **new**") == (
        "<p>__init__.py is <strong>new</strong></p>\n"
    )


def test_a_path_is_a_link_only_if_the_workbench_can_open_it():
    html = markup.document("[a](a%20b.md) [b](/src/b.py:3)", {"a b.md": "/docs/a"}.get)
    assert html == '<p><a href="/docs/a">a</a> <a title="/src/b.py:3">b</a></p>\n'


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_makes_an_active_tag_or_a_link_that_is_not_to_the_web(text):
    for render in (markup.markdown, markup.as_typed, markup.inline, diffs.as_html):
        html = render(text)
        assert not re.search(r"<(script|img|iframe)|<[^>]* style=\"", html)
        assert all(each.startswith("http://") for each in re.findall('href="([^"]*)', html))


def test_a_changed_line_that_looks_like_a_header_is_still_a_change():
    header = "diff --git a/q.sql b/q.sql\nindex 1..2\n--- a/q.sql\n+++ b/q.sql\n"
    assert list(diffs.lines_of(f"{header}@@ -1 +1 @@\n--- why\n+++i\n")) == [
        ("file", "q.sql"),
        ("hunk", "@@ -1 +1 @@"),
        ("removed", "--- why"),
        ("added", "+++i"),
    ]


@pytest.mark.parametrize(
    "form",
    ["/app/a.py\n@@\n{}", "*** Begin Patch\n*** Update File: /app/a.py\n@@\n{}\n*** End Patch"],
)
def test_an_edit_shortens_its_path_and_leaves_its_code_alone(form):
    edit = diffs.edit(form.format("-x\n+open('/app/data')"), "/app")
    assert (edit.files, edit.added, edit.removed) == (["a.py"], 1, 1)
    assert [each.text for each in edit.lines] == ["-x", "+open('/app/data')"]


def test_a_patch_gives_plain_paths_for_the_files_that_it_adds_moves_and_deletes():
    heads = "Add File: /app/a.py", "Update File: b.py", "Move to: c.py", "Delete File: /etc/d"
    edit = diffs.edit("\n".join(f"*** {each}" for each in heads), "/app")
    assert edit.paths == ["a.py", "b.py", "c.py", "/etc/d"]
