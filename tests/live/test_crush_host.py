from pathlib import Path

import pytest

from .agent import Agent
from .conftest import INSTALLED
from .drivers import KEY, OpenCode1
from .wire import Call
from support.command import ask, run


class Crush(Agent):
    name = prefix = "crush"

    def configure(self, url):
        models = [{"id": "model", "context_window": 200_000, "default_max_tokens": 1000}]
        provider = {"type": "openai-compat", "base_url": f"{url}/v1", "api_key": KEY}
        chosen = {"model": "model", "provider": "scripted"}
        settings = {
            "providers": {"scripted": provider | {"models": models}},
            "models": {"large": chosen, "small": chosen},
        }
        self.write(".config/crush/crush.json", settings)
        self.environment = {"CRUSH_DISABLE_PROVIDER_AUTO_UPDATE": "1", "CRUSH_DISABLE_METRICS": "1"}

    def options(self, resume):
        return ["run", "--quiet"]

    shell = OpenCode1.shell

    def search(self, query):
        return [Call("mcp_onward_search", {"query": query})]


@pytest.mark.skipif(not Path(INSTALLED, "crush").exists(), reason="Crush needs micromamba.")
def test_it_can_search_and_its_failing_command_is_handed_off(install):
    [agent] = install(Crush)

    def script():
        run("remember", "Fares are stored as integer cents", "--type", "decision")
        yield from agent.search("fares")
        yield agent.shell("echo broken; exit 3")

    turn = agent.run("What do we know of prices?", script())
    assert "integer cents" in turn.requests[-1], turn.output
    assert [each["exit"] for each in ask("context")["handoff"]["commands"]] == [3]
