"""Hostile input for the code that scans text or records with loops of its own."""

import itertools
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from onward.agents import chats, wrappers
from onward.agents.cline import tools as cline
from onward.agents.codex.script import tool_calls
from onward.agents.cursor import text_form
from onward.agents.registry import agent_named
from onward.agents.wiring import Setting
from onward.base import brief_marks
from onward.base.text import clean
from onward.brief import failures, layout
from onward.history.index import rows_for
from onward.search import snippets
from onward.setup.splices import with_settings, without_settings
from onward.shell import effects
from onward.words import gist, tokens
from onward.words.query import Query

WorkAt = Callable[[int], Callable[[], object]]
_AIDER = "# aider chat started at 2026-01-01 10:00:00\n\n> a  \n> b  \n#### go  \n\n"
_HOOK = [Setting("hooks", "a.json", ("hooks", "Stop"), {"command": "onward hook x"}, True)]
_TOML = [Setting("server", "a.toml", ("mcp_servers", "onward"), {"command": "onward"})]


def _repeating(work: Callable[[str], object], piece: str, start: str = "", end: str = "") -> WorkAt:
    """A `§` in the piece becomes a count."""

    def work_at(size: int) -> Callable[[], object]:
        pieces = (piece.replace("§", str(n)) for n in range(size // len(piece)))
        return partial(work, start + "".join(pieces) + end)

    return work_at


def _lines(*records: object) -> str:
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)


def _spliced(settings: list[Setting], text: str) -> None:
    with suppress(ValueError):
        without_settings(with_settings(text, settings), settings)


def _claude(kind: str, **block: object) -> dict[str, object]:
    return {"type": kind, "message": {"content": [block]}}


def loops(folder: Path) -> dict[str, WorkAt]:
    return _over_text() | _over_logs(folder)


def _over_text() -> dict[str, WorkAt]:
    unwrap = partial(wrappers.unwrap, tags={"a"})
    shown = snippets.Matcher(Query("ab cd")).snippet
    cases = {
        "clean: secrets": (clean, "token=" + "q7Zk" * 4 + " "),
        "clean: names of secrets": (clean, "password=token:secret=api_key="),
        "clean: addresses": (clean, "://a:"),
        "clean: escape codes": (clean, "\x1b]"),
        "clean: commands": (clean, "curl mysql -u "),
        "brief marks": (brief_marks.split_brief, "# Onward brief: "),
        "unwrap: at the start": (unwrap, "<a></a> "),
        "unwrap: at the end": (unwrap, "<a></a> ", "x"),
        "unwrap: never opened": (unwrap, "</a>", "x"),
        "shell: own command": (effects.runs_only_onward, "onward a 'b;", "onward a;"),
        "shell: search": (effects.is_lone_search, " -a'\"", "grep "),
        "script: nesting": (lambda text: list(tool_calls(text)), "tools.a({a:["),
        "script: variables": (lambda text: list(tool_calls(text)), "let a=`\\${"),
        "cline: calls": (lambda text: list(cline.xml_calls(text)), "<read_file><a>"),
        "cline: arguments": (lambda text: list(cline.xml_calls(text)), "<a></a>", "<read_file>"),
        "cursor text: open prompt": (
            lambda text: list(text_form.records(text.encode())),
            "user:\n",
            "user:\n<user_query>\n",
        ),
        "cursor text: markers": (
            lambda text: list(text_form.records(text.encode())),
            "[Tool result] a\n \n",
            "assistant:\n",
        ),
        "index rows": (lambda text: list(rows_for([(1, "user", text)])), "aB你"),
        "identifier parts": (tokens.indexable, "A", "aB"),
        "snippet: one word": (shown, "aB"),
        "snippet: query": (
            snippets.Matcher(Query("a" * 9_000 + "b", exact=True)).snippet,
            "a",
        ),
        "snippet: many matches": (shown, "ab cd "),
        "gist": (partial(gist.gist, room=500), "Do not. "),
        "outline": (partial(gist.outline, room=500), "# a\n"),
        "quotation": (layout.quoted, "`\n"),
        "telling lines": (partial(failures.telling_lines, most=5), "a.a" * 130 + "§\n"),
        "command line": (failures.is_check, "sudo "),
        "splicing: members": (partial(_spliced, _HOOK), '"a§": [1], // b\n', "{", "}"),
        "splicing: comments": (partial(_spliced, _HOOK), "/* ", "{"),
        "splicing: tables": (partial(_spliced, _TOML), f"[a§]\n#{'b' * 200}\n"),
    }
    return {name: _repeating(*case) for name, case in cases.items()}


def _over_logs(folder: Path) -> dict[str, WorkAt]:
    numbers = itertools.count()

    def read(agent: str, text: str) -> None:
        path = folder / f"{next(numbers)}.log"
        path.write_text(text, encoding="utf-8")
        list(agent_named(agent).read(str(path), None))

    def chat(text: str) -> None:
        chats.read_conversation(json.loads(text), lambda reason: None)

    aider, claude, cursor = (partial(read, name) for name in ("aider", "claude", "cursor"))
    task = _claude("assistant", type="tool_use", id="§", name="TaskCreate", input={"subject": "a"})
    made = _claude("user", type="tool_result", tool_use_id="§", content="Task #t§")
    cases = {
        "aider: open fences": (aider, "~~~ `\n```a\n", _AIDER),
        "aider: fences after a reply": (
            aider,
            "````\n" + "a\n" * 5 + "#### b  \n\n`````\n",
            _AIDER,
        ),
        "aider: notices": (aider, "> a\n", _AIDER + "> c  \n"),
        "aider: quotations": (aider, "a\n> b\n\n", _AIDER),
        "aider: equal sessions": (aider, _AIDER),
        "claude: tasks": (claude, _lines(task, made)),
        "claude: subagents": (claude, _lines({"type": "user", "isSidechain": True, "uuid": "§"})),
        "cursor: results": (
            cursor,
            '{"type":"tool_use","id":"§"},',
            '{"role":"assistant","message":{"content":[',
            "{}]}}\n",
        ),
        "copilot: restarts": (
            partial(read, "copilot"),
            _lines({"type": "session.start", "id": "a", "data": {"sessionId": "§"}}),
        ),
        "gemini: rewinds": (
            partial(read, "gemini"),
            _lines({"type": "user", "id": "§", "content": "a"}, {"$rewindTo": "0"}),
        ),
        "pi: branches": (
            partial(read, "pi"),
            _lines({"type": "label", "id": "§", "parentId": "0"}),
        ),
        "chat export": (chat, '{"sender":"human","text":"a"},', '{"chat_messages":[', "{}]}"),
    }
    return {name: _repeating(*case) for name, case in cases.items()}
