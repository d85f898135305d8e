"""Whose fault it is when a record cannot be read."""

import json
from contextlib import suppress

import pytest

from onward import OnwardError
from onward.agents import chats
from onward.agents.shapes import ShapeError
from onward.agents.transcript import Transcript

from support.logs import ClaudeLog, CodexLog
from support.readers import assert_any_shape_is_survived, spoiled, spoiled_lines

CHATGPT = {
    "id": "a",
    "current_node": "2",
    "mapping": {
        "1": {"message": {"author": {"role": "user"}, "content": {"parts": ["Go"]}}},
        "2": {"parent": "1", "message": {"author": {"role": "assistant"}, "create_time": 1.7e9}},
    },
}
CLAUDE_AI = {
    "uuid": "b",
    "current_leaf_message_uuid": "2",
    "chat_messages": [
        {
            "uuid": "1",
            "sender": "human",
            "text": "Go",
            "attachments": [{"file_name": "a.pdf", "extracted_content": "x"}],
        },
        {
            "uuid": "2",
            "parent_message_uuid": "1",
            "sender": "assistant",
            "content": [{"text": "Y"}],
        },
    ],
}


def break_prompts(monkeypatch, kind):
    def prompt(*_):
        raise kind("a bug")

    monkeypatch.setattr(Transcript, "prompt", prompt)


@pytest.mark.parametrize("kind", [AttributeError, TypeError, KeyError, ValueError])
def test_a_bug_in_a_reader_loses_nothing_and_spares_the_log(onward, repo, monkeypatch, kind):
    log = ClaudeLog(repo).turn("One", "Two")
    onward.ingest()
    log.turn("Three", "Four")
    with monkeypatch.context() as patch:
        break_prompts(patch, kind)
        report = onward.ingest()
    assert (report.messages, report.skipped) == (0, 0)
    assert "The fault is Onward's" in report.warnings[0]

    report = onward.ingest()
    assert (report.messages, report.skipped, report.warnings) == (2, 0, [])
    assert [each.text for each in onward.show(log.ref).items] == ["One", "Two", "Three", "Four"]


def test_a_bug_in_reading_an_export_fails_the_import(onward, tmp_path, monkeypatch):
    (export := tmp_path / "conversations.json").write_text(json.dumps([CLAUDE_AI]), "utf-8")
    with monkeypatch.context() as patch:
        break_prompts(patch, AttributeError)
        with pytest.raises(OnwardError, match="The fault is Onward's"):
            onward.import_file(export)
    assert onward.import_file(export).sessions == 1


@pytest.mark.parametrize("chat", [CHATGPT, CLAUDE_AI])
def test_a_conversation_of_any_shape_is_read_or_refused_for_its_shape(chat):
    variants = [each for each in spoiled(chat) if isinstance(each, dict)]
    prompts = []
    for each in variants:
        with suppress(ShapeError):
            prompts += [said.text for said in chats.read_conversation(each, len).messages]
    assert prompts.count("Go") > len(variants) / 5


@pytest.mark.parametrize(("agent", "kind"), [("claude", ClaudeLog), ("codex", CodexLog)])
def test_a_record_of_any_shape_is_survived(repo, tmp_path, agent, kind):
    log = kind(repo).turn("Go", "Yes")
    (log.run if agent == "claude" else log.ran)("make")
    log.turn("Again", "Sure")
    assert_any_shape_is_survived(
        agent, tmp_path / "log", spoiled_lines(log), ["Go", "make", "Sure"]
    )
