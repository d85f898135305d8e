"""The sample project in a temporary home, read by the same code as anyone's logs."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onward.api import Onward
from onward.demo import samples
from onward.git import commands as git

_AS_NOBODY = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
_UNCONFIGURED = ("-c", "commit.gpgSign=false", "-c", "core.hooksPath=none")


@contextmanager
def demo_home() -> Iterator[Onward]:
    """It finds no logs of the user's, and is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="onward-demo-") as temporary:
        folder = Path(temporary).resolve()
        project, logs = build_sample(folder)
        with Onward(folder / "home", project, project=project, discover=False) as onward:
            for log in logs:
                onward.ingest(log)
            yield onward


def build_sample(folder: Path) -> tuple[Path, list[Path]]:
    """Write the sample project and its logs into a folder, and return their paths."""
    project = folder / "bike-share"
    _write(project, samples.PROJECT_FILES)
    git.ask(str(project), "init", "--initial-branch=main", "--template=")
    git.ask(str(project), "add", "--all", "--force")
    commit = ("commit", "--message=Add fares", "--date=3.days.ago")
    git.ask(str(project), *_AS_NOBODY, *_UNCONFIGURED, *commit)
    _write(project, samples.UNCOMMITTED_FILES)
    return project, samples.write_logs(folder, project)


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
