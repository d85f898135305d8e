import pytest
from playwright.sync_api import expect

from onward import Onward, OnwardError

from support.logs import ClaudeLog
from support.repos import commit

BY_HAND = "def subtotal(items):\n    return sum(items)\n"
ADDED = 'def shipping(weight):\n    return f"<img src=x onerror=alert({weight})>"\n'


def test_a_line_leads_from_the_navigation_to_the_message_that_wrote_it(page, onward, repo):
    commit(repo, {"shop/cart #1.py": BY_HAND, "shop/tax.py": "VAT = 20\n"})
    file = repo / "shop/cart #1.py"
    edit = {"file_path": str(file), "old_string": BY_HAND, "new_string": BY_HAND + ADDED}
    ClaudeLog(repo).user("Charge for shipping").tool("Edit", edit)
    file.write_text(BY_HAND + ADDED)
    onward.ingest()
    page.get_by_role("link", name="Files", exact=True).click()
    page.get_by_role("link", name="shop 2 files").click()
    page.get_by_label("Find a file").fill("CART")
    expect(page.locator("#entries a")).to_have_text(["cart #1.py"])
    page.locator("#entries a").click()
    expect(page.locator(".writer")).to_contain_text(["No known session", "Charge for shipping"])
    expect(page.locator(".source > div")).to_have_text((BY_HAND + ADDED).splitlines())
    page.locator(".writer a").click()
    expect(page.locator(".wanted")).to_contain_text("def shipping")
    page.locator(".wanted").get_by_role("link", name="shop/cart #1.py").click()
    expect(page.locator(".heading")).to_contain_text("2 of 4 lines")


def test_only_files_of_the_project_are_shown(served, repo):
    commit(repo, {".gitignore": "notes.txt\n"})
    outside = repo.parent / "diary.txt"
    for file in (outside, repo / "notes.txt", repo / ".git/description"):
        file.write_text("zebra\n")
    (repo / "out").symlink_to(outside)
    (repo / "in").symlink_to(repo / "notes.txt")
    for name in ("../diary.txt", outside, "out", "in", "notes.txt", ".git/description", "a%00"):
        answer = served.request(f"/files/{name}")
        assert answer.status in (200, 404) and "zebra" not in answer.text, name
    assert "notes.txt" not in served.request("/files").text


def test_a_project_with_no_folder_here_has_no_files(onward, repo):
    ClaudeLog("/gone/shop").user("Start").edit("README.md")
    onward.ingest()
    with Onward(project="/gone/shop") as elsewhere:
        assert elsewhere.files() == []
        with pytest.raises(OnwardError):
            elsewhere.attribute_lines("README.md")


def test_a_file_without_lines_says_why_and_lists_its_sessions(served, onward, repo):
    ClaudeLog(repo).user("Drop the old cart").edit("old.py")
    (repo / "logo.png").write_bytes(b"\x89PNG\0")
    onward.ingest()
    gone = served.request("/files/old.py").text
    assert "no lines to show" in gone and "Drop the old cart" in gone
    assert "binary file" in served.request("/files/logo.png").text
    assert served.request("/files/never.py").status == 404
