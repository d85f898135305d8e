import threading
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onward import Onward
from onward.agents import jsonl
from onward.agents.claude import Claude
from onward.agents.transcript import Transcript

from support import cursor
from support.logs import ClaudeLog
from support.looking import files_holding, found, said


def texts(onward, ref):
    return [text for _, text in said(onward, ref)]


def opened(onward, ref):
    return {each.ref: each.text for each in onward.show(ref, tools=True, limit=1000).items}


def sides(onward):
    return sorted(each.ref for each in onward.sessions().items)


def cut(log, lines):
    log.path.write_bytes(b"".join(log.path.read_bytes().splitlines(True)[:lines]))


def upgrade(monkeypatch):
    monkeypatch.setattr(Claude, "version", Claude.version + 1)


@pytest.fixture(params=[100, 8_000_000], ids=["in batches", "at once"])
def log(request, repo, monkeypatch):
    monkeypatch.setattr(jsonl, "BATCH_BYTES", request.param)
    return ClaudeLog(repo).turn("Begin", "Begun").run("make", "no", 2).turn("A heron", "Grey")


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9])
def test_a_log_that_comes_back_shorter_erases_nothing_and_grows_on(onward, log, share):
    before, whole = onward.show(log.ref, tools=True), log.path.read_bytes()
    log.path.write_bytes(whole[: int(share * len(whole))])
    onward.ingest(rebuild=True)
    assert (onward.show(log.ref, tools=True), found(onward, "heron")) == (before, ["A heron"])

    log.path.write_bytes(whole)
    log.turn("An egret", "White")
    assert texts(onward, log.ref) == ["Begin", "Begun", "A heron", "Grey", "An egret", "White"]
    assert sides(onward) == [log.ref]


def test_a_log_that_loses_its_start_is_followed_on(onward, log):
    before = opened(onward, log.ref)
    log.path.write_bytes(b"".join(log.path.read_bytes().splitlines(True)[4:]))
    onward.ingest()
    log.run("pytest", "failed", 1)
    assert onward.ingest().messages == 2
    assert opened(onward, log.ref) == before | {
        f"{log.ref}/7": "pytest",
        f"{log.ref}/8": "Exit code 1\nfailed",
    }
    assert [each.exit for each in onward.context(log.ref).handoff.commands] == [2, 1]


def test_a_log_that_goes_on_differently_is_a_fork_that_the_brief_follows(onward, log):
    before = opened(onward, log.ref)
    cut(log, 2)
    log.turn("An egret", "White")
    trunk, side = sides(onward)
    log.turn("A stork", "Tall")
    assert onward.ingest().messages == 2
    for _ in range(2):
        assert (sides(onward), opened(onward, log.ref)) == ([trunk, side], before)
        assert texts(onward, side) == ["An egret", "White", "A stork", "Tall"]
        assert [len(found(onward, word)) for word in ("begun", "heron", "stork")] == [1, 1, 1]
        assert onward.context().handoff.session == side
        onward.ingest(rebuild=True)
    assert onward.session(log.ref[:15]).ref == trunk


@pytest.mark.parametrize("which", [0, 1])
def test_forgetting_takes_a_side_alone_or_a_session_with_its_sides(onward, log, which):
    onward.ingest()
    cut(log, 2)
    log.turn("An egret", "White")
    onward.forget(sides(onward)[which])
    log.turn("Another egret", "White")
    onward.ingest(rebuild=True)
    assert (sides(onward), files_holding(onward.home, "egret")) == ([log.ref] * which, [])


def test_hiding_a_session_hides_its_sides(onward, log):
    onward.ingest()
    cut(log, 2)
    log.turn("An egret", "White")
    onward.hide(log.ref)
    assert (sides(onward), found(onward, "egret")) == ([], [])


def test_refs_open_the_same_messages_after_a_reader_yields_others(onward, repo, monkeypatch):
    log = ClaudeLog(repo).turn("Begin", "Missed").turn("<b>A heron</b>", "Noise")
    log.run("make", "an egret", 2).turn("Not typed", "Done")
    prompt, reply = Transcript.prompt, Transcript.reply
    with monkeypatch.context() as earlier:
        earlier.setattr(
            Transcript, "reply", lambda it, text, *_, **__: text == "Missed" or reply(it, text)
        )
        before = opened(onward, log.ref)

    def better_prompt(transcript, text, key=None):
        if text == "Not typed":
            return transcript.context(text)
        return prompt(transcript, text.removeprefix("<b>").removesuffix("</b>"), key)

    monkeypatch.setattr(Transcript, "prompt", better_prompt)
    monkeypatch.setattr(
        Transcript, "reply", lambda it, text, *_, **__: text == "Noise" or reply(it, text)
    )
    upgrade(monkeypatch)
    onward.ingest()
    log.turn("More", "Yes")
    assert onward.ingest().messages == 2

    after = opened(onward, log.ref)
    assert {ref: after[ref] for ref in before} == before | {f"{log.ref}/2": "A heron"}
    assert texts(onward, log.ref) == ["Begin", "Missed", "A heron", "Done", "More", "Yes"]
    assert (len(after), found(onward, "noise")) == (10, [])
    for word in ("missed", "heron", "egret", "more"):
        (hit,) = onward.search(word).items
        assert word in opened(onward, hit.ref)[hit.ref].lower()
    assert after[onward.context(log.ref).handoff.failing[0].ref] == "make"


