"""Claude Code's and Codex's logs as plain steps, and the places at which to cut them.

Nothing here comes from Onward, so that a fault in its readers cannot hide in its score.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_INJECTED = re.compile(r"\s*(?:$|<|\[Request interrupted|This session is being continued)")
_EXIT = re.compile(r'(?m)(?:^Exit code:? |^Process exited with code |"exit_code": ?)(-?\d+)')
_PATCHED = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)")


@dataclass
class Step:
    kind: str
    """`request`, `reply`, `run`, `edit` or `other`."""
    line: int
    text: str
    answered: int | None = None
    """The line of its latest result."""
    output: str = ""
    exit: int | None = None
    written: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)


class Cut(NamedTuple):
    lines: int
    """How many lines of the log are kept."""
    before: list[Step]
    after: list[Step]
    """The rest of the turn."""


class _Log:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.line = 0
        self._calls: dict[str, Step] = {}

    def add(self, kind: str, text: str, call: str = "", **facts: Any) -> None:
        if kind != "request" or not _INJECTED.match(text):
            self._calls[call] = step = Step(kind, self.line, text, **facts)
            self.steps.append(step)

    def answer(self, call: str, output: str, exit: int | None) -> None:
        if step := self._calls.get(call):
            step.answered, step.output, step.exit = self.line, step.output + output, exit
            if process := re.search(r"running with session ID (\d+)", output):
                self._calls[process[1]] = step

    def claude(self, record: dict) -> None:
        if record.get("isMeta") or record.get("isSidechain"):
            return
        content = record["message"]["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "text":
                self.add("request" if record["type"] == "user" else "reply", block["text"])
            elif block["type"] == "tool_result":
                output = block.get("content") or ""
                if isinstance(output, list):
                    output = "\n".join(part.get("text", "") for part in output)
                self.answer(block["tool_use_id"], output, int(bool(block.get("is_error"))))
            elif block["type"] == "tool_use":
                given, call = block["input"], block["id"]
                if block["name"] == "Bash":
                    self.add("run", given["command"], call)
                elif block["name"] in ("Edit", "MultiEdit", "Write"):
                    text = given.get("new_string") or given.get("content") or ""
                    self.add("edit", text, call, written=[given["file_path"]])
                else:
                    self.add("other", json.dumps(given), call)

    def codex(self, record: dict) -> None:
        item = record["payload"]
        kind, call = item["type"], item.get("call_id", "")
        if kind in ("user_message", "agent_message") and record["type"] == "event_msg":
            self.add("request" if kind == "user_message" else "reply", item["message"])
        elif kind.endswith("_call_output"):
            status = _EXIT.search(output := str(item["output"]))
            self.answer(call, output, int(status[1]) if status else None)
        elif item.get("name") == "apply_patch":
            files = _PATCHED.findall(item["input"])
            self.add(
                "edit",
                "\n".join(re.findall(r"(?m)^\+(.*)", item["input"])),
                call,
                written=[path for action, path in files if action != "Delete"],
                deleted=[path for action, path in files if action == "Delete"],
            )
        elif kind == "function_call":
            given = json.loads(item["arguments"])
            if polled := self._calls.get(str(given.get("session_id"))):
                self._calls[call] = polled
            else:
                self.add(
                    "run" if "cmd" in given else "other", given.get("cmd", item["arguments"]), call
                )


def steps_in(lines: list[bytes]) -> list[Step]:
    log = _Log()
    for log.line, line in enumerate(lines):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            record = json.loads(line)
            (log.codex if "payload" in record else log.claude)(record)
    return log.steps


def cuts_in(steps: list[Step]) -> Iterator[Cut]:
    """After a tool's result, with no call waiting, two made in the turn and three still to come."""
    starts = [at for at, step in enumerate(steps) if step.kind == "request"]
    for start, stop in zip(starts, [*starts[1:], len(steps)], strict=False):
        calls = [at for at in range(start, stop) if steps[at].answered]
        last_result = 0
        for position, at in enumerate(calls[:-3]):
            last_result = max(last_result, steps[at].answered or 0)
            if position and last_result < steps[at + 1].line:
                yield Cut(last_result + 1, steps[: at + 1], steps[at + 1 : stop])
