"""How a command's status and output reach a Codex log."""

import json

import pytest

from support.logs import CodexLog
from support.looking import handoff

DONE = "Script completed\nWall time 1.0 seconds\nOutput:\n"
IN_CELL = "Script running with cell ID 4\nWall time 11.0 seconds\nOutput:\n"
RUNNING = "Process running with session ID 7\nOutput:\n"
ONE = "const r = await tools.exec_command({cmd: 'a'});"
BOTH = (
    "const r = await Promise.all([tools.exec_command({cmd:'a'}), tools.exec_command({cmd:'b'})]);"
)


@pytest.fixture
def log(repo):
    return CodexLog(repo, paginated=False).user("Go")


def result(output="", **fields):
    return json.dumps({"wall_time_seconds": 1, **fields, "output": output}, separators=(",", ":"))


def parts(*texts):
    return [{"type": "input_text", "text": text} for text in texts]


def script(log, source, *printed):
    call = f"call-{log.tick()}"
    log.script(source, call).model("custom_tool_call_output", call_id=call, output=parts(*printed))


def runs(onward, log):
    return [
        (c.command, c.state if c.exit is None else c.exit) for c in handoff(onward, log).commands
    ]


def outputs(onward, log):
    return [each.text for each in onward.show(log.ref, tools=True).items if each.kind == "result"]


@pytest.mark.parametrize(
    ("source", "printed", "ends"),
    [
        (ONE, [result(exit_code=2)], [2]),
        (ONE, [result(session_id=7)], ["running"]),
        (ONE, [result("long " * 9, exit_code=2)[:-9] + '…9 tokens truncated…\n"}'], [2]),
        (ONE + "text(r.output)", ['{"exit_code": 2, "output": ""}'], ["not_logged"]),
        (ONE + "text(r.output)", [""], ["not_logged"]),
        (ONE + "text(r.output); text(`exit=${r.exit_code}`)", ["no", "exit=2"], [2]),
        (ONE + "text({exit_code: r.exit_code})", ['{\n "exit_code": 2\n}'], [2]),
        (ONE + "text(`SESSION_ID=${r.session_id}`)", ["SESSION_ID=7"], ["running"]),
        (
            ONE + "await tools.write_stdin({session_id: r.session_id})",
            [result(session_id=7), result(exit_code=2)],
            [2],
        ),
        (BOTH, [result(exit_code=2), result(exit_code=0)], [2, 0]),
        (BOTH, [f"[{result(exit_code=2)},{result(session_id=7)}]"], [2, "running"]),
        (BOTH, [f"a: {result(exit_code=2)}\nb: {result(exit_code=0)}"], [2, 0]),
        (BOTH, [result(exit_code=2)], ["not_logged", "not_logged"]),
        (BOTH, ["all of it"], ["not_logged", "not_logged"]),
    ],
)
def test_a_status_is_taken_from_what_a_script_printed(onward, log, source, printed, ends):
    script(log, source, DONE, *printed)
    assert runs(onward, log) == list(zip("ab", ends, strict=False))
    assert "never finished" not in onward.context().text


def test_each_of_a_scripts_commands_gets_its_own_output(onward, log):
    script(log, BOTH, DONE, "first", "second")
    shown = onward.show(log.ref, tools=True).items
    calls = {each.ref: each.text for each in shown}
    assert [(calls[it.call], it.text) for it in shown if it.call] == [
        ("a", "first"),
        ("b", "second"),
    ]


def test_a_status_follows_a_command_through_cells_and_polls_in_separate_reads(onward, log):
    script(log, BOTH, IN_CELL)
    assert runs(onward, log) == [("a", "running"), ("b", "running")]
    log.call("wait", {"cell_id": "4"}, parts(DONE, result(session_id=7), result(session_id=8)))
    script(log, "text(await tools.write_stdin({session_id: 8}))", DONE, result(exit_code=0))
    assert runs(onward, log) == [("a", "running"), ("b", 0)]
    log.call("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\nerror: late")
    assert runs(onward, log) == [("a", 1), ("b", 0)]


