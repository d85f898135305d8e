import json
from datetime import date, datetime, timedelta

import pytest

from onward.words.periods import period_in
from onward.words.tokens import identifier_parts

from support.logs import ClaudeLog
from support.looking import found


def on(day, repo, text):
    log = ClaudeLog(repo)
    log.user(text, timestamp=f"{day}T12:00:00Z")
    return log.ref


def sessions(onward, query, **options):
    return [hit.session for hit in onward.search(query, **options).items]


def test_a_date_in_the_query_lifts_that_time_and_hides_no_other(repo, onward):
    march = on("2025-03-10", repo, "The deploy broke because of a missing migration step")
    june = on("2025-06-10", repo, "Deploy broke")
    recent = on(date.today() - timedelta(7), repo, "Our deploy broke again, this time on a timeout")
    assert sessions(onward, "deploy broke")[0] == june
    for query in ("deploy broke in March 2025", "deploy broke on 10 Mar 2025"):
        assert sessions(onward, query)[:2] == [march, june]
    assert sessions(onward, "why was the deploy broke last week")[0] == recent


def test_a_date_in_a_pasted_report_lifts_nothing(repo, onward):
    on("2025-03-10", repo, "The upload page has a new colour")
    same_fault = on("2025-06-10", repo, "The upload stalls behind the proxy")
    report = "Upload stalls behind the proxy\n\nSeen on the build of 2025-03-10"
    assert sessions(onward, report)[0] == same_fault


def test_the_time_asked_about_is_reached_past_hundreds_of_better_matches(repo, onward):
    wanted = on("2025-03-10", repo, "Among many other things we looked at the cache for a while")
    log = ClaudeLog(repo)
    for number in range(400):
        log.user(f"cache {number}")
    assert sessions(onward, "cache in March 2025")[0] == wanted


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("in March", "2025-03-01", "2025-03-31"),
        ("during december", "2024-12-01", "2024-12-31"),
        ("on May 3rd, 2023", "2023-05-03", "2023-05-03"),
        ("2024-02-29", "2024-02-29", "2024-02-29"),
        ("in 2022", "2022-01-01", "2022-12-31"),
    ],
)
def test_a_period_is_read_as_people_write_it(query, first, last):
    period = period_in(query, latest=round(datetime(2025, 6, 1).timestamp() * 1000))
    assert [str(date.fromtimestamp(each / 1000)) for each in period[:2]] == [first, last]


@pytest.mark.parametrize("query", ["it may fail", "port 2024", "march the tree", "31 February 0"])
def test_words_that_only_look_like_dates_are_left_alone(query):
    assert period_in(query) is None


def test_reruns_that_differ_only_in_figures_are_one_hit(repo, onward):
    log = ClaudeLog(repo)
    for number in range(12):
        log.run(
            "make", "a line of output\n" * 12 + f"flux test failed in 0.{number}s at 9f{number}a"
        )
    assert [hit.folded for hit in onward.search("flux").items] == [11]


def test_short_messages_that_differ_in_a_number_are_all_kept(repo, onward):
    log = ClaudeLog(repo)
    for port in (80, 443):
        log.user(f"Listen on port {port}")
    assert sorted(found(onward, "listen")) == ["Listen on port 443", "Listen on port 80"]


def test_no_one_session_fills_the_page(repo, onward):
    talkative = ClaudeLog(repo)
    for word in "abcdefghijklmnopqrstuvwxyz":
        talkative.user(f"flux capacitor {word}{word}")
    quiet = on(
        "2025-03-10", repo, "Somewhere in all of this there is a flux problem as well, I think"
    )
    assert quiet in sessions(onward, "flux", limit=8)


def test_words_that_stand_together_rank_above_the_same_words_apart(repo, onward):
    on("2025-03-10", repo, "pool one two three four connection")
    together = on("2025-03-10", repo, "one two connection pool three four")
    assert sessions(onward, "connection pool")[0] == together


def test_a_title_that_was_given_is_searched_and_follows_a_change(repo, onward, tmp_path):
    file = tmp_path / "snapshot.json"
    for title in ("Aardvark migration", "Badger migration"):
        events = [{"native_id": "1", "role": "user", "text": "Move the tables"}]
        listed = [{"native_id": "a", "title": title, "events": events}]
        file.write_text(json.dumps({"schema_version": 1, "source_id": "x", "sessions": listed}))
        onward.import_file(file)
    onward.ingest(rebuild=True)
    assert found(onward, "aardvark", all_projects=True) == []
    assert [hit.ref for hit in onward.search("badger", all_projects=True).items] == ["x:a/1"]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("plain Words AND snake_case 42", []),
        ("é.refreshToken(HTTPServer)", ["refresh", "Token", "HTTP", "Server"]),
        ("数据utf8Decode 2toInt", ["utf", "8", "Decode", "to", "Int"]),
    ],
)
def test_only_names_with_a_hump_are_split(text, parts):
    assert identifier_parts(text) == parts
