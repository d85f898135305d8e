import re
from html import unescape
from pathlib import Path

from onward import Onward

from support.logs import ClaudeLog
from support.repos import commit, make_repo

SECTIONS = ("", "search", "sessions", "memory", "todos", "timeline", "docs", "sources", "settings")


def text_of(html):
    return unescape(re.sub("<[^>]+>", "", html))


def test_an_empty_home_says_what_to_do_next(served):
    pages = {name: served.request(f"/{name}") for name in SECTIONS}
    assert {each.status for each in pages.values()} == {200}
    assert "onward setup" in pages[""].text
    assert "onward docs new" in pages["docs"].text
    assert "onward import" in pages["sources"].text


def test_every_link_leads_to_a_page(served, onward, repo):
    log = ClaudeLog(repo).user("Fix the totals").edit("a.py").run("pytest", "1 failed", 1).limit()
    log.subagent("scout").turn("Look around", "Nothing here")
    old = onward.remember("Use floats", files=["README.md"], source=f"{log.ref}/1")
    onward.remember("Use cents", supersedes=old.ref)
    onward.remember("Round once", type="todo")
    onward.save_snapshot()
    onward.docs.new()
    onward.docs.write("plans/a b#1?.md", "# Plan", branch="idea")
    onward.docs.explore("idea")
    seen, waiting = set(), ["/", "/search?q=totals"]
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            answer = served.request(path)
            assert answer.status == 200, path
            links = map(unescape, re.findall(r'href="(/[^"#]*)', answer.text))
            waiting += links
            assert all(each.startswith(served.prefix) for each in waiting[2:])
    assert len(seen) > 30


def test_home_shows_the_brief_exactly_as_an_agent_gets_it(served, onward, repo):
    ClaudeLog(repo).user("Fix <b>the</b> *totals*").run("pytest", "1 failed", 1).limit()
    shown = re.search(r'(?s)<pre id="brief"[^>]*>(.*?)</pre>', served.request("/").text)[1]
    assert text_of(shown) == onward.context().text


def test_a_wrong_address_gets_a_page_that_says_why(served):
    for path, status, words in (
        ("/sessions/claude:nothing", 404, "No session"),
        ("/memory/m-0", 404, "No memory"),
        ("/memory?type=decisoin", 400, "Choose from"),
        ("/sessions?from=x", 400, "whole number"),
        ("/search?q=a&since=soon", 400, "Cannot read"),
        ("/?project=nowhere", 404, "No folder or project"),
        ("/export/%22", 404, "No session"),
        ("/timeline?since=soon", 400, "Cannot read"),
        ("/?project=a%00b", 404, "No folder or project"),
    ):
        answer = served.request(path)
        assert (answer.status, words in answer.text) == (status, True), path


def test_a_refused_memory_comes_back_in_its_form(served, onward):
    answer = served.request("/memory/new", {"content": "Keep me", "files": "missing.py"})
    assert answer.status == 400
    assert "There is no file" in answer.text
    assert "Keep me</textarea>" in answer.text
    assert onward.memories().items == []


def test_a_nul_in_any_argument_is_answered(served, onward):
    onward.docs.new()
    for path in ("/docs?diff=", "/docs?branch=", "/docs/", "/timeline?until=", "/search?q="):
        assert served.request(f"{path}a%00b").status < 500, path


def test_what_a_change_had_to_say_is_shown_once(served, onward):
    ref = onward.remember("Money is cents").ref
    for path, form, words in (
        ("/memory/new", {"content": "Money is cents"}, "remembered already"),
        (f"/memory/{ref}", {"action": "share"}, "Commit .onward/memory/"),
    ):
        following = served.request(path, form).getheader("location")
        assert words in served.request(following).text
        assert words not in served.request(following).text


def test_a_title_that_starts_the_text_is_offered_for_editing(served, onward):
    ref = onward.remember("Money is cents", title="Money").ref
    assert 'name="title" value="Money"' in served.request(f"/memory/{ref}/edit").text


def test_a_ref_of_another_project_is_shown_in_that_project(served, user_home):
    folder = make_repo(user_home / "other", "git@example.com:team/other.git")
    with Onward(cwd=folder) as other:
        paths = [
            f"/memory/{other.remember('Theirs').ref}",
            f"/timeline/{other.save_snapshot().ref}",
        ]
    for path in [*paths, f"/sessions/{ClaudeLog(folder).turn('Hello', 'Hi').ref}"]:
        moved = served.request(path).getheader("location")
        assert moved.endswith("team%2Fother")
        assert served.request(moved).status == 200


def test_a_message_read_among_all_projects_is_remembered_in_its_own(served, user_home):
    log = ClaudeLog(make_repo(user_home / "other", "git@example.com:team/other.git"))
    page = served.request(f"/sessions/{log.turn('Hello', 'Hi').ref}?all=1").text
    assert "/memory/new?project=example.com%2Fteam%2Fother&" in page


def test_where_the_folder_is_gone_the_continue_command_names_the_session(served, user_home):
    log = ClaudeLog(user_home / "gone").user("Fix it").limit()
    page = served.request(served.request(f"/sessions/{log.ref}").getheader("location")).text
    home = served.request(re.search(r'href="(/\w+/\?project=[^"]*)', page)[1]).text
    assert f'"onward continue codex --session {log.ref}"' in home


def test_editing_a_stale_memory_does_not_confirm_it(served, onward, repo):
    ref = onward.remember("Read it first", files=["README.md"]).ref
    (repo / "README.md").write_text("Changed")
    served.request(f"/memory/{ref}/edit", {"content": "Read it twice", "files": "README.md"})
    assert (onward.memory(ref).content, onward.memory(ref).stale) == ("Read it twice", True)
    served.request(f"/memory/{ref}", {"action": "confirm"})
    assert not onward.memory(ref).stale


def test_settings_keep_the_comments_in_the_config(served, onward, user_home):
    other = onward.init(make_repo(user_home / "other")).project
    config = Path(onward.home, "config.toml")
    config.write_text("# Mine\n[Embedding]\nprovider = 'none'  # for now\n")
    served.request("/settings", {"part": "agents", "enabled": ["claude"]})
    served.request("/settings", {"part": "embedding", "provider": "ollama", "model": 'a"b'})
    served.request("/settings", {"part": "projects", "exclude": other})
    assert served.request("/settings", {"part": "embedding", "provider": "x"}).status == 400
    settings = onward.settings()
    assert [each.name for each in settings.agents if each.enabled] == ["claude"]
    assert settings.config.embedding.model == 'a"b'
    assert "# Mine" in config.read_text() and "# for now" in config.read_text()
    assert [each.project for each in onward.projects().items if each.excluded] == [other]


def test_the_timeline_replays_only_what_lies_between_two_points(served, onward, repo):
    commit(repo, {"before.py": ""}, "Too early")
    start = onward.save_snapshot().ref
    commit(repo, {"between.py": "x = 1\n"}, "Just right")
    onward.remember("Decided meanwhile")
    end = onward.save_snapshot().ref
    commit(repo, {"after.py": ""}, "Too late")
    onward.remember("Decided later")
    replay = onward.replay(snapshot=start, until=end)
    assert ([each.subject for each in replay.commits], replay.files) == (
        ["Just right"],
        ["between.py"],
    )
    assert [each.content for each in replay.memories] == ["Decided meanwhile"]
    shown = served.request(f"/timeline?since={start}&until={end}").text.partition('id="replay"')[2]
    assert "+x = 1" in shown
    assert "after.py" not in shown
