import re

from playwright.sync_api import expect

OWN = '{"theme": "dark"}\n'


def test_an_agent_is_wired_and_unwired_after_the_change_is_shown(page, user_home):
    file = user_home / ".claude/settings.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(OWN)
    page.goto("./settings")
    state = page.locator("#wiring .item", has_text="Claude Code").locator(".tag")
    expect(state).to_have_text("not wired")
    page.get_by_role("link", name="Wire Claude Code", exact=True).click()
    expect(page.locator("details", has_text="settings.json")).to_contain_text("SessionStart")
    assert file.read_text() == OWN
    page.get_by_role("button", name="Change").click()
    expect(state).to_have_text("wired")
    assert "SessionStart" in file.read_text()
    page.get_by_role("link", name="Unwire Claude Code").click()
    expect(page.locator(".line.removed", has_text="SessionStart")).to_be_visible()
    page.get_by_role("button", name="Change").click()
    expect(state).to_have_text("not wired")
    assert file.read_text() == OWN


def test_a_change_that_was_not_shown_is_not_made(served, user_home):
    address = "/settings/wiring/claude"
    seen = re.search(r'name="seen" value="(\w+)"', served.request(address).text)[1]
    file = user_home / ".claude/settings.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(OWN)
    assert served.request(address, {"seen": seen}).status == 409
    assert file.read_text() == OWN
    file.write_text("{broken")
    assert "will be left as it is" in served.request(address).text
    assert served.request("/settings/wiring/nobody").status == 400


def test_opencode_is_found_by_its_logs_alone(onward, user_home):
    def is_found():
        return next(it.installed for it in onward.settings().agents if it.name == "opencode")

    assert not is_found()
    data = user_home / ".local/share/opencode"
    data.mkdir(parents=True)
    (data / "opencode.db").touch()
    assert is_found()
