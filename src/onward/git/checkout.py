"""What a folder's `.git` says, read where possible without starting git: every hook asks."""

import os
import re
from typing import NamedTuple

from onward.base import paths
from onward.git.ssh_hosts import real_host

DOCS_MARKER = "onward-worktree"
"""In the `.git` of a checkout of docs: the path of the worktree that it belongs to."""
_LONGEST_TEXT = 64 * 1024 * 1024
_REFLOG_TAIL = 256 * 1024
_REFLOG_ENTRIES = 2_000
_REMOTE_SECTION = r'(?im)^[ \t]*+\[remote "([^"\n]+)"\]((?:\n(?![ \t]*+\[).*)*)'
_URL = r"(?i)(?!file:)[a-z+]+://(?:.*@)?([^/:@]++)(?::\d*+)?/+([^?#]*)"
# One letter before the colon, with no user, is a Windows drive.
_SCP_ADDRESS = r"(?:[^/]*@|(?=[^:]{2}))([^/:\\@]++):(?!//)/*(.*)"


class Checkout(NamedTuple):
    root: str
    git_dir: str
    common_dir: str

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def main_root(self) -> str:
        """The checkout that holds the repository, which linked worktrees refer to."""
        holder = holder_of(self.common_dir)
        return holder if self.is_linked and holder != self.common_dir else self.root

    @property
    def remotes(self) -> dict[str, list[str]]:
        """The normalised addresses of each remote. The one that it fetches from is first."""
        main, found = holder_of(self.common_dir), {}
        for name, body in re.findall(_REMOTE_SECTION, read_text(f"{self.common_dir}/config")):
            urls = re.findall(r'(?im)^[ \t]*+(push)?url[ \t]*+=[ \t]*+"?([^"\n]+)', body)
            if urls:
                urls.sort(key=lambda each: bool(each[0]))
                found[name] = [normal_remote(url, main) for _, url in urls]
        return found

    @property
    def identity(self) -> str:
        """The normalised remote, else the place of the repository that all worktrees share."""
        remotes = self.remotes
        if not remotes:
            return holder_of(self.common_dir)
        return (remotes.get("origin") or next(iter(remotes.values())))[0]

    @property
    def birth(self) -> str:
        """`time:inode` of a file that git writes once, which tells one clone from another."""
        try:
            status = os.stat(f"{self.common_dir}/description")
        except OSError:
            return ""
        return f"{status.st_mtime_ns // 1_000_000}:{status.st_ino}"

    def head_moves(self) -> list[tuple[int, str]]:
        """When (in milliseconds) HEAD came to be at which commit, oldest first."""
        if has_reftable(self.common_dir):
            from onward.git.commands import ask

            options = (f"-{_REFLOG_ENTRIES}", "--date=unix", "--format=%gd %H")
            logged = ask(self.root, "log", "--walk-reflogs", *options, "HEAD", "--") or ""
            found = re.findall(r"(?m)^HEAD@\{(\d+)\} (\w+)$", logged)
            return [(int(seconds) * 1000, commit) for seconds, commit in reversed(found)]
        try:
            with open(f"{self.git_dir}/logs/HEAD", "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _REFLOG_TAIL))
                moves = re.findall(rb"(?m)^\w{40,64} (\w{40,64}) [^>\n]*> (\d+) ", file.read())
        except OSError:
            return []
        return [(int(seconds) * 1000, commit.decode()) for commit, seconds in moves]


def has_reftable(git_dir: str) -> bool:
    """Then refs and their logs are not in plain files, and only git can read them."""
    return os.path.isdir(f"{git_dir}/reftable")


def read_text(path: str, most: int = _LONGEST_TEXT) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(most)
    except OSError:
        return ""


def real(path: str) -> str:
    return paths.normal(os.path.realpath(path))


def find_checkout(folder: str) -> Checkout | None:
    for start in dict.fromkeys([folder, real(folder)]):
        for root in paths.upwards(start):
            git_dir = f"{root}/.git"
            if os.path.isfile(git_dir):
                git_dir = paths.normal(read_text(git_dir).removeprefix("gitdir:").strip(), root)
            if os.path.isfile(f"{git_dir}/HEAD"):
                common = paths.normal(read_text(f"{git_dir}/commondir").strip() or ".", git_dir)
                return Checkout(root, real(git_dir), real(common))
            if os.path.exists(f"{root}/.jj/repo"):
                return _jj_workspace(root)
    return None


def _jj_workspace(root: str) -> Checkout:
    """In any but the first workspace, `.jj/repo` is a file with the path of the first one's."""
    own = f"{root}/.jj"
    pointer = read_text(f"{own}/repo").strip()
    repo = real(paths.normal(pointer or "repo", own))
    target = read_text(f"{repo}/store/git_target").strip()
    common = paths.normal(target, f"{repo}/store") if target else f"{holder_of(repo)}/.git"
    common = real(common) if os.path.isdir(common) else repo
    return Checkout(root, real(own) if pointer else common, common)


def holder_of(repository: str) -> str:
    """The folder that a repository is kept in. A bare one is its own."""
    return re.sub(r"/(?:\.git|\.jj/repo(?:/store/git)?)\Z", "", repository)


def without_alias(name: str) -> str:
    """A normalised remote, with the host that its alias for ssh stands for."""
    host, slash, path = name.partition("/")
    return name if paths.is_absolute(name) else f"{real_host(host)}{slash}{path}"


def normal_remote(url: str, base: str | None = None) -> str:
    """`host/owner/repo` for any spelling of a remote, without its credentials or port."""
    url = url.strip()
    address = re.match(_URL, url) or re.match(_SCP_ADDRESS, url)
    name = f"{address[1]}/{address[2]}".lower() if address else paths.normal(url, base)
    if address and not re.match(r"(?i)(?:https?|git)://", url):
        name = without_alias(name)
    return name.rstrip("/").removesuffix(".git").rstrip("/")


def owning_folder(folder: str) -> str:
    """The folder itself or, inside a checkout of docs, the worktree that they belong to."""
    checkout = find_checkout(paths.normal(folder))
    owner = read_text(f"{checkout.git_dir}/{DOCS_MARKER}") if checkout else ""
    return owner if os.path.isdir(owner) else folder


def hide(checkout: Checkout, path: str) -> None:
    """Keep a file or folder out of `git status` without changing a file that git tracks."""
    file = f"{checkout.common_dir}/info/exclude"
    rule, rules = "/{}".format(re.sub(r"([*?\[\\])", r"\\\1", path)), read_text(file)
    if rule not in rules.splitlines():
        os.makedirs(os.path.dirname(file), exist_ok=True)
        with open(file, "a", encoding="utf-8") as written:
            written.write(("\n" if rules and not rules.endswith("\n") else "") + rule + "\n")
