"""What holds for any input.

Claude Code's and Codex's slices are in test_ingest.py, and the budget is in test_brief.py.
"""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onward import Onward
from onward.agents.wiring import Setting
from onward.setup.splices import with_settings, without_settings

from support.cursor import call, line
from support.logs import ClaudeLog

ID = "7c1e52d4-90b3-4f6a-8d27-3a5be0c41f98"
AT = "2026-03-01T10:00:00Z"


def _copilot(kind, agent=None, **data):
    return {"type": kind, "timestamp": AT, "agentId": agent, "data": data}


def _pi(role, content, parent="^", **fields):
    message = {"role": role, "content": content, **fields}
    return {"type": "message", "id": "§", "parentId": parent, "timestamp": AT, "message": message}


def _gemini(kind, content, id="§", **fields):
    return {"id": id, "type": kind, "timestamp": AT, "content": content, **fields}


_MAKE = {"command": "make"}
_GEMINI_CALL = {"id": "c", "name": "run_shell_command", "args": _MAKE}
# An agent's first record, then those that may follow in any order.
# `§` becomes the record's number, and `^` the number of the one before.
RECORDS = {
    "copilot": [
        _copilot("session.start", sessionId=ID, context={"cwd": "/work/app"}),
        _copilot("user.message", content="Ask 你好 §"),
        _copilot("user.message", "helper", content="Look §", source="agent-1"),
        _copilot("assistant.message", content="Say §"),
        _copilot("tool.execution_start", toolCallId="c", toolName="bash", arguments=_MAKE),
        _copilot("tool.execution_complete", toolCallId="c", result="<exited with exit code 2>"),
        _copilot("session.error", errorType="quota", message="Later"),
    ],
    "pi": [
        {"type": "session", "id": ID, "timestamp": AT, "cwd": "/work/app"},
        _pi("user", "Ask 你好 §"),
        _pi("user", "Ask again §", parent="1"),
        _pi("assistant", "Say §"),
        _pi("assistant", [{"type": "toolCall", "id": "c", "name": "bash", "arguments": _MAKE}]),
        _pi("toolResult", "Command exited with code 2", toolCallId="c", isError=True),
    ],
    "gemini": [
        {"sessionId": ID, "projectHash": "0", "startTime": AT},
        _gemini("user", "Ask 你好 §"),
        _gemini("user", "<state_snapshot>So far</state_snapshot>"),
        _gemini("gemini", "Say §", model="pro"),
        _gemini("gemini", "Reworded §", id="^", model="pro"),
        _gemini("gemini", "", id="call", toolCalls=[_GEMINI_CALL]),
        _gemini("gemini", "", id="call", toolCalls=[_GEMINI_CALL | {"status": "error"}]),
        {"$rewindTo": "^"},
    ],
    "cursor": [
        line("user", "<user_query>Begin</user_query>"),
        line("user", "<user_query>Ask 你好 §</user_query>"),
        line("assistant", "Say §"),
        line("assistant", call("Shell", **_MAKE)),
        line("tool", "Exit code: 2"),
        {"type": "turn_ended", "status": "error", "error": "quota"},
    ],
    "aider": [
        "# aider chat started at 2020-03-01 10:00:00\n\n> Model: a  \n\n#### Begin  \n",
        "\n#### Ask 你好 §  \n",
        "\nSay §\n```\n#### quoted\n```\n\n> Tokens: 1k sent  \n",
        "> Applied edit to a§.py  \n",
        "\n#### /run make  \n",
    ],
}


def _log(agent, choices):
    first, *others = RECORDS[agent]
    records = [first, *(others[each % len(others)] for each in choices)]
    texts = (
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) + "\n"
        for each in records
    )
    return [
        text.replace("§", str(at)).replace("^", str(at - 1)).encode()
        for at, text in enumerate(texts)
    ]


@pytest.mark.parametrize("agent", RECORDS)
@settings(max_examples=20)
@given(
    choices=st.lists(st.integers(0, 419), min_size=4, max_size=14),
    cuts=st.lists(st.integers(0, 1_000), min_size=1, max_size=6),
)
def test_a_log_ingested_in_any_slices_equals_the_log_ingested_whole(
    tmp_path_factory, agent, choices, cuts
):
    folder = tmp_path_factory.mktemp("slices")
    path, data = folder / f"{ID}.jsonl", b"".join(_log(agent, choices))

    def ingested(home, ends):
        with Onward(folder / home) as onward:
            for end in ends:
                path.write_bytes(data[:end])
                onward.ingest(path, agent=agent)
            sessions = onward.sessions(all_projects=True, subagents=True).items
            return [
                (each.ref, each.title, each.ended, onward.show(each.ref, tools=True).items)
                for each in sorted(sessions, key=lambda each: each.ref)
            ]

    ends = sorted({len(data), *(len(data) * cut // 1_000 for cut in cuts)})
    assert ingested("sliced", ends) == ingested("whole", [len(data)])


QUERY_PIECES = (
    *("last", "999", "years", "ago", "in", "may", "31", "feb", "1900", "2099-02-30", "٢٠٢٤", "²"),
    *('"', "“", "C++", "İ", "ß", "你好", "\u0301", "ः", "_", "'s", "NEAR(", "heron*", "Error:"),
)


@given(st.lists(st.sampled_from([*QUERY_PIECES, *" " * 12]), max_size=12), st.booleans())
def test_any_mix_of_dates_scripts_and_operators_is_a_query(onward, repo, pieces, exact):
    if not onward.sessions().items:
        ClaudeLog(repo).turn(" ".join(QUERY_PIECES), "".join(QUERY_PIECES))
    for hit in onward.search("".join(pieces), exact=exact).items:
        assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.matches)


ENTRY = {"command": "onward", "args": ["serve"]}
TOML_PIECES = (
    *("\n", "# note\n", "k§ = 1 # why\n", "[t§]\n", "[[list]]\n", "[mcp_servers.s§]\n"),
    *('s§ = """\n[mcp_servers.other]\n"""\n', "a§ = [\n[1]\n]\n"),
)


@given(st.lists(st.sampled_from(TOML_PIECES), max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_edited_then_restored_toml_is_unchanged(pieces, newline):
    text = "".join(each.replace("§", str(at)) for at, each in enumerate(pieces))
    text = text.replace("\n", newline)
    server = [Setting("server", "a.toml", ("mcp_servers", "onward"), ENTRY)]
    edited = with_settings(text, server)
    assert edited != text == without_settings(edited, server)


gaps = st.sampled_from(["", " ", "\n", "\n\t", " // a, }\n", '/* " */', "\n\n  "])


@given(st.lists(st.tuples(gaps, gaps, gaps), min_size=1, max_size=3), st.booleans(), gaps)
def test_edited_then_restored_json_with_comments_is_unchanged(members, has_comma, last):
    listed = ",".join(f'{a}"k{at}":{b}[1]{c}' for at, (a, b, c) in enumerate(members))
    text = f"{{{listed}{',' * has_comma}{last}}}\n"
    server = [Setting("server", "a.json", ("servers", "onward"), ENTRY)]
    edited = with_settings(text, server)
    assert edited != text == without_settings(edited, server)
