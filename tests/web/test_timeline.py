from playwright.sync_api import expect

from support.logs import ClaudeLog
from support.repos import commit, git


def test_discarded_edits_show_as_reverted_and_deleted(page, onward, repo):
    (repo / "README.md").write_text("Edited\n")
    (repo / "draft.txt").write_text("A draft\n")
    first = onward.save_snapshot().ref
    git(repo, "checkout", "README.md")
    (repo / "draft.txt").unlink()
    second = onward.save_snapshot().ref
    for points in (f"since={first}", f"since={first}&until={second}"):
        page.goto(f"./timeline?{points}")
        expect(page.locator(".entry")).to_have_text(["README.md reverted", "draft.txt deleted"])
    page.locator(".entry").get_by_role("link", name="README.md").click()
    expect(page.locator("h1")).to_have_text("Files / README.md")


def test_a_diff_up_to_a_snapshot_says_that_it_lacks_what_was_uncommitted(served, onward, repo):
    first = onward.save_snapshot().ref
    (repo / "README.md").write_text("Edited\n")
    second = onward.save_snapshot().ref
    note = "The diff leaves out uncommitted files"
    assert note in served.request(f"/timeline?since={first}&until={second}").text
    assert note not in served.request(f"/timeline?since={first}").text


def test_a_replay_tells_each_day_and_marks_what_is_no_longer_so(page, onward, repo):
    ClaudeLog(repo).user("Add a cache").edit("cache.py").assistant("The cache is in.")
    old = onward.remember("Use Redis", type="decision")
    onward.remember("Use row locks", supersedes=old.ref)
    (repo / "README.md").write_text("Edited\n")
    (repo / "new.txt").write_text("Untracked\n")
    onward.ingest()
    page.goto("./timeline")
    expect(page.locator(".entry", has_text="Use Redis")).to_contain_text("superseded")
    expect(page.locator(".entry", has_text="Use row locks")).not_to_contain_text("superseded")
    expect(page.locator(".line.file")).to_have_text(["README.md", "new.txt"])
    page.locator(".journal").get_by_role("link", name="Add a cache").click()
    expect(page.locator(".wanted")).to_contain_text("Add a cache")


def test_a_past_end_keeps_the_first_commit_and_says_what_is_left_out(page, repo, monkeypatch):
    git(repo, "checkout", "--orphan", "past")
    for day, subject in enumerate(("Begin", "Add the cart", "Drop the cart"), 1):
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, f"2025-03-0{day}T12:00:00Z")
        (repo / "cart.py").unlink(missing_ok=True)
        commit(repo, {} if day == 3 else {"cart.py": subject}, subject)
    page.goto("./timeline")
    page.locator(".event", has_text="Add the cart").get_by_label("From").check()
    page.locator(".event", has_text="Drop the cart").get_by_role("radio").last.check()
    replay = page.locator("#replayed")
    expect(replay).to_contain_text("Uncommitted changes are left out")
    expect(replay).to_contain_text("Add the cart")
    expect(replay.locator(".entry", has_text="cart.py")).to_have_text("cart.py deleted")
