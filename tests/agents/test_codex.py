import json

import pytest
import zstandard

from onward.agents.codex.script import tool_calls

from support.logs import CodexLog, Log
from support.looking import commands, found, handoff, said

PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-a\n+b\n*** End Patch"


@pytest.mark.parametrize("paginated", [True, False])
def test_each_generation_gives_each_message_once(onward, repo, paginated):
    log = CodexLog(repo, paginated=paginated)
    log.message("developer", "walrus rules").message("user", "# AGENTS.md instructions\nwalrus")
    log.message("user", "<environment_context>walrus</environment_context>")
    log.turn("Go on", "First").turn("Go on", "Second")

    assert [text for _, text in said(onward, log.ref)] == ["Go on", "First", "Go on", "Second"]
    assert (found(onward, "walrus"), onward.session(log.ref).ended) == ([], "completed")


def early_items(cwd):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    def shell(call, command, status):
        output = json.dumps({"output": "out", "metadata": {"exit_code": status}})
        arguments = json.dumps({"command": command})
        yield {"type": "function_call", "name": "shell", "call_id": call, "arguments": arguments}
        yield {"type": "function_call_output", "call_id": call, "output": output}

    yield message("user", f"<environment_context>\n<cwd>{cwd}</cwd>\n</environment_context>")
    yield message("user", "Fix it")
    yield from shell("1", ["bash", "-lc", "make test"], 2)
    yield from shell("2", ["apply_patch", PATCH], 0)
    yield message("assistant", "Fixed")


@pytest.mark.parametrize("suffix", ["json", "jsonl"])
def test_the_two_earliest_formats_are_read(onward, repo, user_home, suffix):
    head = {"id": "early", "timestamp": "2025-05-01T10:00:00Z", "instructions": ""}
    log = Log(user_home / f".codex/sessions/rollout-2025-05-01-early.{suffix}", repo, None)
    if suffix == "json":
        log.raw(json.dumps({"session": head, "items": list(early_items(repo))}, indent=2).encode())
    else:
        for record in [head, {"record_type": "state"}, *early_items(repo)]:
            log.write(record)

    own = onward.context().handoff
    assert (own.session, own.prompts, own.last_reply) == ("codex:early", ["Fix it"], "Fixed")
    assert (own.files_edited, [(c.command, c.exit) for c in own.commands]) == (
        ["src/a.py"],
        [("make test", 2)],
    )


def test_code_mode_gives_commands_edits_and_the_plan(onward, repo):
    log = (
        CodexLog(repo)
        .user("Go")
        .script(
            """const steps = [{step: 'Test', status: "in_progress"}];
        await tools.update_plan({plan: steps});
        const r = await tools.exec_command({cmd: "make test", yield_time_ms: 10 * 3});
        for (const name of names) await tools.exec_command({cmd: `lint ${name}`});"""
            f"await tools.apply_patch({json.dumps(PATCH)});"
            f"await tools.exec_command({{cmd: 'slow'}})"
        )
    )
    log.ran("make test", 2).ran("lint a").ran("git status", source="user_shell")
    log.item("FileChange", id="exec-1", status="completed", changes={f"{repo}/src/a.py": {}})

    assert commands(onward, log) == [("make test", 2), ("slow", None), ("lint a", 0)]
    own = handoff(onward, log)
    assert (own.files_edited, own.plan[0].status, own.ended) == (
        ["src/a.py"],
        "in_progress",
        "unfinished",
    )


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        (r"""tools.a({"x": 'it\'s\n\ud83d\ude00'})""", [("a", {"x": "it's\n😀"})]),
        ("// tools.a('no')\ntext('tools.b()')", []),
        ("const cmd = `ls`; tools.a({cmd})", [("a", {"cmd": "ls"})]),
        ("tools.a({cmd: 'ls ' + dir, cwd: 'x'})", [("a", {"cmd": None, "cwd": "x"})]),
        ("const r = await Promise.all([tools.a('1'), tools.b('2')])", [("a", "1"), ("b", "2")]),
        ("tools.a({x: [[[", [("a", {"x": [[[]]]})]),
    ],
)
def test_a_script_is_read_without_being_run(script, calls):
    assert list(tool_calls(script)) == calls


