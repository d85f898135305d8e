"""SIGKILL at a chosen point of a command's work, whatever the speed of the machine.

Run as a script, this is `onward` with a count of its steps: SQL statements, programs started and
files opened for writing, renamed or removed.
"""

import os
import signal
import subprocess
import sys


def run_counted(*arguments, kill_at=0, cwd=None, env=None):
    """Whether it was killed, what it printed, and otherwise how many steps it took."""
    done = subprocess.run(
        [sys.executable, "-P", __file__, str(kill_at), *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=120,
        check=False,
    )
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    steps = None if done.returncode else int(done.stderr.split()[-1])
    return bool(done.returncode), done.stdout, steps


def count_steps(kill_at):
    import atexit

    import apsw

    steps = 0

    def step(*_):
        nonlocal steps
        if (steps := steps + 1) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return True

    def audit(event, details):
        is_write = (
            event == "open"
            and isinstance(details[0], str)
            and details[2] & (os.O_WRONLY | os.O_RDWR)
        )
        is_step = is_write or event in ("subprocess.Popen", "os.rename", "os.remove", "os.mkdir")
        if is_step and str(sys.pycache_prefix) not in str(details[0]):
            step()

    sys.addaudithook(audit)
    apsw.connection_hooks.append(lambda connection: connection.set_exec_trace(step))
    atexit.register(lambda: sys.stderr.write(f"\n{steps}\n"))


if __name__ == "__main__":
    count_steps(int(sys.argv.pop(1)))
    from onward.__main__ import main

    main()
