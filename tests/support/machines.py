"""Machines that are each a home folder with a clone of one project, at a path of its own."""

import os
import subprocess
from pathlib import Path
from unittest import mock

from onward import Onward

from support import command
from support.logs import ClaudeLog
from support.repos import git


def bare_repository(path):
    git(path.parent, "init", "--bare", "--initial-branch=main", path)
    return path


def remote_text(remote):
    """All that the current files of every branch hold."""
    branches = git(remote, "for-each-ref", "--format=%(refname)").split()
    archives = (["git", "archive", each] for each in branches)
    return b"".join(subprocess.check_output(each, cwd=remote) for each in archives).decode()


def every_object(repository):
    """Reachable or not."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.check_output(command, cwd=repository).decode(errors="replace")


class Machine:
    """Methods of `Onward` can be called on it, and each opens the home anew."""

    def __init__(self, folder, upstream):
        self.name, self.user_home, self.home = folder.name, folder, folder / ".onward"
        self.repo = folder / f"{self.name}-code/app"
        self.env = {"HOME": str(folder), "USERPROFILE": str(folder)}
        self.warnings = []
        self.repo.parent.mkdir(parents=True)
        git(folder, "clone", upstream, self.repo)
        git(self.repo, "remote", "set-url", "origin", "git@example.com:team/app.git")

    def do(self, work, cwd=None):
        with mock.patch.dict(os.environ, self.env), Onward(cwd=cwd or self.repo) as onward:
            try:
                return work(onward)
            finally:
                self.warnings = onward.warnings

    def __getattr__(self, method):
        return lambda *args, **options: self.do(lambda it: getattr(it, method)(*args, **options))

    def run(self, *arguments, **settings):
        return command.run(*arguments, cwd=self.repo, env=self.env, **settings)

    def log(self, cwd=None, **settings):
        with mock.patch.object(Path, "home", lambda: self.user_home):
            return ClaudeLog(cwd or self.repo, **settings)

    def contents(self):
        return sorted(each.content for each in self.memories(status="all", limit=1000).items)
