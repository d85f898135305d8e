import json
from unittest import mock

from onward.base import times
from onward.sync.exchange import Amounts

from support.command import ask, run
from support.looking import files_holding
from support.machines import remote_text
from support.repos import commit, git, make_repo


def test_init_says_what_will_leave_before_it_asks(repo, remote, user_home):
    run("remember", "Use Postgres")
    refused = run("sync", "init", remote, status=2)
    for words in (
        "must be private",
        "1 memory.",
        "Projects: example.com/team/app",
        "Sessions stay",
        "--yes",
    ):
        assert words in refused.stderr
    assert ask("sync", "status")["remote"] is None
    run("sync", "init", remote, "--yes")
    assert ask("sync", "status")["pending"]["memories"] == 1
    assert run("sync").stdout == "Received nothing. Sent 1 memory.\n"
    assert ask("sync", "status")["pending"]["memories"] == 0
    assert ask("sync", "stop")["remote"] is None
    assert "sync init" in run("sync", status=1).stderr


def test_a_new_machine_restores_everything(laptop, machine):
    log = laptop.log().turn("Why drop Redis?", "It lost sessions.").run("pytest", "1 failed", 1)
    log.subagent("a1").turn("Look at the cache", "It is unused.")
    decision = laptop.remember("Drop Redis", type="decision", tags="cache")
    laptop.update(decision.ref, importance=5)
    laptop.remember("Answer briefly", is_global=True)
    snapshot = laptop.save_snapshot()
    laptop.do(lambda it: (it.docs.new(), it.docs.write("plan.md", "Ship it", message="Plan")))
    assert laptop.sync().sent == Amounts(memories=2, snapshots=1, sessions=2, docs=1)

    new = machine("new")
    assert new.sync().received == Amounts(memories=2, snapshots=1, sessions=2, docs=1)
    assert new.memory(decision.ref) == laptop.memory(decision.ref)
    assert new.show(log.ref, tools=True).items == laptop.show(log.ref, tools=True).items
    assert new.search("lost sessions").items[0].session == log.ref
    assert new.snapshot(snapshot.ref).machine == "laptop"
    assert new.show("doc:context/plan.md").content == "Ship it"
    for each in (new.sync(), laptop.sync()):
        assert each.sent == each.received == Amounts()


def test_sessions_stay_unless_asked_for_and_are_masked_when_sent(machine, remote):
    token = "ghp_" + "a1B2" * 9
    laptop = machine("laptop", history=False)
    laptop.log().turn(f"The pangolin key is {token}", "Noted.")
    laptop.sync()
    assert "pangolin" not in remote_text(remote)
    laptop.init_sync(remote, history=True)
    laptop.sync()
    assert "pangolin" in remote_text(remote)
    assert token not in remote_text(remote)


def test_excluded_projects_and_local_homes_never_leave(laptop, remote):
    for word in ("excluded", "local"):
        folder = make_repo(laptop.user_home / word, f"git@example.com:team/{word}.git")
        laptop.log(folder).turn(f"{word} prompt", "Done.")
        laptop.do(lambda it, word=word: (it.remember(f"{word} note"), it.docs.new()), folder)
    laptop.ingest()
    laptop.exclude_project(str(laptop.user_home / "excluded"))
    laptop.init(laptop.user_home / "local", local=True)
    laptop.remember("Public note")
    laptop.do(lambda it: (it.remember("local afterthought"), it.sync()), laptop.user_home / "local")
    assert "Public note" in remote_text(remote)
    assert "excluded" not in remote_text(remote)
    assert "local" not in remote_text(remote)
    assert git(remote, "branch", "--format=%(refname:short)") == "main"


def test_only_limits_both_directions_until_it_is_widened(laptop, machine, remote, sync):
    other = make_repo(laptop.user_home / "other", "git@example.com:team/other.git")
    laptop.do(lambda it: it.remember("Of the other"), other)
    laptop.remember("Of the app")
    work = machine("work", only="example.com/team/app")
    work.remember("My own habit", is_global=True)
    sync(laptop, work)
    assert "My own habit" not in remote_text(remote)
    assert len(work.memories(all_projects=True).items) == 2
    work.init_sync(remote)
    work.sync()
    assert len(work.memories(all_projects=True).items) == 3


