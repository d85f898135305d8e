import pytest

from onward import OnwardError

from support.logs import ClaudeLog
from support.looking import files_holding, found, said


def test_a_forgotten_session_is_in_no_file_and_does_not_come_back(onward, repo):
    log = ClaudeLog(repo).turn("The xylograph plan", "A xylograph it is").edit("xylograph.py")
    log.tool("TodoWrite", {"todos": [{"content": "Carve the xylograph", "status": "pending"}]})
    log.subagent("1").turn("Study the xylograph", "Done")
    ClaudeLog(repo).turn("A heron", "Yes")

    assert len(onward.forget(log.ref[:15]).forgotten) == 2
    assert files_holding(onward.home, "xylograph") == []
    log.user("More on the xylograph").subagent("2").turn("Another xylograph", "Done")
    onward.ingest(rebuild=True)
    assert (found(onward, "xylograph"), found(onward, "heron")) == ([], ["A heron"])
    assert files_holding(onward.home, "xylograph") == []


@pytest.mark.parametrize("marked", [True, False])
def test_its_copy_in_a_fork_goes_too(onward, repo, marked):
    parent = ClaudeLog(repo).turn("The xylograph plan", "A xylograph it is")
    fork = parent.fork(marked).turn("Own question", "Own answer")
    onward.forget(parent.ref)
    fork.user("And more")

    assert [text for _, text in said(onward, fork.ref)] == [
        "Own question",
        "Own answer",
        "And more",
    ]
    assert files_holding(onward.home, "xylograph") == []


def test_a_message_ref_does_not_erase_its_session(onward, repo):
    log = ClaudeLog(repo).turn("One", "Two")
    with pytest.raises(OnwardError, match="only a whole session"):
        onward.forget(f"{log.ref}/1")
    assert len(said(onward, log.ref)) == 2


def test_a_memory_that_is_only_a_file_can_be_forgotten_again_and_checked_out_again(onward, repo):
    file = repo / ".onward/memory/money.md"
    file.parent.mkdir(parents=True)
    for _ in range(2):
        file.write_text("Money is integer cents\n")
        (memory,) = onward.memories().items
        assert [onward.forget(memory.ref).forgotten for _ in range(2)] == [[memory.ref]] * 2
        assert not file.exists()
