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
