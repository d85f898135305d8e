import json
import subprocess
from contextlib import closing

import apsw
import pytest

from onward.home import diagnostics

from support.command import ONWARD, ask, run
from support.logs import ClaudeLog, CodexLog
from support.looking import SHARED, eventually, needs_samples
from support.repos import git


def hook(agent, event, *options, session="new", **fields):
    payload = {"hook_event_name": event, "session_id": session, **fields}
    printed = run("hook", agent, *options, input=json.dumps(payload)).stdout
    return json.loads(printed) if printed else None


def injected(*arguments, **fields):
    return hook(*arguments, **fields)["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def cut_off(repo):
    return (
        ClaudeLog(repo)
        .user("Make returns idempotent")
        .edit("a.py")
        .run("pytest", "1 failed", 1)
        .limit()
    )


def test_a_new_session_is_briefed_with_a_line_for_the_user(cut_off):
    reply = hook("codex", "SessionStart", source="startup")
    assert reply.keys() == {"systemMessage", "hookSpecificOutput"}
    assert reply["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert "usage limit" in reply["systemMessage"]
    for fact in ("Make returns idempotent", "a.py", "pytest"):
        assert fact in reply["hookSpecificOutput"]["additionalContext"]


def test_each_host_gets_its_own_shape(cut_off, repo):
    copilot = {"sessionId": "c", "cwd": str(repo), "source": "new"}
    assert json.loads(run("hook", "copilot", input=json.dumps(copilot)).stdout).keys() == {
        "additionalContext"
    }
    cursor = {"workspace_roots": [str(repo)], "cursor_version": "3"}
    assert hook("cursor", "sessionStart", **cursor).keys() == {"additional_context"}
    assert hook("claude", "SessionStart", **cursor) is None


def test_a_host_without_a_start_hook_is_briefed_at_its_first_prompt_only(cut_off):
    assert "idempotent" in injected("gemini", "BeforeAgent", prompt="Go on")
    hook("gemini", "PreCompress", trigger="auto")
    assert hook("gemini", "BeforeAgent", prompt="And then") is None


def test_a_session_is_not_described_to_itself(cut_off, repo):
    starting = CodexLog(repo).user("Something else entirely")
    text = injected("codex", "SessionStart", session=starting.id)
    assert "idempotent" in text
    assert "entirely" not in text


def test_a_resumed_session_hears_only_of_later_work(repo):
    ClaudeLog(repo).turn("Older work", "Done")
    resumed = ClaudeLog(repo).turn("Own work", "Done").turn("More", "Done")
    assert hook("claude", "SessionStart", session=resumed.id, source="resume") is None
    CodexLog(repo, start=resumed.clock).turn("Later work", "Done")
    assert "Later work" in injected("claude", "SessionStart", session=resumed.id, source="resume")


def test_nothing_is_printed_where_there_is_nothing_to_say(repo):
    assert hook("claude", "SessionStart") is None


def test_compaction_gives_a_session_its_own_prompts_commands_and_files(cut_off, repo):
    own = ClaudeLog(repo, path=repo.parent / "elsewhere.jsonl")
    own.user("Never touch the schema").edit("b.py").run("make check", "ok").assistant("Done")
    text = injected(
        "claude", "SessionStart", session=own.id, source="compact", transcript_path=str(own.path)
    )
    assert all(fact in text for fact in ("Never touch the schema", "b.py", "make check"))
    assert "idempotent" not in text


def test_the_brief_stays_below_the_hosts_cap_in_bytes(repo, onward, user_home):
    ClaudeLog(repo).user("数据库迁移失败。" * 3000).limit()
    for number in range(40):
        onward.remember(f"决定{number}" * 100, type="decision")
    (user_home / ".onward/config.toml").write_text("[brief]\nbudget = 2000")
    assert 6_000 < len(injected("codex", "SessionStart").encode()) < 9_000


@pytest.mark.parametrize("event", ["Stop", "StopFailure", "PreCompact", "SessionEnd"])
def test_the_end_of_a_turn_takes_a_snapshot_and_reads_the_log(cut_off, repo, user_home, event):
    assert hook("claude", event, session=cut_off.id, transcript_path=str(cut_off.path)) is None
    (repo / "after.py").write_text("written while the hook is still at work")
    (snapshot,) = eventually(lambda: ask("snapshot", "list")["items"])
    assert (snapshot["session"], snapshot["transcript"]) == (cut_off.ref, str(cut_off.path))
    assert ask("replay")["files"] == ["after.py"]
    assert git(repo, "status", "--porcelain", "--ignored") == "?? after.py"


def test_a_log_is_kept_by_the_hook_before_it_is_deleted(cut_off):
    hook("claude", "Stop", "--wait")
    cut_off.path.unlink()
    assert ask("search", "idempotent")["items"]


@pytest.mark.parametrize("arguments", [[], ["nobody"], ["claude", "--what"], ["claude", "--home"]])
@pytest.mark.parametrize("payload", ["", "[1]", '{"hook_event_name": "SessionStart", "cwd": 5}'])
def test_a_bad_call_exits_with_0_in_silence(arguments, payload):
    done = run("hook", *arguments, input=payload)
    assert (done.stdout, done.stderr) == ("", "")


def test_a_locked_store_still_gives_what_it_has(cut_off, onward, user_home):
    onward.ingest()
    cut_off.user("A line that cannot be stored yet")
    with closing(apsw.Connection(str(user_home / ".onward/history.db"))) as other:
        other.execute("BEGIN IMMEDIATE")
        text = injected("codex", "SessionStart")
    assert "idempotent" in text
    assert "may be outdated" in text


def test_a_hook_whose_input_never_ends_gives_up_and_logs_it(user_home):
    with subprocess.Popen([*ONWARD, "hook", "claude"], stdin=subprocess.PIPE) as process:
        assert process.wait(timeout=60) == 0
    assert "Gave up" in diagnostics.failures(str(user_home / ".onward"))[0]


@needs_samples
def test_real_payloads_brief_at_the_start_and_nowhere_else(cut_off, repo, user_home):
    briefed = set()
    for agent in ("claude", "codex", "gemini", "copilot"):
        for file in sorted((SHARED / "logs/recorded/hook-payloads").glob(f"{agent}-*.json")):
            payload = json.loads(file.read_text())
            if isinstance(payload, dict) and "Tool" not in file.name:
                payload |= {"cwd": str(repo), "session_id": file.stem}
                if "idempotent" in run("hook", agent, "--wait", input=json.dumps(payload)).stdout:
                    briefed.add(file.stem.split("-")[1].lower())
    assert briefed == {"sessionstart", "beforeagent"}
    assert diagnostics.failures(str(user_home / ".onward")) == []


def test_a_payload_that_names_no_event_takes_a_snapshot(cut_off, repo):
    payload = {"session_id": "abc", "cwd": str(repo), "agent": "claude"}
    run("hook", "claude", "--wait", input=json.dumps(payload))
    assert len(ask("snapshot", "list")["items"]) == 1
