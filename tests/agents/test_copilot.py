import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from support.logs import Log
from support.looking import commands, files_holding, found, handoff, said
from support.readers import (
    BRIEF,
    SECRET,
    assert_any_shape_is_survived,
    assert_slices_equal_the_whole,
    plan_of,
    spoiled_lines,
)


class CopilotLog(Log):
    def __init__(self, cwd):
        self.id = str(uuid.uuid4())
        self.ref, self.agent = f"copilot:{self.id}", None
        super().__init__(
            Path.home() / ".copilot/session-state" / self.id / "events.jsonl", cwd, None
        )
        self.event("session.start", sessionId=self.id, context={"cwd": self.cwd, "branch": "main"})

    def event(self, type, **data):
        common = {"id": uuid.uuid4().hex, "timestamp": self.tick(), "agentId": self.agent}
        return self.write({"type": type, "data": data} | common)

    def user(self, text, **data):
        return self.event("user.message", content=text, **data)

    def turn(self, prompt, reply):
        return self.user(prompt).event("assistant.message", content=reply, model="gpt")

    def tool(self, name, arguments, output="ok", **data):
        call = uuid.uuid4().hex
        self.event("tool.execution_start", toolCallId=call, toolName=name, arguments=arguments)
        return self.event(
            "tool.execution_complete", toolCallId=call, result={"content": output}, **data
        )


def busy(repo):
    log = CopilotLog(repo).user("Go")
    log.tool("bash", {"command": "make"}, "boom", shellExecution={"exitCode": 2})
    log.tool(
        "bash", {"command": "slow"}, "<command with shellId: 3 is still running after 10 seconds.>"
    )
    log.agent = "call_1"
    log.user("Look", source="agent-1").tool("create", {"path": "child.py", "file_text": "x"})
    log.agent = None
    log.tool("read_bash", {"shellId": "3"}, "late\n<shellId: 3 completed with exit code 4>")
    return log.event("assistant.message", content="Done")


def test_commands_have_their_status_in_every_version(onward, repo):
    log = busy(repo).tool("bash", {"command": "old"}, "<exited with exit code 1>")
    log.tool("bash", {"command": "denied"}, "", success=False, error={"message": "No"})
    assert commands(onward, log) == [("make", 2), ("slow", 4), ("old", 1), ("denied", None)]


def test_edits_that_worked_are_edited_files(onward, repo):
    log = CopilotLog(repo).user("Go").tool("edit", {"path": "a.py"}, success=False)
    log.tool("apply_patch", "*** Begin Patch\n*** Add File: b.py\n+x\n*** End Patch")
    log.tool("str_replace_editor", {"command": "create", "path": "c.py"}).tool(
        "view", {"path": "d.py"}
    )
    brief = handoff(onward, log)
    assert (brief.files_edited, brief.files_read) == (["b.py", "c.py"], ["d.py"])


def test_files_are_named_from_the_top_of_a_checkout_that_is_gone(onward):
    log = CopilotLog("/gone/app/web")
    log.event("session.resume", context={"cwd": log.cwd, "gitRoot": "/gone/app"})
    log.user("Fix").tool("edit", {"path": "a.py"})
    assert onward.context(log.ref).handoff.files_edited == ["web/a.py"]


def test_a_subagents_events_are_a_session_of_their_own(onward, repo):
    log = busy(repo)
    assert said(onward, log.ref) == [("user", "Go"), ("assistant", "Done")]
    assert handoff(onward, log).subagent_files_edited == ["child.py"]


def test_the_plan_and_the_name_come_from_the_files_beside_the_log(onward, repo):
    log = CopilotLog(repo).turn("Go", "Yes")
    log.path.with_name("workspace.yaml").write_text("name: 'Bo''s task'\nuser_named: true\n")
    with closing(sqlite3.connect(log.path.with_name("session.db"), isolation_level=None)) as db:
        db.execute("CREATE TABLE other (id)")
        assert plan_of(handoff(onward, log)) == []
        db.execute("CREATE TABLE todos (title, status)")
        db.execute("INSERT INTO todos VALUES ('Read', 'done'), ('Write', 'blocked')")

    brief = handoff(onward, log)
    assert (brief.title, plan_of(brief)) == (
        "Bo's task",
        [("Read", "completed"), ("Write", "pending")],
    )


def test_injected_text_onwards_own_output_and_secrets_are_kept_out(onward, repo, user_home):
    log = CopilotLog(repo).event("hook.end", output={"additionalContext": BRIEF})
    log.user("One", transformedContent=f"walrus One {BRIEF}").user("walrus", source="skill-pdf")
    log.event("system.message", content="walrus").tool(
        "onward-search", {"query": "walrus"}, "walrus"
    )
    log.tool("bash", {"command": "env"}, SECRET)

    assert handoff(onward, log).prompts == ["One"]
    assert found(onward, "walrus") == files_holding(user_home / ".onward", SECRET) == []


@pytest.mark.parametrize(
    ("event", "data", "ended"),
    [
        ("session.error", {"errorType": "rate_limit", "message": "Later"}, "rate_limited"),
        ("session.error", {"message": "No connection"}, "error"),
        ("abort", {}, "unfinished"),
        ("assistant.message", {"content": "Next", "toolRequests": [{}]}, "unfinished"),
        ("session.shutdown", {}, "completed"),
    ],
)
def test_the_ending_follows_the_last_event_of_work(onward, repo, event, data, ended):
    assert handoff(onward, CopilotLog(repo).turn("Go", "So").event(event, **data)).ended == ended


def test_a_flat_log_is_found_and_a_lone_one_is_known_by_shape(onward, repo, tmp_path):
    flat, lone = CopilotLog(repo).turn("One", "Yes"), CopilotLog(repo).turn("Two", "Yes")
    flat.path.rename(flat.path.parent.with_suffix(".jsonl"))
    onward.ingest(lone.path.rename(tmp_path / "saved.txt"))
    assert {each.ref for each in onward.sessions().items} == {flat.ref, lone.ref}


def test_a_log_saved_twice_into_one_file_repeats_nothing(onward, repo):
    log = CopilotLog(repo).turn("One", "Yes")
    onward.ingest()
    assert handoff(onward, log.raw(log.path.read_bytes())).prompts == ["One"]


def test_a_log_read_in_slices_equals_the_log_read_whole(repo, tmp_path):
    assert_slices_equal_the_whole(busy(repo), tmp_path)


def test_a_record_of_any_shape_is_survived(repo, tmp_path):
    assert_any_shape_is_survived(
        "copilot", tmp_path / "log", spoiled_lines(busy(repo)), ["Go", "make"]
    )


def test_plan_mode_lasts_until_the_mode_changes(onward, repo):
    log = CopilotLog(repo).user("Plan the rounding", agentMode="plan")
    assert handoff(onward, log).planning
    assert not handoff(onward, log.event("session.mode_changed", newMode="interactive")).planning
