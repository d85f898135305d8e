import json
import sys

import pytest

from onward.base.extras import how_to_add


@pytest.mark.parametrize(
    ("receipt", "installer"),
    [("pipx_metadata.json", "pipx install"), ("uv-receipt.toml", "uv tool install")],
)
def test_the_command_is_the_installers_own_and_keeps_other_extras(
    user_home, monkeypatch, receipt, installer
):
    (user_home / receipt).touch()
    monkeypatch.setattr(sys, "prefix", str(user_home))
    assert f'`{installer} --force ".[hub,semantic,window]"`' in how_to_add("window")


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ({"vcs_info": {"vcs": "git"}}, " @ git+file:///src/o'`."),
        ({"vcs_info": {"vcs": "git", "requested_revision": "v1"}}, " @ git+file:///src/o@v1'`."),
        ({"archive_info": {}}, " @ file:///src/o'`."),
        ({"dir_info": {}}, ' ".[hub,semantic]"`.'),
    ],
)
def test_only_an_install_from_a_folder_is_sent_to_its_clone(user_home, monkeypatch, kind, ending):
    record = user_home / "onward-1.dist-info/direct_url.json"
    record.parent.mkdir()
    record.write_text(json.dumps({"url": "file:///src/o", **kind}))
    monkeypatch.setattr("onward.base.extras._INSTALLED_IN", user_home)
    advice = how_to_add("semantic")
    assert advice.endswith(ending)
    assert ("clone" in advice) == ("dir_info" in kind)
