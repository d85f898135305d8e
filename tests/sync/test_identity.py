"""Clones of one template stay apart, and a renamed repository stays whole, on every machine."""

import json
import shutil

import apsw
import pytest

from onward import OnwardError
from onward.base.births import born_at
from onward.home.migrations import projects as projects_db

from support.machines import Machine, remote_text
from support.repos import git, make_repo

TEMPLATE = "example.com/team/app"


def address(name):
    return f"git@example.com:team/{name}.git"


def clone(machine, name, remote="app"):
    folder = machine.user_home / name
    git(machine.user_home, "clone", machine.user_home.parent / "upstream", folder)
    git(folder, "remote", "set-url", "origin", address(remote))
    return folder


def set_url(folder, name):
    git(folder, "remote", "set-url", "origin", address(name))


def work(machine, folder, word):
    (folder / word).write_text(word)
    machine.log(folder).turn(f"Session {word}", "Done")

    def write(onward):
        onward.remember(f"Memory {word}")
        onward.save_snapshot()
        onward.docs.new(word)
        onward.sessions()

    machine.do(write, folder)


def seen(machine, folder):
    def read(onward):
        return (
            sorted(each.content.split()[1] for each in onward.memories().items),
            sorted(each.title.split()[1] for each in onward.sessions().items),
            sorted(each.name for each in onward.docs.sets().items),
            len(onward.snapshots().items),
        )

    return machine.do(read, folder)


def only(*words):
    return (sorted(words), sorted(words), sorted(words), len(words))


@pytest.fixture
def twins(laptop):
    folders = laptop.repo, clone(laptop, "second")
    for folder, word in zip(folders, ("apple", "banana"), strict=True):
        work(laptop, folder, word)
    return folders


def remove_then_add(folder, name):
    git(folder, "remote", "remove", "origin")
    yield
    git(folder, "remote", "add", "origin", address(name))
    yield


def keep_upstream(folder, name):
    git(folder, "remote", "rename", "origin", "upstream")
    yield
    git(folder, "remote", "add", "origin", address(name))
    yield


def in_one_step(folder, name):
    yield set_url(folder, name)


@pytest.mark.parametrize("commands_between", [True, False])
@pytest.mark.parametrize("change", [in_one_step, remove_then_add, keep_upstream])
def test_clones_of_a_template_each_take_what_was_written_in_them(
    laptop, twins, change, commands_between
):
    for folder, name in zip(twins, "ab", strict=True):
        for _ in change(folder, name):
            if commands_between:
                seen(laptop, folder)
    assert [seen(laptop, each) for each in twins[::-1]] == [only("banana"), only("apple")]
    third = clone(laptop, "third")
    assert seen(laptop, third) == only()
    work(laptop, third, "apple")
    assert seen(laptop, third) == seen(laptop, twins[0]) == only("apple")


def test_the_clone_that_stays_loses_sight_of_the_one_that_left(laptop, twins):
    tree = laptop.user_home / "tree"
    git(twins[1], "worktree", "add", tree)
    (tree / "web").mkdir()
    work(laptop, tree / "web", "cherry")
    git(twins[1], "worktree", "remove", "--force", tree)
    set_url(twins[1], "b")
    assert "banana" not in laptop.context().text
    assert [seen(laptop, each) for each in twins] == [only("apple"), only("banana", "cherry")]


def test_a_template_cloned_again_later_starts_empty(laptop):
    work(laptop, laptop.repo, "apple")
    set_url(laptop.repo, "a")
    assert seen(laptop, laptop.repo) == only("apple")
    assert seen(laptop, clone(laptop, "second")) == only()


def test_a_deleted_clone_is_not_taken_for_a_moved_one(laptop, twins):
    for folder in twins:
        git(folder, "remote", "remove", "origin")
        seen(laptop, folder)
    shutil.rmtree(twins[1])
    assert seen(laptop, clone(laptop, "third", "c")) == only()
    assert seen(laptop, twins[0].rename(laptop.user_home / "moved")) == only("apple")


def test_a_folder_replaced_by_another_clone_is_another_project(laptop, twins):
    set_url(twins[1], "b")
    seen(laptop, twins[1])
    shutil.rmtree(twins[1])
    assert seen(laptop, clone(laptop, "second", "c")) == only()


def test_a_renamed_repository_stays_whole(laptop, server, twins, sync):
    work(server, server.repo, "cherry")
    sync(server, laptop)
    for folder in twins:
        set_url(folder, "renamed")
        laptop.do(lambda it: it.memories(), folder)
    assert "onward project merge" in laptop.warnings[0]
    assert seen(laptop, twins[0]) == only("apple", "banana")
    set_url(server.repo, "renamed")
    sync(laptop, server, laptop)
    assert seen(laptop, twins[0]) == only("apple", "banana", "cherry")
    assert seen(server, server.repo) == only("apple", "banana", "cherry")


