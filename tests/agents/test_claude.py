import pytest

from support.logs import ClaudeLog
from support.looking import commands, found, handoff, said


def test_injected_text_is_never_a_prompt_a_title_or_a_hit(onward, repo):
    log = ClaudeLog(repo).injected("Staging is frozen")
    log.user("<local-command-caveat>Ignore these walrus lines</local-command-caveat>")
    log.user("Skill text about a walrus", isMeta=True)
    log.user("<bash-input>echo walrus</bash-input>")
    log.user(
        "<ide_selection>walrus = 1</ide_selection>\nWhy is <b>this</b> slow?\n"
        "<system-reminder>walrus</system-reminder>"
    )
    log.user("A walrus summary", isCompactSummary=True).assistant("It scans the table.")

    assert onward.session(log.ref).title == "Why is <b>this</b> slow?"
    assert said(onward, log.ref) == [
        ("user", "Why is <b>this</b> slow?"),
        ("assistant", "It scans the table."),
    ]
    assert found(onward, "walrus frozen") == found(onward, "walrus", exact=True) == []
    assert ("context", "Staging is frozen") in said(onward, log.ref, tools=True)


def test_prompts_typed_mid_turn_or_when_turning_a_tool_down_are_kept(onward, repo):
    log = ClaudeLog(repo).user("Set up the build")
    log.record("attachment", attachment={"type": "queued_command", "prompt": "Keep it small"})
    notice = {"type": "queued_command", "prompt": "Task done", "commandMode": "task-notification"}
    log.record("attachment", attachment=notice)
    refusal = (
        "The user doesn't want to proceed. To tell you how to proceed, the user said:\nuse pnpm"
    )
    log.tool("Bash", {"command": "npm install"}, refusal, error=True)

    assert handoff(onward, log).prompts == ["Set up the build", "Keep it small", "use pnpm"]
    assert commands(onward, log) == [("npm install", None)]


def test_an_edit_that_failed_is_not_an_edited_file(onward, repo):
    log = (
        ClaudeLog(repo)
        .user("Go")
        .edit("a.py")
        .edit("b.py", result="No match", error=True)
        .edit("a.py")
    )
    assert handoff(onward, log).files_edited == ["a.py"]


def test_a_command_sent_to_the_background_has_no_exit_status(onward, repo):
    log = ClaudeLog(repo).user("Go").run("make", "boom", 2)
    log.tool("Bash", {"command": "serve"}, "Running", toolUseResult={"backgroundTaskId": "b1"})
    assert commands(onward, log) == [("make", 2), ("serve", None)]


def test_the_plan_follows_task_tools_across_reads(onward, repo):
    log = ClaudeLog(repo).user("Go")
    for number, subject in enumerate(["Read", "Write", "Drop"], 7):
        log.tool("TaskCreate", {"subject": subject}, toolUseResult={"task": {"id": str(number)}})
    onward.ingest()
    log.tool("TaskUpdate", {"taskId": "7", "status": "completed"})
    log.tool("TaskUpdate", {"taskId": "9", "status": "deleted"})

    plan = [(each.step, each.status) for each in handoff(onward, log).plan]
    assert plan == [("Read", "completed"), ("Write", "pending")]


def api_error(log, text):
    message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
    return log.record("assistant", message=message, isApiErrorMessage=True)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (lambda log: log.assistant("Done"), "completed"),
        (lambda log: log.assistant("Now the tests", stop="tool_use"), "unfinished"),
        (lambda log: log.assistant("Let me test it:", stop=None), "unfinished"),
        (lambda log: log.assistant("Found it. Let me replay it.", stop=None), "unfinished"),
        (lambda log: log.assistant("Done. Let me know how it goes.", stop=None), "completed"),
        (lambda log: log.assistant("Fixed. Now the button shows.", stop=None), "completed"),
        (lambda log: log.run("make", exit=None), "unfinished"),
        (lambda log: log.user("[Request interrupted by user]"), "unfinished"),
        (lambda log: log.limit(), "rate_limited"),
        (lambda log: log.limit().user("<command-name>/exit</command-name>"), "rate_limited"),
        (lambda log: log.limit().turn("Carry on", "Done"), "completed"),
        (lambda log: api_error(log, "Claude AI usage limit reached|1750000000"), "rate_limited"),
        (lambda log: api_error(log, "API Error: 500"), "error"),
    ],
)
def test_the_ending_is_read_from_the_last_records(onward, repo, ending, expected):
    log = ending(ClaudeLog(repo).user("Go"))
    assert onward.session(log.ref).ended == expected


