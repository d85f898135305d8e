from datetime import timedelta

import pytest

from onward.agents.claude import Claude
from onward.agents.transcript import Transcript

from support.looking import found
from support.machines import remote_text
from support.repos import git


def everything(machine):
    pages = (machine.show(each.ref, tools=True) for each in machine.sessions().items)
    return {each.ref: each.text for page in pages for each in page.items}


@pytest.fixture(params=[-5, 0, 5], ids=["laptop first", "at once", "server first"])
def logs(request, laptop, server):
    here = laptop.log().turn("Begin", "Begun")
    there = server.log(id=here.id)
    there.path.write_text(here.path.read_text().replace(here.cwd, there.cwd))
    there.clock = here.clock - timedelta(minutes=request.param)
    here.clock, there.clock = (each.clock + timedelta(minutes=9) for each in (here, there))
    return here.turn("A heron", "Done"), there.turn("An egret", "Done").turn("A stork", "Tall")


def test_a_session_continued_on_two_machines_keeps_both_sides(laptop, server, machine, sync, logs):
    sync(laptop, server, laptop)
    both = everything(laptop)
    assert len(both) == 8
    assert everything(server) == both
    for each in (laptop, server, machine("third")):
        each.ingest(rebuild=True)
        sync(each, laptop, server)
        assert everything(each) == both
        assert [len(found(each, word)) for word in ("begun", "heron", "stork")] == [1, 1, 1]

    for log in logs:
        log.turn("More", "Yes")
    sync(laptop, server, laptop)
    assert everything(laptop) == everything(server)
    assert (len(everything(laptop)), both.items() < everything(laptop).items()) == (12, True)


@pytest.mark.parametrize("whole", [True, False])
def test_a_forgotten_side_leaves_every_machine(laptop, server, sync, remote, logs, whole):
    sync(laptop, server, laptop)
    (side,) = (each for each in laptop.sessions().items if each.forked_from)
    laptop.forget(side.forked_from if whole else side.ref)
    sync(laptop, server, laptop)
    for each in (laptop, server):
        each.ingest(rebuild=True)
        assert (len(each.sessions().items), found(each, side.title.split()[1])) == (not whole, [])
    assert side.title not in remote_text(remote)


def test_a_shortened_log_erases_nothing_on_another_machine(laptop, server, sync):
    log = laptop.log().turn("Begin", "Begun").turn("A heron", "Grey")
    sync(laptop, server)
    before = everything(server)
    log.path.write_bytes(log.path.read_bytes()[:400])
    sync(laptop, server)
    assert everything(laptop) == everything(server) == before


def test_refs_stay_on_every_machine_when_a_log_is_read_again(
    laptop, server, machine, sync, monkeypatch
):
    log = laptop.log().turn("Begin", "Missed").turn("A heron", "Grey")
    reply = Transcript.reply
    with monkeypatch.context() as earlier:
        earlier.setattr(
            Transcript, "reply", lambda it, text, *_, **__: text == "Missed" or reply(it, text)
        )
        sync(laptop, server)
    before = everything(server)
    monkeypatch.setattr(Claude, "version", Claude.version + 1)
    sync(laptop, server)
    log.turn("More", "Yes")
    sync(laptop, server, third := machine("third"))

    after = everything(laptop)
    assert list(after.values()) == ["Begin", "Missed", "A heron", "Grey", "More", "Yes"]
    assert before.items() < after.items()
    assert list(everything(server).items()) == list(everything(third).items()) == [*after.items()]


def test_a_remote_of_the_first_version_is_raised(laptop, remote, tmp_path):
    laptop.sync()
    git(tmp_path, "clone", remote, clone := tmp_path / "clone")
    marker = clone / "onward-sync.json"
    raised = marker.read_text()
    marker.write_text('{"version":1,"format":"onward-sync"}\n')
    git(clone, "commit", "-am", "Lower it")
    git(clone, "push")
    laptop.sync()
    git(clone, "pull")
    assert marker.read_text() == raised
