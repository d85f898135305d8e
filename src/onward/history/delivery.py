"""How far a session's work got: committed, pushed, or opened as a pull request."""

import re
from collections.abc import Callable

from msgspec import Struct

from onward.git import commands as git
from onward.history.model import Session
from onward.history.runs import Run
from onward.shell import git_calls
from onward.shell.git_calls import GitCall, Project

_MAY_DELIVER = re.compile(
    r"\bgit\b.*\b(?:commit|push|reset|rebase|cherry-pick|revert|init|clone|worktree)\b|r create\b"
)


class Delivery(Struct):
    """Only what the log or git shows. What is not set is unknown."""

    commits: int = 0
    commit: str | None = None
    """The hash of the latest."""
    subject: str | None = None
    branch: str | None = None
    """Where the latest was made."""
    number: int = 0
    """The message that made it, or 0 if only git tells of it or another may follow."""
    pushed: bool = False
    """Whether the branch was pushed after the latest commit."""
    pushed_earlier: bool = False
    """Whether it was pushed before the latest commit."""
    pull_request: str | None = None


def in_log(
    commands: list[Run], output: Callable[[Run], str], project: Project, branch: str | None
) -> Delivery:
    delivery = Delivery()
    for run in commands:
        if run.state == "refused" or not _MAY_DELIVER.search(run.command):
            continue
        calls = list(project.calls_in(run.command, run.folder))
        verbs = [call.verb for call, _ in calls]
        for call, is_own in calls:
            if is_own:
                _follow(delivery, call, run, output, verbs.count(call.verb) == 1, branch)
    return delivery


def _follow(
    delivery: Delivery,
    call: GitCall,
    run: Run,
    output: Callable[[Run], str],
    is_alone: bool,
    branch: str | None,
) -> None:
    if call.verb in git_calls.COMMITTING:
        if made := git_calls.commit_made(call, output(run), run.exit, is_alone):
            amends = "--amend" in call.arguments and delivery.commits
            delivery.commits += not amends
            delivery.pushed_earlier |= delivery.pushed
            delivery.subject = made.subject or (delivery.subject if amends else None)
            delivery.branch, delivery.commit = made.branch, made.hash
            delivery.number, delivery.pushed = run.number, False
        elif not run.exit and run.state != "denied":
            delivery.number = 0
    elif call.verb == "push":
        printed = output(run) if is_alone or call.decides_status else ""
        delivery.pushed |= git_calls.pushed(call, printed, run.exit, delivery.branch or branch)
    elif call.verb == "pull-request":
        delivery.pull_request = git_calls.pull_request_opened(output(run)) or delivery.pull_request
    elif call.verb == "rebase" and not run.exit and "up to date" not in output(run):
        delivery.commit, delivery.pushed = None, False
    elif git_calls.takes_back_commits(call) and not run.exit:
        delivery.commits = delivery.number = 0
        delivery.commit = delivery.subject = delivery.branch = None
        delivery.pushed = delivery.pushed_earlier = False


def add_from_git(delivery: Delivery, session: Session, worktree: str) -> None:
    """A person or a script may have committed during the session, or pushed since."""
    start, end = session.start_commit or "", session.end_commit or ""
    if not delivery.commits and start != end and _are_hashes(start, end):
        span = f"--since={session.started_at}", "--first-parent", f"{start}..{end}"
        if made := git.log(worktree, *span):
            delivery.commits, delivery.pushed = len(made), False
            delivery.commit, delivery.subject = made[0].hash, made[0].subject
    if delivery.commit and not delivery.pushed and _are_hashes(delivery.commit):
        question = "for-each-ref", "--count=1", f"--contains={delivery.commit}", "refs/remotes"
        delivery.pushed = bool(git.ask(worktree, *question))


def _are_hashes(*names: str) -> bool:
    return all(re.fullmatch("[0-9a-f]{7,64}", name) for name in names)
