import shutil
import subprocess

import pytest

from support.command import ONWARD
from support.logs import ClaudeLog
from support.looking import eventually, files_holding

UNSHARE = shutil.which("unshare")
# The limit is that of a new user namespace, so no other process is touched.
WITHOUT_WATCHES = 'echo 0 > /proc/sys/user/max_inotify_watches && exec "$@"'
LIMITED = [UNSHARE, "--user", "--map-root-user", "sh", "-c", WITHOUT_WATCHES, "sh"]


def test_running_out_of_watches_is_said_once_and_logs_are_still_read(repo, user_home):
    if not UNSHARE or subprocess.run([*LIMITED, "sh", "-c", ":"], check=False).returncode:
        pytest.skip("it needs a user namespace with a limit of its own")
    log = ClaudeLog(repo).user("aardvark")
    command = [*LIMITED, *ONWARD, "daemon", "--rescan", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            for word in ("pangolin", "wombat", "quokka"):
                log.assistant(word)
                eventually(lambda word=word: files_holding(user_home / ".onward", word))
        finally:
            daemon.terminate()
        (said,) = [line for line in daemon.stderr if "Cannot watch" in line]
    assert "limit" in said
