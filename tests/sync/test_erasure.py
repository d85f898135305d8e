import pytest

from onward.home import config

from support.looking import files_holding
from support.machines import every_object, remote_text
from support.repos import commit, git, make_repo


def holds(machine, word):
    return bool(files_holding(machine.home, word)) or word in every_object(
        machine.home / "sync/mirror.git"
    )


def test_forgotten_text_leaves_the_remotes_history_and_nothing_else_does(
    laptop, server, machine, remote, sync
):
    ref = laptop.remember("The aardvark plan").ref
    log = laptop.log().turn("The aardvark question", "Answered.")
    sync(laptop, server, retired := machine("retired"))
    retired.remember("Only on the remote")
    retired.sync()
    server.remember("Not sent yet")
    laptop.forget(ref)
    laptop.forget(log.ref)
    assert laptop.sync().warnings == []
    assert "aardvark" not in every_object(remote)
    sync(server, laptop)
    assert "aardvark" not in every_object(remote)
    for each in (laptop, server):
        assert each.contents() == ["Not sent yet", "Only on the remote"]
        assert not holds(each, "aardvark")
    assert git(remote, "rev-list", "--count", "main") == "2"


def test_a_host_that_refuses_is_reported_and_asked_again(laptop, server, remote, sync):
    git(remote, "config", "receive.denyNonFastForwards", "true")
    ref = laptop.remember("The aardvark plan").ref
    laptop.sync()
    laptop.forget(ref)
    laptop.remember("Still travels")
    assert "Allow force pushes" in laptop.sync().warnings[0]
    assert "Allow force pushes" in laptop.run("sync", "status").stdout
    sync(server, laptop)
    assert server.contents() == ["Still travels"]
    assert not holds(laptop, "aardvark")
    git(remote, "config", "receive.denyNonFastForwards", "false")
    assert (laptop.sync().warnings, laptop.sync_status().unpurged) == ([], None)
    assert server.sync().warnings == []
    assert "aardvark" not in every_object(remote)


