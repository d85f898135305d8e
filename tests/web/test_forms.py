"""Changing things in a real browser."""

from playwright.sync_api import expect

from support.logs import ClaudeLog, CodexLog
from support.repos import commit
from support.workbench import serving


def press(page, name):
    page.get_by_role("button", name=name).click()


def test_a_message_becomes_a_memory_that_is_edited_superseded_and_forgotten(page, onward, repo):
    log = CodexLog(repo).turn("Which unit?", "Money is cents")
    page.goto(f"./sessions/{log.ref}")
    page.get_by_text("Remember this").last.click()
    page.get_by_label("Type").select_option("decision")
    press(page, "Save")
    page.get_by_role("link", name="Edit").click()
    page.wait_for_url("**/edit")
    page.get_by_label("Text").fill("Money is integer cents")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".line.added")).to_have_text("+Money is integer cents")
    memory = onward.memory(onward.memories().items[0].ref)
    assert (memory.type, len(memory.revisions)) == ("decision", 2)
    assert memory.source.startswith(f"{log.ref}/")
    page.get_by_role("link", name="Supersede").click()
    page.get_by_label("Text").fill("Money is Decimal")
    press(page, "Save")
    page.get_by_text("Forget…").click()
    press(page, "Forget for good")
    expect(page.get_by_text("Nothing here")).to_be_visible()
    assert [each.status for each in onward.memories(status="all").items] == ["superseded"]


def test_remember_this_takes_only_what_is_selected(page, repo):
    log = ClaudeLog(repo).turn("Which unit?", "I looked. **Money is cents**, it turns out.")
    page.goto(f"./sessions/{log.ref}")
    page.locator("article strong").select_text()
    page.get_by_text("Remember this").last.click()
    expect(page.get_by_label("Text")).to_have_value("Money is cents")


def test_a_refused_form_keeps_what_was_typed(page, onward):
    page.goto("./memory/new")
    for text, reason in (("x" * 30_000, "20,000 characters"), ("é" * 200_000, "too much text")):
        page.get_by_label("Text").fill(text)
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text(reason)
        assert page.get_by_label("Text").input_value() == text
    page.goto("./settings")
    page.get_by_label("Provider").select_option("ollama")
    for url, reason in (("ftp://x", "http(s) URL"), ("http://gpu.invalid", "another machine")):
        page.get_by_label("Endpoint URL").fill(url)
        press(page, "Save the model")
        expect(page.get_by_role("alert")).to_contain_text(reason)
        expect(page.get_by_label("Endpoint URL")).to_have_value(url)
    assert onward.settings().config.embedding.provider == "onnx"


def test_a_draft_outlives_a_restart(page, onward):
    with serving() as first:
        page.goto(first.address)
        page.goto(f"{first.origin}{first.prefix}/memory/new")
    page.get_by_label("Text").fill("Worth keeping")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Onward has stopped")
    with serving("--port", str(first.port)) as second:
        page.context.new_page().goto(second.address)
        press(page, "Save")
        expect(page.get_by_role("link", name="Edit")).to_be_visible()
    assert [each.content for each in onward.memories().items] == ["Worth keeping"]


def test_todos_move_without_losing_the_focus_or_a_half_typed_one(page, onward):
    page.goto("./todos")
    box = page.get_by_label("A new todo")
    box.fill("Round once")
    box.press("Enter")
    expect(page.get_by_role("region", name="Pending")).to_contain_text("Round once")
    expect(box).to_be_focused()
    expect(box).to_be_empty()
    box.fill("Half a tho")
    for button, column in (("Start", "In progress"), ("Done", "Done"), ("Reopen", "Pending")):
        press(page, f"{button} : Round once")
        expect(page.get_by_role("region", name=column)).to_contain_text("Round once")
    expect(page.get_by_role("link", name="Round once")).to_be_focused()
    expect(box).to_have_value("Half a tho")


def test_two_points_of_the_timeline_replay_in_either_order(page, onward, repo):
    onward.save_snapshot()
    commit(repo, {"between.py": ""}, "Just right")
    onward.save_snapshot()
    commit(repo, {"after.py": ""}, "Too late")
    page.goto("./timeline")
    replay = page.get_by_role("region", name="Replay")
    expect(replay).to_contain_text("Too late")
    page.locator(".snapshot [name=since]").first.check()
    page.locator(".snapshot [name=until]").last.check()
    page.wait_for_url("**/timeline?since=*&until=*")
    expect(replay.locator(".entry")).to_contain_text(["Just right", "between.py"])
    expect(replay).not_to_contain_text("Too late")
