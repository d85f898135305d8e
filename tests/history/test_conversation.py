import pytest

from onward import OnwardError

from support.logs import ClaudeLog, CodexLog
from support.looking import said
from support.repos import commit, git


def test_a_session_pages_to_its_very_end(onward, repo):
    log = ClaudeLog(repo)
    for number in range(125):
        log.turn(f"Q{number}", f"A{number}")
    texts, cursor = [], None
    for _ in range(3):
        page = onward.show(log.ref, cursor=cursor)
        texts, cursor = texts + [each.text for each in page.items], page.next_cursor
    assert (len(texts), texts[-1], cursor) == (250, "A124", None)


def test_a_message_ref_opens_its_exchange(onward, repo):
    ClaudeLog(repo).turn("One", "Uno").user("Two").run("make", "a heron").assistant("Dos").turn(
        "Three", "Tres"
    )
    hit = onward.search("heron").items[0]
    assert [text for _, text in said(onward, hit.ref)] == ["Two", "make", "a heron", "Dos"]
    with pytest.raises(OnwardError, match="has no message 99"):
        onward.show(f"{hit.session}/99")


def test_every_short_ref_can_be_typed_back(onward, repo):
    ids = ["01a2ae01-0c1a-7550-adf5-24058265d03d", "01a2ae01-0c1a-7550-adf5-9", "a", "a.b", "a-"]
    for each in ids:
        CodexLog(repo, id=each).turn("Hello", "Hi")
    for session in onward.sessions().items:
        short = onward.short_ref(f"{session.ref}/2")
        assert onward.show(short).session.ref == onward.session(f"`{short}`").ref == session.ref
    with pytest.raises(OnwardError, match="more than one session"):
        onward.show("codex:01a2")


def test_explain_gives_editors_first_with_their_reasons_and_commits(
    onward, repo, user_home, monkeypatch
):
    before = git(repo, "rev-parse", "HEAD")
    editor = (
        ClaudeLog(repo)
        .user("Stop the double charge")
        .edit("src/pay.py")
        .assistant("Keyed on event id")
    )
    reader = (
        CodexLog(repo).user("What is this?").call("exec_command", {"cmd": "sed -n 1,9p src/pay.py"})
    )
    ClaudeLog(repo).user("Unrelated").edit("src/pay.pyi")
    after = commit(repo, {"src/pay.py": "paid = set()\n"}, "Charge once")

    first, second = onward.explain("src/pay.py").items
    assert (first.session, first.prompt, first.reason) == (
        editor.ref,
        "Stop the double charge",
        "Keyed on event id",
    )
    assert [(each.hash, each.subject) for each in first.commits] == [(after, "Charge once")]
    assert (second.session, second.action, before != after) == (reader.ref, "read", True)
    assert len(onward.explain(repo / "src").items) == 3


def test_the_span_of_commits_comes_from_the_reflog(onward, repo, monkeypatch):
    log = ClaudeLog(repo)
    heads = []
    for _ in range(2):
        monkeypatch.setenv("GIT_COMMITTER_DATE", log.tick())
        heads.append(commit(repo, {"file": log.tick()}))
        log.turn("Go", "Done").turn("Go", "Done")
    session = onward.session(log.ref)
    assert [session.start_commit, session.end_commit] == heads
