from datetime import UTC, datetime
from itertools import permutations

import pytest

from onward import Onward

from support.command import run
from support.logs import ClaudeLog, CodexLog

GONE = "/gone/work/tool"
OLD, NEW = "example.com/old/tool", "example.com/new/tool"


def session(day, remote=None, folder=GONE):
    start = datetime(2026, 3, day, tzinfo=UTC)
    if remote:
        log = CodexLog(folder, start=start, git={"repository_url": f"https://{remote}.git"})
    else:
        log = ClaudeLog(folder, start=start, gitBranch="main")
    return log.turn(f"Work on day {day}", "Done.").ref


def seen_from(project):
    with Onward(project=project) as there:
        refs = {each.ref for each in there.sessions().items}
        return there.project, refs, " ".join(there.warnings)


@pytest.mark.parametrize("order", list(permutations([(1, OLD), (2, NEW), (3, None)])))
def test_a_gone_folder_takes_its_own_sessions_to_its_newest_remote(onward, order):
    others, own = {session(4, OLD, "/gone/other/tool")}, set()
    for day, remote in order:
        own.add(session(day, remote))
        onward.sessions(all_projects=True)
    assert seen_from(GONE) == (NEW, own, "")
    onward.ingest(rebuild=True)
    assert seen_from(GONE) == (NEW, own, "")
    assert seen_from(OLD)[1] == others


def test_what_was_remembered_for_the_folder_goes_along(onward):
    session(1, OLD)
    onward.ingest()
    with Onward(project=GONE) as there:
        kept = there.remember("Releases are tagged by hand").ref
    session(2, NEW)
    onward.ingest()
    with Onward(project=NEW) as there:
        assert [each.ref for each in there.memories().items] == [kept]


@pytest.mark.parametrize("days", [(1, 2), (2, 1)])
def test_another_repository_in_the_same_folder_stays_apart_and_is_named(onward, days):
    refs = {}
    for day in days:
        refs[day] = session(day, NEW if day == 2 else "example.com/old/site")
        onward.ingest()
    project, listed, warning = seen_from(GONE)
    assert (project, listed) == (NEW, {refs[2]})
    assert f"onward project merge example.com/old/site {NEW}" in warning


def test_nothing_of_an_excluded_remote_comes_in_under_the_new_one(onward):
    session(1, OLD, "/gone/other/tool")
    kept = session(3, NEW)
    onward.ingest()
    onward.exclude_project(OLD)
    session(2, OLD)
    onward.ingest()
    assert seen_from(GONE) == (NEW, {kept}, "")


def test_a_folder_that_takes_a_new_remote_asks_for_no_merge(repo):
    for day, remote in enumerate((OLD, NEW), 1):
        session(day, remote)
        assert run("ingest").stderr == ""
