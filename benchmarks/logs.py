"""Claude Code logs for the speed benchmarks: written ones, and copies of real ones."""

import json
import re
import time
import uuid
from itertools import count
from pathlib import Path

REAL_PROJECT = b"/Users/dev/Code/agents-md-evaluator"
_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PROVIDER_ID = re.compile(rb"\b(msg|req|toolu)_01(?=[A-Za-z0-9]{20})..")


class Log:
    """A log that grows a line at a time."""

    def __init__(self, home: Path, project: Path) -> None:
        self.id, self._project = str(uuid.uuid4()), project
        self.path = home / f".claude/projects/growing/{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._last: str | None = None

    def append(self, lines: int = 1, words: int = 20) -> None:
        text = " ".join(f"word{number}" for number in range(words))
        for _ in range(lines):
            self.say("user", text)

    def say(self, role: str, content: object) -> None:
        parent, self._last = self._last, str(uuid.uuid4())
        record = {
            "type": role,
            "uuid": self._last,
            "parentUuid": parent,
            "sessionId": self.id,
            "cwd": str(self._project),
            "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "message": {"role": role, "content": content},
        }
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")

    def call(self, tool: str, output: str, is_error: bool = False, **given: str) -> None:
        call = f"toolu_{uuid.uuid4().hex}"
        self.say("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        result = {"tool_use_id": call, "content": output, "is_error": is_error}
        self.say("user", [{"type": "tool_result", **result}])


def copy_real_logs(data: Path, home: Path, megabytes: int) -> None:
    """Each round of copies is another project with ids of its own, so that none is a fork."""
    originals = sorted((data / "logs/one-project/sessions").glob("*.jsonl"))
    assert originals, f"{data} has no logs/one-project/sessions"
    written = 0
    for number in count(1):
        project = home / f"code/project-{number:02}"
        folder = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
        for each in (project, folder):
            each.mkdir(parents=True)
        for original in originals:
            log = renamed(original.read_bytes(), number).replace(REAL_PROJECT, bytes(project))
            name = renamed(original.name.encode(), number).decode()
            if (written := written + (folder / name).write_bytes(log)) >= megabytes * 1e6:
                return


def renamed(text: bytes, number: int) -> bytes:
    space = uuid.UUID(int=number)
    text = _UUID.sub(lambda old: str(uuid.uuid5(space, old[0].decode())).encode(), text)
    return _PROVIDER_ID.sub(rb"\1_%04d" % number, text)
