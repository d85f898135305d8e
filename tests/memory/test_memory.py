import subprocess

import pytest

from onward import Onward, OnwardError
from onward.memory.revision import MAX_CONTENT

from support.command import ONWARD, ask, run
from support.logs import ClaudeLog
from support.looking import files_holding, found
from support.repos import commit, git, make_repo

TOKEN = "gh" + "p_" + "Zq81mKv3Xw9TbL" * 3


def contents(onward, **filters):
    return [each.content for each in onward.memories(**filters).items]


@pytest.mark.parametrize(
    ("typed", "type"),
    [("task", "todo"), ("Fact", "note"), ("GOTCHA", "issue"), (" goal", "spec"), (None, "note")],
)
def test_a_type_goes_by_its_other_names(onward, typed, type):
    assert onward.remember("Something", type=typed).type == type


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"type": "decison"}, "Choose from: spec, todo, decision"),
        ({"importance": 0}, "from 1 to 5"),
        ({"content": " \r\n"}, "needs some text"),
        ({"content": "x" * (MAX_CONTENT + 1)}, "20,000 characters"),
        ({"content": f"Deploy with {TOKEN}"}, "github-token"),
        ({"title": TOKEN}, "github-token"),
        ({"tags": [TOKEN]}, "github-token"),
        ({"files": "missing.py"}, "no file at"),
        ({"source": "claude:none/3"}, "No session"),
    ],
)
def test_what_cannot_be_kept_is_refused_and_nothing_changes(onward, given, cause):
    old = onward.remember("The old way")
    with pytest.raises(OnwardError, match=cause) as raised:
        onward.remember(**{"content": "The new way", "supersedes": old.ref} | given)
    assert TOKEN not in raised.value.message
    assert (contents(onward, status="all"), contents(onward)) == (["The old way"],) * 2


def test_an_update_cannot_slip_a_credential_in(onward):
    with pytest.raises(OnwardError, match="github-token"):
        onward.update(onward.remember("Fine").ref, content=TOKEN)
    assert files_holding(onward.home, TOKEN) == []


def test_the_same_text_is_the_same_memory_and_a_close_one_gets_a_hint(onward):
    first = onward.remember("We use JWT for the\nmobile app", type="decision")
    again = onward.remember("\ufeffWe use JWT for the\r\nmobile app ")
    close = onward.remember("We use sessions for the mobile app", type="decision")
    assert (again.ref, again.created, close.created, close.similar) == (
        first.ref,
        False,
        True,
        first.ref,
    )
    assert onward.remember("Staging resets on Sundays").similar is None
    onward.archive(first.ref)
    assert onward.remember(first.content).created


def test_superseding_keeps_the_old_record_out_of_sight(onward):
    first = onward.remember("Cache in Redis", type="decision", tags="cache", importance=5)
    second = onward.remember("Cache in SQLite", supersedes=first.ref)
    onward.update(second.ref, content="Cache in SQLite, in WAL mode")

    assert (second.type, second.tags, second.importance) == ("decision", ["cache"], 5)
    assert contents(onward) == ["Cache in SQLite, in WAL mode"]
    assert (found(onward, "redis"), len(found(onward, "redis", status="all"))) == ([], 1)
    assert "Redis" not in onward.context().text
    shown = onward.show(first.ref)
    assert (shown.status, shown.superseded_by) == ("superseded", second.ref)
    assert [each.ref for each in shown.chain] == [first.ref, second.ref]
    assert [each.content[-4:] for each in onward.show(second.ref).revisions] == ["Lite", "mode"]
    with pytest.raises(OnwardError, match=f"Supersede {second.ref} instead"):
        onward.remember("Cache nowhere", supersedes=first.ref)


def test_lists_are_filtered(onward):
    onward.remember(
        "A", type="decision", tags=["Auth, api"], importance=5, agent="Claude Code", session="s1"
    )
    onward.resolve(onward.remember("B", type="issue", tags="auth").ref)
    onward.remember("C", agent="codex")
    assert contents(onward) == ["C", "A"]
    for filters in (
        {"type": "decision"},
        {"tags": ["auth", "API"]},
        {"importance": 4},
        {"agent": "claude"},
        {"session": "s1"},
    ):
        assert contents(onward, **filters) == ["A"]
    assert contents(onward, status="Resolved") == ["B"]


