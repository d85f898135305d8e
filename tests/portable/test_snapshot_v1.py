import json
import shutil

import pytest

from onward import Onward, OnwardError

from support.command import ask, run
from support.logs import ClaudeLog, CodexLog
from support.looking import SHARED, files_holding, found, needs_samples, said
from support.repos import make_repo


def session(id, *texts, **fields):
    events = [
        {"native_id": f"e{n}", "role": ("user", "assistant")[n % 2], "text": text}
        for n, text in enumerate(texts)
    ]
    return {"native_id": id, "title": "", "events": events, **fields}


def snapshot(folder, *sessions, encoding="utf-8", **fields):
    whole = {"schema_version": 1, "source_id": "notes", "sessions": sessions, **fields}
    (folder / "in.json").write_text(json.dumps(whole, ensure_ascii=False), encoding)
    return folder / "in.json"


def refs(onward, **filters):
    return sorted(each.ref for each in onward.sessions(all_projects=True, **filters).items)


def test_importing_a_source_id_again_replaces_that_source_and_no_other(onward, repo):
    first = snapshot(repo, session("a", "kestrel", "hovers", "why"), session("b", "heron"))
    onward.import_file(first)
    assert not onward.import_file(first).changed
    onward.import_file(first, source_id="copy")

    report = onward.import_file(snapshot(repo, session("a", "osprey")))

    assert (report.changed, report.sessions, report.removed) == (True, 1, 1)
    assert refs(onward) == ["copy:a", "copy:b", "notes:a"]
    assert said(onward, "notes:a") == [("user", "osprey")]
    assert found(onward, "kestrel heron", all_projects=True, source="notes") == []
    assert [(each.source, each.sessions) for each in onward.sources().items] == [
        ("copy", 2),
        ("notes", 1),
    ]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (session("a", "again"), "Two sessions have the native_id 'a'"),
        (session("b", "x", event=[]), "unknown field `event`"),
        (session("b", 5), r"sessions\[1\].events\[0\].text"),
        (session("b", events=[{"native_id": "1", "role": "robot", "text": ""}]), "role 'robot'"),
    ],
)
def test_one_bad_session_leaves_the_source_as_it_was(onward, repo, bad, cause):
    onward.import_file(snapshot(repo, session("a", "before")))
    with pytest.raises(OnwardError, match=cause):
        onward.import_file(snapshot(repo, session("a", "after"), bad))
    assert said(onward, "notes:a") == [("user", "before")]


def test_a_snapshot_with_no_sessions_does_not_empty_its_source(onward, repo):
    onward.import_file(snapshot(repo, session("a", "before")))
    with pytest.raises(OnwardError, match="no sessions"):
        onward.import_file(snapshot(repo))
    assert refs(onward) == ["notes:a"]


def test_every_printed_ref_opens_whatever_the_native_id(onward, repo):
    ids = ["auth", "auth/1", "x/2", "a b (c).", "退款", "session_1", "session_10"]
    onward.import_file(snapshot(repo, *(session(id, f"about {id}") for id in ids)))
    for each in onward.sessions(all_projects=True).items:
        first = onward.show(each.ref).items[0]
        assert first.text == each.title
        for ref in (each.ref, first.ref):
            assert onward.show(ref).items == onward.show(onward.short_ref(ref)).items == [first]
    assert onward.session("notes:x/2").native_id == "x/2"


