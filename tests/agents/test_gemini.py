import json
import uuid
from hashlib import sha256
from pathlib import Path

import pytest

from onward.agents.gemini import Gemini

from support.logs import Log
from support.looking import commands, files_holding, found, handoff, said
from support.readers import (
    BRIEF,
    SECRET,
    assert_any_shape_is_survived,
    assert_slices_equal_the_whole,
    plan_of,
    spoiled,
    spoiled_lines,
)


class GeminiLog(Log):
    def __init__(self, cwd, parent=""):
        self.id = str(uuid.uuid4())
        self.ref, self.last = f"gemini:{self.id}", None
        self.project = Path.home() / ".gemini/tmp/app"
        super().__init__(
            self.project / "chats" / parent / f"session-1-{self.id[:8]}.jsonl", cwd, None
        )
        (self.project / ".project_root").write_text(self.cwd)
        hashed = sha256(self.cwd.encode()).hexdigest()
        self.write({"sessionId": self.id, "projectHash": hashed, "startTime": self.tick()})

    def made(self, type, content, **fields):
        return {
            "id": uuid.uuid4().hex,
            "timestamp": self.tick(),
            "type": type,
            "content": content,
        } | fields

    def message(self, type, content, **fields):
        self.last = self.made(type, content, **fields)
        return self.write(self.last)

    def user(self, *texts, **fields):
        return self.message("user", [{"text": text} for text in texts], **fields)

    def turn(self, prompt, reply):
        return self.user(prompt).message("gemini", reply, model="gemini-pro")

    def tool(self, name, args, output="ok", status="success"):
        call = {"id": uuid.uuid4().hex, "name": name, "args": args, "status": "scheduled"}
        result = [{"functionResponse": {"id": call["id"], "response": {"output": output}}}]
        self.message("gemini", "", model="gemini-pro").write(self.last | {"toolCalls": [call]})
        self.write(self.last | {"toolCalls": [call | {"status": status, "result": result}]})
        return self.message("user", result)

    def run(self, command, output):
        wrapped = f"<untrusted_context>\n{output}\nProcess Group PGID: 7\n</untrusted_context>"
        return self.tool("run_shell_command", {"command": command}, wrapped)

    def compress(self, prompt, reply, as_one_list):
        removed = [each["id"] for each in self.records() if "id" in each]
        kept = [
            self.made("user", [{"text": "<state_snapshot>walrus</state_snapshot>"}]),
            self.made("gemini", [{"text": "Got it. Thanks for the additional context!"}]),
            self.made("user", [{"text": prompt}]),
            self.made(
                "gemini",
                [{"functionCall": {"name": "run_shell_command", "args": {"command": "make"}}}],
            ),
            self.made("gemini", [{"text": "Hm", "thought": True}, {"text": reply}]),
        ]
        patch = {"$patch": {"removeIds": removed}}
        for record in [{"$set": {"messages": kept}}] if as_one_list else [*kept, patch]:
            self.write(record)
        return self

    def document(self):
        header, *records = self.records()
        return header | {"messages": list({each["id"]: each for each in records}.values())}

    def save_as_document(self, name):
        path = self.path.with_name(name)
        path.write_text(json.dumps(self.document(), indent=2))
        return path


def busy(repo):
    log = GeminiLog(repo).user("Go").run("make", "Output: boom\nExit Code: 2")
    log.tool("write_todos", {"todos": [{"description": "Fix", "status": "in_progress"}]})
    log.turn("Yes", "Sure").compress("Yes", "Sure", as_one_list=False).user("Oops")
    return log.write({"$rewindTo": log.last["id"]}).write({"$set": {"summary": "Build"}})


def test_commands_edits_the_plan_and_the_summary_are_captured(onward, repo):
    log = busy(repo).run("echo", "Output: Exit Code: 5\nfine").run("slow", "Output: x\nSignal: 9")
    log.tool("run_shell_command", {"command": "serve"}, "Command moved to background (PID: 3).")
    log.tool("replace", {"file_path": "a.py"}).tool(
        "replace", {"file_path": "b.py"}, status="error"
    )

    brief = handoff(onward, log)
    assert commands(onward, log) == [("make", 2), ("echo", 0), ("slow", None), ("serve", None)]
    assert (brief.files_edited, brief.title, plan_of(brief)) == (
        ["a.py"],
        "Build",
        [("Fix", "in_progress")],
    )


@pytest.mark.parametrize("as_one_list", [False, True])
def test_compression_neither_loses_nor_repeats_turns(onward, repo, as_one_list):
    log = GeminiLog(repo).turn("Start", "Begun").user("Yes").run("make", "Output: ok")
    log.message("gemini", "Built", model="gemini-pro").compress("Yes", "Built", as_one_list)
    log.turn("Yes", "Built")

    assert [text for _, text in said(onward, log.ref)] == ["Start", "Begun", *["Yes", "Built"] * 2]
    assert commands(onward, log) == [("make", 0)]
    assert found(onward, "walrus") == []


