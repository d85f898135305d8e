"""Lines of Claude Code's logs that are not what they seem."""

import json

import pytest

from onward.agents.registry import agent_named

from support.command import run
from support.logs import ClaudeLog
from support.readers import assert_slices_equal_the_whole
from support.repos import git, make_repo
from support.server import server

NOTICE = "<task-notification>\n<status>completed</status>\n</task-notification>\n"


def said(onward, ref):
    return [each.text for each in onward.show(ref).items]


def chained(log, *turns):
    for prompt, reply in turns:
        log.user(prompt, parentUuid=log.records()[-1]["uuid"] if log.path.exists() else None)
        log.assistant(reply)
    return log


def moved(log, folder):
    log.user(f"<command-name>/cd</command-name><command-args>{folder}</command-args>")
    log.cwd = str(folder)
    return log


@pytest.mark.parametrize(
    ("copied", "changed"), [((2, 4), {}), ((2, 6), {"slug": "x"}), ((0, 4), {"parentUuid": None})]
)
def test_lines_that_are_written_again_change_nothing(onward, repo, tmp_path, copied, changed):
    log = chained(ClaudeLog(repo), ("p1", "r1"), ("p2", "r2"), ("p3", "r3"))
    onward.ingest()
    for record in log.records()[slice(*copied)]:
        log.write(record | changed)
    chained(log, ("p4", "r4"))
    assert said(onward, log.ref) == ["p1", "r1", "p2", "r2", "p3", "r3", "p4", "r4"]
    assert_slices_equal_the_whole(log, tmp_path, step=701)


@pytest.mark.parametrize(
    ("line", "typed"),
    [
        (f"{NOTICE}Full transcript available at: /tmp/a b.output", []),
        (f"{NOTICE}Read the output file to retrieve the result: C:\\t\\a\n" * 2, []),
        (f"{NOTICE}Full transcript available at: /tmp/a\n\nNow ship it", ["Now ship it"]),
        (
            "Another Claude session sent a message:\n<teammate-message>a</teammate-message>\nSo",
            [],
        ),
        ("Look at: /tmp/a", ["Look at: /tmp/a"]),
    ],
)
def test_notifications_and_other_sessions_messages_are_not_prompts(onward, repo, line, typed):
    log = ClaudeLog(repo).turn("Build", "Built").user(line)
    assert said(onward, log.ref) == ["Build", "Built", *typed]


@pytest.mark.parametrize(
    ("answers", "typed"),
    [("(No answer provided)", []), ("Answer: Redis\n  User notes: v7\nonly", ["Redis\nv7\nonly"])],
)
def test_of_a_wish_to_clarify_only_the_answers_are_the_persons(onward, repo, answers, typed):
    refusal = (
        "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"
        "The user wants to clarify these questions.\n\n    Questions asked:\n"
        f'- "Which store?"\n  {answers}\n- "When?"\n  (No answer provided)'
    )
    log = ClaudeLog(repo).user("Cache it").tool("AskUserQuestion", {}, refusal, error=True)
    assert said(onward, log.ref) == ["Cache it", *typed]


def test_each_repository_gets_its_own_part_of_a_session_that_moved(onward, repo, monkeypatch):
    other = make_repo(repo.parent / "billing", "git@example.com:team/billing.git")
    log = moved(ClaudeLog(repo).turn("Tame the walrus", "Tamed"), other)
    log.user("Invoice the narwhal").edit("invoice.py").limit()
    log.write({"type": "ai-title", "aiTitle": "The walrus and the narwhal"})
    assert not onward.search("narwhal").items
    assert onward.context().handoff.ended == "completed"
    moved(log, repo).turn("Feed it", "Fed")
    assert said(onward, log.ref) == ["Tame the walrus", "Tamed", "Feed it", "Fed"]
    monkeypatch.chdir(other)
    with server() as connection:
        brief = connection.call("context")
        assert all(each in brief for each in ("narwhal", "invoice.py", "usage limit"))
        assert "walrus" not in brief
        assert "Tame" not in connection.call("search", query="walrus")
    (part,) = onward.search("narwhal", all_projects=True).items
    resumed = agent_named("claude").resume_arguments(part.session.partition(":")[2])
    assert resumed == ["--resume", log.id]


def test_a_move_to_a_subfolder_or_a_worktree_leaves_one_session(onward, repo):
    (repo / "src").mkdir()
    git(repo, "worktree", "add", repo.parent / "side")
    log = moved(ClaudeLog(repo).turn("One", "1"), repo / "src").turn("Two", "2")
    moved(log, repo.parent / "side").turn("Three", "3")
    assert [each.ref for each in onward.sessions(all_projects=True).items] == [log.ref]


def test_logs_in_the_folder_of_2025_are_found(onward, repo, user_home):
    log = ClaudeLog(repo, path=user_home / ".config/claude/projects/app/a.jsonl").turn("Hi", "Yes")
    assert said(onward, log.ref) == ["Hi", "Yes"]


def test_a_moved_session_is_recapped_and_kept_by_its_own_part(onward, repo):
    other = make_repo(repo.parent / "billing", "git@example.com:team/billing.git")
    log = moved(ClaudeLog(repo).turn("Tame the walrus", "Tamed"), other).turn("Bill it", "Billed")
    assert f"stays: claude:cd1-{log.id[:8]}" in run("forget", log.ref, "--yes").stderr
    log.user("Invoice the narwhal")
    assert not onward.search("walrus", all_projects=True).items
    event = {"hook_event_name": "SessionStart", "source": "compact", "session_id": log.id}
    recap = run("hook", "claude", input=json.dumps(event | {"cwd": str(other)}))
    assert "narwhal" in recap.stdout
