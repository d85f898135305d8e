"""Writers of small logs in the agents' formats."""

import itertools
import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

# Logs made within one millisecond must still be in the order they were made in.
IN_ORDER = itertools.count()


class Log:
    def __init__(self, path, cwd, start):
        self.path = Path(path)
        self.cwd = str(cwd)
        self.clock = start or datetime.now(UTC) - timedelta(hours=2, milliseconds=-next(IN_ORDER))
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def tick(self):
        self.clock += timedelta(seconds=1)
        return self.clock.isoformat()

    def raw(self, data):
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def write(self, record):
        return self.raw(json.dumps(record).encode() + b"\n")

    def records(self):
        return [json.loads(line) for line in self.path.read_bytes().splitlines()]


class ClaudeLog(Log):
    def __init__(self, cwd, *, id=None, start=None, path=None, **fields):
        self.id = id or str(uuid.uuid4())
        self.ref = f"claude:{self.id}"
        self.fields = fields
        folder = Path.home() / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(cwd))[-200:]
        super().__init__(path or folder / f"{self.id}.jsonl", cwd, start)

    def record(self, type, **fields):
        common = {"uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": self.cwd}
        return self.write(
            {"type": type, "timestamp": self.tick(), **common, **self.fields, **fields}
        )

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, text, stop="end_turn", **fields):
        content = [{"type": "text", "text": text}]
        return self.record("assistant", message={"content": content, "stop_reason": stop}, **fields)

    def turn(self, prompt, reply):
        return self.user(prompt).assistant(reply)

    def tool(self, name, arguments, result="ok", *, error=False, **fields):
        call = f"toolu_{uuid.uuid4().hex}"
        block = {"type": "tool_use", "id": call, "name": name, "input": arguments}
        self.record("assistant", message={"content": [block], "stop_reason": "tool_use"})
        if result is None:
            return self
        answer = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": error}
        return self.user([answer], **fields)

    def run(self, command, output="", exit=0):
        result = None if exit is None else f"Exit code {exit}\n{output}" if exit else output
        return self.tool("Bash", {"command": command}, result, error=bool(exit))

    def spelled(self, path):
        return f"{self.cwd}/{path}"

    def edit(self, path, **outcome):
        arguments = {"file_path": self.spelled(path), "old_string": "a", "new_string": "b"}
        return self.tool("Edit", arguments, **outcome)

    def read(self, path):
        return self.tool("Read", {"file_path": self.spelled(path)})

    def injected(self, text):
        attachment = {"type": "hook_additional_context", "content": [text]}
        return self.record("attachment", attachment=attachment)

    def limit(self):
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": "Come back later"}]}
        return self.record("assistant", message=message, isApiErrorMessage=True, error="rate_limit")

    def subagent(self, name):
        path = self.path.with_suffix("") / f"subagents/agent-{name}.jsonl"
        fields = {"isSidechain": True, "agentId": name}
        return type(self)(self.cwd, id=self.id, start=self.clock, path=path, **fields)

    def fork(self, marked=True):
        fork = ClaudeLog(self.cwd, start=self.clock + timedelta(minutes=1))
        for record in self.records():
            mark = {"requestSessionId": self.id} if marked and record["type"] == "assistant" else {}
            fork.write(record | {"sessionId": fork.id} | mark)
        return fork


class CodexLog(Log):
    def __init__(self, cwd, *, id=None, start=None, path=None, paginated=True, **meta):
        self.id = id or str(uuid.uuid4())
        self.ref = f"codex:{self.id}"
        self.paginated = paginated
        name = f".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-{self.id}.jsonl"
        super().__init__(path or Path.home() / name, cwd, start)
        mode = {"history_mode": "paginated"} if paginated else {}
        self.record("session_meta", id=self.id, cwd=self.cwd, **mode, **meta)

    def record(self, kind, /, **payload):
        return self.write({"timestamp": self.tick(), "type": kind, "payload": payload})

    def event(self, type, **fields):
        return self.record("event_msg", type=type, **fields)

    def item(self, type, **fields):
        return self.event("item_completed", item={"type": type, **fields})

    def model(self, type, **fields):
        return self.record("response_item", type=type, **fields)

    def message(self, role, text):
        return self.model("message", role=role, content=[{"type": "input_text", "text": text}])

    def user(self, text):
        self.event("task_started").message("user", text)
        if self.paginated:
            return self.item("UserMessage", content=[{"type": "text", "text": text}])
        return self.event("user_message", message=text)

    def assistant(self, text, phase="final_answer"):
        if self.paginated:
            self.item("AgentMessage", content=[{"type": "Text", "text": text}], phase=phase)
        else:
            self.event("agent_message", message=text, phase=phase)
        return self.message("assistant", text)

    def turn(self, prompt, reply):
        return self.user(prompt).assistant(reply).event("task_complete", last_agent_message=reply)

    def call(self, name, arguments, output=None):
        call = f"call_{uuid.uuid4().hex}"
        self.model("function_call", name=name, call_id=call, arguments=json.dumps(arguments))
        return self.model("function_call_output", call_id=call, output=output) if output else self

    def script(self, source, call="script"):
        return self.model("custom_tool_call", name="exec", call_id=call, input=source)

    def ran(self, command, exit=0, output="", **fields):
        fields |= {"id": f"exec-{uuid.uuid4()}", "exit_code": exit, "aggregated_output": output}
        return self.item("CommandExecution", command=["/bin/bash", "-lc", command], **fields)

    def limit(self):
        error = {"message": "Come back later", "codex_error_info": "usage_limit_exceeded"}
        return self.event("task_complete", error=error)