def test_a_rewind_takes_back_talk_and_a_resume_repeats_none(onward, repo):
    log = GeminiLog(repo).turn("Walrus", "Hm")
    onward.ingest()
    log.write({"$rewindTo": log.records()[1]["id"]}).turn("Right", "Yes")
    log.write({"$set": {"messages": log.records()[-2:]}})

    assert said(onward, log.ref) == [("user", "Right"), ("assistant", "Yes")]
    assert (onward.session(log.ref).title, found(onward, "walrus")) == ("Right", [])


def test_the_last_wording_of_a_message_wins(onward, repo):
    log = GeminiLog(repo).turn("Go", "Half")
    log.write(log.last | {"content": "Half and the rest"})
    assert said(onward, log.ref) == [("user", "Go"), ("assistant", "Half and the rest")]


def test_injected_text_onwards_own_output_and_secrets_are_kept_out(onward, repo, user_home):
    hook = f"<hook_context>{BRIEF}</hook_context>"
    log = GeminiLog(repo).user("<session_context>walrus</session_context>").user(f"{hook}\n\nOne")
    log.user("See @a.py", "\n--- Content from referenced files ---", "walrus", hook)
    log.user("A walrus template", displayContent=[{"text": "/review"}])
    log.user("I ran the following shell command:\nwalrus")
    log.tool("mcp_onward_search", {"query": "walrus"}, "walrus").run("env", SECRET)

    assert handoff(onward, log).prompts == ["One", "See @a.py", "/review"]
    assert found(onward, "walrus") == files_holding(user_home / ".onward", SECRET) == []


@pytest.mark.parametrize(
    ("kind", "text", "ended"),
    [
        ("error", "[API Error: quota exhausted]", "rate_limited"),
        ("error", "[API Error: 500]", "error"),
        ("error", "Unknown command: /x", "completed"),
        ("info", "Request cancelled.", "unfinished"),
    ],
)
def test_the_ending_follows_errors_of_the_service_only(onward, repo, kind, text, ended):
    assert handoff(onward, GeminiLog(repo).turn("Go", "So").message(kind, text)).ended == ended


def test_a_session_saved_as_json_and_resumed_as_a_log_is_one_session(onward, repo):
    log = GeminiLog(repo).user("One").run("make", "Output: ok")
    log.save_as_document(log.path.stem + ".json")
    lines = log.path.read_bytes()
    log.path.unlink()
    assert commands(onward, log) == [("make", 0)]

    log.raw(lines).turn("Two", "Yes")
    assert handoff(onward, log).prompts == ["One", "Two"]
    assert len(onward.sessions().items) == 1


def test_json_files_that_share_an_id_are_one_conversation(onward, repo):
    log = GeminiLog(repo)
    header = log.path.read_bytes()
    for number in (1, 2):
        log.turn(f"Part {number}", "Yes").save_as_document(f"session-{number}-{log.id[:8]}.json")
        log.path.write_bytes(header)
    log.path.unlink()
    assert handoff(onward, log).prompts == ["Part 1", "Part 2"]


def test_a_lone_file_is_known_by_shape_and_placed_by_its_hash(onward, repo, tmp_path):
    onward.sessions()
    log = GeminiLog(repo).turn("One", "Yes")
    lone = log.save_as_document("saved").rename(tmp_path / "saved.txt")
    log.path.unlink()
    onward.ingest(lone)
    assert onward.session(log.ref).cwd == str(repo)


def test_a_subagent_is_listed_under_its_parent(onward, repo):
    parent = GeminiLog(repo).turn("Go", "Yes")
    child = GeminiLog(repo, parent.id).turn("Look", "Found")
    assert onward.show(parent.ref).subagents == [child.ref]
    assert [each.ref for each in onward.sessions().items] == [parent.ref]


def test_retention_follows_settings_that_have_comments(user_home):
    assert "30 days" in Gemini().retention()
    settings = user_home / ".gemini/settings.json"
    settings.parent.mkdir()
    settings.write_text('{"general": {"sessionRetention": { // mine\n"maxAge": "90d"}}}')
    assert "90 days" in Gemini().retention()
    settings.write_text('{"general": {"sessionRetention": {"enabled": false}}}')
    assert Gemini().retention() is None


def test_a_log_read_in_slices_equals_the_log_read_whole(repo, tmp_path):
    assert_slices_equal_the_whole(busy(repo), tmp_path)


def test_a_record_of_any_shape_is_survived(repo, tmp_path):
    assert_any_shape_is_survived(
        "gemini", tmp_path / "log", spoiled_lines(busy(repo)), ["Go", "make"]
    )
    document = GeminiLog(repo).turn("Go", "Yes").run("make", "ok").document()
    texts = (json.dumps(each, indent=1) for each in spoiled(document))
    assert_any_shape_is_survived("gemini", tmp_path / "log", texts, ["Go", "make"])


def test_plan_mode_lasts_until_the_plan_is_approved(onward, repo):
    log = GeminiLog(repo).user("Plan the rounding").tool("enter_plan_mode", {})
    assert handoff(onward, log).planning
    assert handoff(onward, log.tool("exit_plan_mode", {}, "Plan rejected.")).planning
    assert not handoff(onward, log.tool("exit_plan_mode", {}, "Plan approved.")).planning
