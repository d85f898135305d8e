"""Against logs that the real agents wrote. They are not part of this repository."""

import json
import shutil

import msgspec
import pytest

from onward import Onward

from support.looking import SHARED, needs_samples, said

pytestmark = needs_samples
RECORDED = SHARED / "logs/recorded"
AGENTS = ("claude", "codex")
# A limit that left no trace in the log cannot be told from a kill.
UNTRACEABLE = {("codex", "coupon-legacy-format"), ("gemini", "oversell")}


def conversations():
    if not RECORDED.is_dir():
        return []
    listed = json.loads((RECORDED / "expected.json").read_bytes())["conversations"]
    return [
        pytest.param(each, id=f"{each['agent']}-{each['name']}")
        for each in listed
        if each["agent"] in AGENTS
    ]


@pytest.mark.parametrize("expected", conversations())
def test_a_recorded_session_comes_out_exact(expected, user_home):
    shutil.copytree(
        RECORDED / expected["home"], user_home, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    for folder in [user_home, *filter(lambda path: path.is_dir(), user_home.rglob("*"))]:
        folder.chmod(0o700)
    with Onward() as onward:
        onward.ingest()
        ref = f"{expected['agent']}:{expected['native_id']}"
        handoff = onward.context(ref).handoff
        subagents = [onward.context(each).handoff for each in onward.show(ref).subagents]
        session = onward.session(ref)
        typed = [text for role, text in said(onward, ref) if role == "user"]

    cut_off = expected["ended"] == "killed" or (expected["agent"], expected["name"]) in UNTRACEABLE
    assert handoff.ended == ("unfinished" if cut_off else expected["ended"])
    assert handoff.prompts == typed == expected["user_prompts"]
    assert handoff.earlier_prompts == expected.get("inherited_user_prompts", [])
    assert handoff.last_reply == expected["final_assistant_text"]
    assert handoff.files_edited == expected["files_edited"]
    assert ran(handoff) == expected["commands"]
    assert msgspec.to_builtins(handoff.plan) == (expected["plan"] or [])
    assert session.cwd == expected["cwd"]
    assert session.title == expected.get("title", session.title)
    assert [(each.last_reply, ran(each)) for each in subagents] == [
        (each["final_assistant_text"], each["commands"]) for each in expected.get("subagents", [])
    ]


def ran(handoff):
    return [{"command": each.command, "exit": each.exit} for each in handoff.commands]


@pytest.mark.parametrize("folder", ["claude-code", "codex"])
def test_every_public_log_with_a_conversation_gives_messages_and_a_brief(folder):
    logs = sorted((SHARED / "logs/public" / folder).rglob("*.jsonl"))
    with Onward() as onward:
        report = onward.ingest(SHARED / "logs/public" / folder)
        sources = {each.source: each for each in onward.sources().items}
        for session in onward.sessions(all_projects=True, subagents=True, limit=1000).items:
            assert len(onward.context(session.ref, full=True).text.encode()) <= 4000

    assert (report.logs, report.skipped, report.warnings) == (len(logs), 0, [])
    for log in logs:
        source = sources[str(log.resolve())]
        has_reply = b'"assistant"' in log.read_bytes()
        assert source.messages or source.state == "duplicate" or not has_reply, log
