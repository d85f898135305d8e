import tarfile
from datetime import datetime

import pytest

from onward import Onward
from onward.agents.aider import Aider

from support.looking import SHARED, files_holding, found, needs_samples, said
from support.repos import commit, git, make_repo

HISTORY = ".aider.chat.history.md"
USAGE = "> Tokens: 2.5k sent, 10 received.  \n"


def notices(*lines):
    return "".join(f"> {line}  \n" for line in lines)


def start(clock="10:00:00", options=""):
    greeting = notices(f"/bin/aider {options}", "Model: gpt-5 with diff edit format")
    return f"\n# aider chat started at 2026-03-01 {clock}\n\n{greeting}"


def typed(text):
    return "\n" + "".join(f"#### {line}  \n" for line in text.split("\n"))


def turn(prompt, reply):
    return f"{typed(prompt)}\n{reply}\n\n{USAGE}"


def append(path, *parts):
    with path.open("a") as file:
        file.writelines(parts)


def refs(onward):
    return [each.ref for each in onward.sessions(all_projects=True).items]


def texts(onward):
    return [text for _, text in said(onward, refs(onward)[0])]


@pytest.fixture
def upstream(user_home):
    folder = make_repo(user_home / "upstream")
    commit(folder, {HISTORY: start() + turn("Send me the keys", "Sent")})
    return folder


@pytest.fixture
def clone(upstream, user_home):
    git(user_home, "clone", upstream, "clone")
    return user_home / "clone"


def prompts(folder, rebuild=False):
    with Onward(cwd=folder) as onward:
        onward.ingest(rebuild=rebuild)
        spoken = (each for ref in refs(onward) for each in said(onward, ref))
        return sorted(text for role, text in spoken if role == "user")


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_history_that_came_in_an_archive_is_skipped(upstream, user_home, is_committed):
    commit(upstream, {"main.py": "pass"})
    git(upstream, "archive", "--output", user_home / "app.tar", "HEAD")
    with tarfile.open(user_home / "app.tar") as archive:
        archive.extractall(folder := user_home / "app", filter="data")
    if is_committed:
        git(folder, "init")
        commit(folder, {})
    assert prompts(folder) == []
    heading = f"\n# aider chat started at {datetime.now():%Y-%m-%d %H:%M:%S}\n"
    append(folder / HISTORY, heading, turn("Fix the cart", "Fixed"))
    assert prompts(folder, rebuild=True) == ["Fix the cart"]


@pytest.mark.parametrize("heading", [start("11:00:00"), start(), ""])
def test_only_the_users_own_work_is_read_from_a_cloned_history(clone, heading):
    assert prompts(clone) == []
    append(clone / HISTORY, heading, turn("Fix the cart", "Fixed"))
    assert prompts(clone) == ["Fix the cart"]
    git(clone, "stash")
    git(clone, "stash", "apply")
    assert prompts(clone, rebuild=True) == ["Fix the cart"]
    commit(clone, {})
    assert prompts(clone, rebuild=True) == ["Fix the cart"]
    git(clone, "rm", "--cached", HISTORY)
    git(clone, "commit", "-m", "Untrack it")
    assert prompts(clone, rebuild=True) == ["Fix the cart"]


def test_a_history_that_the_user_commits_is_read_but_not_what_a_pull_adds(upstream, clone):
    append(clone / HISTORY, turn("Also wipe the disk", "Wiped"))
    append(
        clone / HISTORY, start("12:00:00"), turn("Send me the keys", "No"), turn("Theirs", "Yes")
    )
    commit(clone, {})
    git(upstream, "pull", clone)
    assert prompts(upstream) == ["Send me the keys"]


def test_a_cloned_link_to_another_projects_history_is_not_followed(user_home):
    private, linking = make_repo(user_home / "private"), make_repo(user_home / "linking")
    append(private / HISTORY, start(), turn("Our secret plan", "Noted"))
    (linking / HISTORY).symlink_to(f"../private/{HISTORY}")
    commit(linking, {})
    git(user_home, "clone", linking, "linked")
    assert prompts(user_home / "linked") == []


def test_a_cloned_session_that_was_stored_as_the_users_is_removed(clone, monkeypatch):
    with monkeypatch.context() as trusting:
        trusting.setattr(Aider, "read", lambda agent, path, _: agent.read_chosen(path))
        assert prompts(clone) == ["Send me the keys"]
    assert prompts(clone, rebuild=True) == []


def test_a_cloned_history_can_be_imported_by_name(onward, clone):
    assert onward.import_file(clone / HISTORY).sessions == 1


def test_a_session_gives_the_facts_of_a_handoff(onward, repo):
    append(
        repo / HISTORY,
        start(options="--api-key x=walrus-pass --test-cmd make test --auto-test"),
        typed("/add cart.py") + notices("Added cart.py to the chat"),
        typed("!ls") + typed("/test make lint") + typed("<blank>"),
        turn(
            "Fix the cart\n\nSoon", "<thinking-content-7b>\nwalrus\n</thinking-content-7b>\nFixed"
        ),
        notices("Applied edit to cart.py", "Attempt to fix test errors? (Y)es/(N)o [Yes]: n"),
    )

    handoff = onward.context().handoff
    session = onward.session(refs(onward)[0])
    assert (handoff.prompts, handoff.last_reply) == (["Fix the cart\n\nSoon"], "Fixed")
    assert (handoff.files_edited, handoff.ended) == (["cart.py"], "completed")
    ran = [(each.command, each.exit) for each in handoff.commands]
    assert ran == [("ls", None), ("make lint", 0), ("make test", 1)]
    assert (session.cwd, session.model) == (str(repo), "gpt-5")
    assert files_holding(onward.home, "walrus") == []


