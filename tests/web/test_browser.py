from pathlib import Path

from playwright.sync_api import expect

from support.logs import ClaudeLog

HOSTILE = """\
<script>window.owned = 1</script> <img src=x onerror="window.owned = 1">
![pixel](http://tracker.invalid/p.png) [click](javascript:window.owned=1)
[data](data:text/html,x) <iframe src="http://tracker.invalid"></iframe> {{ 7 * 7 }} zebra

```"><img src=x onerror="window.owned=1">
</code></pre><svg onload="window.owned=1">
```
"""


def test_search_follows_the_typing_and_a_hit_opens_at_its_message(page, onward, repo):
    log = ClaudeLog(repo)
    for number in range(200):
        log.turn(f"Step {number}", "We dropped Redis for row locks" if number == 150 else "Done")
    onward.remember("Redis is gone", type="decision")
    onward.ingest()
    page.keyboard.press("/")
    page.wait_for_url("**/search")
    page.get_by_role("searchbox").press_sequentially("redis")
    expect(page.locator("#hits mark")).to_have_text(["Redis", "Redis"])
    assert page.url.endswith("/search?q=redis")
    page.get_by_label("Kind").select_option("history")
    expect(page.locator("#hits a")).to_have_count(1)
    for key in ("Escape", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".wanted")).to_contain_text("row locks")
    expect(page.locator(".wanted")).to_be_in_viewport()
    assert page.evaluate("[...CSS.highlights.get('found')].map(String)") == ["Redis"]


def test_a_session_of_5000_messages_opens_in_part_and_reads_to_its_end(page, onward, repo):
    log = ClaudeLog(repo)
    for number in range(2_500):
        log.turn(f"Question {number}", f"Answer {number}")
    onward.ingest()
    page.goto(f"./sessions/{log.ref}")
    messages = page.locator("article .prose")
    while (shown := messages.count()) < 5_000:
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        expect(messages).not_to_have_count(shown)
    expected = [f"{word} {n}" for n in range(2_500) for word in ("Question", "Answer")]
    assert [each.strip() for each in messages.all_text_contents()] == expected
    page.goto(f"./sessions/{log.ref}/171")
    assert messages.count() < 300
    while (earlier := page.get_by_text("Earlier messages")).count():
        shown = messages.count()
        earlier.click()
        expect(messages).not_to_have_count(shown)
    texts = [each.strip() for each in messages.all_text_contents()]
    assert texts == expected[: len(texts)]


def test_the_reader_folds_calls_shows_failures_and_nests_subagents(page, repo):
    log = ClaudeLog(repo).user("Fix it").run("ls", "quiet.txt").edit("a.py")
    log.subagent("scout").turn("Look around", "Found the culprit")
    log.run("pytest", "1 failed", 1).assistant("Try:\n```python\nreturn 1\n```")
    page.goto(f"./sessions/{log.ref}")
    expect(page.get_by_text("1 failed")).to_be_visible()
    expect(page.get_by_text("quiet.txt")).to_be_hidden()
    expect(page.locator(".line.added")).to_have_text("+b")
    expect(page.locator(".prose pre")).to_have_text("return 1")
    expect(page.locator(".t-k")).to_have_text("return")
    page.locator(".subagent > summary").click()
    expect(page.get_by_text("Found the culprit")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_text("Export as Markdown").click()
    assert "> Fix it" in Path(download.value.path()).read_text()


def test_keys_move_through_the_list_and_the_conversation(page, repo):
    for name in ("Older", "Newer"):
        ClaudeLog(repo).user(name).run("ls", f"{name}.txt").assistant("Listed")
    page.goto("./sessions")
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/sessions/claude:*")
    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Older.txt")).to_be_visible()
    for key in ("h", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Newer")


def test_a_hit_deep_in_a_long_output_is_scrolled_to(page, repo):
    ClaudeLog(repo).user("Build").run("make", "fine\n" * 60 + "zebra\n" + "fine\n" * 60, 1)
    page.goto("./search?q=zebra")
    page.locator("#hits a").click()
    page.wait_for_url("**/sessions/**")
    assert page.locator(".wanted .output").evaluate("box => box.scrollTop") > 500


def test_hostile_markup_stays_text_on_every_page(page, served, onward, repo):
    log = ClaudeLog(repo).turn(HOSTILE, HOSTILE).run(HOSTILE, HOSTILE, 1).limit()
    memory = onward.remember(HOSTILE, type="todo", tags=['"><img src=x>'])
    onward.docs.new()
    onward.docs.write("README.md", HOSTILE, message=HOSTILE)
    for path in (
        *("/", "/search?q=zebra script", "/search?q=<script>", "/todos", "/timeline", "/docs"),
        *(f"/sessions/{log.ref}", "/memory", f"/memory/{memory.ref}", f"/memory/{memory.ref}/edit"),
    ):
        page.goto(f".{path}")
        assert "<script>" in page.locator("main").text_content(), path
        assert page.evaluate("window.owned") is None
        planted = "main :is(script, img, iframe, [onload], [href^=javascript], [href^=data])"
        assert page.locator(planted).count() == 0, path
    assert all(url.startswith(served.origin) for url in page.requests_made)


def test_home_copies_the_continue_command_and_the_theme_is_kept(page, repo):
    ClaudeLog(repo).user("Fix the totals").limit()
    page.reload()
    assert "token" not in page.url
    page.get_by_label("Carry on in").select_option(label="Codex")
    page.get_by_role("button", name="Copy the continue command").click()
    expect(page.get_by_role("status")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"cd {repo} && onward continue codex"
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_no_page_is_wider_than_a_phone(page, onward, repo):
    log = ClaudeLog(repo).turn("x" * 400, "```\n" + "y" * 400 + "\n```").run("z" * 400, "", 1)
    onward.remember("w" * 400, type="todo")
    page.set_viewport_size({"width": 375, "height": 700})
    for path in ("/", f"/sessions/{log.ref}", "/todos", "/timeline", "/sources", "/settings"):
        page.goto(f".{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
