from onward import Onward

from support.command import ask, failure, run
from support.logs import ClaudeLog


def test_one_session_goes_with_its_subagents_and_nothing_else(onward, repo, tmp_path):
    log = ClaudeLog(repo).user("Fix the fares").run("pytest", "1 failed ```", exit=1)
    log.tool("TodoWrite", {"todos": [{"content": "Round half up", "status": "completed"}]})
    log.subagent("helper").turn("Survey the callers", "There are three.")
    ClaudeLog(repo).turn("Unrelated", "Zanzibar")
    onward.remember("Zanzibar is private")
    for name in ("one.json", "one.md"):
        assert ask("export", name, "--session", log.ref)["sessions"] == 2
        assert "Zanzibar" not in (repo / name).read_text()
    text = (repo / "one.md").read_text()
    for part in ("pytest", "1 failed ```\n````", "exit 1", "- [x] Round half up", "are three"):
        assert part in text
    with Onward(tmp_path / "other", discover=False) as other:
        other.import_file(repo / "one.json")
        assert other.markdown(log.ref) in text
    assert failure("export", "none.md", "--session", "claude:nope")["code"] == "not_found"
    assert not (repo / "none.md").exists()


def test_a_fork_is_exported_with_what_it_inherited_unless_that_is_hidden(onward, repo):
    log = ClaudeLog(repo).turn("Why cents?", "Floats drift.")
    fork = log.fork().turn("And euros?", "The same.")
    before, after = onward.markdown(fork.ref).split("Its own messages start here")
    assert "Floats drift" in before
    assert "The same" in after
    onward.hide(log.ref)
    run("export", "fork.md", "--session", fork.ref)
    assert "Floats drift" not in (repo / "fork.md").read_text()
