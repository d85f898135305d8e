"""What is added to a prompt."""

import subprocess
import sys

import pytest

from tests.support.command import ask, failure, run
from tests.support.logs import ClaudeLog
from tests.support.server import server

COMMIT = 'git commit -am "Round totals once"'
COMMITTED = "[main 1a2b3c4] Round totals once"


def did(repo, request, *files):
    log = ClaudeLog(repo).user(request)
    for file in files:
        log.edit(file)
    return log


def recalled(onward, prompt, session=None):
    return [each.ref for each in onward.context_for(prompt, session).items]


@pytest.fixture
def rounding(repo):
    """One of three sessions."""
    did(repo, "Add a dark theme to the sidebar", "ui/SideBar.tsx").assistant("It is dark.")
    did(repo, "Retry the webhook when the receiver is down", "hooks/sender.py").assistant("Done.")
    log = did(repo, "Invoice totals are off by a cent", "billing/tax_rates.py", "README.md")
    log.assistant("`roundHalfEven` ran for each line, and now runs once.")
    return log.user("commit this").run(COMMIT, COMMITTED).assistant("Committed.")


def test_work_is_told_with_its_request_its_outcome_its_files_and_a_ref(onward, rounding):
    recall = onward.context_for("Add Swiss VAT to tax_rates.py")
    asked, outcome, edited = recall.items[0].text.splitlines()
    assert asked.endswith(f"({rounding.ref[:15]}/1): Invoice totals are off by a cent")
    assert outcome == 'Outcome: committed "Round totals once"'
    assert edited == "Edited: billing/tax_rates.py, README.md"
    assert 0 < recall.tokens <= 300


@pytest.mark.parametrize(
    "prompt",
    [
        "look at @billing/tax_rates.py",
        r"C:\work\app\billing\tax_rates.py:12 raises",
        "why is TaxRates so slow?",
        "the tax rates need a Swiss entry",
        "the invoice total is wrong again",
        "what calls roundHalfEven?",
        "noise\n" * 10_000 + "All of that comes from tax_rates.py",
    ],
    ids=lambda prompt: prompt[-30:],
)
def test_a_file_an_identifier_or_plain_words_bring_work_up(onward, rounding, prompt):
    assert recalled(onward, prompt) == [f"{rounding.ref}/1"]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "commit this",
        "ok, run the tests and push",
        "what is a cent worth in Japan?",
        "add the pairing steps to README.md",
        "rename shipping/tax_rates.py",
        'a "quote AND (NEAR* \ud800 \x00',
    ],
    ids=ascii,
)
def test_an_idle_or_unrelated_prompt_gets_nothing(onward, rounding, prompt):
    assert onward.context_for(prompt).text == ""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=ascii)
def test_of_a_pasted_run_only_its_trouble_and_its_files_count(onward, rounding, line_end):
    def about(*lines):
        return recalled(onward, line_end.join(["why is the printer offline?", *lines]))

    log = ["[12:00:01] [Server] listening", "[TaxRates] loaded", "[Printer] no reply"]
    assert about(*log) == []
    assert about(*log, "[Server] failed to load TaxRates") == [f"{rounding.ref}/1"]
    assert about("./print \\", "  --using TaxRates") == []
    assert about("./print \\", "  --using billing/tax_rates.py") == [f"{rounding.ref}/1"]


