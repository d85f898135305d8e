"""What the pages say about memories and todos is whole and true."""

import pytest
from playwright.sync_api import expect

from onward.web import markup

from support.logs import ClaudeLog

LONG = " ".join(f"étape{number}" for number in range(1_500))


def press(page, name):
    page.get_by_role("button", name=name).click()


@pytest.mark.parametrize("render", [markup.inline, markup.markdown])
@pytest.mark.parametrize(
    "text",
    ["Delete *.pyc and src/*/build", "Lint **/*.py and src/**/x", "2*3*4", "*_test.go or test_*"],
)
def test_a_glob_keeps_its_asterisks(render, text):
    assert text in render(text)


def test_emphasis_is_still_emphasis():
    html = markup.markdown("*Never* commit **.env** or **dist/**")
    assert "<em>Never</em> commit <strong>.env</strong> or <strong>dist/</strong>" in html


def test_the_board_shows_who_took_a_todo_and_what_was_finished_last(page, onward, repo):
    log = ClaudeLog(repo).turn("Clean up", "On it")
    onward.ingest()
    todo = onward.remember("Delete *.pyc and src/*/build", type="todo")
    onward.start_todo(todo.ref, session=log.ref)
    for number in range(50):
        onward.finish_todo(onward.remember(f"Chore {number}", type="todo").ref)
    page.goto("./todos")
    page.get_by_role("link", name="taken by claude:").click()
    expect(page.get_by_text("On it")).to_be_visible()
    page.go_back()
    page.get_by_role("region", name="In progress").get_by_role("button", name="Done").click()
    expect(page.get_by_role("region", name="Done").get_by_role("link").first).to_have_text(
        todo.content
    )


def test_the_board_neither_adds_a_duplicate_nor_starts_a_replaced_todo(page, onward):
    todo = onward.remember("Use Redis", type="todo")
    page.goto("./todos")
    page.get_by_label("A new todo").fill("Use Redis")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("already on the board")
    expect(page.locator("#toast")).to_be_empty()
    new = onward.remember("Use SQLite", supersedes=todo.ref)
    page.goto(f"./memory/{todo.ref}")
    press(page, "Put back in force")
    expect(page.locator("#toast")).to_contain_text("first archive")
    assert [each.ref for each in onward.memories().items] == [new.ref]


def test_a_stale_memory_stays_stale_and_its_replacement_starts_clean(page, onward, repo):
    for name in ("a.py", "b.py"):
        (repo / name).write_text("one")
    old = onward.remember("Use Redis", title="Redis", tags="cache", files="a.py")
    (repo / "a.py").unlink()
    page.goto(f"./memory/{old.ref}/edit")
    page.get_by_label("Stale once").fill("a.py\nb.py")
    press(page, "Save")
    expect(page.get_by_text("Since this was saved: a.py deleted.")).to_be_visible()
    page.get_by_role("link", name="Supersede").click()
    for label, value in (("Text", "Use SQLite"), ("Tags", ""), ("Stale once", "")):
        page.get_by_label(label).fill(value)
    press(page, "Save")
    expect(page.get_by_text("What replaced what")).to_be_visible()
    [new] = onward.memories().items
    assert (new.title, new.tags) == ("Use SQLite", [])


def test_a_long_selection_or_plan_is_remembered_whole_and_by_nobody_else(page, onward, repo):
    log = ClaudeLog(repo).turn("Plan it", f"See **{LONG}** here")
    log.tool("ExitPlanMode", {"plan": f"First {LONG}"})
    page.goto(f"./sessions/{log.ref}")
    page.locator("article strong").select_text()
    page.locator("article").get_by_text("Remember this").last.click()
    expect(page.get_by_label("Text")).to_have_value(LONG)
    page.goto(f"./sessions/{log.ref}")
    page.locator("details.call summary").click()
    page.locator("details.call").get_by_text("Remember this").click()
    press(page, "Save")
    expect(page.get_by_role("region", name="Source")).not_to_contain_text("Claude Code")
    [saved] = onward.memories().items
    assert (saved.content, saved.agent) == (f"First {LONG}", None)


def test_the_export_is_the_whole_session(served, onward, repo):
    log = ClaudeLog(repo).turn("Inherited question", "Inherited answer")
    fork = log.fork()
    fork.turn("Go on", "Going")
    fork.run("make zebra", "striped output")
    fork.tool("ExitPlanMode", {"plan": f"First {LONG}"})
    fork.subagent("scout").turn("Look around", "Found a giraffe")
    exported = served.request(f"/export/{fork.ref}").text
    for part in ("Inherited answer", "make zebra", "striped output", LONG, "Found a giraffe"):
        assert part in exported
