import shutil
import site
import subprocess
import venv

import pytest

from .agent import BRIEF
from .drivers import EVERY, Claude, Codex
from .model import ANSWER
from support.command import run


def disposable_onward(folder):
    """A second installation of this checkout, which a test may delete."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    borrowed = f"import site; site.addsitedir({site.getsitepackages()[0]!r})\n"
    (packages / "borrowed.pth").write_text(borrowed, encoding="utf-8")
    command = folder / "bin/onward"
    script = f"#!{folder}/bin/python\nfrom onward.__main__ import main\nraise SystemExit(main())\n"
    command.write_text(script, encoding="utf-8")
    command.chmod(0o755)
    return command


def assert_answers_unbriefed(agent):
    run("remember", "Fares are stored as integer cents", "--type", "decision")
    turn = agent.run("Which stations are empty?")
    assert turn.status == 0, turn.output
    assert ANSWER in turn.output
    assert BRIEF not in turn.requests[0]


@pytest.mark.parametrize("driver", [Claude, Codex])
def test_an_agent_answers_after_onward_is_removed(install, driver):
    [agent] = install(driver)
    run("setup", "--remove", "--yes")
    assert_answers_unbriefed(agent)


@pytest.mark.parametrize("driver", EVERY)
def test_an_agent_answers_when_its_hooks_name_a_deleted_command(install, driver, tmp_path):
    [agent] = install(driver, setup=False)
    command = disposable_onward(tmp_path / "disposable")
    subprocess.run([command, "setup", "--yes", "--no-model"], check=True)
    shutil.rmtree(tmp_path / "disposable")
    assert_answers_unbriefed(agent)