def test_a_prompt_that_only_steers_opens_nothing():
    code = """import sys
from onward.lessons.recall import for_prompt
print(for_prompt(None, "yes, continue"), "onward.home.folder" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] False\n"


def test_one_request_of_a_long_session_is_recalled_with_its_own_files(onward, repo):
    log = did(repo, "Cache the exchange rates", "rates.py").run(COMMIT, COMMITTED).assistant("Done")
    log.user("Add dark mode").edit("theme.css").assistant("The page has a dark theme.")
    log.user("make it darker").edit("colours.css").assistant("Darker.")
    [item] = onward.context_for("theme.css needs a print style").items
    assert "Add dark mode" in item.text
    assert item.text.endswith("Edited: theme.css, colours.css")
    assert "committed" not in item.text


def test_a_subagents_edits_belong_to_the_request_that_it_served(onward, repo):
    log = ClaudeLog(repo).user("Speed up the importer")
    log.subagent("a1").user("Batch the inserts").edit("loader.py").assistant("Batched.")
    log.assistant("It is ten times as fast.")
    assert recalled(onward, "loader.py drops rows") == [f"{log.ref}/1"]
    assert recalled(onward, "loader.py drops rows", log.ref) == []


@pytest.mark.parametrize(
    ("go_on", "outcome"),
    [
        (lambda log: log.run("pytest", "1 failed", 1).assistant("Hm."), "`pytest` was failing"),
        (lambda log: log.run("pytest", "3 passed in 1s").assistant("Ok."), "`pytest` passed"),
        (lambda log: log.run("pytest", "3 passed in 1s").edit("a.py").assistant("Ok."), None),
        (lambda log: log.run(COMMIT, "hook failed", 1).assistant("Hm."), None),
        (lambda log: log.limit(), "cut off by a usage limit"),
        (
            lambda log: log.user("[Request interrupted by user]").turn("Add dark mode", "Done."),
            "interrupted by the user",
        ),
        (
            lambda log: log.tool(
                "Bash", {"command": "rm -r db"}, "The user doesn't want to proceed", error=True
            ),
            "the user refused `rm -r db`",
        ),
        (
            lambda log: log.run(COMMIT, COMMITTED).edit("a.py").assistant("Ok."),
            'committed "Round totals once", then edited further',
        ),
    ],
)
def test_the_outcome_is_only_what_the_log_shows(onward, repo, go_on, outcome):
    go_on(did(repo, "Cache the exchange rates", "rates.py"))
    lines = onward.context_for("rates.py is slow").items[0].text.splitlines()
    said = [line.removeprefix("Outcome: ") for line in lines if line.startswith("Outcome")]
    assert said == ([outcome] if outcome else [])


def test_a_session_is_not_told_of_itself_its_forks_or_what_it_continues(onward, repo):
    first = did(repo, "Cache the exchange rates", "rates.py").limit()
    brief = onward.context().text
    second = ClaudeLog(repo, start=first.clock).injected(brief).turn("continue", "Done.")
    fork = second.fork().user("Expire old exchange rates").edit("rates.py").assistant("Done.")
    assert len(recalled(onward, "rates.py is slow")) == 2
    for own in (second, fork):
        assert recalled(onward, "rates.py is slow", own.ref) == []


def test_hidden_and_dismissed_work_stays_away(onward, repo):
    hidden = did(repo, "Cache the exchange rates", "rates.py").assistant("Done.")
    dismissed = did(repo, "Expire old currency quotes", "rates.py").assistant("Done.")
    assert len(recalled(onward, "rates.py is slow")) == 2
    onward.hide(hidden.ref)
    assert recalled(onward, "rates.py is slow") == [f"{dismissed.ref}/1"]
    onward.feedback(f"{dismissed.ref}/1", "dismissed")
    assert recalled(onward, "rates.py is slow") == []


def test_another_projects_work_stays_there(onward, user_home):
    did(user_home / "other", "Cache the exchange rates", "rates.py").assistant("Done.")
    assert recalled(onward, "Cache the exchange rates in rates.py") == []


@pytest.mark.parametrize(
    ("prompt", "is_recalled"),
    [
        ("add a priority to the job queue", True),
        ("should we put sessions in Redis?", True),
        ("worker.py hangs at exit", True),
        ("write a job advert for a designer", False),
        ("add a dark theme", False),
    ],
)
def test_one_memory_is_recalled_by_its_topic_or_its_file(onward, prompt, is_recalled):
    memory = onward.remember("The job queue in worker.py uses row locks, not Redis.")
    assert recalled(onward, prompt) == [memory.ref] * is_recalled


def test_a_superseded_or_dismissed_memory_is_not_recalled(onward):
    old = onward.remember("The job queue uses Redis.")
    new = onward.remember("The job queue uses row locks.", supersedes=old.ref)
    assert recalled(onward, "drain the job queue") == [new.ref]
    onward.feedback(new.ref, "dismissed")
    assert recalled(onward, "drain the job queue") == []


def test_the_passage_of_a_doc_that_bears_on_the_prompt_is_quoted(onward):
    onward.docs.new()
    onward.docs.write(
        "ops.md", "# Backups\n\nNightly.\n\n# Key rotation\n\nRotate signing keys in May."
    )
    [item] = onward.context_for("how do we rotate the signing keys?").items
    assert item.ref.endswith("/ops.md")
    assert "in May" in item.text and "Nightly" not in item.text


def test_long_texts_keep_within_300_tokens(onward, repo):
    for number in range(3):
        files = [f"{'深い/' * 9}{number}{each}.py" for each in range(30)]
        did(repo, f"{number} " + "為替レート " * 500, "rates.py", *files).assistant("長い。" * 900)
    onward.remember("rates.py " + "為替 " * 900)
    recall = onward.context_for("rates.py is slow")
    assert recall.items and len(recall.text.encode()) <= 1_200


def test_the_command_and_the_mcp_tool_show_the_same(onward, rounding):
    expected = onward.context_for("fix tax_rates.py").text
    assert ask("context", "--for", "-", input="\ufefffix tax_rates.py\r\n")["text"] == expected
    assert run("context", "--for", "fix tax_rates.py").stdout == expected
    assert run("context", "--for", "thanks").stdout == ""
    assert "--for" in failure("context", "--for", "a", "--full", status=2)["message"]
    with server() as agent:
        assert agent.call("context", **{"for": "fix tax_rates.py"}) == expected
