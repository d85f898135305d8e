"""What a sync costs once the first is done, against a bare repository on the same disk.

Run as `python -m benchmarks.sync DATA`, where DATA holds `tools/grow_home.py`.
"""

import argparse
import os
import subprocess
from pathlib import Path

from benchmarks.logs import Log
from benchmarks.scratch import ONWARD, grown_home, timed
from benchmarks.timing import medians, megabytes, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--megabytes", type=int, default=1_000)
    options = parser.parse_args()
    with grown_home(options.data, options.megabytes) as home:
        project, remote, other = home / "code/project-01", home / "remote.git", home / "other"
        other.mkdir()
        subprocess.run(["git", "init", "-q", "--bare", remote], check=True)

        def here(*words: str) -> float:
            return timed([ONWARD, *words], cwd=project)

        def there(*words: str) -> float:
            return timed([ONWARD, *words], cwd=other, env=os.environ | {"HOME": str(other)})

        def after_a_new_session() -> float:
            Log(home, project).append(40)
            return here("sync")

        here("ingest")
        here("sync", "init", str(remote), "--history", "--yes")
        there("sync", "init", str(remote), "--yes")
        first, restoring, size = here("sync"), there("sync"), megabytes(remote)
        later = medians({"sending": after_a_new_session, "receiving": lambda: there("sync")}, 7)
        print("| What | Onward | Against | Ratio |\n|---|---|---|---|")
        row("Sending one new session, against the first sync", later["sending"], first)
        row("Receiving it, against a new machine's first sync", later["receiving"], restoring)
        row("The remote, against that machine's home", size, megabytes(other / ".onward"), "MB")


if __name__ == "__main__":
    main()
