from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward import OnwardError

from support.logs import ClaudeLog, CodexLog
from support.looking import found

TEXTS = [
    "We dropped Redis because there is only one server",
    "The foo-bar shim is gone",
    "A bar and then some foo",
    "Ported the parser to C++",
    "Option c is the cheapest",
    "The handler lives in src/app.py now",
    'A lone " broke the tier1-test on unicode',
    "修复了数据库锁的问题，改用SQLite存储",
    "Call rotateRefreshToken from session_store",
    "The café is on GitHub",
    "Pass --force => it works",
]


@pytest.fixture
def corpus(onward, repo):
    for text in TEXTS:
        ClaudeLog(repo).assistant(text)
    ClaudeLog(repo).user("Run it").run("make", "psycopg.errors.DeadlockDetected: waits forever", 1)
    return onward


@pytest.mark.parametrize(
    ("query", "match"),
    [
        ("why did we drop redis?", "Redis"),
        ("foo-bar", "foo-bar"),
        ("C++", "C++"),
        ("src/app.py", "src/app.py"),
        ('"', '"'),
        ("tier1-test AND unicode", "unicode"),
        ("数据", "数据"),
        ("锁", "锁"),
        ("数据库有什么问题", "问题"),
        ("sqlite", "SQLite"),
        ("refresh", "Refresh"),
        ("refresh_token", "RefreshToken"),
        ("sessionStore", "store"),
        ("rotateRef", "rotateRefreshToken"),
        ("otaterefr", "otateRefr"),
        ("deadlo", "DeadlockDetected"),
        ("cafe", "café"),
        ("github", "GitHub"),
        ("=>", "=>"),
        ("DeadlockDetected: waits", "DeadlockDetected: waits"),
    ],
)
def test_the_first_hit_shows_and_marks_the_match(corpus, query, match):
    hit = corpus.search(query).items[0]
    assert match in [hit.snippet[start:end] for start, end in hit.matches]


@given(query=st.text() | st.text('"*^:()-+ NEARORANDa%_\\\x00\ud83d'), exact=st.booleans())
def test_any_string_is_a_query(corpus, query, exact):
    scores = [hit.score for hit in corpus.search(query, exact=exact).items]
    assert scores == sorted(scores, reverse=True)


def test_phrases_and_exact_narrow_a_search(corpus):
    assert len(found(corpus, "foo bar")) == 2
    assert found(corpus, '"foo bar" some') == found(corpus, "OO-ba", exact=True) == [TEXTS[1]]
    assert found(corpus, "CAFÉ", exact=True) == [TEXTS[9]]
    assert found(corpus, "foo bar", exact=True) == found(corpus, "%", exact=True) == []


def test_the_snippet_is_where_the_match_is(onward, repo):
    ClaudeLog(repo).assistant(
        "Long answer. " * 500 + "The culprit is the pelican cache. " + "More. " * 500
    )
    (snippet,) = found(onward, "pelicans")
    assert "the pelican cache" in snippet
    assert len(snippet) < 250


def test_an_answer_gains_from_its_question_but_does_not_match_by_it_alone(corpus, repo):
    ClaudeLog(repo).turn("Tea or coffee?", "Choose the green one")
    ClaudeLog(repo).turn("Which heron?", "Choose the purple one")
    assert found(corpus, "heron") == ["Which heron?"]
    hits = found(corpus, "choose heron")
    assert hits.index("Choose the purple one") < hits.index("Choose the green one")


def test_filters_narrow_a_search(onward, repo):
    old = ClaudeLog(repo, start=datetime(2026, 3, 10, 12, tzinfo=UTC)).assistant("An old heron")
    CodexLog(repo).assistant("A new heron")
    ClaudeLog("/elsewhere").assistant("A far heron")

    assert len(found(onward, "heron", all_projects=True)) == 3
    assert (
        found(onward, "heron", agent="Codex")
        == found(onward, "heron", since="1d")
        == ["A new heron"]
    )
    assert found(onward, "heron", until="2026-03-11") == ["An old heron"]
    assert found(onward, "heron", source=str(old.path.parent)) == ["An old heron"]
    with pytest.raises(OnwardError, match="Choose from: aider, claude, "):
        onward.search("heron", agent="clod")


def test_pages_reach_every_hit_once(onward, repo):
    log = ClaudeLog(repo)
    for number in range(700):
        log.assistant(f"Heron number {number}" + " and so on" * (number % 7))
    refs, cursor = [], None
    for limit in (250, 100, 1000):
        page = onward.search("heron", limit=limit, cursor=cursor)
        refs += [hit.ref for hit in page.items]
        cursor = page.next_cursor
    assert (len(refs), len(set(refs)), cursor) == (700, 700, None)


def test_a_cursor_is_refused_for_another_query_or_once_outrun(corpus, repo):
    cursor = corpus.search("foo", limit=1).next_cursor
    with pytest.raises(OnwardError, match="does not belong"):
        corpus.search("bar", cursor=cursor)
    ClaudeLog(repo).assistant("foo foo")
    with pytest.raises(OnwardError, match="results changed"):
        corpus.search("foo", cursor=cursor)


def test_a_search_can_keep_to_one_session_and_what_it_saved(onward, repo, tmp_path):
    ClaudeLog(repo).user("A heron here")
    other = ClaudeLog(tmp_path).user("A heron there")
    onward.ingest()
    onward.remember("A heron by anyone")
    onward.remember("A heron by it", session=other.ref)
    assert found(onward, "heron", session=other.ref[:13]) == ["A heron by it", "A heron there"]
