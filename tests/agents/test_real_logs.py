"""Against logs that the real agents wrote. They are not part of this repository."""

import json
import re
import shutil

import msgspec
import pytest

from onward import Onward

from support.looking import SHARED, needs_samples, said

pytestmark = needs_samples
RECORDED = SHARED / "logs/recorded"

# A limit that left no trace in the log cannot be told from a kill.
UNTRACEABLE = {("codex", "coupon-legacy-format"), ("gemini", "oversell")}


def conversations():
    if not RECORDED.is_dir():
        return []
    listed = json.loads((RECORDED / "expected.json").read_bytes())["conversations"]
    return [pytest.param(each, id=f"{each['agent']}-{each['name']}") for each in listed]


def copy(source, target):
    shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for folder in [target, *filter(lambda path: path.is_dir(), target.rglob("*"))]:
        folder.chmod(0o700)


@pytest.mark.parametrize("expected", conversations())
def test_a_recorded_session_comes_out_exact(expected, user_home):
    copy(RECORDED / expected["home"], user_home)
    with Onward() as onward:
        onward.ingest()
        ref = f"{expected['agent']}:{expected['native_id']}"
        handoff = onward.context(ref).handoff
        children = onward.show(ref).subagents
        subagents = [onward.context(each).handoff for each in children]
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
    if named := expected.get("subagent_session_ids"):
        assert children == [f"{expected['agent']}:{each}" for each in named]
    else:
        assert [(each.last_reply, ran(each)) for each in subagents] == [
            (each["final_assistant_text"], each["commands"])
            for each in expected.get("subagents", [])
        ]


def ran(handoff):
    return [{"command": each.command, "exit": each.exit} for each in handoff.commands]


@pytest.mark.parametrize("folder", ["claude-code", "codex", "gemini-cli", "copilot-cli"])
def test_every_public_log_with_a_conversation_gives_messages_and_a_brief(folder):
    logs = sorted(
        (SHARED / "logs/public" / folder).rglob(
            "*.jsonl" if folder in ("claude-code", "codex") else "*.json*"
        )
    )
    with Onward() as onward:
        report = onward.ingest(SHARED / "logs/public" / folder)
        sources = {each.source: each for each in onward.sources().items}
        for session in onward.sessions(all_projects=True, subagents=True, limit=1000).items:
            assert len(onward.context(session.ref, budget=1000, full=True).text.encode()) <= 4000

    assert (report.logs, report.skipped, report.warnings) == (len(logs), 0, [])
    for log in logs:
        source = sources[str(log.resolve())]
        has_reply = re.search(rb'"(assistant(\.message)?|gemini)"', log.read_bytes())
        assert source.messages or source.state == "duplicate" or not has_reply, log


def test_every_public_opencode_store_and_export_is_read(tmp_path):
    copy(SHARED / "logs/public/opencode", folder := tmp_path / "opencode")
    with Onward() as onward:
        report = onward.ingest(folder)
        sources = onward.sources().items
        sessions = onward.sessions(all_projects=True, subagents=True, limit=1000).items
        briefs = [onward.context(each.ref).handoff for each in sessions]

    assert (report.skipped, report.warnings) == (0, [])
    assert all(each.messages or each.state == "duplicate" for each in sources)
    assert all(each.prompts for each in briefs)
    in_storage = {path.parent.name for path in folder.rglob("message/*/*.json")}
    exported = {json.loads(path.read_bytes())["info"]["id"] for path in folder.glob("*/*.json")}
    assert {each.native_id for each in sessions} >= in_storage | exported
