"""The home's copy of the remote. It is only a cache, and may be deleted at any time."""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from onward.base import times
from onward.base.errors import OnwardError
from onward.base.files import remove_folder
from onward.base.text import clean, one_line
from onward.git import commands as git
from onward.git.checkout import has_reftable
from onward.git.repository import FORMATS, SETTINGS, Repository
from onward.home.locks import locked
from onward.sync.layout import DOCS_BRANCHES, FILE_BYTES, MARKER

Change = tuple[str, bytes | None]
"""A path and its content. None removes a file or a folder."""
Reader = Callable[[str], bytes]

LARGEST_READ = 2 * FILE_BYTES
_OWN_BRANCH = "onward"
_DRAFT = "refs/onward/draft"
_LONGEST_TRANSFER_SECONDS = 3_600
_FOR_TRANSFERS = (
    "pack.window=0",  # Files are written once, so looking for deltas would only cost time.
    *("http.lowSpeedLimit=1", "http.lowSpeedTime=60", "clone.rejectShallow=false"),
    *("push.gpgSign=false", "push.pushOption=", "push.followTags=false", "push.negotiate=false"),
    *("push.recurseSubmodules=no", "fetch.recurseSubmodules=no", "color.ui=never"),
)
OTHER_HASH = "does not support this repository's hash algorithm"


def discard_mirror(home: str) -> None:
    """It holds the text of all that was synced."""
    if os.path.isdir(folder := os.path.join(home, "sync")):
        with locked(home, "sync", _LONGEST_TRANSFER_SECONDS):
            _remove_copies(folder)


def _remove_copies(folder: str) -> None:
    # Renamed first, so that a kill leaves none that looks whole.
    with suppress(FileNotFoundError):
        os.rename(f"{folder}/mirror.git", f"{folder}/mirror-{os.urandom(4).hex()}")
    for copy in Path(folder).glob("mirror-*"):
        with suppress(OSError):  # The git of a sync that was killed may still be writing to it.
            remove_folder(copy)


