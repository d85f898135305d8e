import shutil

import pytest

from onward import Onward, OnwardError
from onward.git.checkout import normal_remote

from support.logs import ClaudeLog, CodexLog
from support.looking import files_holding
from support.repos import git, make_repo


def refs_seen_from(folder, **settings):
    with Onward(cwd=folder, **settings) as onward:
        return {each.ref for each in onward.sessions().items}


def last_session_in(folder):
    with Onward(cwd=folder) as onward:
        handoff = onward.context().handoff
        return handoff and handoff.session


def worked_in(folder, **fields):
    return ClaudeLog(folder, **fields).turn("Hello", "Hi").ref


@pytest.mark.parametrize(
    "url",
    [
        "git@Example.com:Team/App.git",
        "https://me:pass@example.com/team/app/",
        "ssh://git@example.com:2222/team/app.git",
        "https://me@work:p/a@ss@example.com/team/app?depth=1",
        "example.com:/team/app",
    ],
)
def test_every_spelling_of_a_remote_is_one_name(url):
    assert normal_remote(url) == "example.com/team/app"


def test_subfolders_and_worktrees_are_one_project_but_a_namesake_is_not(user_home):
    first, second = make_repo(user_home / "a/app"), make_repo(user_home / "b/app")
    (first / "web").mkdir()
    git(first, "worktree", "add", user_home / "tree")
    top, other, below, tree = map(worked_in, [first, second, first / "web", user_home / "tree"])

    assert refs_seen_from(first) == refs_seen_from(user_home / "tree") == {top, below, tree}
    assert refs_seen_from(second) == {other}
    assert (last_session_in(first), last_session_in(user_home / "tree")) == (below, tree)
    git(first, "worktree", "remove", user_home / "tree")
    assert refs_seen_from(first) == {top, below, tree}


def test_folders_whose_encoded_names_collide_stay_apart(user_home):
    folders = [make_repo(user_home / name) for name in ("x/a-b", "x/a/b")]
    refs = [worked_in(folder) for folder in folders]
    assert [refs_seen_from(folder) for folder in folders] == [{ref} for ref in refs]


@pytest.mark.parametrize("remote", [None, "git@example.com:team/app.git"])
def test_a_moved_checkout_keeps_its_history_and_handoff(user_home, remote):
    old = make_repo(user_home / "old", remote)
    ref = worked_in(old)
    assert refs_seen_from(old) == {ref}
    new = old.rename(user_home / "new")
    assert (refs_seen_from(new), last_session_in(new)) == ({ref}, ref)


def test_a_remote_added_or_renamed_later_keeps_the_project(user_home):
    folder = make_repo(user_home / "app")
    ref = worked_in(folder)
    for change in (
        [],
        ["add", "origin", "git@example.com:a/b"],
        ["set-url", "origin", "git@example.com:a/c"],
    ):
        git(folder, "remote", *change)
        assert refs_seen_from(folder) == {ref}
    assert refs_seen_from(make_repo(user_home / "clone", "https://example.com/a/c")) == {ref}


@pytest.mark.parametrize("remote", [None, "git@example.com:team/other.git"])
def test_another_repository_in_the_same_place_is_another_project(repo, remote):
    ref = worked_in(repo)
    assert refs_seen_from(repo) == {ref}
    shutil.rmtree(repo)
    repo.mkdir()
    git(repo, "init")
    git(repo, "commit", "--allow-empty", "-m", "Unrelated")
    if remote:
        git(repo, "remote", "add", "origin", remote)
    assert refs_seen_from(repo) == set()


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (1, 0, 2)])
def test_folders_that_are_gone_join_by_what_the_logs_say_in_any_order(onward, order):
    logs = [
        CodexLog("/gone/app", git={"repository_url": "https://example.com/team/app"}),
        ClaudeLog("/gone/app/web", gitBranch="main"),
        ClaudeLog("/gone/app", gitBranch="main"),
    ]
    logs[1].edit("page.js")
    for index in order:
        onward.ingest(logs[index].turn("Hello", "Hi").path)
    assert len(onward.sessions().items) == 3
    assert onward.context(logs[1].ref).handoff.files_edited == ["web/page.js"]


@pytest.mark.parametrize("variable", ["ONWARD_PROJECT", "MEMORY_PROJECT", "CONTEXTPOCKET_PROJECT"])
def test_a_project_can_be_named_from_elsewhere(repo, user_home, monkeypatch, variable):
    ref = worked_in(repo)
    assert refs_seen_from(user_home) == set()
    for name in ("app", "team/app", "example.com/team/app", "code/app"):
        assert refs_seen_from(user_home, project=name) == {ref}
    with pytest.raises(OnwardError, match="No folder or project is called ap"):
        refs_seen_from(user_home, project="ap")
    monkeypatch.setenv(variable, str(repo))
    assert refs_seen_from(user_home) == {ref}


def test_merged_projects_share_past_and_future_sessions(onward, repo):
    refs = {worked_in(repo), worked_in("/gone/old-name")}
    assert onward.merge_projects("old-name", "app").sessions == 2
    refs.add(worked_in("/gone/old-name"))
    assert refs_seen_from(repo) == refs
    assert [each.project for each in onward.projects().items] == ["example.com/team/app"]


def test_an_excluded_project_is_not_read_until_it_is_included(onward, repo):
    ClaudeLog(repo).turn("An early xylograph", "Yes")
    onward.ingest()
    onward.exclude_project(forget=True)
    ClaudeLog(repo).turn("A later xylograph", "Yes")
    assert (onward.sessions().items, files_holding(onward.home, "xylograph")) == ([], [])
    assert onward.include_project().sessions == 2
