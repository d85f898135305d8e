"""Which files a call to git stages, commits or throws away."""

import re

from onward.shell.folders import is_within, resolved
from onward.shell.git_calls import GitCall

_TAKES_A_VALUE = r"-[a-zA-Z]*[mFCc]|--(?:message|file|author|date|fixup|squash|trailer)"
_IN_PART = {"-p", "--patch", "-i", "--interactive", "-N", "--intent-to-add"}


def _paths(call: GitCall) -> list[str]:
    words = call.arguments
    if "--" in words:
        return list(words[words.index("--") + 1 :])
    return [
        word
        for before, word in zip(("", *words), words, strict=False)
        if word[:1] != "-" and word != "HEAD" and not re.fullmatch(_TAKES_A_VALUE, before)
    ]


def named(call: GitCall, files: set[str]) -> set[str]:
    """Those of the files, given by absolute paths, that it applies to."""
    if given := _paths(call):
        places = [place for each in given if (place := resolved(each, call.folder))]
        return {file for file in files if any(is_within(file, each) for each in places)}
    everything = {"add": r"-[Au]|--all|--update", "commit": r"-[a-z]*a[a-z]*|--all"}.get(call.verb)
    is_all = everything and any(re.fullmatch(everything, each) for each in call.arguments)
    return files if is_all or call.verb == "reset" else set()


def commits_only_named(call: GitCall) -> bool:
    return bool(_paths(call)) and "--include" not in call.arguments


def discards(call: GitCall) -> bool:
    """Whether it throws away what was not committed, in the files that it names."""
    flags = set(call.arguments)
    if call.verb == "restore":
        return flags.isdisjoint({"--staged", "-S"}) or not flags.isdisjoint({"--worktree", "-W"})
    if call.verb == "checkout":
        return flags.isdisjoint({"-b", "-B", "--ours", "--theirs"})
    return call.verb == "reset" and "--hard" in flags


def loses_track(call: GitCall) -> bool:
    """Whether the log cannot show where edits are after it."""
    if call.verb == "stash":
        return call.operands[:1] not in (["list"], ["show"])
    if call.verb == "reset" and "--hard" in call.arguments:
        return bool(_paths(call))
    return call.verb in ("add", "commit", "reset", "restore", "checkout") and bool(
        _IN_PART.intersection(call.arguments)
    )
