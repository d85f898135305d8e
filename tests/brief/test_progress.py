import pytest

from onward import Onward

from support.logs import ClaudeLog, CodexLog

MADE = "[fix 1a2b3c4] Round in cents\n 1 file changed, 1 insertion(+)"
COMMIT = "git add -A && git commit -m 'Round in cents'"


@pytest.fixture
def log(repo):
    return ClaudeLog(repo, gitBranch="fix").user("Round the totals").edit("money.py")


def progress(onward, log):
    lines = onward.context(log.ref).text.splitlines()
    [line] = [each for each in lines if each.startswith("Progress: ")]
    return line.removeprefix("Progress: ")


def patch(log, *lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch"])
    call = f"patch{len(log.records())}"
    log.model("custom_tool_call", name="apply_patch", call_id=call, input=text)
    return log.model("custom_tool_call_output", call_id=call, output="Success.")


def todos(log, *statuses):
    steps = zip(("Round the totals", "Update the invoice docs"), statuses, strict=True)
    return log.tool("TodoWrite", {"todos": [{"content": a, "status": b} for a, b in steps]})


def test_one_line_follows_the_work_from_its_branch_to_a_pull_request(onward, log):
    assert progress(onward, log) == "on branch `fix`."
    log.run(COMMIT, MADE)
    committed = "on branch `fix`; committed `1a2b3c4 Round in cents`"
    assert progress(onward, log) == f"{committed}."
    log.run("git push", "! [rejected] fix -> fix\nerror: failed to push some refs", 1)
    log.run("git push origin v1.0").run("git push --dry-run")
    assert progress(onward, log) == f"{committed}."
    log.run("git push -u origin fix 2>&1 | tail", " * [new branch]      fix -> fix")
    log.run("gh pr create --fill", "https://example.com/a/b/pull/7").edit("tax.py")
    assert progress(onward, log) == (
        f"{committed}; pushed; opened pull request `https://example.com/a/b/pull/7`;"
        " changed 1 file after that commit."
    )
    log.run("wrap git commit -qam \"$(cat <<'EOF'\nAdd tax\n\nWhy.\nEOF\n)\"")
    assert "2 times, last `Add tax`; its last push came before" in progress(onward, log)


@pytest.mark.parametrize(
    "command",
    [
        "cd $(mktemp -d) && git init && git commit -m 'Round in cents'",
        "git -C ../other commit -m 'Round in cents'",
        "T=/elsewhere; (cd $T; git commit -m 'Round in cents')",
        "git init demo && cd demo && git commit -m 'Round in cents'",
        "git --git-dir=/elsewhere/.git commit -m 'Round in cents'",
        "cat commit.log",
        "echo git commit",
    ],
)
def test_a_commit_elsewhere_or_only_printed_is_not_the_projects(onward, repo, command):
    log = CodexLog(repo, git={"branch": "main"}).user("Try it").ran(command, 0, MADE)
    assert progress(onward, log) == "on branch `main`."
    assert onward.sessions().items[0].end_commit != "1a2b3c4"


def test_a_commit_counts_only_if_it_went_through_and_stayed(onward, log):
    log.run(f"{COMMIT} | tail", "hook failed").run(COMMIT, "hook failed", 1)
    assert "committed" not in progress(onward, log)
    log.run(f"(cd /tmp && ls); {COMMIT} && git push", f"{MADE}\nfatal: no remote", 128)
    assert progress(onward, log).endswith("committed `1a2b3c4 Round in cents`.")
    log.run("git reset --soft HEAD~1")
    assert "committed" not in progress(onward, log)


@pytest.mark.parametrize(
    ("command", "edited", "deleted"),
    [
        ("rm money.py", ["src/a.py"], ["money.py"]),
        ("cd src && rm -f *.py", ["money.py"], ["src/a.py"]),
        ("rm -rf src build", ["money.py"], ["src/a.py"]),
        ("git rm -q old.py", ["money.py", "src/a.py"], ["old.py"]),
        ("git mv money.py cents.py", ["src/a.py", "cents.py"], ["money.py"]),
        ("mv money.py src", ["src/a.py", "src/money.py"], ["money.py"]),
        ("mv money.py $BACKUP", ["src/a.py"], ["money.py"]),
        ("git checkout -- money.py", ["src/a.py"], []),
        ("git restore --staged money.py", ["money.py", "src/a.py"], []),
        ("git rm --cached money.py", ["money.py", "src/a.py"], []),
        ("cd $(mktemp -d) && rm money.py", ["money.py", "src/a.py"], []),
    ],
)
def test_a_file_that_is_gone_is_not_edited(onward, log, command, edited, deleted):
    handoff = onward.context(log.edit("src/a.py").run(command).ref).handoff
    assert (handoff.files_edited, handoff.files_deleted) == (edited, deleted)


def test_scraps_and_what_failed_or_was_refused_change_nothing(onward, log):
    log.tool("Write", {"file_path": log.spelled("try.py")}, "File created successfully at: try.py")
    log.run("python try.py; rm try.py").tool("Write", {"file_path": "/tmp/notes.txt"})
    log.edit("tax.py", result="The user doesn't want to proceed", error=True)
    log.run("sed -i s/a/b/ gone.py", "sed: can't read gone.py", 2)
    log.run("false && rm money.py", "", 1).run("rm money.py", "rm: Permission denied", 1)
    handoff = onward.context(log.ref).handoff
    assert (handoff.files_edited, handoff.files_deleted) == (["money.py"], [])


def test_a_file_that_was_brought_back_is_not_called_deleted(onward, log):
    log.run("git rm old.py").run("git checkout HEAD~1 old.py")
    assert onward.context(log.ref).handoff.files_deleted == []


def test_a_patch_deletes_and_renames(onward, repo):
    log = patch(CodexLog(repo).user("Tidy up"), "*** Add File: try.py", "*** Update File: a.py")
    patch(log, "*** Delete File: try.py", "*** Delete File: old.py")
    patch(log, "*** Update File: a.py", "*** Move to: lib/a.py")
    brief = onward.context(log.ref)
    assert brief.handoff.files_edited == ["lib/a.py"]
    assert "Deleted or renamed: `a.py`, `old.py`" in brief.text


def test_a_plan_left_behind_by_finished_work_is_not_open(onward, log):
    todos(log, "in_progress", "pending").edit("money.py").edit("docs.md").assistant("All done.")
    assert onward.context(log.ref).handoff.plan_state == "lapsed"
    assert "invoice docs" not in onward.context(log.ref).text
    log.user("Now speed up the report").read("report.py")
    assert "invoice docs" not in onward.context(log.ref).text


def test_a_step_that_the_answer_calls_undone_stays_open(onward, log):
    todos(log, "in_progress", "pending").edit("money.py").run("pytest")
    log.assistant("Totals are rounded. I have not updated the invoice docs.")
    assert "Update the invoice docs" in onward.context(log.ref).text
    log.user("Keep going")
    for number in range(30):
        log.edit(f"part{number}.py")
    assert "Update the invoice docs" not in onward.context(log.ref).text


def test_a_plan_in_unfinished_work_is_marked_once_much_was_done_since(onward, log):
    assert "behind" not in onward.context(todos(log, "in_progress", "pending").ref).text
    for name in "abcde":
        log.edit(f"{name}.py")
    assert "### Its plan (it may be behind the work)" in onward.context(log.ref).text


def test_plan_mode_is_told_until_the_plan_is_approved(onward, repo):
    log = ClaudeLog(repo).user("Plan the rounding", permissionMode="plan").read("money.py")
    assert "plan mode" in onward.context(log.ref).text
    log.tool("ExitPlanMode", {"plan": "# Round"}, "The user doesn't want to proceed", error=True)
    assert "plan mode" in onward.context(log.ref).text
    log.tool("ExitPlanMode", {"plan": "# Round up"}, "User has approved your plan.")
    assert "plan mode" not in onward.context(log.ref).text


def test_a_plan_that_opened_a_fresh_session_was_approved(onward, repo):
    log = ClaudeLog(repo).user("Plan the rounding", permissionMode="plan")
    log.tool("ExitPlanMode", {"plan": "# Round"}, "The user doesn't want to proceed", error=True)
    ClaudeLog(repo, start=log.clock).user("Implement the following plan:\n\n# Round")
    assert "plan mode" not in onward.context(log.ref).text


def test_plan_mode_in_codex_ends_with_its_next_mode(onward, repo):
    log = CodexLog(repo).record("turn_context", collaboration_mode={"mode": "plan"})
    assert "plan mode" in onward.context(log.turn("Plan the rounding", "Thus.").ref).text
    log.record("turn_context", collaboration_mode={"mode": "default"}).user("Do it")
    assert "plan mode" not in onward.context(log.ref).text


def test_plan_mode_and_chatter_survive_an_export(onward, repo, tmp_path):
    log = CodexLog(repo).record("turn_context", collaboration_mode={"mode": "plan"})
    log.turn("Plan the rounding", "Thus.").user("And tax?").assistant("Looking.", "commentary")
    onward.export(tmp_path / "all.json", history=True)
    with Onward(tmp_path / "other", repo, discover=False) as other:
        other.import_file(tmp_path / "all.json")
        assert other.context(log.ref).handoff.planning
        sessions = other._sessions
        stored = sessions.resolve(log.ref)
        answers = sessions.messages(stored, sorted(sessions.final_answers(stored)))
        assert [each.text for each in answers] == ["Thus."]