def test_the_handoff_names_the_machine_and_what_is_not_here(laptop, server, sync):
    head = commit(laptop.repo, {"tax.py": "RATE = 1\n"}, "Add tax")
    (laptop.repo / "cart.py").write_text("unsaved\n")
    log = laptop.log().user("Fix the totals").edit("cart.py").run("pytest", "1 failed", 1).limit()
    sync(laptop, server)
    brief = server.context()
    assert (brief.handoff.session, brief.handoff.ended) == (log.ref, "rate_limited")
    assert (brief.handoff.machine, brief.handoff.files_edited) == ("laptop", ["cart.py"])
    assert (brief.handoff.missing.commit, brief.handoff.missing.edits) == (head, ["cart.py"])
    assert "laptop" in brief.text
    assert head[:7] in brief.text

    git(server.repo, "pull", laptop.repo, "main")
    (server.repo / "cart.py").write_text("unsaved\n")
    missing = server.context().handoff.missing
    assert (missing.commit, missing.edits) == (None, [])


def test_a_session_that_grows_sends_only_its_new_lines(laptop, server, remote, sync):
    log = laptop.log().turn("An opening question", "aardvark")
    sync(laptop, server)
    log.turn("Another", "pangolin")
    sync(laptop, server)
    assert git(remote, "diff", "--name-status", "main~", "main").split()[::2] == ["A"]
    assert "aardvark" not in git(remote, "show", "main")
    assert [each.text for each in server.show(log.ref).items][1::2] == ["aardvark", "pangolin"]


def test_a_large_session_is_split_into_small_files(laptop, server, remote, sync):
    log = laptop.log()
    for number in range(90):
        log.turn(f"Question {number}", "word " * 10_000)
    sync(laptop, server)
    sizes = git(remote, "ls-tree", "-r", "--format=%(objectsize)", "main").split()
    assert max(map(int, sizes)) <= 4_000_000 < sum(map(int, sizes))
    assert server.show(log.ref, limit=200).items == laptop.show(log.ref, limit=200).items


def test_two_edits_of_one_memory_end_the_same_and_keep_both(laptop, server, sync):
    ref = laptop.remember("Port 80").ref
    sync(laptop, server)
    laptop.update(ref, content="Port 8080")
    server.update(ref, content="Port 443")
    sync(laptop, server, laptop)
    assert "two machines" in laptop.warnings[0]
    memory = laptop.memory(ref)
    assert memory == server.memory(ref)
    assert (memory.content, memory.conflict) == ("Port 443", True)
    assert [each.content for each in memory.revisions if each.conflict] == ["Port 8080"]
    laptop.update(ref, confirm=True)
    sync(laptop, server)
    assert not server.memory(ref).conflict


def test_an_edit_follows_one_from_a_machine_whose_clock_is_years_ahead(laptop, server, sync):
    with mock.patch.object(times, "next_moment", lambda: times.now() + 3_000 * times.DAY):
        ref = laptop.remember("Port 80").ref
    sync(laptop, server)
    server.update(ref, content="Port 443")
    sync(server, laptop)
    assert (laptop.memory(ref).content, laptop.memory(ref).conflict) == ("Port 443", False)


def test_forgetting_reaches_every_machine_and_the_remotes_files(laptop, server, remote, sync):
    ref = laptop.remember("The aardvark plan").ref
    log = laptop.log().turn("The pangolin question", "Answered.")
    log.subagent("a1").turn("A pangolin errand", "Done.")
    sync(laptop, server)
    laptop.update(ref, content="The aardvark plan, edited meanwhile")
    server.forget(ref)
    server.forget(log.ref)
    sync(server, laptop, server)
    for word in ("aardvark", "pangolin"):
        assert word not in remote_text(remote)
        for each in (laptop, server):
            assert each.search(word).items == []
            assert files_holding(each.home, word) == []
            mirror = each.home / "sync/mirror.git"
            objects = git(mirror, "cat-file", "--batch-all-objects", "--batch-check").splitlines()
            blobs = [line.split()[0] for line in objects if " blob " in line]
            assert word not in git(mirror, "show", *blobs)