@pytest.mark.parametrize(
    "source",
    [
        "for (const cmd of ['a', 'b']) text(await tools.exec_command({cmd}))",
        "const all = ['a', 'b']; await Promise.all(all.map(c => tools.exec_command({cmd: c})))",
        "const all = [['x', 'a'], ['y', 'b']];"
        "const r = await Promise.all(all.map(async ([name, cmd]) => tools.exec_command({cmd})))",
    ],
)
def test_commands_that_a_script_takes_from_a_list_are_read(onward, log, source):
    script(log, source, DONE, result(exit_code=2), result(exit_code=0))
    assert runs(onward, log) == [("a", 2), ("b", 0)]


def test_a_poll_that_fails_does_not_end_its_command(onward, log):
    log.call("exec_command", {"cmd": "a"}, RUNNING)
    log.call("write_stdin", {"session_id": 7}, "write_stdin failed: stdin is closed")
    log.call("write_stdin", {"session_id": 7}, "Process exited with code 3\nOutput:\n")
    assert runs(onward, log) == [("a", 3)]


def test_output_that_the_ending_repeats_is_kept_once(onward, log):
    log.model("function_call", name="exec_command", call_id="1", arguments='{"cmd": "a"}')
    log.model("function_call_output", call_id="1", output=RUNNING + "one\n")
    log.event("exec_command_end", call_id="1", exit_code=0, aggregated_output="one\ntwo\n")
    assert outputs(onward, log) == ["one", "two"]


DENIED = 'ExecToolCallOutput { exit_code: 128, aggregated_output: StreamOutput { text: "no\\nway" }'


@pytest.mark.parametrize(
    ("message", "exit", "state", "text"),
    [
        (f"Codex(Sandbox(Denied {{ output: {DENIED}", 128, "denied", "no\nway"),
        ('Rejected("rejected by user")', None, "refused", "rejected by user"),
        ('Rejected("blocked by policy")', None, "denied", "blocked by policy"),
    ],
)
def test_a_command_that_codex_did_not_let_run_says_why(onward, log, message, exit, state, text):
    failure = f"exec_command failed for `a`: CreateProcess {{ message: {json.dumps(message)} }}"
    log.call("exec_command", {"cmd": "a"}, failure)
    [command] = handoff(onward, log).commands
    assert (command.exit, command.state, outputs(onward, log)) == (exit, state, [text])


@pytest.mark.parametrize(
    ("sandbox", "rights", "state"),
    [
        ("workspace-write", None, "denied"),
        ("workspace-write", "require_escalated", "exited"),
        ("danger-full-access", None, "exited"),
    ],
)
def test_what_is_not_permitted_in_a_sandbox_was_denied(onward, log, sandbox, rights, state):
    log.record("turn_context", sandbox_policy={"type": sandbox})
    output = "Process exited with code 1\nOutput:\nbind: operation not permitted"
    log.call("exec_command", {"cmd": "a", "sandbox_permissions": rights}, output)
    assert [(it.exit, it.state) for it in handoff(onward, log).commands] == [(1, state)]


def test_the_output_of_a_command_that_a_script_computed_is_kept(onward, log):
    source = "text(await tools.exec_command({cmd: `ls ${folder}`}))"
    script(log, source, DONE, result("heron.py", exit_code=0))
    assert outputs(onward, log) == ["heron.py"]


@pytest.mark.parametrize(
    ("error", "edited"), [("apply_patch verification failed", []), ("x is not defined", ["a.py"])]
)
def test_a_failed_script_undoes_its_edit_only_if_the_patch_failed(onward, log, error, edited):
    patch = json.dumps("*** Begin Patch\n*** Add File: a.py\n+a\n*** End Patch")
    source = f"await tools.apply_patch({patch}); {ONE}"
    script(log, source, "Script failed\nOutput:\n", f"Script error:\n{error}")
    assert handoff(onward, log).files_edited == edited
