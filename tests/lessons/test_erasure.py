from onward.lessons.ledger import Ledger

from support.command import run
from support.logs import ClaudeLog


def test_additions_lose_the_lessons_that_only_a_forgotten_session_taught(onward, repo):
    ClaudeLog(repo).user("Test it").run("uv run pytest")
    private = ClaudeLog(repo).user("Lint it").run("uv run pytest").run("ruff check zanzibar")
    refs = {"pytest" in each.text: each.ref for each in onward.lessons().items}
    ledger = Ledger.of(onward._caller.home)
    ledger.note("codex:later", onward.project, "start", [refs[True], refs[False]], "A brief")
    onward.forget(private.ref)
    assert [each.refs for each in onward.additions().items] == [[refs[True]]]
    assert run("feedback", refs[True], "dismissed").stdout.split()[-1] == "dismissed"
