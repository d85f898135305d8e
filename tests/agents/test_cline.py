import json
from contextlib import suppress
from pathlib import Path

import pytest

from onward import OnwardError
from onward.agents.cline import Cline
from onward.agents.contract import application_folder

from support.looking import SHARED, found, needs_samples, said
from support.mangling import mangled

TASK = "1770912000000"
REF = f"cline:{TASK}"
SAID = [("user", "Fix the cart"), ("assistant", "Fixed")]


def message(role, *blocks, **fields):
    content = [{"type": "text", "text": each} if isinstance(each, str) else each for each in blocks]
    return {"role": role, "content": content, **fields}


def use(name, id="call", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def result(content, id="call"):
    return message("user", {"type": "tool_result", "tool_use_id": id, "content": content})


def opening(folder, clock="2/12/2026, 8:22:08 AM (America/Los_Angeles, UTC-8:00)"):
    details = f"# Current Time\n{clock}\n\n# Current Working Directory ({folder}) Files\nwalrus"
    return message(
        "user",
        "<task>\nFix the cart\n</task>",
        "# task_progress RECOMMENDED\nwalrus",
        f"<environment_details>\n{details}\n</environment_details>",
    )


def finished(folder):
    return [opening(folder), message("assistant", use("attempt_completion", result="Fixed"))]


def write(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def write_task(messages, name=TASK, data=None):
    folder = (data or Path.home() / ".cline/data") / "tasks" / name
    return write(folder / "api_conversation_history.json", messages)


def write_session(name, messages, **manifest):
    folder = Path.home() / ".cline/data/sessions" / name
    write(folder / f"{name}.json", manifest)
    log = {"version": 1, "agent": "lead", "sessionId": name, "messages": messages}
    return write(folder / f"{name}.messages.json", log)


def commands(handoff):
    return [(each.command, each.exit) for each in handoff.commands]


def test_a_task_gives_the_facts_of_a_handoff(onward, repo):
    checklist = "- [x] Read\n- [ ] Test"
    write_task(
        [
            opening(repo),
            message("assistant", use("read_file", path="a.md"), modelInfo={"modelId": "opus"}),
            message("user", "[read_file for 'a.md'] Result:\n<feedback>\nnot typed\n</feedback>"),
            message(
                "assistant",
                use("replace_in_file", "1", path="cart.py", diff="x", task_progress=checklist),
                use("write_to_file", "2", path="refused.py", content="x"),
                use("execute_command", "3", command="make test"),
            ),
            result("[replace_in_file for 'cart.py'] Result:\nSaved", "1"),
            message(
                "user",
                "[write_to_file for 'refused.py'] Result:\nThe user denied this operation.",
                "The user provided the following feedback:\n<feedback>\nNot there\n</feedback>",
                "[execute_command for 'make test'] Result:\nCommand failed with exit code 2.",
            ),
            message("assistant", use("ask_followup_question", question="Which tax?")),
            result("[ask_followup_question for 'Which tax?'] Result:\n<answer>\nVAT\n</answer>"),
            message("assistant", use("attempt_completion", result="Fixed")),
        ]
    )

    handoff, session = onward.context().handoff, onward.session(REF)
    assert handoff.prompts == ["Fix the cart", "Not there", "VAT"]
    assert (handoff.last_reply, handoff.ended) == ("Fixed", "completed")
    assert (handoff.files_edited, commands(handoff)) == (["cart.py"], [("make test", 2)])
    assert [each.status for each in handoff.plan] == ["completed", "pending"]
    assert (session.model, session.started_at) == ("opus", "2026-02-12T16:22:08.000Z")
    assert found(onward, "walrus") == []


def test_calls_written_as_xml_are_calls(onward, repo):
    edit = "<write_to_file>\n<path>a.xml</path>\n<content><content/></content>\n</write_to_file>"
    write_task(
        [
            opening(repo),
            message("assistant", f"<thinking>Hmm</thinking>\nWriting it.\n{edit}"),
            message("user", "[write_to_file for 'a.xml'] Result:", "Saved <task>no</task>"),
            message("assistant", "<execute_command><command>make</command></execute_command>"),
            message("user", "[execute_command for 'make'] Result:", "Command executed."),
            message("user", "[TASK RESUMPTION] Go on:\n<user_message>\nHurry\n</user_message>"),
            message("assistant", "<attempt_completion><result>Fixed</result></attempt_completion>"),
        ]
    )

    handoff = onward.context(REF).handoff
    assert [text for _, text in said(onward, REF)] == [
        "Fix the cart",
        "Writing it.",
        "Hurry",
        "Fixed",
    ]
    assert (handoff.files_edited, commands(handoff)) == (["a.xml"], [("make", None)])


def test_a_day_first_date_is_told_from_when_the_task_began(onward, repo):
    write_task([opening(repo, "12/02/2026, 9:52:08 pm (Asia/Calcutta, UTC+5.5:00)")])

    assert onward.session(REF).started_at == "2026-02-12T16:22:08.000Z"


def test_a_failed_request_is_known_from_what_the_panel_showed(onward, repo):
    path = write_task([opening(repo)])
    assert onward.session(REF).ended == "unfinished"

    shown = [{"ask": "api_req_failed", "text": "429 Too many requests"}, {"ask": "resume_task"}]
    write(path.with_name("ui_messages.json"), shown)

    assert onward.session(REF).ended == "rate_limited"


def test_the_list_of_tasks_gives_a_folder_that_the_log_lacks(onward, repo):
    path = write_task([message("user", "<task>\nGo\n</task>")])
    entry = {"id": TASK, "cwdOnTaskInitialization": str(repo)}
    write(path.parents[2] / "state/taskHistory.json", [entry])

    assert onward.session(REF).cwd == str(repo)


def session_messages():
    outcomes = [
        {"query": "ls", "result": "a", "success": True},
        {"query": "make", "result": "", "error": "Command exited with code 2", "success": False},
    ]
    return [
        message("user", '<user_input mode="act">Fix the cart</user_input>'),
        message("assistant", use("run_commands", commands=["ls", {"command": "make"}])),
        result(outcomes),
        message("assistant", use("editor", path="cart.py", old_text="a", new_text="b")),
        message("user", "[SYSTEM] Carry on"),
        message("assistant", "Fixed", ts=1_780_000_000_000, modelInfo={"id": "sonnet"}),
    ]


def test_a_session_gives_the_same_facts_and_its_subagents(onward, repo):
    path = write_session("s1", session_messages(), cwd=str(repo), metadata={"title": "Cart"})
    child = {"version": 1, "agent": "subagent", "messages": [message("user", "Look around")]}
    write(path.with_name("helper.messages.json"), child)

    handoff, session = onward.context().handoff, onward.session("cline:s1")
    assert said(onward, "cline:s1") == SAID
    assert (handoff.files_edited, commands(handoff)) == (["cart.py"], [("ls", 0), ("make", 2)])
    assert (session.title, session.model, session.ended) == ("Cart", "sonnet", "completed")
    helper = onward.session("cline:helper")
    assert (helper.parent, helper.cwd) == ("cline:s1", str(repo))


def test_every_store_is_read_and_a_migrated_task_is_one_session(onward, repo):
    editor = Path(application_folder("Code"), "User/globalStorage/saoudrizwan.claude-dev")
    write_task(finished(repo), "1", editor)
    write_task(finished(repo), "2")
    write_task([message("user", "<task>Fix the cart</task>")], "3")
    write_session("3", session_messages(), cwd=str(repo))

    refs = sorted(each.ref for each in onward.sessions().items)
    assert refs == ["cline:1", "cline:2", "cline:3"]
    assert all(said(onward, ref) == SAID for ref in refs)


@pytest.mark.parametrize(
    ("variable", "below"),
    [("CLINE_DIR", ""), ("CLINE_DATA_DIR", "data"), ("CLINE_SESSION_DATA_DIR", "data/sessions")],
)
def test_its_variables_move_its_logs(onward, monkeypatch, user_home, variable, below):
    write_session("s1", session_messages())
    monkeypatch.setenv(variable, str((user_home / ".cline").rename(user_home / "moved") / below))

    assert said(onward, "cline:s1") == SAID


def test_a_half_written_file_takes_nothing_away(onward, repo):
    path = write_task([*finished(repo), None])
    assert onward.ingest().skipped == 1

    path.write_text(path.read_text()[:50])

    assert (len(onward.ingest().warnings), said(onward, REF)) == (1, SAID)


@pytest.mark.parametrize("layout", ["task", "session"])
def test_a_lone_copy_keeps_its_ref_when_it_grows_and_moves(onward, repo, tmp_path, layout):
    messages = finished(repo) if layout == "task" else session_messages()
    for name, held in (("first.txt", messages[:1]), ("second.dat", messages)):
        log = held if layout == "task" else {"version": 1, "sessionId": "s1", "messages": held}
        text = "\ufeff" + json.dumps(log, indent=1).replace("\n", "\r\n")
        (tmp_path / name).write_bytes(text.encode())
        onward.ingest(tmp_path / name)

    assert [said(onward, each.ref) for each in onward.sessions(all_projects=True).items] == [SAID]


def test_no_shape_of_a_log_raises_anything_but_an_error_of_onwards(repo):
    task, session = write_task(finished(repo)), write_session("s1", session_messages())
    shown = write(task.with_name("ui_messages.json"), [{"ask": "api_req_failed", "ts": 1}])
    about = write(session.with_name("s1.json"), {"cwd": "/a", "metadata": {"title": "A"}})
    for changed, log in ((shown, task), (about, session), (task, task), (session, session)):
        for wrong in mangled(json.loads(changed.read_text())):
            write(changed, wrong)
            with suppress(OnwardError):
                assert list(Cline().read(str(log), None))


@needs_samples
def test_the_public_task_is_read(onward):
    for log in (SHARED / "logs/public/cline").rglob("*.json"):
        assert onward.ingest(log).skipped == 0

    (session,) = onward.sessions(all_projects=True).items
    handoff = onward.context(session.ref).handoff
    assert len(handoff.prompts) == 2
    assert [each.exit for each in handoff.commands] == [0] * 13 + [1, None]


def test_plan_mode_lasts_until_act_mode(onward, repo):
    def in_mode(mode):
        details = f"<environment_details>\n# Current Mode\n{mode} MODE\n</environment_details>"
        return [message("assistant", "Thus"), message("user", details)]

    write_task([opening(repo), *in_mode("PLAN")])
    assert onward.context(REF).handoff.planning
    write_task([opening(repo), *in_mode("PLAN"), *in_mode("ACT")])
    assert not onward.context(REF).handoff.planning
