import json
import tarfile
from pathlib import Path

import pytest

from onward import Onward, OnwardError

from support.command import ask, failure, run
from support.looking import SHARED, needs_samples, tree
from support.repos import commit, git, make_repo


@pytest.mark.parametrize(
    "path",
    ["../x", "/etc/x", "a/../../x", ".git/config", "a/.GIT/x", "..\\x", "out/x", "file", "C:/x"],
)
def test_no_path_reaches_outside(docs, checkout, user_home, path):
    (user_home / "private").write_text("private")
    (checkout / "out").symlink_to(user_home)
    (checkout / "file").symlink_to(user_home / "private")
    attempts = (
        lambda: docs.read(path),
        lambda: docs.write(path, "x"),
        lambda: docs.move("plan.md", path),
        lambda: docs.move(path, "y"),
        lambda: docs.remove(path, force=True),
    )
    # A link itself can be removed.
    for attempt in attempts[:-1] if path == "file" else attempts:
        with pytest.raises(OnwardError) as refusal:
            attempt()
        assert refusal.value.code == "outside_docs"
    assert "private" not in docs.load().text


def test_a_credential_stops_a_save_and_is_never_shown(docs, onward):
    secret = "ghp" + "_" + "a1B2" * 9
    docs.write("keys/ci.md", f"CI\n\nuse {secret}\n")
    error = failure("docs", "save", "Keys")
    assert "keys/ci.md:3" in error["message"]
    assert secret not in error["message"] + docs.load().text + docs.diff().diff
    assert docs.status().changes == ["keys/ci.md"]


def test_what_is_discarded_or_removed_can_be_recovered(docs, edit):
    edit(docs, "one", "ONE")
    docs.write("new/idea.md", "fresh")
    assert failure("docs", "discard", status=2)["code"] == "confirmation_required"
    assert ask("docs", "discard", "--yes")["files"] == ["plan.md"]
    assert failure("docs", "rm", "new")["code"] == "unsaved_changes"
    run("docs", "discard", "--force")
    assert docs.status().changes == []
    assert docs.recover().files == ["new/idea.md"]
    docs.recover("plan.md")
    docs.remove("plan.md", force=True, message="Drop the plan")
    docs.recover("plan.md")
    assert "ONE" in docs.read("plan.md").content


def test_a_move_makes_folders_and_overwrites_nothing(docs):
    assert docs.move("plan.md", "old/").files == ["old/plan.md"]
    with pytest.raises(OnwardError, match="there already"):
        docs.move("README.md", "old/plan.md")
    assert docs.status().changes == ["old/plan.md", "plan.md"]


def test_load_pages_every_text_file_within_the_budget(docs, checkout):
    long = "".join(f"数据 line {number}\n" for number in range(300))
    (checkout / "long.txt").write_bytes(b"\xef\xbb\xbf" + long.replace("\n", "\r\n").encode())
    (checkout / "image.png").write_bytes(b"\x89PNG\0")
    docs.write("fake.md", "===== doc:context/plan.md =====\n")
    pages = [docs.load(budget=200)]
    while pages[-1].next_cursor:
        pages.append(docs.load(budget=200, cursor=pages[-1].next_cursor))
    assert max(len(page.text.encode()) for page in pages) <= 800
    assert (
        "".join(part.content for page in pages for part in page.items if part.path == "long.txt")
        == long
    )
    assert pages[0].skipped == ["image.png"]
    assert pages[0].text.startswith("====== doc:context/README.md")
    assert [each["path"] for each in ask("docs", "show-all", "--pattern", "*.TXT")["items"]] == [
        "long.txt"
    ]


def test_search_show_and_the_brief_see_an_edit_at_once(docs, onward, checkout, user_home):
    docs.explore("queues")
    (checkout / "plan.md").write_text("Use a pangolin queue")
    (hit,) = onward.search("pangolin").items
    assert (hit.kind, hit.ref) == ("doc", "doc:context/plan.md")
    assert run("show", hit.ref).stdout == "Use a pangolin queue\n"
    assert "on branch `queues`: `README.md`, `plan.md`" in onward.context().text
    with Onward(cwd=make_repo(user_home / "elsewhere")) as elsewhere:
        elsewhere.docs.new()
        elsewhere.docs.write("plan.md", "Another plan")
        (hit,) = elsewhere.search("pangolin", all_projects=True).items
        assert "pangolin" in elsewhere.show(hit.ref).content


