from datetime import datetime

from support.logs import ClaudeLog
from support.server import server


def test_a_session_is_found_under_each_branch_it_worked_on(repo, onward):
    moved = ClaudeLog(repo, gitBranch="main").turn("Plan the flux cache", "Planned.")
    other = ClaudeLog(repo, gitBranch="fix/flux-2").turn("Test the flux cache", "Tested.")
    onward.ingest()
    for branch in ("fix/flux", "release"):
        moved.fields["gitBranch"] = branch
        moved.turn("Go on", "Done.")
    onward.remember("The flux cache is small")
    for branch in ("main", "fix/flux", "refs/heads/release"):
        assert [each.ref for each in onward.sessions(branch=branch).items] == [moved.ref]
        assert {each.session for each in onward.search("flux", branch=branch).items} == {moved.ref}
    assert [each.ref for each in onward.sessions(branch="fix/flux-2").items] == [other.ref]
    assert not onward.sessions(branch="fix").items


def test_an_agent_lists_sessions_by_branch_and_day_and_sees_their_dates(repo):
    for day, branch in ((2, "main"), (3, "main"), (3, "topic"), (4, "main")):
        start = datetime(2026, 2, day, 12).astimezone()
        ClaudeLog(repo, start=start, gitBranch=branch).turn(f"Flux on {branch}", "Done.")
    with server() as connection:
        listed = connection.call("list", branch="main", since="3 Feb 2026", until="Feb 3, 2026")
        assert len(listed.splitlines()) == 1
        assert "2026-02-03 12:00" in listed
        assert "on main" not in connection.call("search", query="flux", branch="topic")
        assert "day-first" in connection.call("list", since="03/04/2026", fails=True)
