import json
import os
import random
import shutil
import subprocess

import pytest

from onward import OnwardError

from support.command import ONWARD
from support.killing import run_counted
from support.looking import eventually
from support.machines import bare_repository, remote_text
from support.repos import commit, git, make_repo


def by_hand(remote, tmp_path, files):
    git(tmp_path, "clone", remote, "by-hand")
    commit(tmp_path / "by-hand", files)
    git(tmp_path / "by-hand", "push")


def refusal(machine):
    with pytest.raises(OnwardError) as raised:
        machine.sync()
    return raised.value


def test_offline_loses_nothing_and_the_next_sync_completes(laptop, server, remote, sync):
    laptop.sync()
    laptop.remember("Written on a train")
    away = remote.rename(remote.with_name("away"))
    assert refusal(laptop).code == "remote_unreachable"
    assert "Nothing is lost" in laptop.sync_status().error
    away.rename(remote)
    sync(laptop, server)
    assert (server.contents(), laptop.sync_status().error) == (["Written on a train"], None)


def test_a_refused_push_gives_the_reason_and_still_receives(laptop, server, remote, sync):
    server.remember("From the server")
    server.sync()
    laptop.remember("From the laptop")
    git(remote, "config", "receive.maxInputSize", "10")
    error = refusal(laptop)
    assert (error.code, "size" in error.message) == ("push_refused", True)
    assert laptop.contents() == ["From the laptop", "From the server"]
    git(remote, "config", "--unset", "receive.maxInputSize")
    sync(laptop, server)
    assert server.contents() == laptop.contents()


def test_machines_that_sync_at_the_same_moment_all_get_through(machine, sync):
    machines = [machine(name) for name in "abc"]
    for turn in range(2):
        for each in machines:
            each.remember(f"{each.name} {turn}")
        racing = [
            subprocess.Popen([*ONWARD, "sync"], cwd=each.repo, env=os.environ | each.env)
            for each in machines
        ]
        assert [each.wait(120) for each in racing] == [0, 0, 0]
    sync(*machines)
    assert [len(each.contents()) for each in machines] == [6, 6, 6]


def test_an_emptied_remote_is_filled_again_without_what_was_forgotten(
    laptop, server, machine, remote, sync
):
    laptop.remember("Kept")
    ref = laptop.remember("The aardvark plan").ref
    log = laptop.log().turn("Hello", "Hi")
    sync(laptop, server)
    server.forget(ref)
    shutil.rmtree(remote)
    bare_repository(remote)
    sync(server, laptop, new := machine("new"))
    assert (new.contents(), new.session(log.ref).machine) == (["Kept"], "laptop")
    assert "aardvark" not in git(remote, "log", "--all", "--patch")


def test_a_damaged_copy_of_the_remote_is_fetched_again(laptop, server, sync):
    laptop.remember("First")
    laptop.sync()
    for file in (laptop.home / "sync/mirror.git/objects").glob("*/*"):
        file.unlink()
    laptop.remember("Second")
    sync(laptop, server)
    assert server.contents() == ["First", "Second"]


def test_a_remote_with_other_work_in_it_keeps_that_branch_untouched(laptop, remote, tmp_path):
    dotfiles = make_repo(tmp_path / "dotfiles")
    git(dotfiles, "push", remote, "main")
    laptop.remember("A note")
    laptop.sync()
    assert git(remote, "rev-parse", "main") == git(dotfiles, "rev-parse", "main")
    assert "A note" in remote_text(remote)


def test_what_arrives_is_checked_and_masked(laptop, server, remote, tmp_path):
    token = "ghp_" + "a1B2" * 9
    laptop.remember("Sound")
    laptop.sync()
    planted = {"id": "1" * 16, "memory": "m-" + "2" * 16, "at": 1, "created_at": 1}
    planted |= {"project": None, "type": "Gotcha", "content": f"\x1b[2JUse {token}"}
    top = "machines/0123abcd"
    files = {
        f"{top}/memories/22/m-{'2' * 16}/{'1' * 16}.json": "\ufeff" + json.dumps(planted),
        f"{top}/memories/33/m-{'3' * 16}/{'1' * 16}.json": json.dumps(planted),
        f"{top}/memories/44/m-{'4' * 16}/{'1' * 16}.json": "[" * 100_000,
        f"{top}/sessions/55/{'5' * 24}/0000000.jsonl": "not JSON",
    }
    by_hand(remote, tmp_path, files)
    assert [each.split()[0] for each in server.sync().warnings] == ["Skipped"] * 3
    assert len(server.sync_status().unreadable) == 3
    sound, masked = server.contents()
    assert (sound, masked.startswith("Use "), token in masked) == ("Sound", True, False)


def test_a_remote_from_a_newer_onward_is_left_alone(laptop, remote, tmp_path):
    laptop.sync()
    by_hand(remote, tmp_path, {"onward-sync.json": '{"version": 3}'})
    laptop.remember("A note")
    assert "newer Onward" in refusal(laptop).message
    assert "A note" not in remote_text(remote)


def test_the_daemon_syncs_if_told_to(machine, remote):
    laptop = machine("laptop", auto=True)
    laptop.configure({"sync.interval": 1})
    with subprocess.Popen([*ONWARD, "daemon"], env=os.environ | laptop.env) as daemon:
        try:
            laptop.remember("Unattended")
            eventually(lambda: "Unattended" in remote_text(remote))
        finally:
            daemon.terminate()


@pytest.mark.parametrize("seed", range(4))
def test_three_machines_converge_under_random_edits_syncs_and_kills(machine, remote, sync, seed):
    dice = random.Random(seed)
    machines = [machine(name) for name in "abc"]
    logs = {each.name: each.log() for each in machines}
    written, forgotten, files = {}, set(), set()
    machines[0].do(lambda it: it.docs.new())
    sync(*machines)
    for step in range(45):
        here, text = dice.choice(machines), f"text-{step}-"
        known = sorted(here.memories().items, key=lambda each: each.content)
        action = dice.choice(["add", "turn", "doc", "forget", *["edit", "sync"] * 3, *["kill"] * 2])
        if action == "sync":
            here.sync()
        elif action == "kill":
            run_counted("sync", kill_at=dice.randrange(30, 130), cwd=here.repo, env=here.env)
        elif action == "turn":
            logs[here.name].turn(text, "Done.")
        elif action == "doc":
            here.do(lambda it, name=f"{text}.md": it.docs.write(name, "x", message="Add"))
            files.add(f"{text}.md")
        elif action == "add" or not known:
            written[text] = here.remember(text).ref
        elif action == "edit":
            written[text] = here.update(dice.choice(known).ref, content=text).ref
        else:
            forgotten.update(here.forget(dice.choice(known).ref).forgotten)
    for _ in range(2):
        sync(*dice.sample(machines, 3))

    def state(onward):
        memories = [onward.memory(each.ref) for each in onward.memories().items]
        sessions = {each.ref: onward.show(each.ref).items for each in onward.sessions().items}
        branches = onward.docs.status().branches
        docs = {name for each in branches for name in onward.docs.files(branch=each)}
        return memories, sessions, docs

    memories, sessions, docs = machines[0].do(state)
    assert [each.do(state) for each in machines[1:]] == [(memories, sessions, docs)] * 2
    kept = {text for text, ref in written.items() if ref not in forgotten}
    assert {each.content for memory in memories for each in memory.revisions} == kept
    assert set(filter(remote_text(remote).__contains__, written)) == kept
    assert sessions.keys() == {log.ref for log in logs.values() if log.path.exists()}
    assert files <= docs
