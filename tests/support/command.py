import json
import os
import subprocess
import sys

ONWARD = [sys.executable, "-m", "onward"]


def run(*arguments, status=0, input="", cwd=None, env=None):
    """Run the real command and check its exit status."""
    done = subprocess.run(
        [*ONWARD, *map(str, arguments)],
        input=input,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | (env or {}),
        timeout=120,
        check=False,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def ask(*arguments, **settings):
    return json.loads(run(*arguments, "--json", **settings).stdout)


def failure(*arguments, status=1, **settings):
    done = run(*arguments, "--json", status=status, **settings)
    assert done.stdout == ""
    return json.loads(done.stderr)["error"]
