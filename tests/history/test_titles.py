import pytest

from onward.words.titles import title_of

from support.logs import ClaudeLog


def titles(onward):
    return {each.ref: each.title for each in onward.sessions(subagents=True).items}


@pytest.mark.parametrize(
    "requests",
    [
        ["Implement the following plan:\n\n# Plan: Round the totals\n\n## Context\nThey drift."],
        ["Setze diesen Entwurf um:\n# Entwurf: Round the totals\nMehr"],
        ["## Task\n\nRound the totals"],
        ["/work Round the totals"],
        ["[Image #1] Round the totals"],
        ["<context>\nThe file is open.\n</context>\nRound the totals"],
        ["<task>Round the totals</task>"],
        ["Hey Claude, Round the totals"],
        ["```\nx = 1\n```\nRound the totals"],
        ['Traceback (last call):\n  File "a.py"\n    f()\nKeyError: 1\nRound the totals'],
        ["2026-03-01 10:00:00 ERROR drift\n\nRound the totals"],
        ["hi", "ok, please continue", "Round the totals", "Now the tax"],
    ],
)
def test_a_title_is_the_subject_of_the_first_substantial_request(requests):
    assert title_of(requests) == "Round the totals"


@pytest.mark.parametrize("request_", ["hi", "/review 12", "修复登录的错误", "Fix <b> in a.html"])
def test_a_request_with_nothing_to_leave_out_is_its_own_title(request_):
    assert title_of([request_]) == request_


def test_a_greeting_gives_way_to_a_request_and_that_to_a_name(onward, repo):
    log = ClaudeLog(repo).turn("hello", "Hello.")
    assert titles(onward) == {log.ref: "hello"}
    log.turn("Do this:\n# Round the totals", "Done.").turn("Now the tax", "Done.")
    assert titles(onward) == {log.ref: "Round the totals"}
    log.write({"type": "custom-title", "customTitle": "ok", "sessionId": log.id})
    assert titles(onward) == {log.ref: "ok"}


def test_a_session_told_to_go_on_has_the_earlier_title_until_that_is_forgotten(onward, repo):
    first = ClaudeLog(repo).user("Round the totals").edit("money.py").limit()
    brief = onward.context().text
    second = ClaudeLog(repo).injected(brief).user("continue").edit("tax.py")
    other = ClaudeLog(repo).injected(brief).user("Fix login").edit("login.py")
    assert titles(onward)[second.ref] == "Round the totals"
    assert titles(onward)[other.ref] == "Fix login"
    onward.forget(first.ref)
    assert titles(onward)[second.ref] == "continue"


def test_a_fork_has_its_own_subject_or_else_its_originals(onward, repo):
    log = ClaudeLog(repo).turn("Do this:\n# Round the totals", "Done.")
    own, idle = log.fork().turn("Hi! Add the tax", "Done."), log.fork().turn("go on", "Done.")
    assert (titles(onward)[own.ref], titles(onward)[idle.ref]) == (
        "Add the tax",
        "Round the totals",
    )


def test_a_session_that_an_older_reader_stored_gets_its_subject_without_its_log(onward, repo):
    log = ClaudeLog(repo).turn("Do this:\n# Round the totals", "Done.")
    onward.ingest()
    log.path.unlink()
    onward._sessions.db.run("UPDATE sessions SET reader = 0, title = 'Do this: # Round the totals'")
    assert titles(onward) == {log.ref: "Round the totals"}
