"""A home folder of a benchmark's own, so that none reads or edits the user's agents."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

ONWARD = str(Path(sys.executable).with_name("onward"))
# What a model download needs.
_KEPT = ("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "SYSTEMROOT", "TMPDIR", "HTTPS_PROXY")


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Clears the environment meanwhile. Bytecode is cached, as it is for users."""
    with tempfile.TemporaryDirectory(prefix="onward-bench-") as name:
        folder = Path(name).resolve()
        home, programs = folder / "home", folder / "bin"
        home.mkdir()
        programs.mkdir()
        for program in filter(None, map(shutil.which, ("git", "sh", "unshare", "ip"))):
            (programs / Path(program).name).symlink_to(program)
        environment = {name: value for name, value in os.environ.items() if name.startswith(_KEPT)}
        environment |= {
            "HOME": str(home),
            "USERPROFILE": str(home),
            "PATH": str(programs),
            "LANG": "C.UTF-8",
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        }
        with mock.patch.dict(os.environ, environment, clear=True):
            yield home


@contextmanager
def grown_home(data: Path, megabytes: int) -> Iterator[Path]:
    with scratch_home() as home:
        command = [sys.executable, data / "tools/grow_home.py", home, str(megabytes)]
        subprocess.run(command, check=True, stdout=sys.stderr)
        yield home


def timed(command: list[str], **settings: object) -> float:
    """Seconds for the whole process."""
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **settings)
    return time.perf_counter() - start
