import json
import tomllib
import uuid
from pathlib import Path

import pytest

from onward.agents.hook_events import Event
from onward.agents.registry import agent_named, agents
from onward.agents.sample import Sample
from onward.agents.wiring import Wiring
from onward.setup.splices import with_settings, without_settings

from support.logs import Log
from support.looking import commands, files_holding, found, handoff
from support.readers import (
    SECRET,
    assert_any_shape_is_survived,
    assert_slices_equal_the_whole,
    plan_of,
    spoiled_lines,
)


class KimiLog(Log):
    def __init__(self, cwd):
        self.id = f"session_{uuid.uuid4()}"
        self.ref = f"kimi:{self.id}"
        folder = Path.home() / ".kimi-code/sessions/wd_app_1" / self.id
        super().__init__(folder / "agents/main/wire.jsonl", cwd, None)
        (folder / "state.json").write_text(json.dumps({"cwd": self.cwd}))

    def record(self, type, **fields):
        self.tick()
        return self.write({"type": type, "time": int(self.clock.timestamp() * 1000)} | fields)

    def event(self, type, **fields):
        return self.record("context.append_loop_event", event={"type": type} | fields)

    def turn(self, prompt, reply):
        self.record("turn.prompt", input=[{"text": prompt}], origin={"kind": "user"})
        self.event("content.part", part={"type": "text", "text": reply})
        return self.event("step.end", finishReason="end_turn")

    def tool(self, name, arguments, output="ok", error=False):
        self.event("tool.call", toolCallId="c", name=name, args=arguments)
        return self.event(
            "tool.result", toolCallId="c", result={"output": output, "isError": error}
        )


def busy(repo):
    log = KimiLog(repo).turn("Use Postgres", f"With {SECRET}")
    log.record("tools.update_store", key="todo", value=[{"title": "Migrate", "status": "done"}])
    log.tool("Write", {"path": "db.py", "content": "x"})
    log.tool("Bash", {"command": "make"}, "no rule\nCommand failed with exit code: 2.", error=True)
    log.tool("Bash", {"command": "pytest"}, "task_id: bash-1\nstatus: running\nnext_step: wait")
    log.record("task.terminated", info={"parentToolCallId": "c", "exitCode": 1, "detached": True})
    return log.record("turn.ended", reason="failed", error={"code": "provider.rate_limit"})


def test_a_handoff_has_the_commands_the_plan_and_the_limit(onward, repo, user_home):
    log = busy(repo)
    assert commands(onward, log) == [("make", 2), ("pytest", 1)]
    assert plan_of(handoff(onward, log)) == [("Migrate", "completed")]
    brief = onward.context(log.ref).text
    assert "hit a usage limit" in brief
    assert "Edited: `db.py`" in brief
    assert f"kimi:{log.id[:16]}" in brief
    assert files_holding(user_home / ".onward", SECRET) == []


def test_no_other_agent_claims_its_log(repo):
    sample = Sample(str(busy(repo).path))
    assert [name for name, agent in agents().items() if agent.recognises(sample)] == ["kimi"]


def test_what_was_undone_is_not_found(onward, repo):
    KimiLog(repo).turn("Use Postgres", "Yes").turn("walrus", "Yes").record("context.undo", count=1)
    assert found(onward, "Postgres")
    assert found(onward, "walrus") == []


def test_tokens_count_for_the_model_and_not_its_alias(repo):
    log = KimiLog(repo).turn("One", "Yes").record("llm.request", model="k2")
    log.record("usage.record", model="alias", usage={"inputOther": 40, "inputCacheRead": 60})
    [batch] = agent_named("kimi").read(str(log.path), None)
    assert [(it.model, it.input, it.cache_read) for it in batch.updates[0].usage] == [
        ("k2", 40, 60)
    ]


def test_a_hook_gets_the_words_of_a_prompt():
    assert Event("kimi", {"prompt": [{"type": "text", "text": "Why?"}]}).prompt == "Why?"


def hooks_calling(program):
    agent_named("kimi").wire(wiring := Wiring("kimi", [program], []))
    return [piece for piece in wiring.pieces if piece.part == "hooks"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        '\ufeffdefault_model = "k2"\r\n',
        '[[hooks]]\nevent = "Stop"\ncommand = "say done"\n\n# Mine\n[models.k2]\nmodel = "k2"\n',
        'hooks = [{event = "Stop", command = "say done"}]\n',
    ],
)
def test_hooks_are_added_once_updated_and_removed_without_a_trace(text):
    hooks = hooks_calling("/new/onward")
    wired = with_settings(with_settings(text, hooks_calling("/old/onward")), hooks)
    assert tomllib.loads(wired.lstrip("\ufeff"))["hooks"][-5:] == [each.entry for each in hooks]
    assert "/old/" not in wired
    assert with_settings(wired, hooks) == wired
    assert without_settings(wired, hooks) == text


def test_a_log_read_in_slices_equals_the_log_read_whole(repo, tmp_path):
    assert_slices_equal_the_whole(busy(repo), tmp_path)


def test_a_record_of_any_shape_is_survived(repo, tmp_path):
    variants = spoiled_lines(busy(repo))
    assert_any_shape_is_survived("kimi", tmp_path / "log", variants, ["Use Postgres", "make"])
