from support.logs import ClaudeLog


def test_a_session_shows_the_ends_of_long_text_and_its_message_all_of_it(served, repo):
    filler = "compiled a unit\n" * 20_000
    long = f"{filler}odd heron\n{filler}"
    log = ClaudeLog(repo).user("Build").run("make", long)
    log.tool("Write", {"file_path": "a.txt", "content": long})

    session = served.request(f"/sessions/{log.ref}").text
    assert len(session) < 60_000 and session.count("Show all of it") == 2
    for number in (3, 4):
        assert served.request(f"/sessions/{log.ref}/{number}").text.count("odd heron") == 1
