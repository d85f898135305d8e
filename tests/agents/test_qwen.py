import uuid
from pathlib import Path

from onward.agents.registry import agent_named, agents
from onward.agents.sample import Sample

from support.logs import ClaudeLog, Log
from support.looking import commands, files_holding, found, handoff, said
from support.readers import (
    SECRET,
    assert_any_shape_is_survived,
    assert_slices_equal_the_whole,
    plan_of,
    spoiled_lines,
)


def printed(output, status):
    trailer = f"Error: (none)\nExit Code: {status}\nSignal: (none)\nProcess Group PGID: (none)"
    return f"Command: make\nDirectory: (root)\nOutput: {output}\n{trailer}"


class QwenLog(Log):
    def __init__(self, cwd, **fields):
        self.id, self.tip, self.fields = str(uuid.uuid4()), None, fields
        self.ref = f"qwen:{self.id}"
        super().__init__(Path.home() / f".qwen/projects/-app/chats/{self.id}.jsonl", cwd, None)

    def record(self, type, *parts, **fields):
        parent, self.tip = self.tip, uuid.uuid4().hex
        envelope = {"uuid": self.tip, "parentUuid": parent, "sessionId": self.id, "cwd": self.cwd}
        message = {"message": {"parts": parts}} if parts else {}
        fields = {"type": type, "timestamp": self.tick()} | self.fields | fields
        return self.write(envelope | message | fields)

    def turn(self, prompt, reply):
        self.record("user", {"text": prompt})
        return self.record("assistant", {"text": "Hm", "thought": True}, {"text": reply})

    def tool(self, name, arguments, shown=None, **response):
        call = {"id": self.tip, "name": name}
        self.record("assistant", {"functionCall": call | {"args": arguments}})
        answer = {"functionResponse": call | {"response": response}}
        return self.record("tool_result", answer, toolCallResult={"resultDisplay": shown})

    def event(self, name, **fields):
        event = {"event.name": f"qwen-code.{name}", "prompt_id": f"{self.id}########0"} | fields
        return self.record("system", subtype="ui_telemetry", systemPayload={"uiEvent": event})


def busy(repo):
    log = QwenLog(repo).turn("Use Postgres", "Yes")
    todos = [{"content": "Migrate", "status": "in_progress"}]
    log.tool("todo_write", {"todos": todos}, {"type": "todo_list", "todos": todos}, output="ok")
    log.tool("write_file", {"file_path": f"{repo}/db.py", "content": SECRET}, output="ok")
    log.tool("run_shell_command", {"command": "make"}, error=printed(printed("no rule", 0), 2))
    return log.event("api_error", status_code=429, error_message="Slow down")


def test_a_handoff_has_the_commands_the_plan_and_the_limit(onward, repo, user_home):
    log = busy(repo)
    assert commands(onward, log) == [("make", 2)]
    assert plan_of(handoff(onward, log)) == [("Migrate", "in_progress")]
    assert said(onward, log.ref) == [("user", "Use Postgres"), ("assistant", "Yes")]
    brief = onward.context(log.ref).text
    assert "hit a usage limit" in brief
    assert "Edited: `db.py`" in brief
    assert files_holding(user_home / ".onward", SECRET) == []


def test_its_logs_and_those_of_claude_code_are_told_apart(onward, repo, tmp_path):
    qwen, claude = busy(repo), ClaudeLog(repo).turn("One", "Yes")
    onward.ingest(qwen.path.rename(tmp_path / "a.jsonl"))
    onward.ingest(claude.path.rename(tmp_path / "b.jsonl"))
    assert {each.ref for each in onward.sessions().items} == {qwen.ref, claude.ref}
    sample = Sample(str(tmp_path / "a.jsonl"))
    assert [name for name, agent in agents().items() if agent.recognises(sample)] == ["qwen"]


def test_a_failed_side_call_is_not_how_the_session_ended(onward, repo):
    log = QwenLog(repo).turn("One", "Yes").event("api_error", status_code=429, prompt_id="title")
    assert [each.ended for each in onward.sessions().items if each.ref == log.ref] == ["completed"]


def test_what_was_rewound_or_came_from_onward_is_not_found(onward, repo):
    log = QwenLog(repo).turn("Use Postgres", "Yes")
    kept = log.tip
    log.turn("Use walrus", "Yes").record("system", subtype="rewind", parentUuid=kept)
    log.tool("tool_call", {"name": "mcp__onward__search"}, output="walrus")
    assert found(onward, "Postgres")
    assert found(onward, "walrus") == []


def test_cached_tokens_and_reasoning_count_once(repo):
    counts = {"input": 100, "output": 20, "cached_content": 60, "thoughts": 5, "total": 120}
    log = QwenLog(repo).turn("One", "Yes")
    log.event("api_response", **{f"{name}_token_count": n for name, n in counts.items()})
    [batch] = agent_named("qwen").read(str(log.path), None)
    assert [(it.input, it.output, it.cache_read) for it in batch.updates[0].usage] == [(40, 20, 60)]


def test_a_hook_is_told_how_a_command_ended():
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "make"}}
    ended = agent_named("qwen").finished_command(call | {"error": printed("no rule", 2)})
    assert ended == ("make", "no rule", 2)


def test_a_log_read_in_slices_equals_the_log_read_whole(repo, tmp_path):
    assert_slices_equal_the_whole(busy(repo), tmp_path, step=397)


def test_a_record_of_any_shape_is_survived(repo, tmp_path):
    variants = spoiled_lines(busy(repo))
    assert_any_shape_is_survived("qwen", tmp_path / "log", variants, ["Use Postgres", "make"])
