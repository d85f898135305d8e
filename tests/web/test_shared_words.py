"""The command line, MCP and the web interface state the same facts."""

import html

import pytest

from support.command import run
from support.server import server


@pytest.fixture
def answers(served):
    def ask_all(command, tool, arguments, address):
        with server() as connection:
            reply = connection.call(tool, **arguments).replace("`", "")
        page = html.unescape(served.request(address).text)
        return [text.lower() for text in (run(*command).stdout, reply, page)]

    return ask_all


def test_a_stale_hit_names_its_file_everywhere(answers, onward, repo):
    (repo / "{0}.py").write_text("Before")
    onward.remember("Prices are in cents", files=["{0}.py"])
    (repo / "{0}.py").write_text("After")
    for text in answers(["search", "cents"], "search", {"query": "cents"}, "/search?q=cents"):
        assert "stale: {0}.py changed" in text


def test_a_replay_says_how_a_todo_moved_everywhere(answers, onward):
    todo = onward.remember("Migrate prices", type="todo")
    snapshot = onward.save_snapshot()
    onward.start_todo(todo.ref)
    for text in answers(["replay"], "replay", {}, f"/timeline/{snapshot.ref}"):
        assert "pending -> in progress" in text
