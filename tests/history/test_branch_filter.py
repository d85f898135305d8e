from support.logs import ClaudeLog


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