def test_a_push_that_lands_just_before_the_rewrite_is_kept(laptop, server, remote, monkeypatch):
    from onward.sync.mirror import Mirror

    ref = laptop.remember("The aardvark plan").ref
    laptop.sync()
    laptop.forget(ref)
    server.remember("Pushed meanwhile")
    replace = Mirror.replace_history

    def after_the_server(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(Mirror, "replace_history", lambda *_: "not yet")
            server.sync()
        return replace(*arguments)

    monkeypatch.setattr(Mirror, "replace_history", after_the_server)
    assert laptop.sync().warnings == []
    assert "Pushed meanwhile" in remote_text(remote)
    assert "aardvark" not in every_object(remote)


def test_a_branch_with_other_work_is_not_rewritten(laptop, remote, tmp_path):
    ref = laptop.remember("The aardvark plan").ref
    laptop.sync()
    git(tmp_path, "clone", remote, clone := tmp_path / "clone")
    theirs = commit(clone, {"notes.txt": "Mine\n"}, "Add notes")
    git(clone, "push")
    laptop.forget(ref)
    assert "holds other work" in laptop.sync().warnings[0]
    assert theirs in git(remote, "rev-list", "main")


def test_an_erased_projects_sessions_leave_the_remote_for_good(laptop, server, remote, sync):
    laptop.log().turn("The aardvark question", "Answered.")
    laptop.remember("The plan")
    theirs = server.log().turn("The pangolin question", "Answered.")
    sync(laptop, server, laptop)
    laptop.exclude_project(forget=True)
    assert "other machines wrote" in laptop.sync().warnings[0]
    sync(server, laptop, server)
    assert "aardvark" not in every_object(remote)
    assert not holds(laptop, "aardvark")
    assert not holds(server, "aardvark")
    assert laptop.contents() == server.contents() == ["The plan"]
    laptop.include_project()
    laptop.sync()
    assert [each.ref for each in laptop.sessions().items] == [theirs.ref]


def test_a_restore_keeps_erasures_exclusions_and_a_stopped_sync(laptop, tmp_path):
    other = make_repo(laptop.user_home / "other", "git@example.com:team/other.git")
    laptop.log(other).turn("An aardvark elsewhere", "Done.")
    ref = laptop.remember("The aardvark plan").ref
    log = laptop.log().turn("The aardvark question", "Answered.")
    laptop.remember("Kept")
    backup = laptop.backup(tmp_path).path
    laptop.forget(ref)
    laptop.forget(log.ref)
    laptop.exclude_project(str(other), forget=True)
    laptop.stop_sync()
    said = laptop.run("restore", backup, "--yes").stdout
    for part in ("Left out 3 items", "Still excluded: example.com/team/other", "stays stopped"):
        assert part in said
    laptop.ingest()
    assert files_holding(laptop.home, "aardvark") == []
    assert (laptop.contents(), laptop.sync_status().remote) == (["Kept"], None)


@pytest.mark.parametrize(
    ("name", "wide", "narrow"),
    [
        ("discover", True, False),
        ("agents.codex.enabled", True, False),
        ("embedding.allow_remote", True, False),
        ("mcp.all_projects", True, False),
        ("sync.history", True, False),
        ("sync.auto", True, False),
        ("sync.only", [], ["example.com/team/app"]),
        ("sync.remote", "/earlier.git", "/later.git"),
        ("sync.machine", "earlier", "later"),
    ],
)
def test_a_restore_keeps_a_setting_that_was_narrowed(laptop, tmp_path, name, wide, narrow):
    laptop.configure({name: wide})
    backup = laptop.backup(tmp_path).path
    laptop.configure({name: narrow})
    before = config.load(str(laptop.home))
    assert laptop.restore(backup, overwrite=True).kept.settings == [name]
    assert config.load(str(laptop.home)) == before


def test_a_restore_keeps_hidden_what_was_hidden_since(laptop, tmp_path):
    ref = laptop.remember("The aardvark plan").ref
    backup = laptop.backup(tmp_path).path
    laptop.hide(ref)
    assert "1 item hidden since" in laptop.run("restore", backup, "--yes").stdout
    assert laptop.contents() == []
    laptop.unhide(ref)
    assert laptop.contents() == ["The aardvark plan"]


def test_erasing_a_project_reaches_what_is_hidden(laptop):
    laptop.hide(laptop.log().turn("The aardvark question", "Answered.").ref)
    laptop.exclude_project(forget=True)
    assert files_holding(laptop.home, "aardvark") == []


def test_what_a_restore_brings_back_outlasts_syncs(laptop, server, remote, sync, tmp_path):
    ref = laptop.remember("The aardvark plan").ref
    log = laptop.log().turn("The aardvark question", "Answered.")
    sync(laptop, server)
    backup = laptop.backup(tmp_path).path
    laptop.forget(ref)
    laptop.forget(log.ref)
    sync(laptop, server)
    laptop.restore(backup, overwrite=True, with_forgotten=True)
    assert "this machine only" in laptop.sync().warnings[0]
    sync(server, laptop)
    assert (laptop.contents(), laptop.session(log.ref).ref) == (["The aardvark plan"], log.ref)
    assert "aardvark" not in every_object(remote)


def test_an_older_export_revives_nothing(laptop, tmp_path):
    ref = laptop.remember("The aardvark plan").ref
    laptop.remember("The pangolin plan")
    laptop.save_snapshot()
    log = laptop.log().turn("The aardvark question", "Answered.")
    laptop.export(export := tmp_path / "all.json", history=True)
    laptop.forget(ref)
    laptop.forget(log.ref)
    assert not laptop.import_file(export).changed
    laptop.exclude_project(forget=True)
    assert not laptop.import_file(export).changed
    assert files_holding(laptop.home, "aardvark") == []