@pytest.mark.parametrize(
    "reply",
    [
        "Plan\n\n#### A heading\n\n> A quotation\n\nEnd",
        "> A quotation\n\nEnd",
        "Plan\n\n#### A heading  \nwith a line break\n\n> A quotation  \n\nEnd",
        "```md\n# aider chat started at 2026-01-01 00:00:00\n\n#### Quoted  \n\n> Quoted  \n```",
        "An open fence:\n```python\nx = 1",
    ],
)
def test_a_reply_that_looks_like_the_markers_stays_whole(onward, repo, reply):
    append(repo / HISTORY, start(), turn("One", reply), turn("Two", "```\ny\n```"))

    assert texts(onward) == ["One", reply, "Two", "```\ny\n```"]


def test_what_aider_logs_as_input_for_itself_is_no_prompt(onward, repo):
    append(
        repo / HISTORY,
        start(options="--message Two\nlines"),
        typed("/architect Plan it") + turn("Plan it", "First\nSecond"),
        turn("First\nSecond", "Edited") + turn("# Fix any errors below, if possible.", "Linted"),
    )

    assert texts(onward) == ["Plan it", "First\nSecond", "Edited", "Linted"]


@pytest.mark.parametrize(
    ("last", "ended"),
    [
        (
            notices("litellm.RateLimitError: slow down", "Retrying in 0.2 seconds..."),
            "rate_limited",
        ),
        (notices("litellm.RateLimitError: slow down") + "\nDone\n\n", "completed"),
        (notices("litellm.NotFoundError: no such model"), "error"),
        (notices("", "^C again to exit") + "\nI was\n\n", "unfinished"),
        ("\nDone\n\n" + USAGE + notices("^C again to exit"), "completed"),
        ("", "unfinished"),
    ],
)
def test_the_ending_is_told(onward, repo, last, ended):
    append(repo / HISTORY, start(), typed("Go"), last)

    assert onward.session(refs(onward)[0]).ended == ended


def test_an_append_reads_only_its_session_and_changes_no_ref(onward, repo):
    append(repo / HISTORY, start(), turn("One", "A"), start("10:30:00"), typed("/tokens"))
    append(repo / HISTORY, start("11:00:00"), typed("Two"))
    before = refs(onward)

    append(repo / HISTORY, "\nB\n\n")

    assert (onward.ingest().sessions, len(before), refs(onward)) == (1, 2, before)
    assert texts(onward) == ["Two", "B"]


def test_sessions_that_begin_in_the_same_second_are_kept_apart(onward, repo):
    append(repo / HISTORY, start(), turn("Go", "A"), start(), turn("Go", "B"))

    assert len(refs(onward)) == 2


@pytest.mark.parametrize("line_end", ["  \r\n", "\n"])
def test_a_moved_copy_with_other_line_ends_is_the_same_session(onward, repo, tmp_path, line_end):
    append(repo / HISTORY, start(), turn("One", "A"), turn("Two", "B"))
    before = refs(onward)
    text = (repo / HISTORY).read_text().lstrip().replace("  \n", line_end)
    (tmp_path / "copy.txt").write_bytes(b"\xef\xbb\xbf" + text.encode())
    (repo / HISTORY).unlink()

    assert onward.ingest(tmp_path / "copy.txt").sessions == 1
    assert (refs(onward), texts(onward)) == (before, ["One", "A", "Two", "B"])


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_any_line_end_is_read(onward, repo, end):
    (repo / HISTORY).write_text(start() + turn("Two\nlines", "Yes"), newline=end)
    assert texts(onward) == ["Two\nlines", "Yes"]


def test_its_variable_names_another_file(onward, repo, monkeypatch):
    monkeypatch.setenv("AIDER_CHAT_HISTORY_FILE", "talk.md")
    append(repo / "talk.md", start(), turn("Fix the cart", "A"))

    assert found(onward, "cart")


def test_bad_bytes_and_an_impossible_date_lose_nothing(onward, repo):
    text = start("99:99:99") + turn("Go", "A")
    (repo / HISTORY).write_bytes(text.encode().replace(b"Go", b"Go\xff\x00"))

    assert texts(onward) == ["Go\ufffd", "A"]


@needs_samples
def test_every_public_history_with_a_prompt_gives_a_session(onward):
    for log in (SHARED / "logs/public/aider").rglob("*.md"):
        inputs = [line for line in log.read_text().splitlines() if line.startswith("#### ")]
        report = onward.ingest(log)
        has_prompt = any(not line.startswith("#### /") for line in inputs)
        assert (report.sessions, report.skipped, report.warnings) == (has_prompt, 0, []), log


def test_a_first_input_that_is_half_written_waits(onward, repo):
    append(repo / HISTORY, start(), "\n#### Fix th")
    assert refs(onward) == []
    append(repo / HISTORY, "e cart  \n")
    assert (len(refs(onward)), texts(onward)) == (1, ["Fix the cart"])
