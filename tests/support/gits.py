"""Other versions of git, which ONWARD_TEST_GITS lists as PATH lists folders."""

import os
from pathlib import Path

import pytest

_PROGRAMS = list(filter(None, os.environ.get("ONWARD_TEST_GITS", "").split(os.pathsep)))
_NONE = pytest.param(None, id="other", marks=pytest.mark.skip(reason="ONWARD_TEST_GITS is not set"))


@pytest.fixture(params=[pytest.param(None, id="usual"), *(_PROGRAMS or [_NONE])])
def each_git(request, tmp_path, monkeypatch):
    """Ask for it first, so that the other fixtures use that git too."""
    if request.param:
        (folder := tmp_path / "other-git").mkdir()
        (folder / Path(request.param).name).symlink_to(request.param)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
