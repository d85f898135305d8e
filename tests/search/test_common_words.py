"""A query with very many matches is first scored in its most promising sessions."""

import pytest

from onward.search import keywords, postings

from support.logs import ClaudeLog


@pytest.fixture(autouse=True)
def _everything_is_common(monkeypatch):
    monkeypatch.setattr(keywords, "_SCORED_ROWS", 4)
    monkeypatch.setattr(keywords, "_SCORED_SESSIONS", 2)
    monkeypatch.setattr(postings, "_ROWS_PER_SEEK", 1)
    monkeypatch.setattr(postings, "_SPARSE", 0)


def saying(repo, *texts, **fields):
    log = ClaudeLog(repo)
    for text in texts:
        log.user(text, **fields)
    return log.ref


@pytest.fixture
def crowd(repo):
    texts = [f"The cache was cold, and so the build {verb}" for verb in ("hung", "died", "crawled")]
    return [saying(repo, *texts) for _ in range(8)]


def test_paging_reaches_every_match_once(onward, crowd):
    refs, cursor = [], None
    while not refs or cursor:
        page = onward.search("cache", limit=5, cursor=cursor)
        refs, cursor = refs + [hit.ref for hit in page.items], page.next_cursor
    assert sorted(refs) == sorted(f"{ref}/{number}" for ref in crowd for number in (1, 2, 3))


@pytest.mark.parametrize("query", ["build cache", "cold zebra", '"build cache"'])
def test_a_rare_word_or_pair_stands_out_from_the_crowd(repo, onward, crowd, query):
    wanted = saying(repo, "Empty the build cache of the cold zebra")
    assert onward.search(query).items[0].session == wanted


def test_the_time_asked_about_is_reached_and_hides_no_other(repo, onward, crowd):
    wanted = saying(repo, "We looked at the cache for a while", timestamp="2025-03-10T12:00:00Z")
    first, second, *_ = onward.search("cache in March 2025").items
    assert first.session == wanted
    assert second.session in crowd


def test_counting_session_by_session_changes_no_score(onward, crowd, monkeypatch):
    sought = onward.search("cache hung").items
    monkeypatch.setattr(postings, "_SPARSE", 1_000)
    assert sought
    assert onward.search("cache hung").items == sought
