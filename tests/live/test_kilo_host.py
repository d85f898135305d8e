import itertools
from pathlib import Path

import pytest

from .agent import BRIEF
from .conftest import INSTALLED
from .drivers import KEY, OpenCode1
from .model import USAGE_LIMIT
from .wire import Call
from support.command import ask, run

pytestmark = pytest.mark.skipif(
    not Path(INSTALLED, "kilo").exists(), reason="Kilo is not installed."
)


class Kilo(OpenCode1):
    name = prefix = "kilo"

    def configure(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"model": {}},
        }
        settings = {
            "model": "scripted/model",
            "provider": {"scripted": provider},
            "enabled_providers": ["scripted"],
            "snapshot": False,  # It would run git several times in each step.
        }
        self.write(".config/kilo/kilo.json", settings)
        self.environment = {
            "KILO_DISABLE_MODELS_FETCH": "1",
            "KILO_DISABLE_DEFAULT_PLUGINS": "1",
            "KILO_TELEMETRY_LEVEL": "off",
            "KILO_SESSION_RETRY_LIMIT": "1",
            "npm_config_offline": "true",
        }

    def options(self, resume):
        return ["run", "--auto", *["--continue"] * resume]


def test_kilo_is_briefed_can_search_and_hands_off_its_work(install):
    [agent] = install(Kilo)

    def script():
        run("remember", "Fares are stored as integer cents", "--type", "decision")
        yield from agent.search("fares")
        yield Call("write", {"filePath": "fare.py", "content": "rate = 2"})
        yield Call("edit", {"filePath": "fare.py", "oldString": "2", "newString": "3"})
        step = {"content": "Round the fares", "status": "pending", "priority": "high"}
        yield Call("todowrite", {"todos": [step]})
        yield agent.shell("echo broken; exit 3")

    run("remember", "Stations have four digits", "--type", "decision")
    turn = agent.run("What do we know of prices?", script())
    assert "integer cents" in turn.requests[-1], turn.output
    assert turn.requests[0].count(BRIEF) == 1
    handoff = ask("context")["handoff"]
    assert [each["exit"] for each in handoff["commands"]] == [3]
    assert handoff["files_edited"] == ["fare.py"]
    assert handoff["plan"] == [{"step": "Round the fares", "status": "pending"}]


def test_kilo_tells_a_rate_limit(install):
    [agent] = install(Kilo)
    agent.run("Round the fares to whole cents", itertools.repeat(USAGE_LIMIT))
    assert ask("context")["handoff"]["ended"] == "rate_limited"
