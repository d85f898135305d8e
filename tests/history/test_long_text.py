from onward import Onward
from onward.agents import transcript
from onward.agents.claude import Claude
from onward.agents.transcript import TEXT_LIMIT
from onward.memory.likeness import closest

from support.command import run
from support.logs import ClaudeLog
from support.looking import files_holding, found, said

FILLER = "".join(f"compiled unit {n}\n" for n in range(20_000))
FRAMES = "".join(
    f'  File "/srv/app/module{n}.py", line {n}, in step{n}\n    value{n} = call{n}()\n'
    for n in range(60)
)
TRACEBACK = f"Traceback (most recent call last):\n{FRAMES}LookupError: no tenant walrus"


def test_the_middle_of_a_long_output_is_stored_masked_and_found_by_substring(onward, repo):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    ClaudeLog(repo).user("Build").run("make", f"{FILLER}odd heron {secret}\n{FILLER}last kestrel")

    assert "odd heron [redacted:github-token]" in found(onward, "odd heron", exact=True)[0]
    assert "heron" in found(onward, "heron")[0]
    assert "last kestrel" in found(onward, "the last kestrel")[0]
    assert files_holding(onward.home, secret) == []


def test_tool_input_injected_text_and_plans_are_kept_whole(onward, repo):
    log = ClaudeLog(repo).user("Go").injected(FILLER).run(f"cat <<E\n{FILLER}E")
    log.tool("TodoWrite", {"todos": [{"content": FILLER, "status": "pending"}]})

    texts = [text for _, text in said(onward, log.ref, tools=True)]
    assert FILLER.strip() in texts[1] and FILLER in texts[2]
    assert onward.context().handoff.plan[0].step == FILLER


def test_output_past_the_limit_is_marked_and_ends_its_page(onward, repo):
    log = ClaudeLog(repo).user("Go").run("yes", "y " * TEXT_LIMIT)
    log.run("yes n", "n " * TEXT_LIMIT).assistant("Stopped")

    page = onward.show(log.ref, tools=True)
    assert f"[… {TEXT_LIMIT:,} characters cut …]" in page.items[-1].text
    rest = onward.show(log.ref, tools=True, cursor=page.next_cursor)
    assert ([each.text for each in rest.items], rest.next_cursor) == (["Stopped"], None)


def test_show_shortens_long_output_unless_it_is_the_message_asked_for(repo):
    log = ClaudeLog(repo).user("Build").run("make", f"{FILLER}odd heron\n{FILLER}")

    session = run("show", log.ref, "--tools").stdout
    assert len(session) < 12_000 and "All of it: onward show" in session
    assert "odd heron" in run("show", session.split()[-1]).stdout


def test_a_pasted_traceback_finds_whatever_holds_its_last_line(onward, repo):
    ClaudeLog(repo).turn("Which file has the most recent call?", "The last line of the app.")
    log = ClaudeLog(repo).user("Run it").run("./serve", "LookupError: no tenant walrus", 1)
    memory = onward.remember("A LookupError for tenant walrus means that the seed did not run.")

    assert onward.search(TRACEBACK, kind="history").items[0].session == log.ref
    assert [hit.ref for hit in onward.search(TRACEBACK, kind="memory").items] == [memory.ref]


def test_the_quotation_marks_of_a_pasted_error_demand_nothing(onward, repo):
    ClaudeLog(repo).user("Run").run("node a", 'Error: no module "walrus" in "/srv/old.js"', 1)
    assert found(onward, 'Error: no module "walrus" in "/home/new.js"')
    assert not found(onward, 'module "walrus" "/home/new.js"')


def test_memories_that_differ_only_after_a_long_shared_opening_are_not_alike(onward):
    def words(stem, count):
        return " ".join(f"{stem}{n}" for n in range(count))

    first = onward.remember(f"{words('shared', 50)} {words('cache', 200)}")
    stored = onward._memories.stores[0].get(first.ref)
    assert closest(f"{words('shared', 50)} {words('queue', 200)}", [stored]) is None
    assert closest(f"{words('queue', 50)} {words('cache', 200)}", [stored]) == stored


def test_the_upgrade_reads_a_log_again_whose_output_was_stored_shortened(repo, monkeypatch):
    log = ClaudeLog(repo).user("Build").run("make", FILLER)
    with Onward() as onward, monkeypatch.context() as earlier:
        earlier.setattr(transcript, "TEXT_LIMIT", 8_000)
        assert "characters cut" in said(onward, log.ref, tools=True)[-1][1]
    monkeypatch.setattr(Claude, "version", Claude.version + 1)
    with Onward() as onward:
        onward.ingest()
        assert said(onward, log.ref, tools=True)[-1][1] == FILLER.strip()
