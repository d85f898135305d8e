import subprocess

from playwright.sync_api import expect

from support.logs import ClaudeLog
from support.workbench import serving

TOP = "each => Math.round(each.getBoundingClientRect().top)"


def test_home_follows_new_work_and_copies_the_commands_brief(page, onward, repo):
    log = ClaudeLog(repo).user("Port the parser")
    page.reload()
    page.get_by_label("Carry on in").select_option(index=1)
    chosen = page.get_by_label("Carry on in").input_value()
    log.assistant("Begun").user("Keep the heron's tokens")
    expect(page.locator("#brief")).to_contain_text("heron")
    assert page.get_by_label("Carry on in").input_value() == chosen
    page.get_by_role("button", name="Copy the brief").click()
    assert "heron" in page.evaluate("navigator.clipboard.readText()")


def test_the_pages_brief_has_the_commands_budget(served, onward, repo):
    ClaudeLog(repo).user("Port the parser. " * 200)
    with open(f"{onward.home}/config.toml", "w") as config:
        config.write("[brief]\nbudget = 60\n")
    tokens = onward.context().tokens
    assert tokens > 60
    assert f"about {tokens:,} tokens" in served.request("/").text


def test_reading_and_other_projects_leave_the_revision_as_it_is(served, onward, repo, tmp_path):
    log = ClaudeLog(repo).turn("Port the parser", "Done")
    onward.remember("Feed the heron", type="todo")
    served.request("/")
    before = served.request("/revision").text
    ClaudeLog(tmp_path).user("Elsewhere")
    for path in ("/", "/todos", f"/sessions/{log.ref}"):
        served.request(path)
    assert served.request("/revision").text == before


def test_todos_arrive_without_wiping_what_is_typed(page, onward):
    page.goto("./todos")
    field = page.get_by_label("A new todo")
    field.fill("Half a tho")
    onward.remember("Feed the heron", type="todo")
    expect(page.locator(".todo")).to_contain_text("Feed the heron")
    expect(field).to_have_value("Half a tho")
    expect(field).to_be_focused()


def test_an_open_session_grows_without_moving_or_folding(page, repo):
    log = ClaudeLog(repo)
    for number in range(70):
        log.turn(f"Question {number}", f"Answer {number}")
    log.run("make heron", "built")
    page.goto(f"./sessions/{log.ref}")
    page.get_by_text("Answer 59").scroll_into_view_if_needed()
    page.locator("summary", has_text="make heron").click()
    read = page.get_by_text("Answer 69")
    top = read.evaluate(TOP)
    log.turn("Question 70", "Answer 70")
    expect(page.get_by_text("Answer 70")).to_be_attached()
    expected = [f"{word} {n}" for n in range(71) for word in ("Question", "Answer")]
    assert [each.strip() for each in page.locator("article .prose").all_text_contents()] == expected
    assert read.evaluate(TOP) == top
    expect(page.get_by_text("built")).to_be_visible()


def test_the_list_takes_a_new_session_in_place_and_still_shows_more(page, onward, repo):
    for number in range(70):
        ClaudeLog(repo).turn(f"Task {number}", "Done")
    onward.ingest()
    page.goto("./sessions")
    rows = page.locator("#sessions .row .lead")
    read = page.get_by_text(rows.nth(20).text_content(), exact=True)
    read.scroll_into_view_if_needed()
    top = read.evaluate(TOP)
    ClaudeLog(repo).turn("A heron arrives", "Done")
    expect(page.get_by_text("A heron arrives")).to_be_attached()
    assert read.evaluate(TOP) == top
    rows.last.scroll_into_view_if_needed()
    expect(rows).to_have_count(71)
    assert len(set(rows.all_text_contents())) == 71


def test_home_shows_other_worktrees_and_a_session_is_handed_over_from_its_page(
    page, onward, repo, tmp_path
):
    other = tmp_path / "other"
    subprocess.run(["git", "-C", repo, "worktree", "add", "-q", "-b", "side", other], check=True)
    log = ClaudeLog(other, gitBranch="side").user("Port the heron").limit()
    page.get_by_role("region", name="Other open work").get_by_role("link").click()
    page.wait_for_url("**/sessions/*")
    command = page.get_by_label("Carry on in").input_value()
    assert str(other) in command
    assert command.endswith(f"--session {log.ref}")
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_role("button", name="Reopen")).to_be_focused()
    assert onward.open_work() == []
    page.get_by_role("link", name="Show its brief").click()
    expect(page.locator("#brief")).to_contain_text("Port the heron")
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_role("button", name="Close")).to_be_visible()
    assert [each.session.ref for each in onward.open_work()] == [log.ref]


def test_a_page_says_when_the_server_is_gone_and_carries_on_after_a_restart(page, onward):
    with serving() as first:
        page.goto(first.address)
        page.get_by_role("link", name="Todos", exact=True).click()
        page.get_by_label("A new todo").fill("Half a tho")
    expect(page.locator("#not-live")).to_contain_text("out of date")
    onward.remember("Feed the heron", type="todo")
    with serving("--port", str(first.port)) as second:
        page.context.new_page().goto(second.address)
        expect(page.locator(".todo")).to_contain_text("Feed the heron")
        expect(page.locator("#not-live")).to_be_hidden()
        expect(page.get_by_label("A new todo")).to_have_value("Half a tho")
        page.get_by_role("link", name="Feed the heron").click()
        expect(page.get_by_role("link", name="Supersede")).to_be_visible()


def test_more_hits_follow_though_the_ranking_has_changed(page, onward, repo):
    for number in range(60):
        onward.remember(f"A heron was seen at pond {number}")
    page.goto("./search?q=heron")
    onward.remember("Heron heron")
    hits = page.locator("#hits > a[data-stop]")
    while (shown := hits.count()) < 61:
        hits.last.scroll_into_view_if_needed()
        expect(hits).not_to_have_count(shown)
    expect(hits).to_have_count(61)
    assert len(set(hits.evaluate_all("all => all.map(each => each.pathname)"))) == 61
