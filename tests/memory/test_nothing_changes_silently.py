"""An edit does what was asked, and no more."""

import pytest

from onward.base.errors import OnwardError

from support.logs import ClaudeLog


@pytest.fixture
def stale(onward, repo):
    for name in "abc":
        (repo / f"{name}.py").write_text("one")
    ref = onward.remember("Money is cents", files=["a.py", "b.py"]).ref
    (repo / "a.py").write_text("two")
    (repo / "b.py").unlink()
    return ref


def test_adding_a_file_leaves_a_memory_stale_until_it_is_confirmed(onward, stale):
    added = onward.update(stale, files=["./a.py", "b.py", "c.py"])
    assert (added.files, added.stale_files) == (["a.py", "b.py", "c.py"], ["a.py", "b.py"])
    assert not onward.update(stale, files=["a.py"], confirm=True).stale


def test_a_deleted_file_is_not_called_changed(onward, stale):
    assert "may be stale: `a.py` changed, `b.py` deleted" in onward.context().text
    assert onward.search("cents").items[0].deleted_files == ["b.py"]


def test_a_replacement_takes_over_tags_unless_they_are_cleared(onward):
    first = onward.remember("Use Redis", title="Redis", tags="cache")
    second = onward.remember("Use SQLite", supersedes=first.ref)
    assert (second.title, second.tags) == ("Use SQLite", ["cache"])
    assert onward.remember("Use files", supersedes=second.ref, tags=[]).tags == []


@pytest.mark.parametrize("detour", ["superseded", "resolved", "archived"])
def test_a_replaced_todo_comes_back_only_once_its_replacement_is_archived(onward, detour):
    old = onward.remember("Use Redis", type="todo").ref
    between = onward.remember("Use SQLite", supersedes=old).ref
    new = onward.remember("Use files", supersedes=between).ref
    onward.update(old, status=detour)
    for revive in (onward.reopen, onward.start_todo, lambda ref: onward.handoff("Go", todo=ref)):
        with pytest.raises(OnwardError, match=r"replaced by .*Use files"):
            revive(old)
    assert [each.ref for each in onward.memories().items] == [new]
    onward.archive(new)
    assert onward.reopen(old).status == "pending"


def test_a_file_that_supersedes_another_is_named_as_the_obstacle(onward):
    old = onward.share(onward.remember("Use Redis").ref).ref
    onward.share(onward.remember("Use SQLite", supersedes=old).ref)
    with pytest.raises(OnwardError, match=r"remove `supersedes` from .*use-sqlite\.md"):
        onward.reopen(old)


def test_what_a_person_saves_is_not_credited_to_an_agent(onward, repo, monkeypatch):
    log = ClaudeLog(repo).turn("Which unit?", "Money is cents")
    quoted = onward.remember(source=f"{log.ref}/2")
    assert (quoted.agent, quoted.session) == (None, log.ref)
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "abc")
    assert onward.remember("By an agent").agent == "claude"
    by_hand = onward.remember("By hand", session="")
    assert (by_hand.agent, by_hand.session) == (None, None)
