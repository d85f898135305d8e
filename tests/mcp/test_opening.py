import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

TERMS = {"capabilities": {"roots": {}}, "clientInfo": {"name": "host", "version": "1"}}
INITIALIZED = {"method": "notifications/initialized"}

META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
DISCOVER = {"id": 0, "method": "server/discover", "params": {"_meta": META}}
STATELESS_LIST = {"id": 1, "method": "tools/list", "params": {"_meta": META}}


def initialize(version):
    return {"id": 0, "method": "initialize", "params": TERMS | {"protocolVersion": version}}


def line_of(message):
    return json.dumps({"jsonrpc": "2.0"} | message) + "\n"


@contextmanager
def exchange(*options):
    command = [sys.executable, "-m", "onward", "serve", *options]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as server:

        def ask(*messages):
            server.stdin.write("".join(map(line_of, messages)))
            server.stdin.flush()
            reply = json.loads(server.stdout.readline())
            assert reply["id"] == messages[-1]["id"]
            return reply["result"]

        yield ask
        server.stdin.close()
        assert server.stdout.read() == ""
    assert server.returncode == 0


@pytest.mark.parametrize(
    "opening",
    [
        [initialize("2025-06-18"), INITIALIZED, {"id": "a", "method": "tools/list"}],
        [DISCOVER, STATELESS_LIST],
    ],
)
def test_the_tools_are_listed_before_the_sdk_is_loaded(repo, opening):
    program = "import sys; sys.modules['mcp'] = None; from onward.__main__ import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "serve"],
        input="".join(map(line_of, opening)),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    welcome, listing = map(json.loads, done.stdout.splitlines())
    assert "tools" in welcome["result"]["capabilities"]
    assert "search" in [each["name"] for each in listing["result"]["tools"]]


@pytest.mark.parametrize("options", [[], ["--read-only"]])
def test_the_early_answers_are_those_of_the_sdk_and_are_given_once(repo, options):
    with exchange(*options) as ask:
        welcome = ask(initialize("2025-11-25"))
        listing = ask(INITIALIZED, {"id": 1, "method": "tools/list"})
        assert ask({"id": 2, "method": "tools/list"}) == listing
        assert ask(initialize("2025-11-25")) == welcome


@pytest.mark.parametrize("version", ["2025-03-26", "1999-01-01"])
def test_a_host_may_open_in_another_way(repo, version):
    call = {"name": "search", "arguments": {"query": "word"}}
    with exchange() as ask:
        assert ask(initialize(version))["protocolVersion"].startswith("2025")
        assert not ask(INITIALIZED, {"id": 1, "method": "tools/call", "params": call})["isError"]


def test_the_early_answers_without_a_handshake_are_those_of_the_sdk(repo):
    with exchange() as ask:
        early = ask(DISCOVER), ask(STATELESS_LIST)
        assert (ask(DISCOVER), ask(STATELESS_LIST)) == early
