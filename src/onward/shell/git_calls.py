"""What a command line asked of git, in which repository, and whether that came about."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onward.shell.folders import Placed, is_within, placed_in, resolved

_COMMIT_LINE = r"(?m)^\[(\S{1,200}) (?:\(root-commit\) )?([0-9a-f]{7,40})\] (.*)"
_PUSH_LINE = (
    r"(?m)^ *(?:[+*] +)?(?:\w+\.{2,3}\w+|\[new branch\]) +(\S+) -> (?!\S+ +\(unable)(\S+)"
    r"|^Everything up-to-date"
)
_PULL_REQUEST = r"(?m)^\s*(https?://\S{1,200}/(?:pulls?|merge_requests)/\d+)\s*$"
# A wrapper such as `rtk` exits with 0 although the commit failed.
_COMMIT_FAILED = r"(?m)^FAILED: git commit|^husky - \S+ (?:script failed|hook exited)"
_ELSEWHERE = ("--git-dir", "--work-tree", "GIT_DIR=", "GIT_WORK_TREE=")
_DOES_NOTHING = {"--dry-run", "--help", "-h"}
COMMITTING = ("commit", "cherry-pick", "revert")


class GitCall(NamedTuple):
    verb: str
    """`pull-request` stands for the commands of `gh` and `glab` that open one."""
    arguments: tuple[str, ...]
    folder: str | None
    decides_status: bool

    @property
    def operands(self) -> list[str]:
        return [word for word in self.arguments if not word.startswith("-")]


class Commit(NamedTuple):
    branch: str | None
    hash: str | None
    subject: str | None


def git_call(placed: Placed) -> GitCall | None:
    for program, noun in (("gh", "pr"), ("glab", "mr")):
        if (words := placed.arguments_of(program)) and words[:2] == (noun, "create"):
            return GitCall("pull-request", words[2:], placed.folder, placed.decides_status)
    words, folder = placed.arguments_of("git") or (), placed.folder
    if any(each.startswith(_ELSEWHERE) for each in placed.command.assignments):
        folder = None
    while words and words[0].startswith("-"):
        if words[0].startswith(_ELSEWHERE):
            folder = None
        elif words[0] == "-C" and words[1:]:
            folder = resolved(words[1], folder)
        words = words[2 if words[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1 :]
    if not words or _DOES_NOTHING.intersection(words):
        return None
    return GitCall(words[0], words[1:], folder, placed.decides_status)


class Project:
    """Tells the project's repository from others, those that a session makes inside it included."""

    def __init__(self, *roots: str | None) -> None:
        self._roots = [root for root in roots if root]
        self._nested: list[str] = []

    def holds(self, folder: str | None) -> bool:
        if not folder or any(is_within(folder, each) for each in self._nested):
            return False
        return any(is_within(folder, root) for root in self._roots)

    def calls_in(self, line: str, folder: str | None) -> Iterator[tuple[GitCall, bool]]:
        """Each call, and whether it is about the project."""
        for call in filter(None, map(git_call, placed_in(line, folder))):
            if made := _repository_made(call):
                self._nested += [] if any(is_within(it, made) for it in self._roots) else [made]
            yield call, self.holds(call.folder)


def _repository_made(call: GitCall) -> str | None:
    words = call.arguments
    named = [
        word
        for before, word in zip(("", *words), words, strict=False)
        if word[:1] != "-" and before not in ("-b", "-B", "--branch", "--depth")
    ]
    if call.verb == "init":
        return resolved(named[-1] if named else ".", call.folder)
    if call.verb == "clone" and named:
        own_name = named[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
        return resolved(named[-1] if named[1:] else own_name, call.folder)
    if call.verb == "worktree" and named[:1] == ["add"] and named[1:]:
        return resolved(named[1], call.folder)
    return None


def commits_only_in(root: str | None, line: str, folder: str | None) -> bool:
    """Whether a commit that the line's output reports can only be this checkout's."""
    if not any(verb in line for verb in COMMITTING) or "git" not in line:
        return False
    calls = Project(root or ".").calls_in(line, folder or root or ".")
    own = [is_own for call, is_own in calls if call.verb in COMMITTING]
    return bool(own) and all(own)


def reported_commits(output: str) -> list[Commit]:
    found = re.findall(_COMMIT_LINE, output)
    return [Commit(branch, hash, subject.strip()) for branch, hash, subject in found]


def _subject(call: GitCall) -> str | None:
    for flag, message in zip(call.arguments, (*call.arguments[1:], ""), strict=False):
        if flag.startswith("--message="):
            message = flag.partition("=")[2]
        elif not re.fullmatch(r"-[a-zA-Z]*m|--message", flag):
            continue
        first, _, rest = message.strip().partition("\n")
        if re.match(r"\$\(\s*cat\s*<<", first):
            return rest.strip().partition("\n")[0].strip()
        return None if re.search(r"\$[\w({]", first) else first.partition("\\n")[0].strip()
    return None


def commit_made(call: GitCall, output: str, exit: int | None, is_alone: bool) -> Commit | None:
    """`is_alone` is whether no other command of the line could have reported a commit."""
    subject, reported = _subject(call), reported_commits(output)
    if named := [each for each in reported if each.subject == subject]:
        return named[-1]
    if is_alone and re.search(_COMMIT_FAILED, output):
        return None
    if exit == 0 and call.decides_status and "--no-commit" not in call.arguments:
        if reported and is_alone:
            return reported[-1]
        return Commit(None, None, subject) if call.verb == "commit" else None
    if not subject:
        return reported[-1] if reported and is_alone else None
    # A quiet commit that `git log --oneline` then shows.
    shown = re.search(rf"(?m)^([0-9a-f]{{7,40}}) (?:\(.*\) )?{re.escape(subject)}\s*$", output)
    is_refused = "nothing to commit" in output and "--amend" not in call.arguments
    return Commit(None, shown[1], subject) if shown and not is_refused else None


def pushed(call: GitCall, output: str, exit: int | None, branch: str | None) -> bool:
    """Whether it sent this branch, and not a tag, a deletion or another branch."""
    sources = [each.lstrip("+").partition(":")[0] for each in call.operands[1:]]
    own = {"HEAD", "@", branch, f"refs/heads/{branch}"}
    if {"-n", "-d", "--delete"}.intersection(call.arguments):
        return False
    if not sources and "--tags" in call.arguments:
        return False
    if sources and not any(each in own or "--show-current" in each for each in sources):
        return False
    if exit == 0 and call.decides_status:
        return True
    is_reported = any(not source or source in own for source, _ in re.findall(_PUSH_LINE, output))
    return is_reported and "failed to push" not in output


def pull_request_opened(output: str) -> str | None:
    found = re.findall(_PULL_REQUEST, output)
    return found[-1] if found and "already exists" not in output else None


def takes_back_commits(call: GitCall) -> bool:
    if call.verb != "reset" or "--" in call.arguments or len(call.operands) != 1:
        return False
    target = call.operands[0]
    moves_head = {"--soft", "--hard", "--mixed", "--keep"}.intersection(call.arguments)
    is_revision = re.search(r"[~^]|@\{|^[0-9a-f]{7,40}$|^origin/", target)
    return target != "HEAD" and bool(moves_head or is_revision)