def test_what_was_synced_under_the_template_is_parted_everywhere(
    laptop, server, machine, twins, sync
):
    sync(laptop, server)
    for folder, name in zip(twins, "ab", strict=True):
        set_url(folder, name)
    sync(laptop, server)
    late = machine("late")
    sync(late)
    for each in (server, late):
        assert seen(each, each.repo) == only()
        assert seen(each, clone(each, "a", "a")) == only("apple")
        assert seen(each, clone(each, "b", "b")) == only("banana")


def test_one_clones_new_remote_is_no_rename_to_other_machines(laptop, server, machine, twins, sync):
    sync(laptop, server)
    set_url(twins[0], "a")
    late = machine("late", only=["example.com/team/a"])
    sync(laptop, server, late)
    assert seen(server, clone(server, "a", "a")) == only("apple")
    assert seen(server, server.repo) == only("banana")
    assert [each.content for each in late.memories(all_projects=True).items] == ["Memory apple"]


@pytest.mark.parametrize("arrives_first", [True, False])
def test_another_machines_text_never_follows_a_clone(laptop, server, sync, arrives_first):
    work(laptop, laptop.repo, "apple")
    work(server, server.repo, "banana")
    sync(server, *[laptop] * arrives_first)
    set_url(laptop.repo, "a")
    seen(laptop, laptop.repo)
    sync(laptop, server)
    assert (seen(laptop, laptop.repo), seen(server, server.repo)) == (only("apple"), only("banana"))


def test_a_clone_that_starts_its_repository_over_takes_its_text(laptop, twins):
    if not born_at(str(twins[1])):
        pytest.skip("This file system does not say when a folder was made.")
    shutil.rmtree(twins[1] / ".git")
    git(twins[1], "init")
    git(twins[1], "remote", "add", "origin", address("b"))
    assert [seen(laptop, each) for each in twins] == [only("apple"), only("banana")]


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_moved_repository_keeps_its_text_when_its_path_is_reused_first(laptop, is_copy):
    git(laptop.repo, "remote", "remove", "origin")
    work(laptop, laptop.repo, "apple")
    moved = laptop.repo.rename(laptop.user_home / "moved")
    if is_copy:
        shutil.copytree(moved, laptop.repo, copy_function=shutil.copy)
    else:
        git(laptop.user_home, "init", laptop.repo)
        git(laptop.repo, "commit", "--allow-empty", "-m", "Unrelated")
    there = only("apple") if is_copy else only()
    assert [seen(laptop, each) for each in (laptop.repo, moved) * 2] == [there, only("apple")] * 2


@pytest.mark.parametrize("is_in_git", [True, False])
def test_a_first_remote_does_not_bring_imports_into_sync_only(laptop, server, remote, is_in_git):
    set_url(server.repo, "private")
    server.remember("Memory banana")
    server.run("export", str(file := server.user_home / "export.json"))
    laptop.run("import", str(file))
    (scratch := laptop.user_home / "scratch").mkdir()
    if is_in_git:
        git(scratch, "init")
    laptop.do(lambda it: it.remember("Memory apple"), scratch)
    laptop.init_sync(remote, only=[str(scratch)])
    git(scratch, "init")
    git(scratch, "remote", "add", "origin", address("private"))
    assert seen(laptop, scratch)[0] == ["apple", "banana"]
    laptop.sync()
    assert "banana" not in remote_text(remote)


def test_sync_counts_the_records_that_changed_project(laptop, server, twins, sync):
    sync(laptop, server)
    set_url(twins[0], "a")
    assert (laptop.sync().sent.moves, server.sync().received.moves) == (4, 4)
    assert (laptop.sync().sent.moves, server.sync().received.moves) == (0, 0)


def write_doc(machine, folder, name, branch=None):
    machine.do(lambda it: it.docs.write(f"{name}.md", name, message="Add", branch=branch), folder)


def docs_in(machine, folder):
    def read(onward):
        paths = sorted(each.removesuffix(".md") for each in onward.docs.files())
        return [each for each in paths if len(each) < 6], sorted(onward.docs.status().branches)

    return machine.do(read, folder)


