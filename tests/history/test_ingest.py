import json
import os
import shutil
import subprocess
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onward import Onward, OnwardError
from onward.agents import jsonl, shapes
from onward.history import ingest
from onward.home.database import Database
from onward.home.migrations import history as history_db

from support.command import ONWARD
from support.logs import ClaudeLog, CodexLog, Log
from support.looking import files_holding, found, said


def test_a_session_outlives_its_log_and_a_rebuild(onward, repo):
    log = ClaudeLog(repo).turn("A heron", "Indeed")
    kept = ClaudeLog(repo).turn("An egret", "Quite")
    onward.ingest()
    log.path.unlink()
    onward.ingest(rebuild=True)

    assert (found(onward, "heron"), found(onward, "egret")) == (["A heron"], ["An egret"])
    assert said(onward, log.ref) == [("user", "A heron"), ("assistant", "Indeed")]
    assert [onward.session(each.ref).source_gone for each in (log, kept)] == [True, False]
    claude = onward.status().agents[0]
    assert (claude.logs_gone, claude.retention) == (
        1,
        "deletes logs after 30 days (cleanupPeriodDays)",
    )


def test_an_appended_line_is_found_once_and_a_half_written_one_waits(onward, repo):
    log = ClaudeLog(repo).turn("One", "Two")
    onward.ingest()
    line = json.dumps(log.records()[0] | {"uuid": "3", "message": {"content": "A heron"}}).encode()
    log.raw(line[:40])
    assert (onward.ingest().skipped, found(onward, "heron")) == (0, [])
    log.raw(line[40:] + b"\n")
    assert found(onward, "heron") == found(onward, "heron") == ["A heron"]
    assert len(said(onward, log.ref)) == 3


@pytest.mark.parametrize("replacement", ["egret", "an egret, at much greater length", "ow"])
def test_a_rewritten_log_is_read_again(onward, repo, replacement):
    log = ClaudeLog(repo).turn("x" * 9000, "heron").turn("y" * 9000, "End")
    onward.ingest()
    log.path.write_bytes(log.path.read_bytes().replace(b"heron", replacement.encode()))
    os.utime(log.path, (1, 1))
    assert (found(onward, "heron"), said(onward, log.ref)[1][1]) == (["heron"], replacement)


def test_bad_lines_are_skipped_counted_and_not_retried(onward, repo):
    log = (
        ClaudeLog(repo)
        .user("Before")
        .raw(b'{"type": "user", "mess\n[1]\n' + b"[" * 100_000 + b"\n")
    )
    log.tool("TodoWrite", {"todos": [7]}, None).assistant("After")

    assert onward.ingest().skipped == 4
    assert [text for _, text in said(onward, log.ref)] == ["Before", "After"]
    assert sum(onward.sources().items[0].skipped.values()) == 4
    assert onward.ingest().logs == 0


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
        lambda data: data.rstrip(),
    ],
)
@pytest.mark.parametrize("writer", [ClaudeLog, CodexLog])
def test_a_log_saved_by_an_editor_reads_the_same(onward, repo, user_home, resave, writer):
    log = writer(repo, path=user_home / "saved.txt").turn("One", "Two")
    log.path.write_bytes(resave(log.path.read_bytes()))
    assert onward.ingest(log.path).skipped == 0
    assert said(onward, log.ref) == [("user", "One"), ("assistant", "Two")]


def test_a_sizeable_log_with_no_messages_is_a_warning_that_names_its_record_types(onward, repo):
    log = CodexLog(repo)
    for _ in range(40):
        log.event("utterance_v9", text="words " * 20)
    (warning,) = onward.ingest().warnings
    assert "utterance_v9 (40)" in warning
    assert onward.status().warnings == [warning]


def test_broken_unicode_is_replaced(onward, repo):
    log = (
        ClaudeLog(repo)
        .turn("half \ud83d heron", "nul \x00 and \udcb2")
        .run("echo \ud83d", "\ud83d")
    )
    log.raw(json.dumps(log.records()[0] | {"uuid": "x"}).encode().replace(b"half", b"\xff") + b"\n")
    assert [text for _, text in said(onward, log.ref)] == [
        "half \ufffd heron",
        "nul  and \ufffd",
        "\ufffd \ufffd heron",
    ]


def test_a_huge_image_is_dropped_in_bounded_memory(onward, repo):
    image = {"type": "image", "source": {"type": "base64", "data": "QUJD" * 12_500_000}}
    log = ClaudeLog(repo).user("Before").user([image]).assistant("After")
    del image
    tracemalloc.start()
    onward.ingest()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert [text for _, text in said(onward, log.ref)] == ["Before", "After"]
    assert peak < 3 * log.path.stat().st_size
    assert files_holding(onward.home, "QUJDQUJD") == []


def test_a_line_past_the_limit_is_a_counted_skip(onward, repo, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 2_000)
    log = ClaudeLog(repo).user("Before").user("x" * 900_000).assistant("After")
    assert [text for _, text in said(onward, log.ref)] == ["Before", "After"]
    assert onward.sources().items[0].skipped == {"line too long": 1}


def test_speech_and_tool_output_are_kept_whole(onward, repo):
    speech = "word " * 50_000 + "heron"
    log = ClaudeLog(repo).user(speech).run("make", "start " + "x " * 50_000 + "finish")
    (_, prompt), _, (_, output) = said(onward, log.ref, tools=True)
    assert prompt == speech
    assert found(onward, "heron")[0].endswith("word heron")
    assert output == "start " + "x " * 50_000 + "finish"


