"""Runs one headless turn of a real agent against the scripted model."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

BRIEF = "# Onward brief"
TURN_SECONDS = 120


@dataclass(frozen=True)
class Turn:
    status: int
    output: str
    requests: list[str]
    """The text of each request that the model got."""


class Agent:
    name: str
    """Onward's name for the agent, which is also its command."""
    prefix = "main"
    """Where `install.sh` puts it."""

    def __init__(self, model):
        self.model = model
        self.environment = {}
        self.configure(model.url)

    def configure(self, url):
        """Point the agent at the model, as its user would have before installing Onward."""
        raise NotImplementedError

    def options(self, resume):
        """What goes before the prompt. With `resume`, it joins the latest session."""
        raise NotImplementedError

    def write(self, name, content):
        path = Path.home() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        path.write_text(text, encoding="utf-8")

    def run(self, prompt, script=(), resume=False):
        return self.launch([self.name, *self.options(resume), prompt], script)

    def launch(self, command, script=()):
        require_loopback_only()
        self.model.follow(script)
        # Not a pipe, which a process that outlives the agent would hold open.
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as file:
            self.process = subprocess.Popen(
                command,
                env=os.environ | self.environment | {"PWD": str(Path.cwd())},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
            try:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self.process.wait(TURN_SECONDS)
                hung = self.process.returncode is None
            finally:
                if self.process.returncode is None:
                    self.kill()
                    self.process.wait()
            file.seek(0)
            output = file.read()
        assert not hung, f"{self.name} did not end:\n{output}"
        assert self.model.requests, f"{self.name} never asked the model:\n{output}"
        return Turn(self.process.returncode, output, self.model.requests)

    def kill(self):
        # The whole group, since the command may be a launcher with the agent as its child.
        os.killpg(self.process.pid, signal.SIGKILL)


def require_loopback_only():
    others = [name for _, name in socket.if_nameindex() if name != "lo"]
    if others:
        raise RuntimeError(f"No agent runs while {others} could reach a network: make test-agents")
