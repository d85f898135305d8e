"""Running git in Onward's own repositories, whatever the user's settings."""

import math
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from onward.base import deadline
from onward.base.errors import OnwardError
from onward.base.text import clean, one_line
from onward.git import commands as git
from onward.git.checkout import has_reftable, read_text

if TYPE_CHECKING:
    from subprocess import Popen

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "core.fsync": "committed",
    "commit.gpgSign": "false",
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    "safe.directory": "*",
    "safe.bareRepository": "all",
}
FORMATS = {"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}
"""What a new repository is made with, whatever this git's defaults are."""
SETTINGS = [word for pair in _SETTINGS.items() for word in ("-c", "=".join(pair))]
_LOCK_SECONDS = 1.5
_EDITOR_SECONDS = 3600


class Repository:
    def __init__(self, path: str, *, bare: bool = False) -> None:
        self.path = path
        self.git_dir = path if bare else f"{path}/.git"

    @property
    def exists(self) -> bool:
        return os.path.isfile(f"{self.git_dir}/HEAD")

    @property
    def hash_kind(self) -> str:
        return self.run("rev-parse", "--show-object-format")

    def start(self, *arguments: str, **variables: str) -> "Popen[bytes]":
        from subprocess import PIPE, Popen

        environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
        environment |= {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": os.path.dirname(self.path),
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_COMMITTER_NAME": "Onward",
            "GIT_COMMITTER_EMAIL": "onward@localhost",
            "LC_ALL": "C",
            **FORMATS,
            **variables,
        }
        pipes: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        try:
            return Popen(["git", *SETTINGS, *arguments], cwd=self.path, env=environment, **pipes)
        except FileNotFoundError as error:
            if error.filename == self.path:
                raise
            raise git.missing() from None

    def attempt(
        self, *arguments: str, data: bytes = b"", **variables: str
    ) -> tuple[int, bytes, str]:
        """Git's exit status, output and complaint."""
        from subprocess import TimeoutExpired

        with self.start(*arguments, **variables) as process:
            try:
                seconds = None if math.isinf(deadline.left()) else deadline.share()
                output, complaint = process.communicate(data, seconds)
            except TimeoutExpired:
                process.terminate()
                deadline.missed()
                return 1, b"", "It took too long."
        return process.returncode, output, complaint.decode(errors="replace")

    def output(self, *arguments: str, data: bytes = b"", **variables: str) -> bytes:
        status, output, complaint = self.attempt(*arguments, data=data, **variables)
        if status:
            message = f"git {arguments[0]} failed in {self.path}: {one_line(clean(complaint), 400)}"
            raise OnwardError("git_error", message)
        return output

    def run(self, *arguments: str, data: bytes = b"", **variables: str) -> str:
        return (
            self.output(*arguments, data=data, **variables)
            .decode(errors="surrogateescape")
            .rstrip("\n")
        )

    def fields(self, *arguments: str) -> list[str]:
        """The output of a command that is given `-z`."""
        return self.run(*arguments).split("\0")[:-1]

    @property
    def branch(self) -> str | None:
        if has_reftable(self.git_dir):
            return self.run("branch", "--show-current") or None
        head = read_text(f"{self.git_dir}/HEAD").strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None

    def refs(self, below: str = "refs/heads") -> dict[str, str]:
        """Read without starting git, since every search asks whether anything has moved."""
        if has_reftable(self.git_dir):
            listed = self.run("for-each-ref", "--format=%(objectname) %(refname)", f"{below}/")
            return {name: at for at, name in re.findall(rf"(?m)^(\w+) {below}/(.+)$", listed)}
        top = f"{self.git_dir}/{below}"
        files = [f"{folder}/{name}" for folder, _, names in os.walk(top) for name in names]
        loose = {
            file[len(top) + 1 :].replace(os.sep, "/"): commit
            for file in files
            if not file.endswith(".lock") and (commit := read_text(file).strip())
        }
        packed = re.findall(rf"(?m)^(\w+) {below}/(.+)$", read_text(f"{self.git_dir}/packed-refs"))
        return {name: commit for commit, name in packed} | loose

    def set_ref(self, ref: str, commit: str | None) -> None:
        self.run("update-ref", *([ref, commit] if commit else ["-d", ref]))

    def fetch(self, other: "Repository", commit: str) -> None:
        self.run("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--", other.path, commit)

    def contains(self, commit: str, earlier: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", earlier, commit)[0] == 0

    def blobs(self, names: Iterable[str]) -> list[bytes]:
        """The content of each object, in one call."""
        wanted = "".join(f"{name}\n" for name in names).encode()
        output, at, found = (
            self.output("cat-file", "--batch", data=wanted) if wanted else b"",
            0,
            [],
        )
        while at < len(output):
            start = output.index(b"\n", at) + 1
            at = start + int(output[at:start].split()[2]) + 1
            found.append(output[start : at - 1])
        return found

    def tree(self, commit: str) -> dict[str, str]:
        """The object of each plain file. Links and nested repositories are left out."""
        entries = (each.partition("\t") for each in self.fields("ls-tree", "-r", "-z", commit))
        return {path: about.split()[2] for about, _, path in entries if about.startswith("100")}

    def commit(self, tree: str, parents: Iterable[str], message: str, by_user: bool = True) -> str:
        name, email = "Onward", "onward@localhost"
        if by_user and (
            ident := git.ask(self.path, "-c", "user.useConfigOnly", "var", "GIT_AUTHOR_IDENT")
        ):
            name, _, email = ident.partition(">")[0].partition(" <")
        return self.run(
            "commit-tree",
            tree,
            *(word for parent in parents for word in ("-p", parent)),
            data=clean(message).encode() + b"\n",
            GIT_AUTHOR_NAME=name,
            GIT_AUTHOR_EMAIL=email,
        )

    def clear_stale_locks(self) -> None:
        """Call with Onward's own lock held, so that any other is a person's or was left behind."""
        folders = [self.git_dir, *(folder for folder, _, _ in os.walk(f"{self.git_dir}/refs"))]
        locks = [
            f"{each}/{name}"
            for each in folders
            for name in os.listdir(each)
            if name.endswith(".lock")
        ]
        for lock in locks:
            with suppress(FileNotFoundError):
                while 0 <= (age := time.time() - os.path.getmtime(lock)) < _LOCK_SECONDS:
                    deadline.check()
                    time.sleep(0.05)
                # `git commit -a` holds its lock for as long as a person is writing the message.
                message = f"{self.git_dir}/COMMIT_EDITMSG"
                is_newer = os.path.exists(message) and os.path.getmtime(message) > os.path.getmtime(
                    lock
                )
                if not (is_newer and age < _EDITOR_SECONDS):
                    os.remove(lock)
