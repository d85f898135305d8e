from support.logs import ClaudeLog, CodexLog

MISUSE = "error: unrecognized subcommand 'bun'\nUsage: wrap [OPTIONS] <COMMAND>"
FOUND = "shop/money.py:12: total = round(price * count, 2)"


def test_a_slip_is_the_last_output_only_until_the_agent_moves_on(onward, repo):
    log = ClaudeLog(repo).user("Round the totals").run("wrap bun list | head", MISUSE)
    assert "unrecognized" in onward.context().text
    log.run("./deploy --dry", "Cannot reach the staging host, giving up now", 1)
    log.run("./report --where", FOUND)
    text = onward.context().text
    assert FOUND in text
    assert "unrecognized" not in text
    assert "staging host" not in text


def test_a_check_that_could_not_start_is_shown_until_it_has_run(onward, repo):
    log = ClaudeLog(repo).user("Round the totals").run("wrap bun run test | tail", MISUSE)
    log.run("./report --where", FOUND)
    assert "unrecognized" in onward.context().text
    log.run("bun run test", "3 pass")
    assert "unrecognized" not in onward.context().text


def test_the_output_of_a_check_that_was_run_again_is_left_out(onward, repo):
    log = ClaudeLog(repo).user("Round the totals").run("pytest | head -1", f"collecting {FOUND}")
    log.run("pytest", "3 passed in 0.1s")
    assert FOUND not in onward.context().text


def test_output_is_left_out_once_a_final_answer_has_followed_it(onward, repo):
    log = ClaudeLog(repo).user("Where do we round?").run("grep -rn total shop", FOUND)
    assert FOUND in onward.context(full=True).text
    log.assistant("In money.py.")
    assert FOUND not in onward.context(full=True).text


def test_the_agents_own_instructions_are_no_output(onward, repo):
    told = "Entered plan mode. You should now focus on exploring the codebase."
    ClaudeLog(repo).user("Plan the rounding").tool("EnterPlanMode", {}, told)
    assert "You should now" not in onward.context().text


def test_a_finished_fork_that_was_only_told_to_go_on_names_its_task(onward, repo):
    log = ClaudeLog(repo).turn("Make the refunds idempotent", "Shall I?")
    fork = log.fork().turn("go on", "Done.")
    text = onward.context(fork.ref).text
    assert "> First asked: Make the refunds idempotent\n> Last asked: go on" in text


def test_a_finished_session_names_the_request_behind_its_last_word(onward, repo):
    log = ClaudeLog(repo).turn("hi", "Hello.").turn("Make the refunds idempotent", "Done.")
    log.turn("Round the invoice totals too", "Done.").turn("commit", "Committed.")
    assert (
        "> First asked: Make the refunds idempotent\n> Later asked: Round the invoice totals too\n"
        "> Last asked: commit"
    ) in onward.context().text


def test_fix_these_comes_with_the_output_that_the_user_had_before_them(onward, repo):
    log = ClaudeLog(repo).user("<bash-input>ty check</bash-input>")
    log.user(f"<bash-stdout>{FOUND}</bash-stdout>").user("please fix these").limit()
    assert FOUND in onward.context().text.partition("the user ran had printed")[2]


def test_a_bare_review_says_what_it_is_about(onward, repo):
    log = CodexLog(repo)
    log.event("entered_review_mode", target={}, user_facing_hint="changes against 'main'")
    assert "About `changes against 'main'`" in onward.context(log.ref).text


def test_a_subagents_brief_does_not_call_its_task_the_users(onward, repo):
    parent = CodexLog(repo).user("Rewrite the planner")
    log = CodexLog(repo, parent_thread_id=parent.id).user("Review the planner's last commit")
    text = onward.context(log.ref).text
    assert "A subagent of Codex" in text
    assert "### What its parent agent asked" in text


def test_last_commands_are_those_of_the_task(onward, repo):
    log = ClaudeLog(repo).user("Set up the database").run("./seed").assistant("Seeded.")
    log.user("Now something else: " + "round every total in the report to cents. " * 2)
    log.run("./report --all")
    text = onward.context().text
    assert "`./report --all`" in text
    assert "./seed" not in text


def test_old_questions_and_pastes_do_not_pad_the_brief(onward, repo):
    log = ClaudeLog(repo).turn("Make the refunds idempotent", "Done.")
    log.turn("Where is the walrus token written?", "There.").turn(
        "$ walrus sync --all --fast", "Ah."
    )
    for part in ("invoice", "report", "ledger", "export", "import", "archive"):
        log.turn(f"Round the totals of the {part} too", "Done.")
    log.user("Speed up the yearly report").limit()
    text = onward.context().text
    assert "totals of the invoice" in text
    assert "walrus" not in text