def test_a_todo_goes_from_pending_to_done(onward):
    todo = onward.remember("Write the docs", type="todo")
    steps = [todo, onward.start_todo(todo.ref), onward.finish_todo(todo.ref)]
    assert [each.status for each in steps] == ["pending", "in_progress", "done"]
    assert (contents(onward), contents(onward, status="done")) == ([], ["Write the docs"])
    with pytest.raises(OnwardError, match="not a todo"):
        onward.finish_todo(onward.remember("A note").ref)


def test_memories_stay_in_their_project_unless_global(onward, user_home):
    own = onward.remember("Only here", type="decision")
    onward.remember("Tabs, not spaces", type="preference", is_global=True)
    with Onward(cwd=make_repo(user_home / "other")) as other:
        assert contents(other) == ["Tabs, not spaces"]
        assert "Tabs, not spaces" in other.context().text
        assert (found(other, "here"), len(contents(other, all_projects=True))) == ([], 2)
        with pytest.raises(OnwardError, match="belongs to"):
            other.remember("Not mine to replace", supersedes=own.ref)


def test_a_memory_is_flagged_everywhere_once_its_file_changes(onward, repo):
    commit(repo, {"src/auth.py": "ttl = 15\n"})
    ref = onward.remember("Tokens last 15 minutes", type="decision", files=["src/auth.py"]).ref
    (repo / "src/auth.py").write_bytes(b"ttl = 15\r\n")
    assert not onward.show(ref).stale

    (repo / "src/auth.py").write_text("ttl = 60\n")
    views = [
        onward.show(ref),
        onward.memories(stale=True).items[0],
        onward.search("tokens").items[0],
    ]
    assert [each.stale_files for each in (*views, *onward.explain("src/auth.py").memories)] == [
        ["src/auth.py"]
    ] * 4
    assert "may be stale: `src/auth.py` changed" in onward.context().text
    assert onward.update(ref, importance=5).stale
    assert not onward.update(ref, confirm=True).stale
    (repo / "src/auth.py").unlink()
    assert onward.show(ref).stale


def test_forgetting_erases_every_revision_from_every_file(onward, repo):
    ref = onward.remember("The xylograph, first", type="todo").ref
    onward.update(ref, content="The xylograph, second")
    onward.save_snapshot()
    ClaudeLog(repo).injected(onward.context().text).turn("Hello", "Hi")
    onward.ingest()
    onward.forget(onward.short_ref(ref))
    assert (contents(onward, status="all"), files_holding(onward.home, "xylograph")) == ([], [])
    assert [each.change for each in onward.replay().todos] == ["removed"]


def test_a_memory_knows_the_message_it_came_from(onward, repo):
    log = ClaudeLog(repo).turn("Which store?", "SQLite")
    saved = onward.remember("We chose SQLite", source=f"{log.ref[:12]}/2")
    assert (saved.source, saved.session, saved.agent) == (f"{log.ref}/2", log.ref, None)


def test_one_search_puts_a_matching_memory_first(onward, repo):
    ClaudeLog(repo).turn("Drop Redis? Redis, Redis", "We drop Redis")
    onward.remember("Redis was dropped for SQLite", type="decision")
    assert [hit.kind for hit in onward.search("why did we drop redis").items] == [
        "memory",
        "history",
        "history",
    ]
    assert len(found(onward, "redis", kind="history")) == 2
    assert (
        len(found(onward, "redis", kind="memory"))
        == len(found(onward, "sqli", type="decision"))
        == 1
    )
    assert found(onward, "redis", type="issue") == found(onward, '"redis sqlite"') == []


def test_the_brief_holds_the_newest_spec_and_handoff_and_open_things_with_refs(onward):
    for text in ("Spec A", "Spec B", "Spec A"):
        onward.remember(text, type="spec")
    onward.handoff("Old handoff")
    todo = onward.remember("Rotate the keys", type="todo")
    saved = onward.handoff("New handoff", todo=todo.ref)
    onward.resolve(onward.remember("Fixed flake", type="issue").ref)

    text = onward.context().text
    assert all(
        part in text
        for part in ("Spec A", "New handoff", f"Rotate the keys ({todo.ref[:10]}; in progress)")
    )
    assert not any(part in text for part in ("Spec B", "Old handoff", "Fixed flake", "left out"))
    assert onward.snapshot(saved.snapshot).trigger == "handoff"


