"""Exports hold docs and feedback."""

from pathlib import Path

from support.command import ask, run
from support.repos import commit


def test_docs_come_back_with_branches_and_unsaved_edits(repo, tmp_path):
    run("docs", "new", "plans")
    folder = Path(ask("docs", "status")["path"])
    run("docs", "explore", "idea")
    (folder / "idea.md").write_text("An idea")
    run("docs", "save", "Add an idea")
    (folder / "draft.md").write_text("Not saved")
    memory = ask("remember", "Use the ledger")["ref"]
    run("feedback", memory, "helpful")
    run("feedback", "doc:plans/idea.md", "stale")
    run("export", export := str(tmp_path / "all.json"))
    other = "--home", str(tmp_path / "other")
    report = ask(*other, "import", export)
    assert (report["docs"], report["feedback"]) == (1, 2)
    assert not ask(*other, "import", export)["changed"]
    assert set(ask(*other, "docs", "status")["branches"]) == {"main", "idea", "idea-unsaved"}
    run(*other, "docs", "integrate", "idea-unsaved")
    there = Path(ask(*other, "docs", "status")["path"])
    assert [(there / it).read_text() for it in ("idea.md", "draft.md")] == ["An idea", "Not saved"]


def test_a_credential_that_was_committed_by_hand_does_not_leave(repo, tmp_path):
    run("docs", "new", "plans")
    token = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
    commit(Path(ask("docs", "status")["path"]), {"keys.md": f"The key is {token}"})
    run("export", export := str(tmp_path / "all.json"))
    other = "--home", str(tmp_path / "other")
    run(*other, "import", export)
    text = Path(ask(*other, "docs", "status")["path"], "keys.md").read_text()
    assert text.startswith("The key is ")
    assert token not in text