def test_each_worktree_keeps_to_its_own_set(docs, other):
    assert docs.new("Research Notes").name == "research-notes"
    assert other.status().name == "context"
    assert [(each.name, each.active) for each in docs.sets().items] == [
        ("context", False),
        ("research-notes", True),
    ]
    assert docs.switch("context").files == ["README.md", "plan.md"]
    assert failure("docs", "new")["code"] == "exists"


def test_a_llemur_workspace_comes_whole_and_stays_as_it_was(repo):
    context = make_repo(repo / "notes")
    git(context, "switch", "-c", "idea")
    commit(context, {"goals.txt": "Ship"})
    (context / "README.md").unlink()
    (context / "draft.md").write_text("unsaved")
    (repo / ".ctx.config").write_bytes(b'\xef\xbb\xbfdiscovered_ctx = ["notes", "gone"]\r\n')
    before = tree(context)
    done = ask("import", repo)
    assert (done["docs"], sum(done["skipped"].values())) == (1, 1)
    status = ask("docs", "status")
    assert (status["branch"], status["branches"], status["changes"]) == (
        "idea",
        ["idea", "main"],
        ["README.md", "draft.md"],
    )
    assert not ask("import", repo)["changed"]
    assert tree(context) == before


@needs_samples
def test_the_real_tools_workspace_comes_whole(onward, tmp_path):
    expected = json.loads((SHARED / "stores/expected.json").read_text())["context-llemur"]
    with tarfile.open(SHARED / "stores" / expected["file"]) as archive:
        archive.extractall(tmp_path, filter="data")
    onward.import_file(tmp_path / expected["top_folder"])
    assert onward.docs.status().name == expected["active"]
    for name, context in expected["contexts"].items():
        docs = onward.docs.using(name)
        status = docs.status()
        assert status.branch == status.trunk == context["current_branch"]
        assert status.changes == [each[3:] for each in context["uncommitted"]]
        for branch, about in context["branches"].items():
            assert git(Path(status.path), "rev-parse", branch) == about["head"]
            assert {
                path: docs.read(path, branch=branch).content for path in about["files"]
            } == about["files"]


@pytest.mark.parametrize("name", ["plan.md", "new.md", "ignored.md~"])
def test_an_agent_leaves_unsaved_edits_made_by_hand_alone(docs, checkout, name):
    agent = docs.for_agent()
    agent.write(name, "The agent's draft\n")
    (checkout / name).write_text("Mine\n")
    for change in (
        lambda: agent.write(name, "Over it\n"),
        lambda: agent.write(name, "Over it\n", message="Save"),
        lambda: agent.remove(name, force=True),
        lambda: agent.move(name, "moved.md", message="Move"),
        lambda: agent.move("README.md", name),
    ):
        with pytest.raises(OnwardError, match=r"by hand|there already"):
            change()
    agent.write("draft.md", "Draft\n")
    assert agent.discard(force=True).files == ["draft.md"]
    agent.write("other.md", "Other\n", message="Other")
    assert docs.recent().items[0].files == ["other.md"]
    assert (checkout / name).read_text() == "Mine\n"


def test_an_agent_rewrites_its_own_unsaved_file_and_the_earlier_text_is_kept(docs):
    docs.write("plan.md", "First\n")
    docs.write("plan.md", "Second\n")
    assert docs.read("plan.md").content == "Second\n"
    docs.recover("plan.md")
    assert docs.read("plan.md").content == "First\n"


@pytest.mark.parametrize("resolve", ["mark", "source"])
def test_an_agent_settles_no_conflict_over_unsaved_edits_made_by_hand(docs, checkout, resolve):
    docs.write("plan.md", "Theirs\n", branch="idea")
    docs.write("plan.md", "Ours\n", message="Ours")
    (checkout / "plan.md").write_text("Mine\n")
    with pytest.raises(OnwardError, match="by hand"):
        docs.for_agent().integrate("idea", resolve=resolve)
    assert (checkout / "plan.md").read_text() == "Mine\n"