def test_the_brief_keeps_the_most_important_and_counts_the_rest(onward, repo):
    ClaudeLog(repo).user("The task at hand").run("pytest", "1 failed", 1).limit()
    onward.remember("Money is integer cents", type="decision", importance=5)
    for number in range(80):
        onward.remember(
            f"Minor decision {number}. " + "Padding. " * 8, type="decision", importance=2
        )
    brief = onward.context(budget=400)
    assert all(part in brief.text for part in ("The task at hand", "1 failed", "integer cents"))
    assert brief.left_out == 80 - brief.text.count("Minor decision") > 0
    assert f"{brief.left_out} more memories left out" in brief.text
    assert len(brief.text.encode()) <= 1600


def test_a_handoff_without_text_is_the_logs_own_and_stays_in_its_worktree(onward, repo, user_home):
    with pytest.raises(OnwardError, match="no session to build"):
        onward.handoff()
    ClaudeLog(repo).user("Make it idempotent").edit("a.py").limit()
    saved = onward.handoff()
    assert (saved.type, "Make it idempotent" in saved.content, "a.py" in saved.content) == (
        "handoff",
        True,
        True,
    )
    assert onward.context().text.count("Make it idempotent") == 1
    git(repo, "worktree", "add", user_home / "tree")
    with Onward(cwd=user_home / "tree") as other:
        assert other.context().is_empty


def test_text_prints_unchanged_and_printed_refs_can_be_typed_back(repo):
    text = "Logs are in [/var/log], typed list[str]"
    ref = run("memory", "save", "-", "--tags", "a,b", input=f"\ufeff{text}\r\n").stdout.split()[0]
    todo = run("todo", "add", "Tidy", "up").stdout.split()[0]
    snapshot = run("snapshot", "save").stdout.split()[0]
    for command in (
        ["list"],
        ["memory", "list"],
        ["show", ref],
        ["search", "logs"],
        ["update", ref, "--type", "issue"],
        ["context"],
    ):
        assert text in run(*command).stdout
    assert (
        ask("todo", "start", todo)["status"] == ask("todo")["items"][0]["status"] == "in_progress"
    )
    assert "Tidy up" in run("show", snapshot).stdout
    assert "pending -> in progress" in run("replay", "--snapshot", snapshot).stdout
    assert ask("show", ref).keys() >= {
        "ref",
        "type",
        "title",
        "content",
        "status",
        "importance",
        "tags",
        "stale",
        "created_at",
        "updated_at",
    }
    assert len(ask("forget", ref, "--yes")["forgotten"]) == 1


def test_twenty_processes_save_at_once_while_history_is_locked(repo):
    with Onward() as onward:
        ingesting = onward._caller.home.history
        with ingesting.writing():
            commands = (
                [*ONWARD, "remember", f"Fact {number // 2 * 2 if number < 4 else number}"]
                for number in range(20)
            )
            running = [subprocess.Popen(each, stdout=subprocess.DEVNULL) for each in commands]
            assert [process.wait() for process in running] == [0] * 20
        assert len(contents(onward)) == 18


def test_of_two_equal_memories_the_brief_shows_the_more_important(onward):
    own = onward.remember("Timeout is 30s", type="decision", importance=5, files="README.md")
    onward.remember("Timeout is 30s", type="decision", importance=1, is_global=True)
    assert own.ref[:10] in onward.context().text


def test_a_close_match_is_of_the_same_scope_and_can_be_superseded_afterwards(onward):
    onward.remember("Use pnpm for all installs", type="preference", is_global=True)
    old = onward.remember("Use npm for all installs", type="preference")
    new = onward.remember("Use yarn for all installs", type="preference")
    assert (old.similar, new.similar) == (None, old.ref)
    onward.update(new.ref, supersedes=old.ref)
    assert onward.memory(old.ref).superseded_by == new.ref


def test_confirming_says_when_an_anchor_is_dropped(onward, repo):
    memory = onward.remember("The readme is short", files="README.md")
    (repo / "README.md").unlink()
    assert onward.update(memory.ref, confirm=True).files == []
    assert "README.md is gone" in onward.warnings[0]


def test_a_tag_is_found_as_it_is_printed(onward):
    memory = onward.remember("Tagged", tags="auth")
    assert [each.ref for each in onward.memories(tags="#auth").items] == [memory.ref]
