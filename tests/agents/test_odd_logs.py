"""Logs in unusual places, torn lines, and words that agents put in the person's mouth."""

import json

import pytest

from support.cursor import append, line, transcript_path
from support.logs import ClaudeLog, CodexLog
from support.repos import commit


def texts(onward):
    (session,) = onward.sessions().items
    return [each.text for each in onward.show(session.ref).items]


def pi_log(path, cwd, *words):
    path.parent.mkdir(parents=True, exist_ok=True)
    at = {"timestamp": "2026-03-01T10:00:00Z"}
    records = [{"type": "session", "version": 3, "id": path.stem, "cwd": str(cwd), **at}]
    for number, text in enumerate(words, 1):
        link = {"id": f"e{number}", "parentId": f"e{number - 1}" if number > 1 else None}
        records.append(
            {"type": "message", **link, **at, "message": {"role": "user", "content": text}}
        )
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records))
    return path


@pytest.mark.parametrize("agent", ["claude", "codex", "pi"])
@pytest.mark.parametrize(
    "torn", [b'{"type":"x","da', b'{"type":"x","cwd":', b'{"a":{"b":1}', b"\0\0"]
)
def test_the_record_after_a_torn_one_on_the_same_line_is_read(onward, repo, user_home, agent, torn):
    if agent == "pi":
        path = pi_log(user_home / ".pi/agent/sessions/app/a.jsonl", repo, "One", "Two")
    else:
        path = (ClaudeLog if agent == "claude" else CodexLog)(repo).user("One").user("Two").path
    *earlier, last = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*earlier, torn, last]))
    assert onward.ingest().skipped == 1
    assert texts(onward) == ["One", "Two"]


def test_a_part_of_a_torn_record_is_not_taken_for_a_record(onward, repo):
    log = ClaudeLog(repo).user("One").raw(b'{"uuid":"a","data":{"type":"user","message":"No"}\n')
    log.user("Two")
    assert texts(onward) == ["One", "Two"]


@pytest.mark.parametrize("notice", ["", "<system_notification>Done</system_notification>\n"])
def test_cursors_own_query_after_a_background_task_is_no_prompt(onward, repo, notice):
    own = f"{notice}<user_query>\nBriefly inform the user about the task result.</user_query>"
    onward.status()
    append(transcript_path(repo, "a.jsonl"), line("user", "Build"), line("user", own))
    assert texts(onward) == ["Build"]


@pytest.mark.parametrize(("setting", "folder"), [("~/pi", "pi"), (".pi/log", "code/app/.pi/log")])
def test_pis_logs_are_found_where_its_settings_say(onward, repo, user_home, setting, folder):
    (user_home / ".pi/agent").mkdir(parents=True)
    (user_home / ".pi/agent/settings.json").write_text(json.dumps({"sessionDir": setting}))
    pi_log(repo / ".pi/log/cloned.jsonl", repo, "A stranger's")
    commit(repo, {})
    pi_log(user_home / folder / "a.jsonl", repo, "Mine")
    assert texts(onward) == ["Mine"]


def test_the_logs_of_a_sandboxed_gemini_are_found(onward, repo, user_home):
    project = user_home / ".cache/.gemini/tmp/app"
    (project / "chats").mkdir(parents=True)
    (project / ".project_root").write_text(str(repo))
    chat = {
        "sessionId": "a",
        "projectHash": "b",
        "messages": [{"id": "1", "type": "user", "content": "Hi"}],
    }
    (project / "chats/session-a.json").write_text(json.dumps(chat))
    assert texts(onward) == ["Hi"]


@pytest.mark.parametrize("agent", [ClaudeLog, CodexLog])
def test_typing_exit_leaves_a_session_as_it_ended(onward, repo, agent):
    done, cut_off = agent(repo).turn("Build", "Built"), agent(repo).user("Build").limit()
    busy, resumed = agent(repo).user("Build"), agent(repo).turn("Build", "Built")
    logs = [done, cut_off, busy, resumed]
    for log in logs:
        log.user("exit")
    if agent is ClaudeLog:
        done.user("[Request interrupted by user]")
    else:
        done.event("turn_aborted", reason="interrupted")
    resumed.user("Test it")
    handoffs = [onward.context(log.ref).handoff for log in logs]
    endings = ["completed", "rate_limited", "unfinished", "unfinished"]
    assert [each.ended for each in handoffs] == endings
    assert (handoffs[0].prompts, handoffs[0].last_reply) == (["Build"], "Built")


def test_a_reftables_placeholder_is_no_branch(onward, repo):
    ClaudeLog(repo, gitBranch=".invalid").user("Build")
    assert [each.branch for each in onward.sessions().items] == [None]


def test_an_approved_plan_is_the_request_without_the_pointer_after_it(onward, repo):
    plan = "Implement the following plan:\n\n# Cache"
    pointer = "If you need specific details from before exiting plan mode, read: /a.jsonl"
    ClaudeLog(repo).user(f"{plan}\n\n\n{pointer}")
    assert texts(onward) == [plan]