@pytest.mark.parametrize("leaver", [0, 1])
def test_docs_written_in_two_clones_are_parted(laptop, leaver):
    folders = laptop.repo, clone(laptop, "second")
    laptop.do(lambda it: it.docs.new())
    for folder, name in zip(folders, "ab", strict=True):
        write_doc(laptop, folder, name)
        write_doc(laptop, folder, "idea", branch=name)
    set_url(folders[leaver], "left")
    for folder, name in zip(folders, "ab", strict=True):
        write_doc(laptop, folder, f"late{name}")
    expected = [(["a", "b", f"late{name}"], [name, "main"]) for name in "ab"]
    assert [docs_in(laptop, each) for each in folders] == expected
    set_url(folders[1 - leaver], "other")
    assert [docs_in(laptop, each) for each in folders] == expected


def test_docs_written_on_two_machines_are_parted(laptop, server, sync):
    laptop.do(lambda it: it.docs.new())
    for each, name in ((laptop, "a"), (server, "b")):
        write_doc(each, each.repo, name)
        sync(laptop, server, laptop)
    set_url(laptop.repo, "a")
    write_doc(laptop, laptop.repo, "latea")
    write_doc(server, server.repo, "lateb")
    sync(laptop, server, laptop)
    for each, name in ((laptop, "a"), (server, "b")):
        assert docs_in(each, each.repo) == (["a", "b", f"late{name}"], ["main"])


def test_clones_on_two_machines_are_parted(laptop, server, sync):
    work(laptop, laptop.repo, "apple")
    work(server, server.repo, "banana")
    sync(laptop, server, laptop)
    set_url(laptop.repo, "a")
    set_url(server.repo, "b")
    sync(laptop, server, laptop)
    assert (seen(laptop, laptop.repo), seen(server, server.repo)) == (only("apple"), only("banana"))


def test_docs_of_one_name_in_two_clones_stay_apart(laptop, server, sync):
    for each in (laptop, server):
        each.do(
            lambda it, word=each.name: (it.docs.new(), it.docs.write("a.md", word, message="Add"))
        )
        set_url(each.repo, each.name)
    sync(laptop, server, laptop)
    for each in (laptop, server):
        assert each.do(lambda it: it.docs.status().branches) == ["main"]


def test_a_rename_keeps_what_was_logged_in_deleted_worktrees(laptop):
    tree = laptop.user_home / "tree"
    git(laptop.repo, "worktree", "add", tree)
    work(laptop, tree, "apple")
    git(laptop.repo, "worktree", "remove", "--force", tree)
    set_url(laptop.repo, "renamed")
    laptop.log(laptop.repo / ".claude/worktrees/gone").turn("Session banana", "Done")
    assert seen(laptop, laptop.repo) == (["apple"], ["apple", "banana"], ["apple"], 1)


def test_a_repository_with_no_remote_is_not_confused_with_a_later_one_at_its_path(laptop):
    git(laptop.repo, "remote", "remove", "origin")
    work(laptop, laptop.repo, "apple")
    moved = laptop.repo.rename(laptop.user_home / "moved")
    git(moved, "remote", "add", "origin", address("a"))
    assert seen(laptop, moved) == only("apple")
    make_repo(laptop.repo)
    work(laptop, laptop.repo, "banana")
    git(laptop.repo, "remote", "add", "origin", address("b"))
    assert (seen(laptop, laptop.repo), seen(laptop, moved)) == (only("banana"), only("apple"))


def test_a_remote_that_is_changed_back_brings_its_records_back(laptop, twins):
    for name in ("b", "app"):
        set_url(twins[1], name)
        seen(laptop, twins[1])
    assert seen(laptop, twins[0]) == only("apple", "banana")
    for name in ("c", "app", "c"):
        for folder in twins:
            set_url(folder, name)
            seen(laptop, folder)
        assert seen(laptop, twins[0]) == only("apple", "banana")


def test_sync_only_sends_one_clone(laptop, twins, remote):
    for folder, name in zip(twins, "ab", strict=True):
        set_url(folder, name)
    laptop.init_sync(remote, only=[str(twins[0])], history=True)
    laptop.sync()
    assert ("apple" in remote_text(remote), "banana" in remote_text(remote)) == (True, False)


@pytest.mark.parametrize(("name", "sent"), [("renamed", True), ("private", False)])
def test_sync_only_follows_a_rename_but_not_into_another_project(machine, remote, name, sent):
    laptop = machine("laptop", only=[TEMPLATE])
    work(laptop, clone(laptop, "private", "private"), "banana")
    work(laptop, laptop.repo, "apple")
    set_url(laptop.repo, name)
    laptop.sync()
    assert ("apple" in remote_text(remote), "banana" in remote_text(remote)) == (sent, False)


