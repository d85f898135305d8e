import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onward.agents.wiring import Setting
from onward.setup.jsonc import Document
from onward.setup.splices import with_settings, without_settings

ENTRY = {"command": "C:\\Program Files\\商店\\python", "args": ["serve"]}
SERVER = [Setting("server", "a.json", ("servers", "onward"), ENTRY)]
HOOK = [Setting("hooks", "a.json", ("hooks", "Stop"), {"command": "onward hook x"}, in_list=True)]
TOML = [Setting("server", "a.toml", ("mcp_servers", "onward"), ENTRY)]

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(st.text(max_size=4), values, min_size=1, max_size=4)


@given(objects, st.sampled_from([None, 2, 4, "\t"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_an_edited_then_restored_config_is_unchanged(data, indent, newline, has_table):
    data |= {"servers": {"theirs": {}}, "hooks": {"Stop": [1]}} if has_table else {}
    text = json.dumps(data, indent=indent).replace("\n", newline)
    edited = with_settings(text, SERVER + HOOK)
    assert json.loads(edited)["servers"]["onward"] == ENTRY
    assert with_settings(edited, SERVER + HOOK) == edited
    assert without_settings(edited, SERVER + HOOK) == text


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "a": 1 // one\n}',
        '{\n  "a": 1, /* one */\n  // last word\n}\n',
        '// top\n{"url": "http://x/*y*/", "servers": {"b": 2,},}',
        "{\n  // nothing yet\n}",
    ],
)
def test_comments_and_trailing_commas_stay(text):
    edited = with_settings(text, SERVER)
    assert Document(edited).get(("servers", "onward")) == ENTRY
    assert without_settings(edited, SERVER) == text


@given(st.text(alphabet='{}[],:"/*\\ \n1a', max_size=30))
def test_any_text_is_edited_or_refused(text):
    try:
        edited = with_settings(text, SERVER)
    except ValueError as error:
        assert "line" in str(error)
    else:
        assert Document(edited).get(("servers", "onward")) == ENTRY


@pytest.mark.parametrize(
    "text",
    [
        "",
        '\ufeffmodel = "x"\r\n',
        'mcp_servers = {a = {command = "a"}}\n',
        'mcp_servers.a.command = "a"\n',
        'note = """\n[mcp_servers.onward]\n"""\n',
        '[mcp_servers.onward]\ncommand = "old"\n[mcp_servers.onward.env]\nA = "b"\n',
    ],
)
def test_toml_of_any_layout_gains_and_loses_only_the_entry(text):
    def servers(text):
        data = tomllib.loads(text.removeprefix("\ufeff"))
        table = data.pop("mcp_servers", {})
        return table.pop("onward", None), table, data

    edited = with_settings(text, TOML)
    assert servers(edited) == ((servers(text)[0] or {}) | ENTRY, *servers(text)[1:])
    assert servers(without_settings(edited, TOML)) == (None, *servers(text)[1:])