def talk(url: str, *arguments: str, may_ask: bool) -> str | None:
    """Run git with the user's own settings and credentials. Returns its complaint, if it failed."""
    quiet = {} if may_ask else {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
    settings = (word for each in _FOR_TRANSFERS for word in ("-c", each))
    try:
        done = subprocess.run(
            ["git", *SETTINGS, *settings, *arguments],
            env=git.environment() | FORMATS | quiet,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_LONGEST_TRANSFER_SECONDS,
            # Away from the terminal, ssh cannot ask, and a kill leaves no lock in a local remote.
            start_new_session=not may_ask or os.path.isabs(url),
            check=False,
        )
    except FileNotFoundError:
        raise git.missing() from None
    except subprocess.TimeoutExpired:
        return "no answer for an hour"
    said = done.stderr.decode(errors="replace").splitlines()
    complaint = " ".join(line for line in said if not line.startswith(("hint:", "To ")))
    return (one_line(clean(complaint), 400) or "it failed") if done.returncode else None


def unreachable(url: str, complaint: str) -> OnwardError:
    return OnwardError(
        "remote_unreachable", f"Cannot reach {clean(url)}. Nothing is lost. Git said: {complaint}"
    )


class Mirror(Repository):
    """Use it with the lock `sync` held."""

    def __init__(self, home: str, url: str, may_ask: bool) -> None:
        self.folder = os.path.join(home, "sync")
        super().__init__(os.path.join(self.folder, "mirror.git"), bare=True)
        self.url = url
        self._may_ask = may_ask
        self.data_branch = _OWN_BRANCH

    def discard(self) -> None:
        _remove_copies(self.folder)

    def _talk(self, *arguments: str) -> str | None:
        return talk(self.url, f"--git-dir={self.path}", *arguments, may_ask=self._may_ask)

    @property
    def tip(self) -> str | None:
        return self.refs().get(self.data_branch)

    def update(self) -> None:
        if has_reftable(self.path):
            self.discard()
        if self.exists:
            self.clear_stale_locks()
            every = "+refs/heads/*:refs/heads/*"
            if complaint := self._talk(
                "fetch", "-q", "--prune", "--no-tags", "--", self.url, every
            ):
                if talk(self.url, "ls-remote", "--", self.url, "HEAD", may_ask=False):
                    raise unreachable(self.url, complaint)
                self.discard()  # The remote answers, so the fault is in this copy.
        if not self.exists:
            self._clone()
        self.data_branch = self._choose_branch()

    def _clone(self) -> None:
        self.discard()
        draft = f"{self.folder}/mirror-{os.urandom(4).hex()}"
        options = ("-q", "--bare", "--no-local", "--no-tags", "--template=")
        if complaint := talk(
            self.url, "clone", *options, "--", self.url, draft, may_ask=self._may_ask
        ):
            raise unreachable(self.url, complaint)
        os.rename(draft, self.path)

    def change_hash(self) -> None:
        """Before git 2.41, the clone of an empty remote does not learn its kind of hash."""
        kind = "sha1" if self.hash_kind == "sha256" else "sha256"
        self.discard()
        os.makedirs(self.path)
        self.run("init", "-q", "--bare", "--template=", f"--object-format={kind}")
        self.run("symbolic-ref", "HEAD", f"refs/heads/{self.data_branch}")

    def _choose_branch(self) -> str:
        """An empty remote's default branch. One with other work in it gets a branch apart."""
        names = sorted(name for name in self.refs() if not name.startswith(DOCS_BRANCHES))
        asked = "".join(f"refs/heads/{name}:{MARKER}\n" for name in names).encode(errors="replace")
        answers = self.run("cat-file", "--batch-check", data=asked).splitlines()
        for name, answer in zip(names, answers, strict=True):
            if " blob " in answer:
                return name
        default = self.branch or _OWN_BRANCH
        return _OWN_BRANCH if names or default.startswith(DOCS_BRANCHES) else default

    @contextmanager
    def reading(self) -> Iterator[Reader]:
        """One process for any number of objects. One that is too large is a ValueError."""
        with self.start("cat-file", "--batch") as process:

            def read(name: str) -> bytes:
                assert process.stdin and process.stdout
                process.stdin.write(f"{name}\n".encode())
                process.stdin.flush()
                if len(header := process.stdout.readline().split()) != 3:
                    raise OnwardError("git_error", f"{self.path} lacks the object {name}.")
                size = left = int(header[2]) + 1
                while left and (data := process.stdout.read(min(left, LARGEST_READ))):
                    left -= len(data)
                if size > LARGEST_READ:
                    raise ValueError(f"a file is over {LARGEST_READ // 10**6} MB")
                return data[:-1]

            yield read

    def draft(self, changes: Iterable[Change], machine: str) -> str | None:
        """A commit on top of the remote's, or None if there is no change."""
        opening = (
            f"reset {_DRAFT}\ncommit {_DRAFT}\n"
            f"committer Onward <onward@localhost> {times.now() // times.SECOND} +0000\n"
            f"data {len(message := f'Sync from {machine}')}\n{message}\n"
        ) + (f"from {self.tip}\n" if self.tip else "")
        is_empty = True
        with self.start("fast-import", "--quiet", "--force", "--done") as process:
            assert process.stdin
            with suppress(BrokenPipeError):
                for path, data in changes:
                    command = f"M 100644 inline {path}\ndata {len(data)}" if data else f"D {path}"
                    process.stdin.write(f"{opening * is_empty}{command}\n".encode() + (data or b""))
                    is_empty = False
            complaint = process.communicate(b"done\n")[1].decode(errors="replace")
        if process.returncode:
            raise OnwardError(
                "git_error", f"Cannot write to {self.path}: {one_line(complaint, 300)}"
            )
        return None if is_empty else self.run("rev-parse", _DRAFT)

    def push(self, commits: dict[str, str | None]) -> str | None:
        """Only this machine's branches of docs are forced. Returns git's complaint, if any."""
        specs = [
            f"{'+' * (name != self.data_branch)}{commit or ''}:refs/heads/{name}"
            for name, commit in commits.items()
        ]
        if complaint := self._talk("push", "-q", "--no-verify", "--", self.url, *specs):
            return complaint
        for name, commit in commits.items():
            self.set_ref(f"refs/heads/{name}", commit)
        return None

    def replace_history(self, seen: str, commit: str) -> str | None:
        """Only if the remote is still at `seen`. Returns git's complaint, if any."""
        ref = f"refs/heads/{self.data_branch}"
        options = ("-q", "--no-verify", f"--force-with-lease={ref}:{seen}")
        if complaint := self._talk("push", *options, "--", self.url, f"{commit}:{ref}"):
            return complaint
        self.set_ref(ref, commit)
        return None

    @property
    def is_shallow(self) -> bool:
        return Path(self.path, "shallow").exists()

    def drop_unreachable(self, history_too: bool) -> None:
        """With `history_too`, the data branch keeps only its latest commit."""
        self.set_ref(_DRAFT, None)
        if history_too:
            Path(self.path, "shallow").write_bytes(f"{self.tip}\n".encode())
        self.run("repack", "-a", "-d", "-q", "--window=0", "--no-write-bitmap-index")
        self.run("prune", "--expire=now")
