import pytest

from onward import Onward, OnwardError

from support.command import ask, failure, run
from support.logs import ClaudeLog
from support.looking import files_holding
from support.repos import make_repo
from support.server import server


def session(folder, *commands):
    log = ClaudeLog(folder)
    log.user("Get on with the next feature.")
    for command in commands:
        log.run(command)
    log.assistant("Done.")
    return log


@pytest.fixture
def logs(repo):
    return [session(repo, "uv run pytest") for _ in range(2)]


def test_a_lesson_keeps_its_ref_as_evidence_is_added(onward, repo, logs):
    [before] = onward.lessons().items
    session(repo).run("uv run pytest")
    logs[0].subagent("helper").run("uv run pytest")
    logs[1].fork().turn("And the docs?", "They are fine.")
    [after] = onward.lessons().items
    assert (after.ref, before.sessions, after.sessions) == (before.ref, 2, 3)
    assert any("pytest" in each.text for each in onward.show(after.evidence[0]).items)


def test_hiding_or_forgetting_a_session_takes_its_evidence_away(onward, repo, logs):
    private = session(repo, "ruff check zanzibar")
    assert len(onward.lessons().items) == 2
    onward.hide(logs[0].ref)
    onward.forget(private.ref)
    assert files_holding(onward.home, "zanzibar") == []
    assert [each.sessions for each in onward.lessons().items] == [1]


def test_the_command_line_lists_shows_remembers_and_dismisses_a_lesson(logs):
    [lesson] = ask("lessons")["items"]
    assert (lesson["kind"], lesson["text"]) == ("command", "Test: `uv run pytest`.")
    assert ask("show", lesson["ref"][:6]) == lesson
    assert lesson["text"] in run("lessons", "-", input="\ufeffPytest\r\n").stdout
    assert ask("remember", "--from", lesson["ref"])["content"] == lesson["text"]
    assert ask("forget", lesson["ref"])["forgotten"] == [lesson["ref"]]
    assert ask("lessons")["items"] == []
    assert "dismissed" in str(failure("show", lesson["ref"]))
    failure("remember", status=2)
    failure("lessons", "--kind", "nonsense", status=2)


def test_a_dismissal_outlasts_new_evidence_and_goes_with_an_export(onward, repo, logs, tmp_path):
    onward.forget(onward.lessons().items[0].ref)
    session(repo, "uv run pytest")
    assert onward.lessons().items == []
    run("export", tmp_path / "all.json")
    assert len(ask("lessons", "--home", tmp_path / "other")["items"]) == 1
    run("import", tmp_path / "all.json", "--home", tmp_path / "other")
    assert ask("lessons", "--home", tmp_path / "other")["items"] == []


def test_an_agent_gets_only_its_own_projects_lessons(onward, user_home, logs):
    session(make_repo(user_home / "code/other", "git@example.com:team/other.git"), "uv run pytest")
    own, other = onward.lessons(all_projects=True).items
    assert own.ref != other.ref
    with server() as mcp:
        listed = mcp.call("list", kind="lessons")
        assert own.ref in listed
        assert other.ref not in listed
        assert "Evidence: claude:" in mcp.call("read", ref=own.ref)
        mcp.call("read", ref=other.ref, fails=True)
        mcp.call("forget", ref=other.ref, fails=True)
        assert "Saved" in mcp.call("remember", **{"from": own.ref})
        mcp.call("forget", ref=own.ref)
    assert onward.lessons(all_projects=True).items == [other]
    with Onward() as agent, pytest.raises(OnwardError):
        agent.confine()
        agent.lessons(all_projects=True)


def test_a_brief_has_the_commands_unless_a_memory_says_the_same(onward, logs):
    assert "- Test: `uv run pytest`.\n" in onward.context().text
    onward.remember(source=onward.lessons().items[0].ref)
    assert onward.context().text.count("Test: `uv run pytest`") == 1


def test_lessons_take_at_most_200_tokens_of_a_brief(onward, repo):
    tools = ("pytest", "pylint", "mypy", "javac", "pre-commit run")
    for _ in range(2):
        session(repo, *(f"{'A' * 60}=1 {tool}" for tool in tools))
        for folder in ("a" * 90, "b" * 90):
            (repo / folder).mkdir(exist_ok=True)
            session(repo / folder, *tools)
    section = "## Learnt" + onward.context().text.partition("## Learnt")[2].partition("\n\n")[0]
    assert 400 < len(section.encode()) <= 800


def test_a_brief_that_is_out_of_time_leaves_learning_to_the_next_reader(onward, logs):
    onward.ingest()
    with Onward(catch_up_seconds=0) as hurried:
        assert "## Learnt" not in hurried.context().text
        assert len(hurried.lessons().items) == 1
        assert "## Learnt" in hurried.context().text