def test_a_slow_commands_status_comes_from_the_poll_that_saw_it_end(onward, repo):
    log = CodexLog(repo, paginated=False).user("Go")
    log.call(
        "exec_command", {"cmd": "make test"}, "Process running with session ID 7\nOutput:\nstart"
    )
    log.call("write_stdin", {"session_id": 7}, "Process exited with code 3\nOutput:\nerror: late")
    assert commands(onward, log) == [("make test", 3)]
    assert handoff(onward, log).failing[0].lines == ["error: late"]


@pytest.mark.parametrize(
    ("info", "ending"),
    [
        ("usage_limit_exceeded", "rate_limited"),
        ({"response_too_many_failed_attempts": {"http_status_code": 429}}, "rate_limited"),
        ("internal_server_error", "error"),
    ],
)
def test_a_failed_turn_says_why(onward, repo, info, ending):
    log = (
        CodexLog(repo)
        .user("Go")
        .event("task_complete", error={"message": "No", "codex_error_info": info})
    )
    log.event("task_started").ran("ls", source="user_shell").event("task_complete")
    assert onward.session(log.ref).ended == ending


def test_a_fork_that_copied_its_parent_keeps_its_own_name_and_gives_one_hit(onward, repo):
    parent = CodexLog(repo, paginated=False).turn("Fix the race", "Took a pelican lock")
    fork = CodexLog(repo, paginated=False, forked_from_id=parent.id, start=parent.clock)
    for record in parent.records():
        fork.write(record | {"timestamp": fork.tick()})
    fork.turn("Try a grace window", "That works too")

    assert [each.ref for each in onward.sessions().items] == [fork.ref, parent.ref]
    assert [hit.session for hit in onward.search("pelican").items] == [parent.ref]
    assert handoff(onward, fork).prompts == ["Try a grace window"]


def test_a_subagent_is_keyed_on_its_own_id(onward, repo):
    parent = CodexLog(repo).turn("Survey", "Done")
    child = CodexLog(repo, session_id=parent.id, parent_thread_id=parent.id, start=parent.clock)
    child.assistant("No heron here")
    assert onward.show(parent.ref).subagents == [child.ref]
    assert onward.context().handoff.session == parent.ref


def test_archiving_compressing_and_resuming_keep_one_session(onward, repo, user_home):
    log = CodexLog(repo).turn("A heron", "Yes")
    before = onward.search("heron").items[0].ref
    data = log.path.read_bytes()
    archived = user_home / ".codex/archived_sessions" / f"{log.path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(data))
    assert [hit.ref for hit in onward.search("heron").items] == [before]
    log.path.unlink()
    onward.ingest()
    assert [hit.ref for hit in onward.search("heron").items] == [before]
    assert [(each.source, each.state) for each in onward.sources().items] == [(str(archived), "ok")]

    archived.unlink()
    log.raw(data).turn("More", "Sure")
    assert [each.messages for each in onward.sessions().items] == [4]


def test_a_log_that_cannot_be_decompressed_says_so(onward, repo):
    log = CodexLog(repo)
    log.path.rename(f"{log.path}.zst")
    assert "Cannot decompress" in onward.ingest().warnings[0]
    assert onward.sources().items[0].state == "error"


def test_the_home_folder_can_be_moved_and_holds_the_titles(onward, repo, user_home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(user_home / "elsewhere"))
    log = CodexLog(repo, path=user_home / "elsewhere/sessions/rollout-a.jsonl").turn("Hi", "Hello")
    index = Log(user_home / "elsewhere/session_index.jsonl", repo, None)
    index.write({"id": log.id, "thread_name": "Greetings"})
    assert onward.session(log.ref).title == "Greetings"


def test_turns_that_were_rolled_back_are_not_handed_on(onward, repo):
    log = CodexLog(repo).turn("Tidy up", "Shall I?").turn("Drop the table", "Dropping it")
    log.event("thread_rolled_back", num_turns=1).user("Keep it")
    assert handoff(onward, log).prompts == ["Tidy up", "Keep it"]
