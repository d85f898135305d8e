import os
import subprocess
import sys

from onward.home import diagnostics

from support.logs import ClaudeLog
from support.readers import SECRET


def run(*arguments, **variables):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | variables,
        input="",
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def test_the_file_is_masked_and_bounded(tmp_path):
    home = tmp_path / "home-of-logs"
    script = f"""from onward.home import diagnostics
diagnostics.log_to({str(home)!r})
for number in range(1_000):
    line = f"{SECRET} {{'x ' * 500}}{{number}}"
    diagnostics.logger().error(line, exc_info=KeyError({SECRET!r}))"""
    assert run("-c", script).stderr == ""
    texts = [each.read_text(encoding="utf-8") for each in home.iterdir()]
    assert sum(map(len, texts)) < 600_000
    assert "KeyError" in texts[0]
    assert SECRET not in "".join(texts)
    assert diagnostics.failures(str(home))[-1].endswith(" 999")


def test_doctor_shows_a_hooks_failure_and_names_the_file(user_home):
    run("-m", "onward", "hook", "claude")
    shown = run("-m", "onward", "doctor").stdout
    assert "A hook was not run as" in shown
    assert "onward.log" in shown


def test_debugging_shows_which_logs_are_read(repo):
    log = ClaudeLog(repo).turn("Go", "Yes")
    assert f"Reading {log.path}" in run("-m", "onward", "ingest", ONWARD_DEBUG="1").stderr
    log.turn("More", "Yes")
    assert run("-m", "onward", "ingest", ONWARD_DEBUG="0").stderr == ""