def test_a_first_remote_does_not_bring_its_project_into_sync_only(laptop, remote):
    scratch = make_repo(laptop.user_home / "scratch")
    work(laptop, scratch, "apple")
    work(laptop, laptop.repo, "banana")
    laptop.init_sync(remote, only=[str(scratch)])
    git(scratch, "remote", "add", "origin", address("app"))
    laptop.sync()
    assert "banana" not in remote_text(remote)
    assert seen(laptop, scratch) == only("apple", "banana")


def test_a_checkout_of_an_excluded_project_stays_excluded(laptop, twins):
    laptop.exclude_project()
    set_url(twins[1], "b")
    assert [laptop.do(lambda it: it.status().excluded, each) for each in twins] == [True, True]


def test_a_merge_asks_and_is_undone_on_every_machine(laptop, server, sync):
    other, there = clone(laptop, "other", "other"), clone(server, "other", "other")
    work(laptop, laptop.repo, "apple")
    work(laptop, other, "banana")
    plan = json.loads(laptop.run("project", "merge", "other", "app", "--dry-run", "--json").stdout)
    assert (plan["source"]["memories"], plan["docs"], plan["snapshots"]) == (1, 1, 1)
    laptop.run("project", "merge", "other", "app", status=2)
    assert seen(laptop, other) == only("banana")
    laptop.run("project", "merge", "other", "app", "--yes")
    work(laptop, other, "cherry")
    sync(laptop, server)
    assert seen(server, there) == only("apple", "banana", "cherry")
    laptop.run("project", "unmerge", "other")
    sync(laptop, server, laptop)
    for each, folder in ((laptop, other), (server, there)):
        assert (seen(each, each.repo), seen(each, folder)) == (
            only("apple"),
            only("banana", "cherry"),
        )
    laptop.merge_projects("other", "app")
    sync(laptop, server)
    assert seen(server, there) == only("apple", "banana", "cherry")


def test_a_merge_says_what_it_excludes_and_the_undo_lifts_that(laptop):
    clone(laptop, "other", "other")
    other = str(laptop.user_home / "other")
    laptop.exclude_project(other)
    plan = laptop.plan_merge(other, ".")
    assert (plan.becomes_excluded, plan.stops_syncing) == (TEMPLATE, TEMPLATE)
    assert laptop.merge_projects(other, ".").excluded
    assert (laptop.unmerge_project(other).excluded, laptop.status().excluded) == (True, False)


def test_clones_that_the_first_release_joined_are_parted(laptop, twins):
    b = "example.com/team/b"
    (laptop.home / "projects.db").unlink()
    old = apsw.Connection(str(laptop.home / "projects.db"))
    old.execute(projects_db.SCHEMA.migrations[0])
    old.execute(
        f"PRAGMA application_id = {projects_db.SCHEMA.application_id}; PRAGMA user_version = 1"
    )
    first = git(twins[0], "rev-parse", "HEAD")
    for folder, name in zip(twins, "ab", strict=True):
        set_url(folder, name)
        row = (str(folder), b, f"example.com/team/{name}", first)
        old.execute("INSERT INTO folders VALUES (?1, ?2, ?1, ?1, 'checkout', ?3, ?4)", row)
    old.executemany("INSERT INTO aliases VALUES (?, ?)", [(TEMPLATE, b), ("example.com/team/a", b)])
    old.close()
    memories = apsw.Connection(str(laptop.home / "memory.db"))
    memories.execute("UPDATE revisions SET body = json_remove(body, '$.checkout')")
    memories.close()
    for record in laptop.home.glob("docs/*/set.json"):
        record.write_text(json.dumps(json.loads(record.read_text()) | {"checkout": None}))

    assert [seen(laptop, each) for each in twins] == [
        ([], *only(w)[1:]) for w in ("apple", "banana")
    ]
    assert {each.project for each in laptop.memories(all_projects=True).items} == {TEMPLATE}


def test_sync_refuses_every_known_projects_repository(tmp_path):
    laptop = Machine(tmp_path.resolve() / "laptop", make_repo(tmp_path / "upstream"))
    git(laptop.repo, "remote", "add", "backup", address("backup"))
    laptop.remember("Memory apple")
    set_url(laptop.repo, "renamed")
    laptop.exclude_project(str(clone(laptop, "hidden", "hidden")))
    for spelling in (
        "https://Example.com/team/app/",
        "ssh://git@example.com:22/team/renamed.git",
        address("hidden"),
        address("backup"),
        str(laptop.repo / ".git"),
        laptop.repo.as_uri(),
    ):
        with pytest.raises(OnwardError, match="repository of the project"):
            laptop.do(lambda it, to=spelling: it.init_sync(to, dry_run=True), laptop.user_home)