def test_only_new_bytes_are_parsed_and_an_idle_pass_opens_nothing(onward, repo, monkeypatch):
    log = ClaudeLog(repo)
    for number in range(200):
        log.turn(f"Question {number}", "Answer")
    onward.ingest()
    parsed = []
    decode = shapes.decode
    monkeypatch.setattr(
        "onward.agents.claude.reader.decode", lambda *given: parsed.append(1) or decode(*given)
    )
    log.record("progress").user("One more")
    assert (onward.ingest().messages, len(parsed)) == (1, 2)

    monkeypatch.setattr(jsonl, "follow", lambda *_: pytest.fail("an unchanged log was opened"))
    assert onward.ingest().logs == 0


def busy_logs(repo, folder):
    claude = (
        ClaudeLog(repo, path=folder / "claude.jsonl").user("Fix it").run("make", "error: no", 2)
    )
    claude.tool("TaskCreate", {"subject": "Mend"}, "Task #1 created").edit("a.py", error=True)
    claude.edit("b.py").tool("TaskUpdate", {"taskId": "1", "status": "completed"}).limit()
    codex = CodexLog(repo, path=folder / "codex.jsonl", paginated=False).turn("Hi 你好", "Hello")
    codex.user("Go").script("tools.exec_command({cmd: 'make'})").ran("make", 2, "error: no").limit()
    return claude, codex


@settings(max_examples=20)
@given(cuts=st.lists(st.floats(0.2, 1), max_size=6), which=st.sampled_from([0, 1]))
def test_a_log_read_in_any_slices_equals_the_log_read_whole(repo, tmp_path_factory, cuts, which):
    folder = tmp_path_factory.mktemp("slices")
    log = busy_logs(repo, folder)[which]
    data = log.path.read_bytes()

    def read(home, ends):
        with Onward(folder / home) as onward:
            for end in ends:
                log.path.write_bytes(data[:end])
                onward.ingest(log.path, agent=log.ref.partition(":")[0])
            return (
                onward.show(log.ref, tools=True),
                onward.context(log.ref).handoff,
                onward.search("hello no fix"),
            )

    assert read("sliced", [*sorted(int(cut * len(data)) for cut in cuts), len(data)]) == read(
        "whole", [len(data)]
    )


def test_workers_and_small_batches_store_what_one_pass_does(repo, user_home, monkeypatch):
    logs = [ClaudeLog(repo).turn(f"Question {number}", "Answer").run("make") for number in range(6)]

    def read(home):
        with Onward(user_home / home) as onward:
            steps = []
            report = onward.ingest(progress=lambda done, total: steps.append(done / total))
            return report, steps[-1], [onward.show(log.ref, tools=True) for log in logs]

    whole = read("whole")
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 100)
    assert read("batched")[1:] == whole[1:]
    monkeypatch.setattr(ingest, "_BYTES_PER_WORKER", 1)
    assert read("parallel") == whole


def test_processes_that_ingest_at_once_store_each_message_once(repo):
    for number in range(30):
        ClaudeLog(repo).turn(f"Question {number}", "Answer")
    running = [subprocess.Popen([*ONWARD, "ingest"], stdout=subprocess.DEVNULL) for _ in range(5)]
    assert [process.wait() for process in running] == [0] * 5
    with Onward() as onward:
        assert (onward.status().messages, len(found(onward, "question", limit=100))) == (60, 30)


def test_a_read_that_cannot_catch_up_says_so(repo):
    log = ClaudeLog(repo).turn("A heron", "Yes")
    with Onward(catch_up_seconds=0.05) as onward:
        onward.ingest()
        log.user("An egret")
        other = Database(onward.home, history_db.SCHEMA)
        with other.writing():
            assert found(onward, "heron egret") == ["A heron"]
            assert "1 changed log not read yet" in onward.warnings[0]
            assert onward.context().behind == 1
        other.close()
        assert onward.context().behind == 0
        assert onward.warnings == []


def test_catching_up_keeps_earlier_warnings(onward, repo):
    ref = onward.remember("A heron").ref
    onward.hide(ref)
    onward.show(ref)
    onward.sessions()
    assert onward.warnings == ["This is hidden. See `onward hidden`."]


def test_logs_are_never_written(onward, repo, user_home):
    ClaudeLog(repo).turn("One", "Two")
    shutil.copytree(user_home / ".claude", user_home / "before")
    onward.ingest(rebuild=True)
    onward.forget(onward.sessions().items[0].ref)

    def contents(folder):
        return {
            path.name: (path.read_bytes(), path.stat().st_mtime) for path in folder.rglob("*.*")
        }

    assert contents(user_home / ".claude") == contents(user_home / "before")


def test_a_file_of_another_kind_is_refused(onward, user_home):
    Log(user_home / "other.jsonl", "", None).write({"level": "info"})
    with pytest.raises(OnwardError, match="is not a log of Claude Code"):
        onward.ingest(user_home / "other.jsonl")


def test_onwards_own_briefs_and_results_are_not_indexed(onward, repo):
    ClaudeLog(repo).user("Find the heron").limit()
    brief = onward.context().text
    log = ClaudeLog(repo).injected(brief).user(f"Carry on {brief}")
    log.run("onward search heron", "Find the heron").run("cat notes.md", brief)
    log.tool("mcp__onward__search", {"query": "heron"}, "Find the heron")
    codex = (
        CodexLog(repo).user("Go").script("text(await tools.mcp__onward__search({query: 'heron'}))")
    )
    codex.item(
        "McpToolCall", server="onward", tool="search", result={"content": [{"text": "heron"}]}
    )

    log.run("make && onward status", "an egret failed")

    assert (found(onward, "heron"), found(onward, "egret")) == (
        ["Find the heron"],
        ["an egret failed"],
    )
    assert onward.context(log.ref).handoff.prompts == ["Carry on"]
