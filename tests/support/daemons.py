import os
from contextlib import suppress
from pathlib import Path

from onward.daemon import demand, life

from support.looking import eventually


def end_daemons_under(folder):
    """Also one that a hook's detached process is about to start: it is forbidden first."""
    for home, _, names in os.walk(folder) if demand.IS_POSSIBLE else ():
        if "config.toml" in names and demand.is_allowed(home):
            with suppress(OSError):
                Path(home, "config.toml").unlink()
        if os.path.exists(attempt := demand.attempt_file(home)):
            life.stop(home, only_on_demand=True)
            eventually(lambda attempt=attempt: not demand.is_locked(attempt))
