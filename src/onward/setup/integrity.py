"""Checking the home's files. Only what is derived is ever rebuilt."""

import os
import shlex
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress

from onward.base.errors import EXPECTED, explained
from onward.base.text import one_line
from onward.docs.sets import all_sets
from onward.history import index
from onward.home import intents, packing
from onward.home.caller import Caller
from onward.home.database import Database
from onward.home.folder import Home
from onward.home.locks import is_held
from onward.home.migrations import vectors as vectors_db
from onward.memory.store import MemoryStore
from onward.search.semantic import store as vectors
from onward.setup.checks import ADVICE, FIXED, OK, PROBLEM, Check

_FIX = "onward doctor --fix"
_INTACT = "Intact."


def check_home(caller: Caller, fix: bool) -> Iterator[Check]:
    if stopped := list(_stopped(caller)):
        # The databases may be sound as files, and still hold what they should not.
        yield from stopped
        yield from (each for each in _stores(caller.home, fix) if each.detail != _INTACT)
    else:
        yield from _stores(caller.home, fix)


def _stopped(caller: Caller) -> Iterator[Check]:
    for home in {caller.home.path, caller.home.shared_path}:
        for intent in intents.pending(home):
            name = intents.NAMES[intent.kind]
            if os.access(home, os.W_OK) and is_held(home, intents.lock_of(intent.kind)):
                yield Check("Unfinished", ADVICE, f"{name} is running.")
            elif intent in intents.pending(home):
                told = (each for each in caller.warnings if each.startswith(f"{name} stopped"))
                yield Check("Unfinished", PROBLEM, next(told, f"{name} stopped halfway."))


def _stores(home: Home, fix: bool) -> Iterator[Check]:
    databases = [
        _database(home, "projects.db", lambda: home.projects.db),
        _history(home, fix),
        _database(home, "memory.db", lambda: MemoryStore.of(home).db),
    ]
    yield from (_folder(home.path, fix), *databases)
    if vectors.exists(home.path):
        yield _vectors(home, fix)
    try:
        for docs in all_sets(home.path):
            status, _, complaint = docs.shared.attempt("fsck", "--no-dangling", "--no-progress")
            if status:
                yield Check("Docs", PROBLEM, f"{docs.shared.path}: {one_line(complaint, 200)}")
    except EXPECTED as error:
        yield Check("Docs", PROBLEM, explained(error).message)


def _folder(home: str, fix: bool) -> Check:
    if not os.access(home, os.W_OK):
        return Check("Home", ADVICE, f"{home} cannot be written here, so nothing new is saved.")
    if os.name == "posix" and os.stat(home).st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        if not fix:
            return Check("Home", ADVICE, f"Other users can enter {home}.", _FIX)
        os.chmod(home, 0o700)
        return Check("Home", FIXED, f"Only you can enter {home} now.")
    return Check("Home", OK, home)


def _database(home: Home, name: str, opened: Callable[[], Database], reading: str = "") -> Check:
    """`reading` is a query that fails on damage which SQLite itself cannot see."""
    try:
        if not (fault := opened().fault()):
            opened().run(reading)
            return Check(name, OK, _INTACT)
    except EXPECTED as error:
        failure = explained(error)
        if failure.code not in ("damaged", "foreign_database") or ".json " in failure.message:
            return Check(name, PROBLEM, failure.message)
        fault = str(error.__cause__ or error)
    path = shlex.quote(os.path.join(home.path, name))
    detail = (
        f"Damaged, and left as it is: {one_line(fault, 160).rstrip('.')}."
        " `onward restore FILE` brings a backup back. Without one, move it away to start anew:"
        " what is excluded, forgotten or hidden stays so."
    )
    return Check(name, PROBLEM, detail, f"mv {path} {path}.damaged")


def _history(home: Home, fix: bool) -> Check:
    check = _database(home, "history.db", lambda: home.history, packing.READ_ALL)
    with suppress(*EXPECTED):
        db = home.history
        if (check.fix or db.fault("search")) and index.is_only_damage(db):
            if not fix:
                return Check(check.name, PROBLEM, "Its search table is damaged.", _FIX)
            with intents.recorded(home.path, intents.Intent(intents.REBUILD)):
                index.replace_damaged(db)
            return Check(check.name, FIXED, "Its search table was damaged, and is rebuilt.")
        if db.value("SELECT 1 FROM sessions WHERE NOT indexed") and not check.fix:
            if not fix:
                return Check(check.name, ADVICE, "A rebuild of its search table stopped.", _FIX)
            index.fill(db)
            return Check(check.name, FIXED, "The rebuild of its search table is finished.")
    return check


def _vectors(home: Home, fix: bool) -> Check:
    check = _database(home, vectors_db.SCHEMA.file_name, lambda: home.vectors)
    if not check.fix:
        return check
    if not fix:
        return Check(check.name, PROBLEM, "Damaged. All of it can be made again.", _FIX)
    home.discard_vectors()
    return Check(check.name, FIXED, "It was damaged, and is emptied.", "onward embed")
