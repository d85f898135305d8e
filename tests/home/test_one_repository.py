"""Checkouts that are one repository, though they do not look it."""

import pytest

from onward import Onward
from onward.git.checkout import normal_remote

from support.logs import ClaudeLog
from support.repos import make_repo

CONFIG = """Include more/*
Host github.com
  HostName ssh.github.com
Host git.corp.example
  HostName 10.0.0.5
Host lab-* !lab-own
  hostname = "gitlab.com" # work
Match exec "false"
  HostName never.example
"""


def configure_ssh(home):
    (home / ".ssh/more").mkdir(parents=True)
    (home / ".ssh/config").write_text(CONFIG)
    (home / ".ssh/more/work").write_text("Host github-work\r\n\tHostName GitHub.com\r\n")


def remembered(folder):
    with Onward(cwd=folder) as onward:
        return sorted(each.content for each in onward.memories().items)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("git@github-work:o/r.git", "github.com"),
        ("ssh://git@github-work/o/r", "github.com"),
        ("git@github.com:o/r", "github.com"),
        ("git@git.corp.example:o/r", "git.corp.example"),
        ("lab-a:o/r", "gitlab.com"),
        ("lab-own:o/r", "lab-own"),
        ("https://github-work/o/r", "github-work"),
    ],
)
def test_an_alias_for_ssh_stands_for_its_host(user_home, url, host):
    configure_ssh(user_home)
    assert normal_remote(url) == f"{host}/o/r"


def test_a_project_known_by_an_alias_keeps_its_data_under_the_real_name(user_home):
    hosts = ("github.com", "github-work", "lab-a")
    clones = [make_repo(user_home / host, f"git@{host}:o/r.git") for host in hosts]
    log = ClaudeLog(clones[1]).turn("Hi", "Yes")
    for clone in clones:
        with Onward(cwd=clone, catch_up_seconds=60) as onward:
            onward.remember(clone.name)
            onward.sessions()
    configure_ssh(user_home)
    assert remembered(clones[1]) == remembered(clones[0]) == ["github-work", "github.com"]
    assert remembered(clones[2]) == ["lab-a"]
    with Onward(cwd=clones[0]) as onward:
        assert [each.ref for each in onward.sessions().items] == [log.ref]


@pytest.mark.parametrize("is_colocated", [True, False])
@pytest.mark.parametrize("remote", [None, "git@example.com:o/r.git"])
def test_a_second_jj_workspace_is_the_same_project(user_home, is_colocated, remote):
    first, second = make_repo(user_home / "first", remote), user_home / "second"
    store = first / ".jj/repo/store"
    store.mkdir(parents=True)
    (store / "git_target").write_text("../../../.git" if is_colocated else "git")
    if not is_colocated:
        (first / ".git").rename(store / "git")
    (second / ".jj").mkdir(parents=True)
    (second / ".jj/repo").write_text("../../first/.jj/repo" if remote else str(store.parent))
    for folder in (second, first):
        with Onward(cwd=folder) as onward:
            onward.remember(folder.name)
    assert remembered(first) == remembered(second) == ["first", "second"]
