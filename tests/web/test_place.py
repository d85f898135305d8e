import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from onward.present.facts import project_name

from support.logs import ClaudeLog

IS_AT = "([element, top]) => Math.abs(element.getBoundingClientRect().top - top) < 2"
MARK_IS_SEEN = """() => [...CSS.highlights.get('found') ?? []].some((range) => {
    const { left, top } = range.getBoundingClientRect();
    const seen = document.caretRangeFromPoint(left + 2, top + 2);
    return String(range).startsWith('zebra') && seen?.startContainer === range.startContainer
        && Math.abs(seen.startOffset - range.startOffset) < 2;
})"""


def scroll_to(page, wanted, items):
    """Returns how far down the window it ends up."""
    while not wanted.count():
        shown = items.count()
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        expect(items).not_to_have_count(shown)
    wanted.evaluate("element => element.scrollIntoView({block: 'center'})")
    return wanted.bounding_box()["y"]


def expect_at(page, wanted, top):
    page.wait_for_function(IS_AT, arg=[wanted.element_handle(), top])


def test_reload_and_back_return_to_the_message_being_read(page, onward, repo):
    log = ClaudeLog(repo)
    for number in range(200):
        log.turn(f"Question {number}.", "Answer")
        if number == 148:
            log.run("ls", "unfolded.txt")
    onward.ingest()
    page.goto(f"./sessions/{log.ref}/3")
    wanted = page.get_by_text("Question 150.")
    scroll_to(page, wanted, page.locator("article"))
    page.locator(".call > summary").click()
    top = wanted.bounding_box()["y"]
    page.reload()
    expect_at(page, wanted, top)
    expect(page.get_by_text("unfolded.txt")).to_be_visible()
    page.locator("#to-todos").click()
    page.wait_for_url("**/todos")
    page.go_back()
    expect_at(page, wanted, top)


def test_back_returns_to_the_hit_that_was_opened(page, onward, repo):
    for number in range(70):
        ClaudeLog(repo).turn(f"Zebra {number}", "Done")
    onward.ingest()
    page.goto("./search?q=zebra")
    wanted = page.locator(".hit").nth(62)
    top = scroll_to(page, wanted, page.locator(".hit"))
    wanted.click()
    page.wait_for_url("**/sessions/**")
    page.go_back()
    expect_at(page, wanted, top)
    expect(wanted).to_be_focused()


def test_the_switcher_waits_for_enter_and_keeps_the_question(page, onward, repo):
    ClaudeLog(repo).turn("Here", "Done")
    for owner in ("home", "work"):
        ClaudeLog(f"/far/{owner}/zoo").turn(f"A zebra at {owner}", "Done")
    onward.ingest()
    page.goto("./search")
    page.get_by_role("searchbox").first.fill("zebra")
    page.get_by_label("Kind").select_option("history")
    page.wait_for_url("**kind=history")
    switcher = page.get_by_label("Project", exact=True)
    assert switcher.locator("option").all_text_contents()[1:] == ["home: zoo", "work: zoo"]
    switcher.focus()
    for name in ("home", "work"):
        page.keyboard.press("ArrowDown")
        expect(page.locator("#toast")).to_have_text(f"Press Enter to open {name}: zoo")
    assert not any("project=" in url for url in page.requests_made)
    page.keyboard.press("Enter")
    expect(page.locator(".hit mark")).to_have_count(1)
    expect(page.locator(".hit")).to_contain_text("at work")
    expect(page.get_by_label("Kind")).to_have_value("history")


@pytest.mark.parametrize(
    "names",
    [
        {"github.com/a/api": "github.com: api", "gitlab.com/a/api": "gitlab.com: api"},
        {"/a/x/api": "a/x: api", "/b/x/api": "b/x: api", "/a/y/api": "y: api", "/a/ui": "ui"},
    ],
)
def test_projects_of_one_name_are_told_apart(names):
    assert {each: project_name(each, names) for each in names} == names


def test_after_back_docs_names_the_branch_that_it_shows(page, onward):
    onward.docs.new()
    trunk = onward.docs.status().trunk
    onward.docs.explore("idea")
    page.goto(f"./docs?branch={trunk}")
    page.get_by_label("on branch").select_option(index=1 - page.evaluate("branch.selectedIndex"))
    page.wait_for_url("**idea")
    page.go_back()
    expect(page.get_by_label("on branch")).to_have_value(trunk)


def test_a_hit_opens_on_the_passage_that_matched(page, onward, repo):
    text = "A crossing.\n\n" + "Filler.\n\n" * 150 + "The **zebra** crossing.\n\n" + "End.\n\n" * 60
    wide = "crossing\n" + "fine\n" * 90 + "pad " * 200 + "zebra crossing\n"
    ClaudeLog(repo).turn("Tell me", text)
    ClaudeLog(repo).user("Build").run("make", wide, 1)
    onward.docs.new()
    onward.docs.write("road.md", text, message="Add a road")
    for number in range(3):
        page.goto("./search?q=zebra crossing")
        page.locator(".hit").nth(number).click()
        page.wait_for_url("**mark=*")
        page.wait_for_function(MARK_IS_SEEN)


def test_a_search_keeps_to_dates_and_a_branch_and_says_how_it_matched(page, onward, repo):
    for day, branch in ((5, "main"), (15, "stripes"), (25, "main")):
        start = datetime(2025, 3, day, 12, tzinfo=UTC)
        ClaudeLog(repo, start=start, gitBranch=branch).turn(f"Zebra of day {day}", "Done")
    page.goto("./search?q=zebra")
    hits = page.locator(".hit > :last-child")
    expect(page.locator("#method")).to_have_text("Matched by words only")
    page.get_by_label("Time").select_option(label="Between dates")
    page.get_by_label("To", exact=True).fill("2025-03-20")
    expect(hits).to_have_count(2)
    page.get_by_label("From", exact=True).fill("2025-03-10")
    expect(hits).to_have_text(["Zebra of day 15"])
    page.reload()
    expect(page.get_by_label("To", exact=True)).to_have_value("2025-03-20")
    page.get_by_label("Time").select_option(label="Any time")
    expect(hits).to_have_count(3)
    page.get_by_label("Branch").fill("stripes")
    expect(hits).to_have_text(["Zebra of day 15"])
    page.goto("./search?q=zebra giraffe okapi antelope")
    expect(page.locator(".hit .tag").first).to_have_text("weak match")


def test_a_subagent_that_starts_between_two_pages_is_shown_once(served, onward, repo):
    log = ClaudeLog(repo)
    for number in range(70):
        log.turn(f"Question {number}", "Answer")
        if number == 59:
            log.subagent("scout").turn("Look around", "Found it")
            log.clock += timedelta(minutes=1)
    pages = [served.request(f"/sessions/{log.ref}?from={first}").text for first in (1, 121)]
    assert [len(re.findall("data-nested", each)) for each in pages] == [1, 0]
