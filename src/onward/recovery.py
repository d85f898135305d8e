"""Finishing the operations that stopped halfway."""

import os
from contextlib import ExitStack, closing

import apsw

from onward.base.errors import EXPECTED, explained
from onward.base.files import remove_drafts, remove_folder
from onward.history import index
from onward.history.sessions import Sessions
from onward.home import intents
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.home.intents import NAMES, Intent
from onward.portable import local_home, restore
from onward.privacy import erasure, refile, secrets
from onward.sync.mirror import discard_mirror
from onward.sync.sender import send_again


def finished(caller: Caller) -> Caller:
    """Takes a caller that has opened nothing. The one returned is warned of what was done."""
    if not caller.has_unfinished_work:
        return caller
    own = list(caller.warnings)
    _finish(caller)
    # The project may have a home of its own by now.
    fresh = caller.reopened()
    fresh.warn(*(each for each in caller.warnings if each not in own))
    fresh.private_warnings, fresh.just_erased = caller.private_warnings, caller.just_erased
    return fresh


def finish_from(folder: str, home: str | None) -> None:
    finished(Caller(refile, home, folder)).close()


def _finish(caller: Caller) -> None:
    for home in dict.fromkeys((caller.home.path, caller.home.shared_path)):
        for intent in intents.pending(home):
            try:
                _take_up(caller, home, intent)
            except EXPECTED as error:
                caller.warn(
                    f"{NAMES[intent.kind]} stopped halfway, and cannot be finished yet."
                    f" {explained(error).message} Every command tries again."
                )
                if intent.kind == intents.RESTORE:
                    break


def _take_up(caller: Caller, home: str, intent: Intent) -> None:
    name = NAMES[intent.kind]
    with ExitStack() as stack:
        try:
            stack.enter_context(intents.turn(home, intent.kind, timeout=0))
        except apsw.BusyError:
            if intent.kind == intents.REBUILD:
                caller.warn(f"{name} is running, so a search may miss sessions.")
            return
        if intent not in intents.pending(home):
            return
        its = caller.reopened() if home == caller.home.path else caller.at(home, caller.cwd)
        with closing(its):
            _repeat(its, intent)
        intents.end(home, intent)
    if intent.kind in (intents.UNPACK, intents.DRAFT):
        if not (intent.aside or any(NAMES[intents.RESTORE] in each for each in caller.warnings)):
            caller.warn(f"{name} had stopped halfway, and its draft is removed. Run it again.")
        return
    if intent.kind != intents.REBUILD:  # One that was refused at once leaves a record too.
        caller.warn(f"{name} had stopped halfway, and is finished.")
    if intent.kind == intents.ERASE:
        caller.just_erased += intent.refs
    # These name refs and paths, so an agent, which may be any project's, is not told.
    caller.private_warnings += its.warnings
    caller.warn(*its.warnings)


def _whole(home: Home, ref: str) -> str:
    """A message stands for its session."""
    return Sessions.of(home).split(ref)[0] if ":" in ref else ref


def _repeat(caller: Caller, intent: Intent) -> None:
    home, path = caller.home.path, os.fsdecode(intent.path)
    match intent.kind:
        case intents.RESTORE:
            with restore.sync_held(home):
                restore.take_over(home, intent)
        case intents.UNPACK:
            remove_folder(os.path.join(home, path))
        case intents.ERASE:
            erasure.carry_out(caller, intent, discard_mirror, again=True)
        case intents.MASK:
            secrets.audit(caller, fix=True)
            erasure.scrub_everywhere(caller, [_whole(caller.home, ref) for ref in intent.refs])
            if intent.refs:
                send_again(caller, set(intent.refs))
        case intents.LOCAL_HOME if os.path.isdir(path):
            local_home.move_in(caller, path)
        case intents.REBUILD:
            index.fill(caller.home.history)
        case intents.DRAFT:
            remove_drafts(path)
