import json

import msgspec
import pytest

from onward import Onward, OnwardError

from support.command import ask, failure
from support.logs import ClaudeLog
from support.looking import files_holding, found


@pytest.fixture
def filled(onward, repo):
    log = ClaudeLog(repo).user("Mend the heron").edit("a.py").run("pytest", "1 failed", 1)
    log.subagent("1").turn("Look", "Looked")
    log.limit().fork().turn("Another way", "Sure")
    ClaudeLog("/gone/other", gitBranch="main").user("Elsewhere").edit("b.py")
    old = onward.remember("Use Redis", type="decision", files="README.md")
    onward.update(onward.remember("Use SQLite 数据", supersedes=old.ref).ref, importance=5)
    onward.remember("Tabs", is_global=True)
    onward.save_snapshot()
    return onward


def everything(onward):
    sessions = onward.sessions(all_projects=True, subagents=True).items
    return [
        [onward.show(each.ref) for each in onward.memories(status="all").items],
        onward.snapshots().items,
        [msgspec.structs.replace(each, source="") for each in sessions],
        [
            (onward.show(each.ref, tools=True).items, onward.context(each.ref).handoff)
            for each in sessions
        ],
        found(onward, "heron sqlite"),
    ]


def test_an_export_restores_everything_and_a_second_import_changes_nothing(filled, user_home):
    filled.export("all.json", all_projects=True, history=True)
    with Onward(user_home / "second", discover=False) as second:
        first = second.import_file("all.json")
        assert (first.memories, first.snapshots, first.sessions) == (3, 1, 4)
        assert everything(second) == everything(filled)
        assert not second.import_file("all.json").changed
    assert not filled.import_file("all.json").changed
    with Onward(user_home / "second") as with_the_logs:
        assert everything(with_the_logs) == everything(filled)


def test_an_export_holds_one_project_and_no_history_unless_asked(filled, repo):
    assert filled.export("one.json").sessions == 0
    assert filled.export("one.json", history=True).sessions == 3
    assert "Elsewhere" not in (repo / "one.json").read_text(encoding="utf-8")


def test_an_old_export_undoes_neither_an_edit_nor_a_forget(filled):
    filled.export("old.json", history=True)
    edited, forgotten = filled.memories().items
    filled.update(edited.ref, content="Spaces")
    filled.forget(forgotten.ref)
    filled.forget(filled.sessions().items[0].ref)
    assert not filled.import_file("old.json").changed
    assert [each.content for each in filled.memories().items] == ["Spaces"]


def test_an_export_saved_by_an_editor_imports_the_same(filled, repo, user_home):
    filled.export("e.json")
    data = (
        (repo / "e.json").read_bytes().replace(b"\n", b"\r\n").replace(b'"decision"', b'"Decision"')
    )
    (repo / "saved.txt").write_bytes(b"\xef\xbb\xbf\r\n" + data)
    with Onward(user_home / "second") as second:
        second.import_file("saved.txt")
        assert second.memories().items == filled.memories().items


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data.update(version=99), "newer Onward"),
        (lambda data: data["revisions"][0].update(type="whim"), "Unknown type 'whim'"),
        (lambda data: data["snapshots"][0].update(head="--output=x"), r"snapshots\[0\].head"),
        (lambda data: data["sessions"][-1]["messages"][0].update(role="boss"), "role"),
        (lambda data: data.pop("format"), "no known kind"),
    ],
)
def test_a_faulty_import_names_the_cause_and_takes_nothing(filled, repo, user_home, damage, cause):
    filled.export("e.json", history=True)
    data = json.loads((repo / "e.json").read_bytes())
    damage(data)
    (repo / "e.json").write_text(json.dumps(data))
    with Onward(user_home / "second", discover=False) as second:
        with pytest.raises(OnwardError, match=cause):
            second.import_file("e.json")
        assert everything(second) == [[]] * 5


def test_secrets_in_an_import_are_masked(filled, repo, user_home):
    token = b"gh" + b"p_" + b"Zq81mKv3Xw9TbL" * 3
    filled.export("e.json", history=True)
    (repo / "e.json").write_bytes(
        (repo / "e.json").read_bytes().replace(b"Redis", token).replace(b"heron", token)
    )
    with Onward(user_home / "second", discover=False) as second:
        assert second.import_file("e.json", as_project="renamed").projects == ["renamed"]
        assert files_holding(second.home, token[4:].decode()) == []


def test_markdown_is_for_reading(filled, repo):
    filled.export("notes.md", history=True)
    text = (repo / "notes.md").read_text(encoding="utf-8")
    assert all(
        part in text
        for part in ("## Decisions", "> Use SQLite 数据", "superseded", "> Mend the heron")
    )


def test_export_replaces_only_an_earlier_export_unasked(repo):
    assert failure("export", "README.md", status=2)["code"] == "confirmation_required"
    assert (repo / "README.md").read_text() == f"{repo}\n"
    for name in ("out.md", "out.json") * 2:
        assert ask("export", name)["path"] == str(repo / name)
