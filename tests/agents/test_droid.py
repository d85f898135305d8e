import json
import uuid
from pathlib import Path

import pytest

from onward.agents.registry import agent_named, recognise

from support.command import run
from support.logs import ClaudeLog, Log
from support.looking import commands, files_holding, found, handoff
from support.readers import (
    SECRET,
    assert_any_shape_is_survived,
    assert_slices_equal_the_whole,
    plan_of,
    spoiled_lines,
)

FAILED = "Error: Command failed (exit code: 2)\nno rule\n\n[Process exited with code 2]"


class DroidLog(Log):
    def __init__(self, cwd):
        self.id = str(uuid.uuid4())
        self.ref = f"droid:{self.id}"
        super().__init__(Path.home() / f".factory/sessions/-app/{self.id}.jsonl", cwd, None)
        titles = {"title": "Use", "sessionTitle": "New Session"}
        self.write({"type": "session_start", "id": self.id, "cwd": self.cwd} | titles)

    def message(self, role, *parts):
        content = [{"type": "text", "text": it} if isinstance(it, str) else it for it in parts]
        ids = {"id": str(uuid.uuid4()), "parentId": None, "timestamp": self.tick()}
        return self.write({"type": "message", "message": {"role": role, "content": content}} | ids)

    def tool(self, name, arguments, output="ok"):
        self.message("assistant", {"type": "tool_use", "id": "c", "name": name, "input": arguments})
        return self.message("user", {"type": "tool_result", "tool_use_id": "c", "content": output})


def busy(repo):
    attached = f"Contents of {repo}/a.py (lines 1-1 of 1):\nwalrus"
    log = DroidLog(repo).message(
        "user", "<system-reminder>walrus</system-reminder>", "Use Postgres", attached
    )
    log.tool("TodoWrite", {"todos": "1. [completed] Port\n2. [in_progress] Test"})
    log.tool("ApplyPatch", {"input": f"*** Begin Patch\n*** Add File: {repo}/db.py\n+{SECRET}"})
    log.tool("Execute", {"command": "make"}, FAILED)
    return log.tool("Execute", {"command": "ruff check"}, "fine\n\n[Process exited with code 0]")


def test_a_session_is_handed_off_without_what_droid_added(onward, repo, user_home):
    log = busy(repo)
    brief = handoff(onward, log)
    assert (brief.prompts, brief.ended) == (["Use Postgres"], "unfinished")
    assert plan_of(brief) == [("Port", "completed"), ("Test", "in_progress")]
    assert commands(onward, log) == [("make", 2), ("ruff check", 0)]
    assert "db.py" in onward.context(log.ref).text
    assert found(onward, "walrus") == files_holding(user_home / ".onward", SECRET) == []
    assert handoff(onward, log.message("assistant", "Done")).ended == "completed"


def test_the_running_total_of_tokens_counts_once(onward, repo):
    log = busy(repo)
    for sent in (5, 700):
        tokens = {"inputTokens": sent, "outputTokens": 30, "thinkingTokens": 20}
        log.path.with_suffix(".settings.json").write_text(json.dumps({"tokenUsage": tokens}))
        total = onward.stats().totals
        assert (total.input, total.output) == (sent, 30)


def test_a_log_is_not_taken_for_pis(repo):
    assert recognise(str(busy(repo).path)).name == "droid"


def test_a_log_read_in_slices_equals_the_log_read_whole(repo, tmp_path):
    assert_slices_equal_the_whole(busy(repo), tmp_path)


def test_a_record_of_any_shape_is_survived(repo, tmp_path):
    assert_any_shape_is_survived(
        "droid", tmp_path / "log", spoiled_lines(busy(repo)), ["Use Postgres", "make"]
    )


@pytest.mark.parametrize("name", ["settings.json", "hooks.json", "hooks/hooks.json"])
def test_hooks_join_the_users_own_in_the_file_that_droid_reads(name, user_home):
    own = {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
    file = user_home / ".factory" / name
    file.parent.mkdir(parents=True)
    file.write_text(before := json.dumps(own if name == "hooks.json" else {"hooks": own}))

    run("setup", "--agent", "droid", "--yes", "--no-model")
    written = json.loads(file.read_text())
    events = written if name == "hooks.json" else written["hooks"]
    assert events["Stop"][0] == own["Stop"][0]
    assert "hook droid" in json.dumps(events["SessionStart"])
    assert (user_home / ".factory/hooks.json").exists() == (name == "hooks.json")

    run("setup", "--agent", "droid", "--yes", "--remove")
    assert file.read_text() == before


def test_the_start_hook_gives_the_brief(repo):
    ClaudeLog(repo).user("Feed the pelican").edit("fish.py")
    payload = {"hook_event_name": "SessionStart", "session_id": "new", "cwd": str(repo)}
    reply = json.loads(run("hook", "droid", input=json.dumps(payload)).stdout)
    assert "pelican" in reply["hookSpecificOutput"]["additionalContext"]


def test_a_hook_is_told_a_commands_status():
    payload = {"tool_name": "Execute", "tool_input": {"command": "make"}, "tool_response": FAILED}
    assert agent_named("droid").finished_command(payload) == ("make", "no rule\n", 2)