def test_a_docs_branch_that_diverged_arrives_under_another_name(laptop, server, sync):
    def write(machine, name):
        machine.do(lambda it: it.docs.write(name, name, message=name))

    laptop.do(lambda it: it.docs.new())
    sync(laptop, server)
    write(laptop, "a.md")
    write(server, "b.md")
    sync(laptop, server)
    assert "docs integrate main-from-laptop" in server.warnings[0]
    server.do(lambda it: it.docs.integrate("main-from-laptop"))
    sync(server, laptop, server)
    for each in (laptop, server):
        status = each.do(lambda it: it.docs.status())
        assert {"a.md", "b.md"} <= set(status.files)
        assert (status.branches, status.changes) == (["main"], [])


def test_docs_begun_on_two_machines_can_be_integrated(laptop, server, sync):
    for each in (laptop, server):
        name = f"{each.name}.md"
        each.do(lambda it, name=name: (it.docs.new(), it.docs.write(name, "x", message="Add")))
    sync(laptop, server)
    server.do(lambda it: it.docs.integrate("main-from-laptop"))
    sync(server, laptop)
    assert {"laptop.md", "server.md"} <= set(laptop.do(lambda it: it.docs.files()))


def test_docs_with_a_credential_committed_by_hand_are_held_back(laptop, remote):
    token = "ghp_" + "a1B2" * 9
    checkout = laptop.user_home / laptop.do(lambda it: it.docs.new().path)
    commit(checkout, {"keys.md": token})
    assert "keys.md holds a credential" in laptop.sync().warnings[0]
    assert token not in remote_text(remote)

    (checkout / "keys.md").write_text("In the vault")
    git(checkout, "reset", "--soft", "HEAD~")
    laptop.do(lambda it: it.docs.save("Say where the key is"))
    assert laptop.sync().warnings == []
    assert "In the vault" in remote_text(remote)


def test_a_project_with_no_remote_arrives_with_the_way_to_file_it(laptop, server, sync):
    notes = make_repo(laptop.user_home / "notes")
    laptop.do(lambda it: it.remember("Short lines"), cwd=notes)
    laptop.sync()
    notes.rename(notes.with_name("only-on-the-laptop"))
    assert "onward project merge" in server.sync().warnings[0]
    server.merge_projects(str(notes), str(server.repo))
    assert server.contents() == ["Short lines"]


def test_a_backup_hands_off_on_a_machine_with_other_paths(laptop, server, tmp_path):
    laptop.log().user("Fix the refunds").limit()
    backup = laptop.backup(tmp_path).path
    laptop.user_home.rename(tmp_path / "stolen")
    server.restore(backup, overwrite=True)
    assert "Fix the refunds" in server.context().text


def test_init_says_when_it_would_send_more_projects_than_before(laptop, remote):
    laptop.init_sync(remote, only=["example.com/team/app"])
    assert "more than now" in laptop.run("sync", "init", remote, "--yes").stdout


def test_the_remote_says_its_format_and_each_machine_writes_only_its_own_files(
    laptop, server, remote, sync
):
    for each in (laptop, server):
        each.remember(f"From {each.name}")
    sync(laptop, server)
    assert json.loads(git(remote, "show", "main:onward-sync.json"))["version"] == 2
    written = git(remote, "diff", "--name-only", "main~", "main").split()
    (folder,) = {path.split("/")[1] for path in written}
    assert folder not in git(remote, "ls-tree", "-r", "main~")
    assert server.sync_status().machines == ["laptop"]
