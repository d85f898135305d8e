"""Since when each line of a file has been there, and what the file held before."""

import re
from codecs import escape_decode
from itertools import groupby
from typing import NamedTuple

from onward.git.commands import ask

_SECONDS = 20.0
_COMMITS_READ = 300
_PATCH = ("--no-color", "--no-ext-diff", "--no-textconv", "-w")
_HEADER = re.compile(r"([0-9a-f]{40,64}) \d+ \d+")


class Origin(NamedTuple):
    commit: str | None
    """None for a line that is not committed."""
    path: str
    authored: int
    committed: int
    subject: str


def blame(root: str, path: str) -> list[Origin] | None:
    """For each line on disk, whatever its spacing. None if git does not know the file.

    A line that was moved keeps its origin, and one that was copied does not.
    """
    plain = _blame(root, path)
    traced = plain and _blame(root, path, "-M", "-C")
    if not plain or not traced or len(plain) != len(traced):
        return [origin for origin, _ in plain] if plain else None
    rows = [(new, old, text) for (new, text), (old, _) in zip(plain, traced, strict=True)]
    removed = _removed_by(root, {new.commit for new, old, _ in rows if new != old})
    origins = []
    for (new, old), its in groupby(rows, key=lambda row: row[:2]):
        texts = ["".join(text.split()) for _, _, text in its]
        gone = sum(len(text) for text in texts if text in removed.get(new.commit, ()))
        origins += [old if 2 * gone > sum(map(len, texts)) else new] * len(texts)
    return origins


def _blame(root: str, path: str, *options: str) -> list[tuple[Origin, str]] | None:
    # The empty name clears a configured list of commits to skip, whose file may be missing.
    settings = ("--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file", *options)
    output = ask(root, "blame", *settings, "--", path, timeout=_SECONDS)
    if output is None:
        return None
    found = []
    commits: dict[str, dict[str, str]] = {}
    about: dict[str, str] = {}
    for line in output.split("\n"):
        if line.startswith("\t"):
            times = (int(about[name]) * 1000 for name in ("author-time", "committer-time"))
            commit = about["hash"] if about["hash"].strip("0") else None
            name, subject = _unquoted(about["filename"]), about.get("summary", "")
            found.append((Origin(commit, name, next(times), next(times), subject), line[1:]))
        elif header := _HEADER.match(line):
            about = commits.setdefault(header[1], {"hash": header[1]})
        else:
            name, _, value = line.partition(" ")
            about[name] = value
    return found


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return escape_decode(name[1:-1].encode())[0].decode(errors="replace")


def _removed_by(root: str, commits: set[str | None]) -> dict[str | None, set[str]]:
    patches: dict[str | None, str] = {}
    if hashes := sorted(filter(None, commits))[:_COMMITS_READ]:
        shown = ask(root, "show", *_PATCH, "-U0", "--format=%x00%H", *hashes, timeout=_SECONDS)
        patches |= {part.partition("\n")[0]: part for part in (shown or "").split("\0")}
    if None in commits:
        patches[None] = ask(root, "diff", *_PATCH, "-U0", "HEAD", "--") or ""
    return {
        commit: {"".join(line.split()) for line in re.findall(r"(?m)^-(.*)", patch)}
        for commit, patch in patches.items()
    }


class Revision(NamedTuple):
    authored: int
    earlier_name: str | None
    diff: str


def revisions(root: str, path: str) -> list[Revision]:
    """The file's latest commits, through renames."""
    options = (*_PATCH, "--follow", "-p", "-U2", "--format=%x00%at", f"-{_COMMITS_READ}")
    output = ask(root, "log", *options, "--", path, timeout=_SECONDS) or ""
    found = []
    for stamp, diff in re.findall(r"\0(\d+)\n([^\0]*)", output):
        renamed = re.search(r"(?m)^rename from (.+)", diff)
        found.append(Revision(int(stamp) * 1000, renamed and _unquoted(renamed[1]), diff))
    return found


def uncommitted_diff(root: str, path: str) -> str:
    return ask(root, "diff", *_PATCH, "HEAD", "--", path) or ""


def deleted_files(root: str) -> list[str]:
    """Those whose removal is not committed. A new file may be one of them under another name."""
    options = ("--name-only", "-z", "--no-renames", "--diff-filter=D")
    return (ask(root, "diff", *options, "HEAD", "--") or "").split("\0")[:-1]
