"""Each limit in docs/limits.md, met by a real process that has little memory."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import zstandard

from onward.agents.files import MAX_LINE_BYTES, MAX_WHOLE_BYTES, MIB
from onward.agents.transcript import TEXT_LIMIT
from onward.importers.conversations import MAX_JSON_BYTES

from support.command import ask
from support.logs import ClaudeLog, CodexLog

_CAPPED = """
import resource, runpy
resource.setrlimit(resource.RLIMIT_AS, ({0}, {0}))
runpy.run_module("onward", run_name="__main__")
"""


def capped(*arguments, mebibytes=600, status=0):
    """The command's JSON answer or error. Of the POSIX systems, macOS refuses such a cap."""
    can_cap = os.name == "posix" and sys.platform != "darwin"
    start = ["-c", _CAPPED.format(mebibytes * MIB)] if can_cap else ["-m", "onward"]
    command = [sys.executable, *start, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return json.loads(done.stderr)["error"] if status else json.loads(done.stdout)


def add_hole(path, size, then=b"\n"):
    """Zero bytes that take no room on the disk."""
    with path.open("r+b" if path.exists() else "wb") as file:
        file.seek(size, os.SEEK_END)
        file.write(then)


def texts(ref):
    return [each["text"] for each in ask("show", ref)["items"]]


def skipped():
    return {
        reason: count
        for source in ask("sources")["items"]
        for reason, count in source["skipped"].items()
    }


def packed(path, *pieces):
    with zstandard.open(path, "wb") as file:
        for piece in pieces:
            file.write(piece)
    return path


def test_a_log_that_opens_with_a_43_mb_prompt_is_recognised_and_keeps_its_ends(repo, tmp_path):
    log = ClaudeLog(repo, path=tmp_path / "saved.txt")
    log.turn("Start " + "padding " * 5_400_000 + "finish", "After")
    capped("ingest", "--path", log.path)

    prompt, reply = texts(log.ref)
    assert (prompt[:5], prompt[-6:], reply) == ("Start", "finish", "After")
    assert "characters cut" in prompt
    assert TEXT_LIMIT < len(prompt) < TEXT_LIMIT + 100


def test_a_line_far_larger_than_memory_is_a_counted_skip(repo):
    log = ClaudeLog(repo).user("Before")
    add_hole(log.path, 1024 * MIB)
    log.assistant("After")
    capped("ingest")
    assert (texts(log.ref), skipped()) == (["Before", "After"], {"line too long": 1})


def test_a_long_line_in_aiders_history_is_counted_once(repo):
    history = repo / ".aider.chat.history.md"
    history.write_text("# aider chat started at 2026-03-01 10:00:00\n\n#### Before  \n\n")
    add_hole(history, 3 * MAX_LINE_BYTES, b"\nAfter\n")
    capped("ingest", "--path", history)
    add_hole(history, 0, b"\n#### Later  \n")
    capped("ingest", "--path", history)

    assert texts(ask("sessions")["items"][0]["ref"]) == ["Before", "After", "Later"]
    assert list(skipped().values()) == [1]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_line_whose_values_outgrow_memory_is_a_counted_skip(repo):
    log = ClaudeLog(repo).user("Before")
    log.raw(b'{"type": "user", "origin": [' + b"{}," * 7_000_000 + b"0]}\n").assistant("After")
    capped("ingest", "--path", log.path, mebibytes=300)
    assert (texts(log.ref), skipped()) == (["Before", "After"], {"too large for memory": 1})


def test_json_is_read_500_deep_and_counted_when_too_deep(repo):
    log = ClaudeLog(repo).user("Before")
    for depth in (500, 200_000):
        nested = b"[" * depth + b"]" * depth
        log.raw(b'{"type": "user", "origin": %s, "message": {"content": "Deep"}}\n' % nested)
    log.assistant("After")
    capped("ingest")
    assert (texts(log.ref), skipped()) == (["Before", "Deep", "After"], {"nested too deeply": 1})


@pytest.mark.parametrize("agent", ["cline", "codex", "cursor", "gemini", "opencode"])
def test_too_large_a_log_of_one_document_is_refused_unread(repo, tmp_path, agent):
    (log := tmp_path / "log.json").write_text("user:\n" if agent == "cursor" else "{\n")
    add_hole(log, MAX_WHOLE_BYTES)
    (warning,) = capped("ingest", "--path", log, "--agent", agent, mebibytes=300)["warnings"]
    assert "is over 512 MiB" in warning


@pytest.mark.parametrize(
    ("byte", "cause"), [(b"x", "over 1,000 times its size"), (b"\n", "more lines than")]
)
def test_a_zstandard_bomb_is_refused_and_its_neighbour_read(repo, byte, cause):
    bomb, neighbour = CodexLog(repo), CodexLog(repo).turn("Hello", "Hi")
    packed(bomb.path.with_suffix(".jsonl.zst"), bomb.path.read_bytes(), *[byte * MIB] * 400)
    bomb.path.unlink()
    capped("ingest")

    assert texts(neighbour.ref) == ["Hello", "Hi"]
    assert [cause in each["warning"] for each in ask("sources")["items"] if each["warning"]] == [
        True
    ]


def test_a_real_log_that_packs_very_well_is_read(repo, tmp_path):
    log = CodexLog(repo, path=tmp_path / "log").user("Go").ran("make", 0, "x" * 43_000_000)
    data = log.assistant("Done").path.read_bytes()
    capped("ingest", "--path", packed(tmp_path / "log.zst", data))
    assert texts(log.ref) == ["Go", "Done"]


@pytest.mark.parametrize(
    ("method", "mebibytes", "stated", "cause"),
    [
        (zipfile.ZIP_DEFLATED, 1, 300 * MIB, "Unpacked, it takes 300 MiB"),
        (zipfile.ZIP_DEFLATED, 320, 100, "cannot be opened"),
        (zipfile.ZIP_LZMA, 1, 100, "not packed with Deflate"),
    ],
)
def test_a_zip_bomb_is_refused_whatever_size_it_states(
    repo, tmp_path, method, mebibytes, stated, cause
):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", method, compresslevel=1) as archive:
        with archive.open("conversations.json", "w") as member:
            for _ in range(mebibytes):
                member.write(b" " * MIB)
        archive.filelist[0].file_size = stated
    assert cause in capped("import", archive.filename, mebibytes=300, status=1)["message"]


@pytest.mark.parametrize(
    ("start", "hole", "cause"),
    [
        (b"[", MAX_JSON_BYTES, "the most is 2,048 MiB"),
        (b"[" * 200_000, 0, "nested too deeply"),
        pytest.param(
            b"[",
            1024 * MIB,
            "not enough memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory"),
        ),
    ],
    ids=["size", "depth", "memory"],
)
def test_an_import_past_a_limit_is_refused(repo, tmp_path, start, hole, cause):
    (file := tmp_path / "conversations.json").write_bytes(start)
    add_hole(file, hole)
    assert cause in capped("import", file, status=1)["message"]


def test_a_memory_and_a_query_are_taken_up_to_their_limits(repo):
    saved = capped("remember", "heron " * 3_333 + "ab")
    assert capped("search", "heron " * 1_666 + "abcd")["items"][0]["ref"] == saved["ref"]
    assert "20,000" in capped("remember", "a" * 20_001, status=1)["message"]
    assert "10,000" in capped("search", "a" * 10_001, status=2)["message"]


def test_a_doc_past_the_limit_is_refused(onward):
    folder = Path(onward.docs.new("plans").path)
    add_hole(folder / "big.md", 5_000_000)
    assert "5 MB" in capped("docs", "save", "Add it", status=1)["message"]
