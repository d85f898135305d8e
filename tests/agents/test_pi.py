import uuid
from pathlib import Path

import pytest

from support.logs import Log
from support.looking import commands, files_holding, found, handoff, said
from support.readers import (
    BRIEF,
    SECRET,
    assert_any_shape_is_survived,
    assert_slices_equal_the_whole,
    spoiled_lines,
)


class PiLog(Log):
    def __init__(self, cwd, *, folder=None, start=None, **header):
        self.id = str(uuid.uuid4())
        self.ref, self.tip = f"pi:{self.id}", None
        folder = folder or Path.home() / ".pi/agent/sessions/--app--"
        super().__init__(folder / f"2026-01-01T00-00-00-000Z_{self.id}.jsonl", cwd, start)
        self.write(
            {"type": "session", "id": self.id, "timestamp": self.tick(), "cwd": self.cwd} | header
        )

    def entry(self, type, **fields):
        parent, self.tip = self.tip, uuid.uuid4().hex[:8]
        return self.write(
            {"type": type, "id": self.tip, "parentId": parent, "timestamp": self.tick()} | fields
        )

    def message(self, role, content, **fields):
        return self.entry("message", message={"role": role, "content": content, **fields})

    def reply(self, text, reason="stop", **fields):
        return self.message(
            "assistant", [{"type": "text", "text": text}], stopReason=reason, **fields
        )

    def turn(self, prompt, reply):
        return self.message("user", prompt).reply(reply)

    def tool(self, name, arguments, output="ok", error=False):
        call = {"type": "toolCall", "id": f"call-{self.tip}", "name": name, "arguments": arguments}
        self.message("assistant", [call], stopReason="toolUse")
        result = [{"type": "text", "text": output}]
        return self.message("toolResult", result, toolCallId=call["id"], isError=error)

    def move_to(self, entry):
        self.tip = entry
        return self


def busy(repo):
    log = PiLog(repo).turn("Pick a queue", "Which kind?")
    fork = log.tip
    log.message("user", "Try walrus").tool("write", {"path": "a.py", "content": "x"})
    log.move_to(fork).entry("branch_summary", summary="Tried one").message("user", "Use Postgres")
    log.tool("bash", {"command": "make"}, "boom\n\nCommand exited with code 2", error=True)
    return log.tool("edit", {"path": "b.py", "edits": [{"oldText": "a", "newText": "b"}]})


def test_commands_edits_and_the_name_are_captured(onward, repo):
    log = busy(repo).tool("bash", {"command": "ls"}).tool("read", {"path": "c.py"})
    log.tool("bash", {"command": "sleep 99"}, "Command timed out", error=True)
    log.tool("edit", {"path": "d.py"}, "No match", error=True).entry("session_info", name="Queue")

    brief = handoff(onward, log)
    assert commands(onward, log) == [("make", 2), ("ls", 0), ("sleep 99", None)]
    assert (brief.files_edited, brief.files_read, brief.title) == (
        ["a.py", "b.py"],
        ["c.py"],
        "Queue",
    )


def test_an_abandoned_branch_is_not_conversation_until_it_is_taken_up_again(onward, repo):
    log = PiLog(repo).turn("Pick a queue", "Which kind?")
    fork = log.tip
    left = log.turn("Try walrus", "It is slow.").tip
    onward.ingest()
    log.move_to(fork).turn("Use Postgres", "Done.")

    assert [text for _, text in said(onward, log.ref)] == [
        "Pick a queue",
        "Which kind?",
        "Use Postgres",
        "Done.",
    ]
    assert found(onward, "walrus") == []
    assert ("context", "Try walrus") in said(onward, log.ref, tools=True)

    log.move_to(left).message("user", "Tune it")
    assert handoff(onward, log).prompts == ["Pick a queue", "Try walrus", "Tune it"]
    assert found(onward, "Postgres") == []


def test_an_edited_first_prompt_gives_the_title(onward, repo):
    log = PiLog(repo).turn("Wrong", "Hm").move_to(None).turn("Right", "Yes")
    assert onward.session(log.ref).title == "Right"


def test_a_torn_line_is_counted_and_does_not_cut_off_what_came_before(onward, repo):
    log = PiLog(repo).turn("First", "One").raw(b'{"type":"message","id":"lost","par\n')
    log.move_to("lost").turn("Second", "Two")
    assert onward.ingest().skipped == 1
    assert handoff(onward, log).prompts == ["First", "Second"]


def test_a_log_from_before_the_tree_is_read_in_order(onward, repo):
    log = PiLog(repo)
    for role in ("user", "assistant"):
        log.write({"type": "message", "message": {"role": role, "content": role}})
    assert said(onward, log.ref) == [("user", "user"), ("assistant", "assistant")]


def test_a_fork_inherits_the_turns_it_copied(onward, repo):
    parent = PiLog(repo).turn("Shared walrus", "Yes")
    fork = PiLog(repo, start=parent.clock, parentSession=str(parent.path))
    for record in parent.records()[1:]:
        fork.write(record)
    fork.move_to(parent.tip).turn("Own", "Fine")

    brief = handoff(onward, fork)
    assert (brief.earlier_prompts, brief.prompts) == (["Shared walrus"], ["Own"])
    assert len(found(onward, "walrus")) == 1


@pytest.mark.parametrize(
    ("reason", "error", "ended"),
    [
        ("stop", None, "completed"),
        ("aborted", None, "unfinished"),
        ("length", None, "unfinished"),
        ("error", "429: slow down", "rate_limited"),
        ("error", "500: oops", "error"),
    ],
)
def test_the_ending_follows_the_last_reply(onward, repo, reason, error, ended):
    log = PiLog(repo).message("user", "Go").reply("So", reason, errorMessage=error)
    assert handoff(onward, log).ended == ended


def test_injected_text_onwards_own_output_and_secrets_are_kept_out(onward, repo, user_home):
    log = PiLog(repo).message("user", f'<skill name="a">walrus</skill>\n\nUse {SECRET}')
    log.entry("custom_message", content=BRIEF).tool(
        "mcp__onward__search", {"query": "walrus"}, "walrus"
    )

    assert handoff(onward, log).prompts[0].startswith("Use ")
    assert found(onward, "walrus") == files_holding(user_home / ".onward", SECRET) == []


def test_logs_are_found_through_its_variable_or_by_shape(onward, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(tmp_path / "moved"))
    moved = PiLog(repo, folder=tmp_path / "moved").turn("One", "Yes")
    lone = PiLog(repo, folder=tmp_path).turn("Two", "Yes")
    onward.ingest(lone.path.rename(tmp_path / "saved.txt"))
    assert {each.ref for each in onward.sessions().items} == {moved.ref, lone.ref}


def test_a_log_read_in_slices_equals_the_log_read_whole(repo, tmp_path):
    assert_slices_equal_the_whole(busy(repo), tmp_path)


def test_a_record_of_any_shape_is_survived(repo, tmp_path):
    assert_any_shape_is_survived(
        "pi", tmp_path / "log", spoiled_lines(busy(repo)), ["Use Postgres", "make"]
    )
