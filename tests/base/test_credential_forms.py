from base64 import b64encode, encodebytes
from json import dumps
from pathlib import Path
from runpy import run_path

import pytest

from onward.base.redaction import redact

from support.logs import ClaudeLog
from support.looking import files_holding

PASSWORD = "Tq7" + "vLx9Rk2mWz4Bn8Hd"
KEY = "Zq81" + "mKv3Xw9TbL" * 3
LINE = "Xw9Tb/Lm+" + "Kv3Zq81nR5" * 5 + "c7Hd2"
BEGIN, END = (f"-----{word} PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
PEM = f"{BEGIN}\n{LINE}\n{LINE}\n{LINE[:14]}==\n{END}\n"
FORMS = run_path(str(Path(__file__).parents[2] / "benchmarks/forms.py"))["FORMS"]
ORDINARY = Path(__file__).with_name("ordinary_lines.txt").read_text().splitlines()


@pytest.mark.parametrize("form", FORMS)
def test_a_credential_is_masked_once_however_it_is_written(form):
    masked = redact(form.replace("§", PASSWORD).replace("¤", KEY).replace("¶", LINE))
    assert not any(each[4:12] in masked for each in (PASSWORD, KEY, LINE))
    assert redact(masked) == masked


@pytest.mark.parametrize("prefix", ["// ", "deploy/app.yaml-", "+"])
def test_a_value_is_found_below_its_name_behind_a_prefix(prefix):
    text = f"{prefix}- name: REDIS_PASSWORD\n{prefix}  value: {PASSWORD}"
    assert redact(text) == text.replace(PASSWORD, "[redacted:secret-assignment]")


@pytest.mark.parametrize(
    "form",
    ['get(url, auth=("admin", "§"))', 'connect(url, "shop", "§")', "ok\nUnseal Key 1: §"],
)
def test_a_credential_is_masked_inside_a_json_string(form):
    assert PASSWORD not in redact(dumps(form.replace("§", PASSWORD)))


@pytest.mark.parametrize(
    "form", ["IDENTIFIED BY '§'", "db:5432:shop:app:§", "cli --pass §", "le mot de passe est : §"]
)
def test_a_password_made_of_words_is_masked(form):
    assert "walnut" not in redact(form.replace("§", "-".join(["amber", "walnut", "river"])))


@pytest.mark.parametrize("line", ORDINARY)
def test_sentences_and_code_about_credentials_stay(line):
    assert redact(line) == line


@pytest.mark.parametrize("prefix", ["", "-", "+", "a/key.pem:12:", "    12→", "> ", "web-1  | "])
@pytest.mark.parametrize("lines", [slice(None), slice(1, None), slice(-1)])
def test_a_private_key_is_masked_behind_a_prefix_and_without_an_end(prefix, lines):
    text = "".join(f"{prefix}{line}\n" for line in PEM.splitlines()[lines])
    assert redact(f"before\n{text}after") == f"before\n{prefix}[redacted:private-key]\nafter"


@pytest.mark.parametrize("encode", [b64encode, encodebytes])
def test_a_private_key_is_masked_in_base64(encode):
    text = f"client-key-data: {encode(PEM.encode()).decode().strip()}\nname: dev"
    assert redact(text) == "client-key-data: [redacted:private-key]\nname: dev"


def test_a_certificate_and_code_that_names_a_keys_ends_stay():
    code = f'assert pem.startswith("{BEGIN}")\ncheck(pem)\nassert pem.endswith("{END}")\n'
    text = code + PEM.replace("PRIVATE KEY", "CERTIFICATE")
    assert redact(text) == text


def test_what_an_edit_removes_or_a_tool_is_given_reaches_no_file(onward, repo):
    log = ClaudeLog(repo).user(f"{'Please look. ' * 4}\n- name: DB_PASSWORD\n  value: {PASSWORD}")
    log.tool("Edit", {"file_path": "key.pem", "old_string": PEM, "new_string": ""})
    log.tool("mcp__ci__set", {"name": "DEPLOY_TOKEN", "value": KEY, "notes": PEM})
    onward.ingest()
    assert [files_holding(onward.home, each[:9]) for each in (PASSWORD, KEY, LINE)] == [[]] * 3


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_changing_another_field_leaves_a_shared_files_text_as_it_was_typed(onward, repo, newline):
    text = f"\n\nThe password is {PASSWORD}  \n\n\tand more\n\n".replace("\n", newline).encode()
    (file := repo / ".onward/memory/db.md").parent.mkdir(parents=True)
    file.write_bytes(f"---{newline}title: token={KEY}{newline}---{newline}".encode() + text)
    [memory] = onward.memories().items
    assert PASSWORD not in memory.content
    assert onward.update(memory.ref, importance=5).importance == 5
    assert file.read_bytes().endswith(f"---{newline}".encode() + text)
    assert KEY in file.read_text()
