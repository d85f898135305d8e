"""Words that are written in more than one way."""

import unicodedata
from contextlib import closing

import pytest

from onward import Onward
from onward.home.database import Database
from onward.home.location import default_home
from onward.home.migrations import history
from onward.words import tokens

from support.logs import ClaudeLog


def marked(onward, query, **options):
    return sorted(each.kind for each in onward.search(query, **options).items)


@pytest.mark.parametrize("word", ["환불", "バグ", "أرشيف", "йогурт"])
@pytest.mark.parametrize(("written", "asked"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_word_is_found_however_its_letters_are_composed(onward, repo, word, written, asked):
    text, query = (unicodedata.normalize(form, word) for form in (written, asked))
    ClaudeLog(repo).user(f"See {text} first")
    onward.remember(f"Mind {text}")
    assert marked(onward, f"{query} walrus") == ["history", "memory"]
    assert marked(onward, query, exact=True) == ["history", "memory"]


@pytest.mark.parametrize("query", ["миграция", "Очереди", "отчеты", "про миграции"])
def test_a_russian_word_is_found_in_another_inflection(onward, repo, query):
    text = "Проверь миграцию, очередь и отчёт"
    ClaudeLog(repo).user("Filler. " * 60 + text)
    ClaudeLog(repo).user("Очередной мигрант")
    onward.remember(text)
    assert marked(onward, query) == ["history", "memory"]
    assert all(text in each.snippet for each in onward.search(query).items)


def test_what_an_earlier_version_indexed_is_found_without_its_log(repo, monkeypatch):
    log = ClaudeLog(repo).user(unicodedata.normalize("NFD", "See 환불을 first"))
    with monkeypatch.context() as earlier:
        earlier.setattr(tokens, "composed", str)
        with Onward(catch_up_seconds=60) as onward:
            assert not onward.search("환불 walrus").items
    log.path.unlink()
    (migration,) = [each for each in history.SCHEMA.migrations if "WITH marks" in each]
    with closing(Database(default_home(), history.SCHEMA)) as db:
        db.run(migration)
    with Onward(catch_up_seconds=0) as onward:
        assert marked(onward, "first") == ["history"]
    with Onward(catch_up_seconds=60) as onward:
        assert marked(onward, "환불 walrus") == ["history"]
