"""Snapshots store only the files that changed, and read back whole."""

from contextlib import closing

import apsw

from onward import Onward


def test_a_snapshot_stores_what_changed_and_leaves_no_file_out(repo, onward, user_home, tmp_path):
    for number in range(2_100):
        (repo / f"{number:04}.txt").write_text("new")
    first = onward.save_snapshot()
    (repo / "2099.txt").write_text("changed")
    (repo / "0000.txt").unlink()
    assert onward.replay().files == ["0000.txt", "2099.txt"]
    second = onward.save_snapshot()
    assert (len(first.files), len(second.files), second.created) == (2_100, 2_099, True)
    assert not onward.save_snapshot().created
    with closing(apsw.Connection(str(user_home / ".onward/memory.db"))) as db:
        assert db.execute("SELECT count(*) FROM snapshot_files").get == 2_101
    onward.export(export := tmp_path / "all.json")
    assert export.read_text().count("1000.txt") == 1
    with Onward(home=tmp_path / "other") as other:
        other.import_file(export)
        for each in (first, second):
            assert onward.snapshot(each.ref).files == other.snapshot(each.ref).files == each.files
