import random

import pytest

from onward.base.errors import OnwardError

from support.machines import every_object
from support.repos import git


def session_of(machine, words, seed):
    """Text that does not compress well."""
    choose, log = random.Random(seed), machine.log()
    for _ in range(words // 500):
        log.user(" ".join(str(choose.randrange(10**7)) for _ in range(500)))
    return log


def test_a_limit_on_size_holds_back_only_what_is_over_it_by_itself(laptop, server, remote):
    git(remote, "config", "receive.maxInputSize", "40000")
    kept, gone = laptop.remember("Money is cents"), laptop.remember("A regrettable remark")
    for seed in range(5):
        session_of(laptop, 5_000, seed)
    session_of(laptop, 20_000, 9)
    sent = laptop.sync().sent
    assert (sent.memories, sent.sessions) == (2, 5)
    assert ["more than the host takes" in each for each in laptop.warnings] == [True]
    assert (server.sync().received.sessions, server.warnings) == (5, [])
    laptop.forget(gone.ref)
    laptop.sync()
    assert "regrettable" not in every_object(remote)
    git(remote, "config", "--unset", "receive.maxInputSize")
    assert (laptop.sync().sent.sessions, server.sync().received.sessions) == (1, 1)
    assert server.contents() == [kept.content]


def test_a_protected_branch_is_named_as_the_cause(laptop, remote):
    hook = remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho 'error: GH006: Protected branch update failed' >&2\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(OnwardError, match="because the branch is protected"):
        laptop.sync()