def test_a_new_reader_waits_for_the_background_unless_the_log_changes(onward, repo, monkeypatch):
    idle, busy = (ClaudeLog(repo).turn("One", "Two") for _ in range(2))
    onward.ingest()
    reply = Transcript.reply
    monkeypatch.setattr(Transcript, "reply", lambda it, text, *_, **__: reply(it, f"{text}!"))
    upgrade(monkeypatch)
    busy.user("Three")
    assert texts(onward, busy.ref) == ["One", "Two!", "Three"]
    assert (texts(onward, idle.ref), onward.context().behind) == (["One", "Two"], 0)

    onward.catch_up(threading.Event())
    assert (texts(onward, idle.ref), onward.ingest().logs) == (["One", "Two!"], 0)


@settings(max_examples=25)
@given(steps=st.lists(st.tuples(st.integers(0, 9), st.integers(0, 2)), max_size=6))
def test_no_cutting_and_growing_loses_doubles_or_moves_a_message(repo, tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("growth")
    log = ClaudeLog(repo, path=folder / "log.jsonl").turn("Begin", "Begun")
    written, known = ["Begin", "Begun"], {}
    with Onward(folder / "home") as onward:
        onward.ingest(log.path)
        for lines, turns in steps:
            cut(log, lines)
            for _ in range(turns):
                written += [f"Ask {len(written)}.", f"Tell {len(written)}."]
                log.turn(*written[-2:])
            onward.ingest(log.path, agent="claude")
            now = {
                ref: text for side in sides(onward) for ref, text in opened(onward, side).items()
            }
            assert known.items() <= now.items()
            assert sorted(now.values()) == sorted(written)
            known = now


def test_a_log_without_times_that_answers_a_prompt_anew_keeps_both_answers(onward, repo):
    path = cursor.transcript_path(repo, "chat.jsonl")

    def write(command, reply):
        path.unlink(missing_ok=True)
        ran = cursor.line("assistant", cursor.call("Shell", command=command))
        cursor.append(path, cursor.line("user", "Begin"), ran, cursor.line("assistant", reply))
        onward.ingest()

    write("make", "A heron")
    write("pytest", "An egret")
    assert (found(onward, "heron"), found(onward, "egret")) == (["A heron"], ["An egret"])


def test_a_side_that_an_older_reader_stored_is_not_taken_for_rewording(onward, repo, monkeypatch):
    log = ClaudeLog(repo).turn("Begin", "Begun").turn("A heron", "Grey")
    onward.ingest()
    cut(log, 2)
    log.clock -= timedelta(seconds=1)
    log.turn("An egret", "White")
    upgrade(monkeypatch)
    assert [texts(onward, side)[-2:] for side in sides(onward)] == [
        ["A heron", "Grey"],
        ["An egret", "White"],
    ]


def rewrite(log, old, new):
    log.path.write_bytes(log.path.read_bytes().replace(old.encode(), new.encode()))


@pytest.mark.parametrize("stub", ["[cleared]", "[The content of this old message was cleared]"])
@pytest.mark.parametrize("text", ["Where is the heron?", "FAILED test_heron", "A heron flew off"])
def test_a_message_rewritten_in_place_loses_no_words(onward, repo, monkeypatch, text, stub):
    log = ClaudeLog(repo).turn("Begin", "Begun").turn("Where is the heron?", "Gone")
    log.turn("Test it", "Yes").run("pytest", "FAILED test_heron", 1).assistant("A heron flew off")
    before = opened(onward, log.ref)
    rewrite(log, text, stub)
    onward.ingest()
    log.turn("More", "Done")
    after = opened(onward, log.ref)
    assert len(after) == len(before) + 3
    for _ in range(2):
        assert (sides(onward), len(found(onward, "heron"))) == ([log.ref], 3)
        assert opened(onward, log.ref) == after
        upgrade(monkeypatch)
        onward.ingest()


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_an_output_that_its_agent_cleared_keeps_its_ref(onward, repo, monkeypatch, is_upgraded):
    log = ClaudeLog(repo).user("Test it").run("pytest", "FAILED test_heron", 1)
    before = opened(onward, log.ref)
    rewrite(log, "FAILED test_heron", "[cleared]")
    if is_upgraded:
        upgrade(monkeypatch)
    assert before.items() <= opened(onward, log.ref).items()


def test_a_prompt_edited_twice_is_its_last_text_and_is_found_by_each(onward, log):
    for old, new in [("A heron", "An egret"), ("An egret", "A stork")]:
        onward.ingest()
        rewrite(log, old, new)
    assert texts(onward, log.ref) == ["Begin", "Begun", "A stork", "Grey"]
    assert [len(found(onward, word)) for word in ("heron", "egret", "stork")] == [1, 1, 1]


def test_a_new_reader_keeps_a_turn_that_was_taken_out_of_the_log(onward, log, monkeypatch):
    log.turn("An egret", "White")
    before, lines = opened(onward, log.ref), log.path.read_bytes().splitlines(True)
    log.path.write_bytes(b"".join(lines[:4] + lines[6:]))
    log.turn("A stork", "Tall").turn("A crane", "Taller")
    upgrade(monkeypatch)
    assert before.items() < opened(onward, log.ref).items()
    assert found(onward, "heron") == ["A heron"]
