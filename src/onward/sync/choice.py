"""Which home a sync acts on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from onward.history.discovery import catch_up
from onward.home.caller import Caller


@contextmanager
def synced_home(caller: Caller) -> Iterator[Caller]:
    """The caller's own, caught up, or the default one in place of a local home."""
    if not caller.home.is_local:
        catch_up(caller)
        yield caller
        return
    with closing(caller.at(caller.home.shared_path, caller.cwd)) as default:
        catch_up(default)
        yield default
    caller.warn("This project has a local home, which is not synced.", *default.warnings)
