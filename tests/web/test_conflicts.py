"""Saving a form after what it edits has changed."""

import pytest
from playwright.sync_api import expect


def tabs(page, path):
    second = page.context.new_page()
    for tab in (page, second):
        tab.goto(path)
    return page, second


def text(tab):
    return tab.get_by_role("textbox", name="Text")


def save(tab):
    tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_role("link", name="Supersede", exact=True)).to_be_visible()


def save_part(tab, name):
    tab.get_by_role("button", name=name).click()
    expect(tab.locator("#toast")).to_have_text("Saved")


def expect_both(tab, button, saved, yours):
    tab.get_by_role("button", name=button).click()
    expect(tab.get_by_role("group", name="Saved meanwhile")).to_contain_text(saved)
    expect(tab.get_by_role("group", name="Yours")).to_contain_text(yours)


def make(kind, onward, repo):
    if kind == "teammate's":
        (repo / ".onward/memory").mkdir(parents=True)
        (repo / ".onward/memory/x.md").write_text("---\ntags: [old]\n---\nMoney\nis cents\n")
        return onward.memories().items[0].ref
    ref = onward.remember("Money\nis cents", tags="old").ref
    return onward.share(ref).ref if kind == "shared" else ref


@pytest.mark.parametrize("kind", ["local", "shared", "teammate's"])
def test_two_tabs_keep_each_others_edits_and_a_conflict_loses_neither(page, onward, repo, kind):
    ref = make(kind, onward, repo)
    first, second = tabs(page, f"./memory/{ref}/edit")
    first.get_by_label("Title").fill("Units")
    first.get_by_label("Tags").fill("billing")
    first.get_by_label("Stale once").fill("README.md")
    text(first).fill("Money is integer cents")
    save(first)
    second.get_by_label("Tags").fill("old, api")
    second.get_by_label("Type").select_option("decision")
    save(second)
    memory = onward.memory(ref)
    assert (memory.title, memory.content) == ("Units", "Money is integer cents")
    assert (memory.type, memory.tags, memory.files) == (
        "decision",
        ["billing", "api"],
        ["README.md"],
    )

    for tab, words in ((first, "Money is <b>Decimal</b>"), (second, "Money is float")):
        tab.goto(f"./memory/{ref}/edit")
        text(tab).fill(words)
    save(first)
    expect_both(second, "Save", "Money is <b>Decimal</b>", "Money is float")
    assert onward.memory(ref).content == "Money is <b>Decimal</b>"
    save(second)
    assert onward.memory(ref).content == "Money is float"
    if kind == "teammate's":
        (kept,) = onward.memories(status="archived").items
        expect(second.get_by_text(f"kept as the archived memory {kept.ref}")).to_be_visible()
    else:
        kept = onward.memory(ref).revisions[-2]
        expect(second.get_by_text("in the history below")).to_be_visible()
    assert kept.content == "Money is <b>Decimal</b>"


def test_a_file_changed_under_an_open_form_can_be_kept(page, onward, repo):
    ref = make("shared", onward, repo)
    file = repo / onward.memory(ref).path
    page.goto(f"./memory/{ref}/edit")
    text(page).fill("Money is float")
    page.get_by_label("Title").fill("Units")
    for old, new in (("cents", "pence"), ("pence", "pennies")):
        file.write_text(file.read_text().replace(old, new))
        expect_both(page, "Save", new, "Money is float")
    page.get_by_label("Keep this one").check()
    save(page)
    assert (onward.memory(ref).title, onward.memory(ref).content) == ("Units", "Money\nis pennies")


def test_superseding_takes_over_what_was_added_meanwhile(page, onward, repo):
    ref = make("local", onward, repo)
    page.goto(f"./memory/new?supersedes={ref}")
    onward.update(ref, importance=5, tags="old, billing")
    text(page).fill("Money is Decimal")
    save(page)
    (new,) = onward.memories().items
    assert (new.content, new.importance, new.tags) == ("Money is Decimal", 5, ["old", "billing"])


def test_an_older_settings_tab_changes_only_what_was_edited_in_it(page, onward):
    first, second = tabs(page, "./settings")
    for tab, agent in ((first, "codex"), (second, "aider")):
        tab.locator(f"[name=enabled][value={agent}]").uncheck()
        save_part(tab, "Save agents")
    assert {each.name for each in onward.settings().agents if not each.enabled} == {
        "codex",
        "aider",
    }

    second.reload()
    second.get_by_role("textbox", name="Model").fill("mine")
    onward.configure({"embedding.provider": "none", "embedding.model": "theirs"})
    expect_both(second, "Save the model", "theirs", "mine")
    save_part(second, "Save the model")
    chosen = onward.settings().config.embedding
    assert (chosen.provider, chosen.model) == ("none", "mine")


def test_leave_for_one_remote_endpoint_does_not_cover_another_tabs(page, onward):
    onward.configure({"embedding.provider": "ollama", "embedding.model": "m"})
    page.goto("./settings")
    onward.configure({"embedding.allow_remote": True})
    page.get_by_label("Endpoint URL").fill("http://gpu.invalid")
    page.get_by_role("button", name="Save the model").click()
    expect(page.get_by_role("alert")).to_contain_text("another machine")
    assert onward.settings().config.embedding.url == ""