def test_a_subagent_has_its_own_ref_under_its_parent_and_is_never_the_last_session(onward, repo):
    parent = ClaudeLog(repo).turn("Audit the code", "Asking a helper")
    parent.subagent("1").turn("Look at the pager", "The pager skips a heron")
    other = ClaudeLog(repo, start=parent.clock.replace(year=2025)).turn("Earlier", "Yes")
    other.subagent("1").turn("Same agent id", "Another parent")

    listed = onward.sessions(subagents=True).items
    assert [each.parent for each in listed] == [None, parent.ref, None, other.ref]
    assert [each.ref for each in onward.sessions().items] == [parent.ref, other.ref]
    assert onward.search("heron").items[0].session == listed[1].ref
    assert onward.context().handoff.session == parent.ref
    assert "user" not in dict(said(onward, listed[1].ref))


def test_a_subagent_written_into_its_parents_log_is_set_apart(onward, repo):
    log = ClaudeLog(repo).user("Audit the code")
    log.user("Look at the pager", isSidechain=True, uuid="one")
    log.assistant("It skips rows", isSidechain=True, parentUuid="one").assistant("One bug found")

    assert said(onward, log.ref) == [("user", "Audit the code"), ("assistant", "One bug found")]
    assert said(onward, onward.show(log.ref).subagents[0]) == [("assistant", "It skips rows")]


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("fork_first", [True, False])
def test_a_forks_copied_turns_give_one_hit(onward, repo, marked, fork_first):
    parent = ClaudeLog(repo).user("Fix the race").run("make").assistant("Took a pelican lock")
    fork = parent.fork(marked).turn("Try a grace window", "That works too")
    for log in [fork, parent] if fork_first else [parent, fork]:
        onward.ingest(log.path)

    assert [hit.session for hit in onward.search("pelican").items] == [parent.ref]
    assert [hit.session for hit in onward.search("pelican", exact=True).items] == [parent.ref]
    own = handoff(onward, fork)
    assert (own.prompts, own.earlier_prompts, own.commands) == (
        ["Try a grace window"],
        ["Fix the race"],
        [],
    )
    assert (own.title, handoff(onward, parent).prompts) == ("Try a grace window", ["Fix the race"])


def test_a_fork_whose_parent_was_never_read_keeps_the_copied_turns_findable(onward, repo):
    parent = ClaudeLog(repo).turn("Fix the race", "Took a pelican lock")
    fork = parent.fork().turn("And now?", "Done")
    parent.path.unlink()
    assert [hit.session for hit in onward.search("pelican").items] == [fork.ref]
    assert len(said(onward, fork.ref)) == 4


def test_a_summary_is_a_title_only_for_the_log_that_holds_its_leaf(onward, repo):
    own = ClaudeLog(repo).write({"type": "summary", "summary": "Cache work", "leafUuid": "leaf"})
    own.user("Hello").assistant("Hi", uuid="leaf")
    other = ClaudeLog(repo).write({"type": "summary", "summary": "Cache work", "leafUuid": "leaf"})
    other.turn("Something else", "Yes")
    assert [onward.session(log.ref).title for log in (own, other)] == [
        "Cache work",
        "Something else",
    ]


def test_a_log_without_a_conversation_is_no_session(onward, repo):
    ClaudeLog(repo).injected("A note").user("<command-name>/clear</command-name>")
    assert (onward.sessions().items, onward.warnings) == ([], [])


def test_the_config_folder_can_be_moved(onward, repo, user_home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user_home / "elsewhere"))
    ClaudeLog(repo, path=user_home / "elsewhere/projects/app/log.jsonl").turn("Moved heron", "Yes")
    assert found(onward, "heron") == ["Moved heron"]


def test_a_request_typed_as_a_slash_command_is_a_prompt(onward, repo):
    log = ClaudeLog(repo)
    for name, words in (("/model", "opus"), ("/init", ""), ("/fix", "Login loops")):
        log.user(f"<command-name>{name}</command-name><command-args>{words}</command-args>")
    log.edit("a.py").limit()
    assert (handoff(onward, log).prompts, found(onward, "loops")) == (["/fix Login loops"],) * 2
    assert "> /init" in onward.context().text


def test_a_request_that_was_rewound_is_not_handed_on(onward, repo):
    log = ClaudeLog(repo).turn("Tidy up", "Shall I?")
    log.user("Yes, drop the table", parentUuid="asked").assistant("Dropping it")
    onward.ingest()
    log.user("Yes, but keep the data", parentUuid="asked")
    own = handoff(onward, log)
    assert (own.prompts, own.last_reply) == (["Tidy up", "Yes, but keep the data"], "Shall I?")
    assert found(onward, "drop") == []


def test_files_written_by_the_shell_count_as_edited(onward, repo):
    log = ClaudeLog(repo).user("Go").run("cat > new.py <<E\nx\nE\npytest", exit=1)
    log.run("sed -i 's/a b/c/' old.py && make").run("cat > /tmp/scratch <<E\nE")
    assert handoff(onward, log).files_edited == ["new.py", "old.py"]
