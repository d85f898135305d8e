import json
import time
from pathlib import Path

import pytest

from onward.agents.contract import application_folder
from onward.agents.registry import agent_named, recognise

from support.command import run
from support.logs import ClaudeLog, Log
from support.looking import commands, files_holding, found, handoff, said
from support.readers import SECRET, assert_any_shape_is_survived, plan_of, spoiled_lines

OVER = {"result": {"usage": {"promptTokens": 90, "completionTokens": 7}}}


def user_folder():
    return Path(application_folder("Code"), "User")


class Chat(Log):
    ref = "vscode:one"

    def __init__(self, cwd):
        storage = user_folder() / "workspaceStorage/abc"
        super().__init__(storage / "chatSessions/one.jsonl", cwd, None)
        (storage / "workspace.json").write_text(json.dumps({"folder": cwd.as_uri()}))
        self.state = {"version": 3, "responderUsername": "Copilot", "sessionId": "one"}
        self.write({"kind": 0, "v": self.state | {"requests": []}})

    def ask(self, text, *response, **fields):
        request = {"requestId": text, "timestamp": int(time.time()) * 1000 - 3_600_000}
        request |= {"message": {"text": text}, "response": response} | fields
        return self.write({"kind": 2, "k": ["requests"], "v": [request]})


def tool(name, data, **fields):
    call = {"kind": "toolInvocationSerialized", "toolId": name, "toolCallId": "c"}
    return call | {"toolSpecificData": data} | fields


def terminal(command, status=None, output="", **fields):
    data = {"kind": "terminal", "commandLine": {"original": command}}
    data |= {"terminalCommandState": {"exitCode": status}}
    return tool("run_in_terminal", data | {"terminalCommandOutput": {"text": output}}, **fields)


def busy(repo):
    file = {"scheme": "file", "path": str(repo / "db.py")}
    steps = [{"title": "Port", "status": "in-progress"}, {"title": "Test", "status": "not-started"}]
    return Chat(repo).ask(
        "Use Postgres",
        {"kind": "thinking", "value": "walrus"},
        tool("manage_todo_list", {"kind": "todoList", "todoList": steps}),
        {"value": "\n```\n"},
        {"kind": "textEditGroup", "uri": file, "edits": [[{"text": SECRET}]], "done": True},
        {"value": "\n```\n"},
        terminal("make", 2, "no rule"),
        terminal("make clean", isConfirmed={"type": 5}),
        {"value": "I changed "},
        {"kind": "inlineReference", "inlineReference": file},
        **OVER,
    )


def test_a_chat_is_handed_off(onward, repo, user_home):
    log = busy(repo)
    brief = handoff(onward, log)
    assert said(onward, log.ref) == [("user", "Use Postgres"), ("assistant", "I changed `db.py`")]
    assert plan_of(brief) == [("Port", "in_progress"), ("Test", "pending")]
    assert commands(onward, log) == [("make", 2), ("make clean", None)]
    assert (brief.commands[-1].state, brief.ended) == ("refused", "completed")
    assert found(onward, "walrus") == files_holding(user_home / ".onward", SECRET) == []
    assert (onward.stats().totals.input, onward.stats().totals.output) == (90, 7)
    assert recognise(str(log.path)).name == "vscode"


def test_a_reply_that_is_replaced_as_it_arrives_is_stored_once(onward, repo):
    log = Chat(repo).ask("Go", {"value": "Ha"}, modelState={"value": 0})
    assert handoff(onward, log).ended == "unfinished"
    log.write({"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [{"value": "Half way"}]})
    log.write({"kind": 1, "k": ["requests", 0, "modelState"], "v": {"value": 1}}).raw(b'{"kind"')
    assert handoff(onward, log).ended == "completed"
    assert said(onward, log.ref) == [("user", "Go"), ("assistant", "Half way")]


@pytest.mark.parametrize(
    ("fields", "ended"),
    [
        ({"isCanceled": True, **OVER}, "unfinished"),
        ({"modelState": {"value": 2}}, "unfinished"),
        ({"result": {"errorDetails": {"message": "No", "isQuotaExceeded": True}}}, "rate_limited"),
        ({"result": {"errorDetails": {"message": "Server error"}}}, "error"),
    ],
)
def test_the_ending_follows_the_last_request(onward, repo, fields, ended):
    assert handoff(onward, Chat(repo).ask("Go", {"value": "So"}, **fields)).ended == ended


def test_a_document_is_read_unless_lines_carry_it_on(onward, repo):
    log = Chat(repo)
    request = {"message": {"text": "Old walrus"}, "timestamp": time.time()}
    log.path.with_suffix(".json").write_text(json.dumps(log.state | {"requests": [request]}))
    assert found(onward, "walrus") == []
    log.path.unlink()
    assert len(found(onward, "walrus")) == 1


def test_a_record_of_any_shape_is_survived(repo, tmp_path):
    assert_any_shape_is_survived(
        "vscode", tmp_path / "log", spoiled_lines(busy(repo)), ["Use Postgres", "make"]
    )


def test_setup_adds_the_server_only_where_copilot_has_run():
    user_folder().mkdir(parents=True)
    assert not agent_named("vscode").is_installed()
    (user_folder() / "globalStorage/github.copilot-chat").mkdir(parents=True)
    run("setup", "--yes", "--no-model")
    server = json.loads((user_folder() / "mcp.json").read_text())["servers"]["onward"]
    assert (server["type"], server["args"][-3:]) == ("stdio", ["serve", "--agent", "vscode"])
    assert "hook vscode" in (Path.home() / ".copilot/hooks/onward-vscode.json").read_text()
    assert not agent_named("copilot").is_installed()


def test_of_the_hooks_that_hosts_share_only_a_hosts_own_answers(repo):
    ClaudeLog(repo).user("Feed the pelican").edit("fish.py")
    start = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(repo)}
    assert run("hook", "vscode", input=json.dumps(start)).stdout == ""

    copy = user_folder() / "workspaceStorage/abc/GitHub.copilot-chat/transcripts/new.jsonl"
    payload = json.dumps(start | {"transcript_path": str(copy)})
    assert [run("hook", each, input=payload).stdout for each in ("claude", "copilot")] == ["", ""]
    reply = json.loads(run("hook", "vscode", input=payload).stdout)
    assert "pelican" in reply["hookSpecificOutput"]["additionalContext"]