@pytest.mark.parametrize(
    "time",
    ["2026-03-31T14:05:00Z", "2:05 pm on 31 March, 2026", "31/03/2026 14:05", "1774965900"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(onward, repo, time):
    event = {"native_id": "1", "role": "User", "text": "Straße", "created_at": time}
    onward.import_file(snapshot(repo, session("a", events=[event]), encoding="utf-8-sig"))
    [message] = onward.show("notes:a").items
    assert (message.role, message.text, message.at) == (
        "user",
        "Straße",
        "2026-03-31T14:05:00.000Z",
    )


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named_as_the_cause(onward, repo, encoding):
    with pytest.raises(OnwardError, match="not UTF-8"):
        onward.import_file(snapshot(repo, session("a", "Straße"), encoding=encoding))


def test_an_unclear_time_is_reported_and_not_guessed(onward, repo):
    unclear = session("a", "x", created_at="01/02/2026", updated_at="last tuesday")
    report = onward.import_file(snapshot(repo, unclear))
    assert len(report.skipped) == 2
    assert onward.session("notes:a").updated_at is None
    assert "notes:a" in onward.context("notes:a", full=True).text


def test_a_forgotten_session_and_a_secret_do_not_arrive(onward, repo):
    secret = "ghp_" + "a1B2c3" * 6
    file = snapshot(repo, session("a", "private"), session("b", f"use {secret}", title=secret))
    onward.import_file(file)
    onward.forget("notes:a")
    assert onward.import_file(file).skipped == {"forgotten here": 1}
    assert files_holding(onward.home, secret) == []


def test_an_exported_snapshot_imports_into_another_home(repo, user_home):
    log = ClaudeLog(repo).turn("Why is the build slow?", "The cache is cold.")
    assert (
        ask("export", "out.json", "--format", "snapshot", "--source-id", "laptop")["sessions"] == 1
    )
    with Onward(user_home / "other", discover=False) as other:
        other.import_file("out.json")
        assert said(other, f"laptop:{log.ref}") == [
            ("user", "Why is the build slow?"),
            ("assistant", "The cache is cold."),
        ]
        assert found(other, "cold") == ["The cache is cold."]


def test_an_exported_snapshot_neither_doubles_a_session_nor_undoes_a_forget(onward, repo):
    log = ClaudeLog(repo).turn("A xylograph", "Yes")
    ask("export", "out.json", "--format", "snapshot")
    assert (onward.import_file("out.json").sessions, refs(onward)) == (0, [log.ref])
    ask("forget", log.ref, "--yes")
    for source_id in (None, "laptop"):
        assert onward.import_file("out.json", source_id=source_id).skipped == {"forgotten here": 1}
    assert files_holding(onward.home, "xylograph") == []


def test_exported_snapshots_add_to_one_another_and_keep_their_text_whole(repo, user_home):
    long = "line of output\n" * 100_000 + "end"
    first = ClaudeLog(repo).user("Build it").run("make", long)
    second = ClaudeLog(make_repo(user_home / "second")).turn("Why?", "Because.")
    ask("export", user_home / "a.json", "--format", "snapshot")
    ask("export", user_home / "b.json", "--format", "snapshot", cwd=user_home / "second")
    first.turn("Again", "Done.")
    ask("export", user_home / "later.json", "--format", "snapshot")

    with Onward(user_home / "other", discover=False) as other:
        for name in ("a", "b", "later", "a"):
            assert other.import_file(user_home / f"{name}.json").removed == 0
        assert refs(other) == sorted(f"onward:{each.ref}" for each in (first, second))
        texts = [text for _, text in said(other, f"onward:{first.ref}", tools=True)]
        assert texts == ["Build it", "make", long, "Again", "Done."]


def test_an_imported_log_is_told_by_shape_and_not_followed(repo, user_home):
    log = CodexLog(repo, path=user_home / "mail/attachment.bin").turn("Fix it", "Fixed.")
    assert "1 session, 2 messages" in run("import", log.path).stdout
    assert "No change" in run("import", log.path).stdout
    log.turn("More", "Done.")
    assert len(ask("show", log.ref)["items"]) == 2
    assert ask("import", log.path)["changed"]
    assert len(ask("show", log.ref)["items"]) == 4


def test_with_discovery_off_a_home_holds_only_what_was_imported_or_added(repo, user_home):
    ClaudeLog(repo).turn("Found by itself", "Yes")
    added = CodexLog(repo, path=user_home / "old/rollout-1.jsonl").turn("Added", "Yes")
    (user_home / ".onward").mkdir()
    config = user_home / ".onward/config.toml"
    config.write_text('discover = false\n[agents.codex]\nfolders = ["~/old"]\n')
    with Onward() as onward:
        onward.import_file(snapshot(repo, session("a", "x")))
        assert refs(onward) == [added.ref, "notes:a"]
    config.write_text("[agents.claude]\nenabled = false\n")
    with Onward() as onward:
        assert refs(onward, agent="claude") == []


@needs_samples
@pytest.mark.parametrize("name", ["snapshot.json", "index.sqlite3"])
def test_continuums_own_files_answer_its_searches(onward, repo, name):
    expected = json.loads((SHARED / "stores/expected.json").read_bytes())["continuum"]
    onward.import_file(shutil.copyfile(SHARED / "stores/continuum" / name, repo / name))
    source = next(each for each in onward.sources().items if each.source == "sam-laptop")
    assert (source.sessions, source.messages) == (3, 8)
    for query, hits in expected["search"].items():
        if hits and "sam-laptop" in hits[0]:
            native_id, event = hits[0].replace("%2F", "/").split("sam-laptop/")[1].rsplit("/e", 1)
            first = onward.search(query, all_projects=True).items[0]
            assert first.ref == f"sam-laptop:{native_id}/{event}", query
