import asyncio
import mimetypes
import re
from pathlib import Path

from playwright.sync_api import expect

from onward.web import markup
from onward.web.assets import TYPES, Assets


def test_static_files_have_their_types_whatever_the_system_says(monkeypatch):
    mimetypes.init()
    for suffix in TYPES:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assets, scope = Assets(), {"method": "GET", "headers": []}
    served = {
        file.suffix: asyncio.run(assets.get_response(file.name, scope)).headers["content-type"]
        for file in Path(assets.directory).iterdir()
    }
    assert served == TYPES
    assert served[".js"].startswith("text/javascript")


def test_headings_are_named_as_on_github_and_only_in_docs():
    text = "# Main\n# Main\n# Main-1\n## What's `__new__`, [Größe](x) & __init__?"
    assert re.findall('id="heading-(.*?)"', markup.document(text, lambda _: None)) == [
        "main",
        "main-1",
        "main-1-1",
        "whats-__new__-größe--__init__",
    ]
    assert "id=" not in markup.markdown(text)


def test_a_link_reaches_a_heading_in_the_same_doc_or_another(page, onward):
    filler = "\n\nMore words." * 80
    onward.docs.new()
    onward.docs.write("a.md", f"[down](#Die-Größe){filler}\n\n## Die Größe\n[over](b.md#the-end)")
    onward.docs.write("b.md", f"{filler}\n\n## The end!")
    page.goto("./docs")
    page.get_by_role("link", name="a.md").first.click()
    page.get_by_role("link", name="down", exact=True).click()
    expect(page.get_by_role("heading", name="Die Größe")).to_be_in_viewport()
    page.get_by_role("link", name="over", exact=True).click()
    expect(page.get_by_role("heading", name="The end!")).to_be_in_viewport()
