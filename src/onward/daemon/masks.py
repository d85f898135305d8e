"""Masking what is stored after an upgrade, in whichever background process comes first."""

from collections.abc import Callable
from contextlib import suppress

import apsw

from onward.home import rechecks
from onward.home.caller import Caller
from onward.home.locks import locked


def _send_again(caller: Caller, refs: set[str]) -> None:
    from onward.sync.sender import send_again

    send_again(caller, refs)


def mask_stored(caller: Caller, goes_on: Callable[[], bool] = lambda: True) -> None:
    """Before logs are read again, which would hide that sync has sent a credential."""
    if rechecks.is_due(caller.home):
        from onward.privacy.recheck import recheck

        with suppress(apsw.BusyError), locked(caller.home.path, "masks", timeout=0):
            recheck(caller, goes_on, _send_again)


def mask_stored_and_tell(caller: Caller) -> None:
    """For a command whose warnings a person reads."""
    mask_stored(caller)
    if notice := rechecks.notice(caller.home):
        caller.warn(notice)
