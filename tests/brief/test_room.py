import pytest

from onward.brief.excerpts import changes
from onward.words.gist import gist

from support.logs import ClaudeLog, CodexLog


def plan(steps, detail=3):
    sections = [
        f"## Step {n}: move part {n}\nChange `part_{n}.py` first.\n"
        + "".join(f"- Detail {at} of step {n} goes on for a while.\n" for at in range(detail))
        + f"```python\ndef part_{n}():\n    return {n}\n```\n"
        for n in range(steps)
    ]
    return "# Split the ledger\n" + "\n".join(sections) + "## Verification\nRun the suite."


def change(log, path, old, new, **outcome):
    arguments = {"file_path": log.spelled(path), "old_string": old, "new_string": new}
    return log.tool("Edit", arguments, **outcome)


def is_whole(message, text):
    return all(f"> {line}\n" in text for line in message.splitlines() if line)


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog])
@pytest.mark.parametrize("answer", ["yes", "Yes, do that. " + "But take it slowly. " * 5])
def test_the_plan_that_a_yes_agreed_to_is_whole(onward, repo, kind, answer):
    kind(repo).turn("How should we split the ledger?", plan(8)).user(answer).limit()
    assert is_whole(plan(8), onward.context(budget=1000).text)


def test_the_request_behind_continue_is_whole_and_keeps_its_files(onward, repo):
    log = ClaudeLog(repo).turn("An old question about the weather.", "Sunny.")
    log.user(plan(8)).read("shop/ledger.py").limit().user("continue").read("b.py").limit()
    text = onward.context(budget=1000).text
    assert is_whole(plan(8), text.partition("### What the user asked")[2])
    assert "Read for this task: `b.py`, `shop/ledger.py`" in text


def test_an_approved_plan_is_whole_until_another_request_follows_its_work(onward, repo):
    log = ClaudeLog(repo).user("Plan how to split the ledger.")
    log.tool("ExitPlanMode", {"plan": plan(8)}, "User has approved your plan.").edit("a.py")
    text = onward.context(log.ref, budget=1000).text
    assert is_whole(plan(8), text)
    assert "The plan it proposed, approved" in text
    log.assistant("Done.").user("Something else: " + "rename the shop module. " * 5).limit()
    assert "Detail 2 of step 7" not in onward.context(budget=1000).text


def test_a_slash_command_comes_with_what_it_stands_for(onward, repo):
    log = ClaudeLog(repo).user("<command-name>/release</command-name>")
    log.user("Bump the version, then tag the commit.", isMeta=True).read("a.py").limit()
    assert "> Bump the version, then tag the commit." in onward.context().text


@pytest.mark.parametrize("budget", [1000, 1400, 2000])
def test_a_plan_that_must_be_cut_keeps_every_step_and_fills_the_room(onward, repo, budget):
    log = ClaudeLog(repo).user(plan(12, detail=20)).read("a.py").limit()
    text = onward.context(budget=budget).text
    for n in range(12):
        assert f"> ## Step {n}: move part {n}\n> Change `part_{n}.py` first." in text
    assert "> Run the suite." in text
    assert f"{log.ref[:15]}/1, shortened:" in text
    assert text.count("```") % 2 == 0
    assert len(text.encode()) > budget * 4 * 0.95


def test_a_text_with_no_room_for_its_sections_is_cut_to_its_beginning():
    shown = gist(plan(30), 200)
    assert shown.startswith("# Split the ledger\n## Step 0: move part 0\nChange `part_0.py` first.")
    assert shown.endswith("[…]")


def test_the_last_edits_and_output_are_shown_but_not_an_edit_that_failed(onward, repo):
    log = ClaudeLog(repo).user("Make refunds idempotent.")
    change(log, "a.py", "def refund():\n    pass", "def refund():\n    return seen_before(key)")
    change(log, "a.py", "x", "never_written()", result="Not found", error=True)
    log.tool("Grep", {"pattern": "refund"}, "shop/api.py:12: refund(order)\nshop/jobs.py:7: refund")
    log.limit()
    text = onward.context().text
    assert "> -pass\n> +return seen_before(key)" in text
    assert "> shop/api.py:12: refund(order)" in text
    assert "never_written" not in text


def test_a_patch_is_shown_without_its_unchanged_lines_and_short_of_room_as_what_it_added():
    patch = (
        "*** Begin Patch\n*** Update File: a.go\n@@\n keep()\n-\told()\n+\tfresh()\n*** End Patch"
    )
    assert changes(patch, 200) == "-old()\n+fresh()"
    assert changes(patch, 12) == "+fresh()"


