import json
import os
import shutil
import subprocess

import pytest

from support.command import ask, run
from support.logs import ClaudeLog
from support.machines import bare_repository
from support.repos import commit, make_repo

LOCALEDEF = shutil.which("localedef")
SYSTEM_PATH = os.environ["PATH"]
FILE = "src/é 文.py"


@pytest.fixture(params=["C", "en_US.ISO-8859-1"])
def locale(request, tmp_path):
    if request.param != "C":
        making = [LOCALEDEF or "false", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / request.param]
        if subprocess.run(making, env={"PATH": SYSTEM_PATH}, check=False).returncode:
            pytest.skip("a Latin-1 locale cannot be made here")
    off = {"PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    return {"LC_ALL": request.param, "LOCPATH": str(tmp_path), **off}


def test_paths_with_spaces_and_other_scripts_work_in_any_locale(user_home, monkeypatch, locale):
    project = make_repo(user_home / "my 项目")
    commit(project, {FILE: "x"})
    monkeypatch.chdir(project)
    monkeypatch.setenv("ONWARD_HOME", str(user_home / "дом #1?"))
    log = ClaudeLog(project).user("Fix 数据").edit(FILE).limit()
    remote = bare_repository(user_home / "远程 r.git")

    assert ask("explain", FILE, env=locale)["items"][0]["session"] == log.ref
    assert ask("remember", "数 is a count", "--file", FILE, env=locale)["files"] == [FILE]
    for command in (
        ["docs", "new", "笔记"],
        ["sync", "init", remote, "-y"],
        ["sync"],
        ["backup", "备.zip"],
    ):
        run(*command, env=locale)
    payload = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project)})
    brief = run("hook", "claude", input=payload, env=locale).stdout
    assert [text in brief for text in ("Fix 数据", "数 is a count", "笔记", FILE)] == [True] * 4
    assert ask("context")["text"] == ask("context", env=locale)["text"]
    refused = run("remember", os.fsdecode(b"caf\xe9"), env=locale, status=1)
    assert "is not UTF-8" in refused.stderr


def test_a_home_whose_name_is_not_utf8_works(repo, user_home):
    home = user_home / os.fsdecode(b"caf\xe9")
    run("remember", "Kept", "--home", home)
    run("docs", "new", "--home", home)
    assert "Kept" in ask("context", "--home", home)["text"]
