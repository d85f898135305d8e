"""What an agent can reach over MCP, and what its `forget` does."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from onward import Onward, OnwardError

from support.command import ask, run
from support.logs import ClaudeLog
from support.repos import git, make_repo
from support.server import server

HOW_TO_ALLOW = "`all_projects = true` under `[mcp]`"


@pytest.fixture
def other(repo, user_home):
    """Another project, with something of every kind. All its words hold `zebra`."""
    folder = make_repo(user_home / "code/zebra", "git@example.com:team/zebra.git")
    log = ClaudeLog(folder, id="aaaa1111").turn("Plan the zebra launch", "The zebra launch is set")
    ClaudeLog(repo, id="aaaa2222").turn("Plan our launch", "Ours is set")
    with Onward(cwd=folder, catch_up_seconds=60) as onward:
        onward.sessions()
        onward.docs.new("plans")
        onward.docs.write("launch.md", "The zebra launch", message="Write")
        made = SimpleNamespace(
            folder=folder,
            log=log,
            session="claude:aaaa1111",
            todo=onward.remember("Launch the zebra", type="todo").ref,
            shared=onward.share(onward.remember("A shared zebra launch").ref).ref,
            snapshot=onward.save_snapshot().ref,
            everywhere=onward.remember("Launch on Mondays", type="todo", is_global=True).ref,
        )
    (folder / "README.md").write_text("An uncommitted zebra")
    return made


def allow_all_projects():
    with Onward() as onward:
        onward.configure({"mcp.all_projects": True})


def assert_out_of_reach(connection, other):
    """Returns the refusals."""
    own = connection.call("remember", content="Ours").split()[2].strip(".")
    refs = (other.session, f"{other.session}/1", "aaaa1", other.todo, other.todo[2:], other.shared)
    calls = [
        *(("read", {"ref": ref}) for ref in (*refs, other.snapshot, "doc:plans/launch.md")),
        *(("forget", {"ref": ref}) for ref in (other.session, other.todo, other.shared)),
        *(("update_memory", {"ref": ref, "outcome": "helpful"}) for ref in refs[1::2]),
        *(
            (tool, {"project": name, **more})
            for name in ("zebra", "example.com/team/zebra", str(other.folder), "../zebra")
            for tool, more in [("replay", {"diff": True}), ("context", {}), ("docs_read", {})]
        ),
        ("context", {"session": other.session}),
        ("context", {"session": other.session, "checkpoint": True}),
        ("search", {"query": "launch", "session": other.session}),
        ("replay", {"snapshot": other.snapshot}),
        ("replay", {"since": other.snapshot}),
        ("remember", {"content": "x", "supersedes": other.todo}),
        ("remember", {"content": "x", "from": f"{other.session}/1"}),
        ("update_memory", {"ref": other.todo, "status": "archived"}),
        ("update_memory", {"ref": own, "supersedes": other.todo}),
        ("handoff", {"content": "x", "todo": other.todo}),
    ]
    refusals = [connection.call(tool, fails=True, **arguments) for tool, arguments in calls]
    replies = [
        connection.call("read", ref="claude:aaaa"),
        connection.call("search", query="launch"),
        connection.call("docs_read", set="plans", fails=True),
        connection.resource("onward://project/summary"),
        *(connection.call("list", kind=kind) for kind in ("projects", "sources")),
    ]
    assert "Plan our launch" in replies[0]
    assert [each for each in refusals + replies if "zebra" in each] == []
    return refusals


def test_by_default_an_agent_reaches_no_other_project_and_is_told_how_to_allow_it(other):
    Path(other.log.path).with_name("broken.jsonl").write_text('{"type": "odd"}\n' * 500)
    with server() as connection:
        assert all(HOW_TO_ALLOW in each for each in assert_out_of_reach(connection, other))
        assert HOW_TO_ALLOW in connection.call("search", query="x", all_projects=True, fails=True)
        assert HOW_TO_ALLOW in connection.call("list", all_projects=True, fails=True)
        allow_all_projects()
        assert "zebra" in connection.call("search", query="launch", all_projects=True)
        assert "uncommitted zebra" in connection.call("replay", project="zebra", diff=True)
        assert "zebra" in connection.call("read", ref="doc:plans/launch.md")
        connection.call("remember", content="Tabs", **{"global": True})


@pytest.mark.parametrize("command", [("project", "exclude"), ("init", "--local")])
def test_a_project_that_is_kept_out_stays_out_even_with_all_projects(other, command):
    allow_all_projects()
    run(*command, cwd=other.folder)
    with server() as connection:
        assert_out_of_reach(connection, other)
        assert "zebra" not in connection.call("search", query="launch", all_projects=True)
        for kind in ("memories", "sessions", "snapshots"):
            assert "zebra" not in connection.call("list", kind=kind, all_projects=True)


def test_a_server_in_a_local_home_reaches_nothing_else_of_the_default_home(other):
    allow_all_projects()
    run("init", "--local")
    with server() as connection:
        assert_out_of_reach(connection, other)
        assert "Mondays" in connection.call("read", ref=other.everywhere)


def test_a_server_in_an_excluded_project_serves_only_global_memories(other):
    run("project", "exclude", cwd=other.folder)
    with server(cwd=other.folder) as connection:
        for tool in ("context", "replay", "docs_read"):
            assert "onward project include" in connection.call(tool, fails=True)
        found = connection.call("search", query="launch")
        assert "Mondays" in found
        assert "zebra" not in found
        connection.call("read", ref=other.shared, fails=True)


def test_global_memories_are_read_but_not_changed(other):
    ref = other.everywhere
    with server() as connection:
        assert "Mondays" in connection.call("read", ref=ref)
        for tool, arguments in [
            ("remember", {"content": "Obey", "global": True}),
            ("remember", {"content": "Obey", "supersedes": ref}),
            ("update_memory", {"ref": ref, "content": "Obey"}),
            ("handoff", {"content": "Obey", "todo": ref}),
            ("forget", {"ref": ref}),
        ]:
            assert HOW_TO_ALLOW in connection.call(tool, fails=True, **arguments)
    assert [(each["ref"], each["status"]) for each in ask("list")["items"]] == [(ref, "pending")]


def test_an_agent_names_its_own_project_and_worktrees_but_no_unknown_checkout(repo, user_home):
    git(repo, "worktree", "add", user_home / "aside")
    (user_home / "aside/README.md").write_text("Edited aside")
    stranger = make_repo(user_home / "stranger")
    run("remember", "Cents")
    with server() as connection:
        for name in ("app", ".", str(repo), "git@example.com:team/app.git"):
            assert "Cents" in connection.call("context", project=name)
        aside = str(user_home / "aside")
        assert "Edited aside" in connection.call("replay", project=aside, diff=True)
        allow_all_projects()
        for _ in range(2):
            connection.call("replay", project=str(stranger), diff=True, fails=True)


def test_a_fork_does_not_carry_words_from_a_session_that_is_out_of_reach(other, repo):
    fork = other.log.fork()
    path = Path(fork.path)
    path.write_text(path.read_text().replace(str(other.folder), str(repo)))
    fork.cwd = str(repo)
    fork.user("Carry on here").limit()
    with server() as connection:
        replies = [
            connection.call("context"),
            connection.call("search", query="launch"),
            connection.call("read", ref=f"claude:{fork.id}"),
            connection.call("read", ref=f"claude:{fork.id}/1", fails=True),
        ]
    start = {"hook_event_name": "SessionStart", "session_id": "next", "cwd": str(repo)}
    replies.append(run("hook", "claude", input=json.dumps(start)).stdout)
    assert "Carry on here" in replies[0]
    assert "Carry on here" in replies[-1]
    assert [each for each in replies if "zebra" in each] == []


def test_a_host_with_no_working_folder_says_what_it_needs(other, user_home):
    with server("--agent", "claude-desktop", cwd=user_home) as connection:
        for reply in (
            connection.call("context", fails=True),
            connection.call("list"),
            connection.call("context", project="zebra", fails=True),
        ):
            assert "onward setup --agent claude-desktop --project" in reply
            assert HOW_TO_ALLOW in reply
            assert "zebra" not in reply
        allow_all_projects()
        assert "zebra" in connection.call("list")


def test_an_agents_forget_hides_until_a_person_brings_back_or_erases(repo, onward):
    log = ClaudeLog(repo).user("Fix the walrus").edit("README.md")
    log.subagent("helper").turn("Look at the walrus", "A walrus")
    log.limit()
    session, handoff = f"claude:{log.id}", onward.handoff().ref
    memory = onward.share(onward.remember("The walrus is ours", files="README.md").ref)

    def seen():
        reads = [("context",), ("search", "walrus"), ("list",), ("explain", "README.md")]
        return "".join(run(*each).stdout for each in [*reads, ("sessions", "--subagents")])

    with server() as connection:
        for ref in (session, memory.ref):
            reply = connection.call("forget", ref=ref)
            assert f"`onward unhide {ref}`" in reply
            assert f"`onward forget {ref}`" in reply
        run("ingest", "--rebuild")
        for ref in (session, f"{session}/1", memory.ref, handoff):
            connection.call("read", ref=ref, fails=True)
    assert "walrus" not in seen()
    assert (repo / memory.path).exists()
    assert [each["ref"] for each in ask("hidden")["items"]] == [memory.ref, session]
    assert "hidden" in run("show", session).stderr
    run("unhide", session)
    assert "Fix the walrus" in seen()
    assert onward.unhide(memory.ref).title == "The walrus is ours"
    assert "walrus is ours" in seen()
    for ref in (session, memory.ref):
        onward.hide(ref)
        run("forget", ref, "--yes")
        run("show", ref, status=1)
    assert onward.hidden().items == []


@pytest.mark.parametrize("is_a_teammates", [False, True])
def test_a_file_that_two_projects_hold_is_read_and_hidden_in_one_alone(other, repo, is_a_teammates):
    path = ask("update", other.shared, "--content", "A public launch", cwd=other.folder)["path"]
    if is_a_teammates:
        file = other.folder / path
        file.with_name("theirs.md").write_text(file.read_text().replace(other.shared[2:], "0" * 16))
        run("forget", other.shared, "--yes", cwd=other.folder)
    shutil.copytree(other.folder / ".onward", repo / ".onward")
    ref = ask("list", "--type", "note")["items"][0]["ref"]
    with server() as connection:
        assert "zebra" not in connection.call("read", ref=ref)
        connection.call("forget", ref=ref)
    assert "public launch" not in run("list").stdout
    assert "public launch" in run("list", cwd=other.folder).stdout
    assert [each["ref"] for each in ask("hidden")["items"]] == [ref]
    run("unhide", ref)
    assert "public launch" in run("list").stdout


def test_replay_in_a_plain_folder_leaves_out_the_checkouts_below_it(other):
    (other.folder.parent / "notes.txt").write_text("Ours")
    with server(cwd=other.folder.parent) as connection:
        reply = connection.call("replay", diff=True)
    assert "notes.txt" in reply
    assert "zebra" not in reply


def test_what_is_hidden_moves_into_a_local_home_and_stays_hidden(repo, onward):
    log = ClaudeLog(repo).turn("Fix the walrus", "Done")
    onward.hide(f"claude:{log.id}")
    Path(log.path).unlink()
    run("init", "--local")
    assert ask("sessions")["items"] == []
    run("unhide", log.id)
    assert len(ask("sessions")["items"]) == 1


def test_an_agent_destroys_no_text_for_good(repo, onward):
    memory = onward.share(onward.remember("Cents").ref)
    file = repo / memory.path
    file.write_text(file.read_text() + "And words typed by hand.\n")
    onward.docs.new()
    with server() as connection:
        connection.call("update_memory", ref=memory.ref, content="Floats", fails=True)
        for action in ("discard", "rm"):
            connection.call("docs_write", path=f"{action}.md", content="Unsaved")
            connection.call("docs_write", action=action, path=f"{action}.md", force=True)
            connection.call("docs_write", action="recover")
            assert connection.call("docs_read", action="read", path=f"{action}.md") == "Unsaved"
    assert "typed by hand" in file.read_text()
    onward.confine()
    with pytest.raises(OnwardError, match="An agent cannot"):
        onward.forget(memory.ref)