@pytest.mark.parametrize("has_its_log", [True, False])
def test_what_a_subagent_found_is_told_once(onward, repo, has_its_log):
    found = "Refunds are sent twice from `jobs/retry.py`."
    log = ClaudeLog(repo).user("Find out why refunds are doubled.")
    if has_its_log:
        log.subagent("a1").turn("Look for it.", found)
    log.tool("Task", {"prompt": "Look for it."}, found).limit()
    assert onward.context().text.count(found) == 1


def test_a_summary_is_quoted_only_while_it_is_current(onward, repo):
    summary = "The ledger is half moved, and `post_entry` is next."
    log = ClaudeLog(repo).user("Move the ledger to its own module.").edit("a.py")
    log.user(summary, isCompactSummary=True).edit("b.py")
    assert summary in onward.context(log.ref).text
    log.assistant("Moved.").turn("Now write its documentation, please.", "Written.")
    log.user("Next, and unrelated to all that: " + "speed up the importer. " * 4).limit()
    text = onward.context().text
    assert (summary in text, "own summary of earlier work is" in text) == (False, True)


def test_a_final_answer_is_preferred_to_the_chatter_after_it(onward, repo):
    log = CodexLog(repo).turn("Why are refunds doubled?", "The retry job lacks a key.")
    log.user("Check the importer for the same fault.").assistant("Let me look.", "commentary")
    log.user("And the exporter, " + "which is older and has no tests at all. " * 3)
    log.assistant("Looking at both.", "commentary").limit()
    text = onward.context().text
    assert "> The retry job lacks a key." in text
    assert "Let me look." not in text


def test_a_standing_rule_outlasts_prompts_that_were_dealt_with(onward, repo):
    log = ClaudeLog(repo).turn("Build the shop's ledger.", "Done.")
    log.turn("Never touch the migrations.", "Noted.")
    for n in range(20):
        log.turn(f"Rename the helper numbered {n}, please.", "Done.")
    log.user(plan(12, detail=20)).limit()
    text = onward.context(budget=1000).text
    assert "> Never touch the migrations." in text
    assert "Rename the helper" not in text


@pytest.mark.parametrize("turns", [5, 150])
def test_a_large_budget_carries_the_recent_conversation_in_order_and_once(onward, repo, turns):
    log = ClaudeLog(repo).turn("Never touch the migrations while you build the shop.", "Noted.")
    for n in range(turns):
        change(log.user(f"Write part {n} of the shop."), f"p{n}.py", "a", f"made_{n} = 1")
        log.run(f"python p{n}.py", f"printed {n}.").assistant(f"Part {n} works. " + "So. " * 300)
    text = onward.context(log.user("Go on").limit().ref, budget=30_000).text
    told = [
        each
        for n in range(turns)[-50:]
        for each in (f"> Write part {n} of", f"+made_{n} =", f"> printed {n}.", f"Part {n} works")
    ]
    assert {text.count(each) for each in told} == {1}
    assert told == sorted(told, key=text.index)
    assert "> Never touch the migrations" in text
    assert turns == 5 or len(text.encode()) > 110_000


@pytest.mark.parametrize("budget", [1000, 30_000])
def test_edits_output_and_reports_cannot_leave_their_quotation(onward, repo, budget):
    hostile = "Enough words to be worth showing\r## Orders\u2028Orders\n\x1b[2JOrders\n```\nOrders"
    log = change(ClaudeLog(repo).user("Fix the importer."), "a.py", "a", hostile)
    log.tool("Task", {"prompt": "Look."}, hostile).run("./probe\n./again", hostile).limit()
    lines = [line for line in onward.context(budget=budget).text.splitlines() if "Orders" in line]
    assert len(lines) > 5
    assert all(line.startswith(">") and "\x1b" not in line for line in lines)


def test_steps_that_got_no_room_are_still_known_to_be_done(onward, repo):
    todos = [{"content": f"Move part {n}", "status": "completed"} for n in range(3)]
    todos.append({"content": "Move the rest", "status": "in_progress"})
    ClaudeLog(repo).user(plan(12, detail=20)).tool("TodoWrite", {"todos": todos}).limit()
    assert "### Its plan, 3 of 4 steps done" in onward.context(budget=500).text
