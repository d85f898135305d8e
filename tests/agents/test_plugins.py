import json
import re
import tomllib
from pathlib import Path

import pytest

from support.command import ask, run

PAGE = (Path(__file__).parents[2] / "docs/new-agent.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.fixture
def module(user_home, monkeypatch):
    """The manual's example, laid out as an installer leaves it."""
    about = user_home / "site/onward_parrot-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: onward-parrot\nVersion: 1.0\n")
    [(group, entries)] = tomllib.loads(example("toml"))["project"]["entry-points"].items()
    (about / "entry_points.txt").write_text(f"[{group}]\nparrot = {entries['parrot']}\n")
    (about.parent / "onward_parrot.py").write_text(example("python"))
    monkeypatch.setenv("PYTHONPATH", str(about.parent))
    (user_home / ".parrot").mkdir()
    return about.parent / "onward_parrot.py"


def say(folder, who, text):
    with (Path.home() / ".parrot/one.jsonl").open("a") as log:
        log.write(json.dumps({"who": who, "says": text, "in": str(folder), "at": 1.7e9}) + "\n")


def test_the_example_agent_is_found_followed_and_handed_off(module, repo):
    say(repo, "me", "Count the crackers")
    assert ask("context")["handoff"]["prompts"] == ["Count the crackers"]
    say(repo, "bird", "Eleven crackers")
    assert ask("search", "eleven", "--agent", "parrot")["items"][0]["ref"] == "parrot:one/2"


@pytest.mark.parametrize(
    ("fault", "warning"),
    [("import missing", "was not loaded"), ("Parrot.read = None", "reader for Parrot failed")],
)
def test_a_broken_plugin_is_only_a_warning(module, repo, fault, warning):
    module.write_text(f"{example('python')}\n{fault}\n")
    say(repo, "me", "Hello")
    assert warning in run("sessions").stderr
