"""Damaged logs and settings that once got past the readers."""

import json

import pytest

from onward.setup.jsonc import MAX_DEPTH, Document

from support.logs import ClaudeLog, CodexLog
from support.looking import commands, files_holding, handoff, said
from support.readers import SECRET


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog])
def test_a_folder_given_as_a_url_cannot_bring_in_a_nul(onward, kind):
    log = kind("file:///gone/a%00b").turn("Hello", "Hi")
    assert onward.session(log.ref).cwd == "/gone/ab"


def test_a_file_given_as_a_url_is_cleaned_once_it_is_unescaped(onward, repo):
    escaped = "".join(f"%{byte:02x}" for byte in SECRET.encode())
    log = ClaudeLog(repo).user("Go").tool("Write", {"file_path": f"file:///a%00/{escaped}"})
    assert handoff(onward, log).files_edited == ["/a/[redacted:github-token]"]
    assert files_holding(onward.home, SECRET) == []


def test_true_is_no_exit_status(onward, repo):
    log = CodexLog(repo).user("Go").ran("make", True)
    output = json.dumps({"output": "a", "metadata": {"exit_code": False}})
    log.call("shell", {"command": "ls"}, output)
    assert commands(onward, log) == [("make", None), ("ls", None)]


def test_one_misshapen_item_of_a_codex_document_costs_only_itself(onward, tmp_path):
    items = [{"type": "message", "role": "user", "content": each} for each in ("One", 1, "Two")]
    (file := tmp_path / "old.json").write_text(json.dumps({"session": {"id": "a"}, "items": items}))
    assert onward.ingest(file).skipped == 1
    assert [text for _, text in said(onward, "codex:a")] == ["One", "Two"]


def test_settings_nested_too_deeply_are_refused_in_plain_words():
    assert Document('{"a":' * MAX_DEPTH + "1" + "}" * MAX_DEPTH).get(("a",) * MAX_DEPTH) == 1
    with pytest.raises(ValueError, match="nested over 100 deep"):
        Document("{" * 100_000)
