import time
from datetime import date

import pytest
from playwright.sync_api import expect

from onward.lessons.ledger import Ledger
from onward.provenance.stats import Group
from onward.web.views.usage import chart

from support.logs import ClaudeLog, CodexLog
from support.workbench import serving

RULE = "Never use pip"


@pytest.fixture
def taught(onward, repo):
    logs = [ClaudeLog(repo).turn(RULE, "Yes.").run("pytest", "3 passed") for _ in range(3)]
    onward.ingest()
    return logs


def test_a_lesson_is_dismissed_brought_back_and_kept(taught, page, onward):
    page.get_by_role("link", name="Lessons").click()
    commands = page.get_by_role("region", name="Commands that work")
    commands.get_by_role("button", name="Dismiss").click()
    dismissed = page.get_by_role("region", name="Dismissed")
    expect(dismissed).to_contain_text("pytest")
    assert [each.text for each in onward.lessons().items] == [RULE]
    dismissed.get_by_role("button", name="Undo").click()
    commands.get_by_role("button", name="Keep").click()
    expect(commands.get_by_role("link", name="kept as a memory")).to_be_visible()
    assert [each.content for each in onward.memories().items] == ["Test: `pytest`."]
    rules = page.get_by_role("region", name="Rules that you keep giving")
    rules.locator("summary").press("Enter")
    expect(rules.get_by_role("link")).to_have_text([RULE] * 3)
    rules.get_by_role("link").first.click()
    expect(page.locator(".wanted")).to_contain_text(RULE)


def test_additions_name_what_was_given_and_each_can_be_dismissed(taught, page, onward):
    memory = onward.remember("Money is <b>cents</b>").ref
    [rule] = onward.lessons(kind="rule").items
    ledger = Ledger.of(onward._caller.home)
    ledger.note(taught[0].ref, onward.project, "prompt", [memory, rule.ref], "x" * 40)
    ledger.note("codex:unread-1", onward.project, "start", ["m-00000000"], "")
    page.goto("./lessons/added")
    unread, given = page.locator(".addition").all()
    expect(unread).to_contain_text("no longer there")
    expect(given).to_contain_text("10 tokens")
    given.get_by_role("button", name="Money is <b>cents</b>").click()
    expect(given.get_by_role("button", name="Undo")).to_be_visible()
    assert onward.dismissals() == {memory}
    given.get_by_role("button", name="Undo").click()
    expect(given.get_by_role("button", name="Undo")).to_have_count(0)
    assert onward.dismissals() == set()
    given.get_by_role("link", name=f"lesson {RULE}").click()
    expect(page.locator(".lesson li").last).to_be_visible()
    expect(page.locator(".lesson")).to_have_count(1)


def test_read_only_shows_lessons_and_offers_no_verdict(taught):
    with serving("--read-only") as served:
        text = served.request("/lessons").text
    assert RULE in text and 'name="action"' not in text


def test_usage_charts_tokens_and_shows_limits(page, onward, repo):
    used = {"input_tokens": 1_000, "output_tokens": 2_500}
    window = {"used_percent": 93, "window_minutes": 300, "resets_at": int(time.time()) + 3_600}
    log = CodexLog(repo).turn("Go", "Done")
    log.event("token_count", info={"total_token_usage": used}, rate_limits={"primary": window})
    ClaudeLog(repo).user("Go").limit()
    onward.ingest()
    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_role("img", name="Output tokens by day")).to_be_visible()
    agents = page.get_by_role("region", name="Output tokens by agent").get_by_role("listitem")
    expect(agents).to_have_text(["Codex 2.5k", "Claude Code -"])
    expect(page.get_by_role("region", name="Limits now")).to_contain_text("93% of the")
    expect(page.get_by_role("region", name="Limits that were hit")).to_contain_text("Claude Code")
    page.get_by_label("Measure").select_option("sessions")
    expect(page.locator(".days rect")).to_have_count(2)
    page.get_by_label("Measure").select_option("cost")
    expect(page.get_by_text("The logs give no figures for this.")).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_text("All figures by day").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_days_without_work_keep_their_room_in_the_chart():
    def day(key, output):
        return Group(1, 0, output, 0, 0, None, 0, 1, 0, 0, key)

    codex = [day("2026-01-01", 5), day("2026-01-31", 2), day(None, 99)]
    drawn = chart({"codex": codex, "claude": [day("2026-01-31", 4)]}, "output")
    assert (drawn.first, drawn.width, drawn.tallest) == (date(2026, 1, 1), 31, 6)
    assert [each.place for each in drawn.days] == [0, 30]


@pytest.mark.parametrize(
    ("path", "form", "status"),
    [
        ("/usage?measure=key", None, 400),
        ("/usage?since=whenever", None, 400),
        ("/lessons/l-00000000", None, 404),
        ("/lessons", {"action": "keep"}, 400),
    ],
)
def test_a_bad_address_or_form_is_explained(served, path, form, status):
    response = served.request(path, form)
    assert response.status == status and 'role="alert"' in response.text
