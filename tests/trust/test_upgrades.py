"""What every release stored opens whole. A later version may show more, and never less."""

import json
import shutil

import pytest

from onward import Onward, __version__

from support.contents import assert_intact
from support.release import PROJECT, RELEASES, seen_by_a_user
from support.repos import git, make_repo


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def release(request, user_home, monkeypatch):
    monkeypatch.chdir(make_repo(user_home / "shop", f"https://{PROJECT}"))
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text(encoding="utf-8"))


def limited_to(found, expected):
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: limited_to(found[key], expected[key]) for key in expected}
    if isinstance(found, list) and len(found) == len(expected):
        return list(map(limited_to, found, expected))
    return found


def assert_carried(onward, expected):
    """Into another home, where a session has another source."""
    for each in expected["memories"]:
        assert [it.content for it in onward.memory(each["ref"]).revisions] == [
            it["content"] for it in each["revisions"]
        ]
    for each in expected["sessions"]:
        messages = onward.show(each["session"]["ref"], tools=True).items
        assert [it.text for it in messages] == [it["text"] for it in each["items"]]
    assert [it.ref for it in onward.snapshots().items] == [
        it["ref"] for it in expected["snapshots"]
    ]


def test_this_version_has_a_home_among_them():
    assert (RELEASES / __version__).is_dir(), "run `make release-home`"


def test_its_home_opens_whole_and_can_be_written(release, expected, home):
    shutil.unpack_archive(release / "home.zip", home)
    with Onward() as onward:
        assert limited_to(seen_by_a_user(onward), expected) == expected
        assert onward.remember("Written by today's version").created
        assert onward.docs.write("new.md", "New", message="Add").saved
    assert_intact(home)


def test_its_backup_restores(release, expected):
    with Onward() as onward:
        onward.restore(release / "backup.zip")
        assert limited_to(seen_by_a_user(onward), expected) == expected


def test_its_export_imports(release, expected):
    with Onward() as onward:
        onward.import_file(release / "export.json")
        assert_carried(onward, expected)


def test_its_sync_remote_is_read(release, expected, tmp_path):
    git(tmp_path, "clone", "--bare", release / "remote.bundle", "remote.git")
    with Onward() as onward:
        onward.init_sync(tmp_path / "remote.git")
        assert onward.sync().warnings == []
        assert_carried(onward, expected)
        assert seen_by_a_user(onward)["docs"] == expected["docs"]
