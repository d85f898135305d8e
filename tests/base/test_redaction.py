import pytest

from onward.base.redaction import redact
from onward.base.redaction.shapes import RULES
from onward.base.text import clean

from support.logs import ClaudeLog, CodexLog
from support.looking import files_holding

BODY = "Zq81" + "mKv3Xw9TbL" * 3 + "p2"
TOKEN = "gh" + "p_" + BODY


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.name}-{rule.hint}")
@pytest.mark.parametrize("setting", ["{}", "İ use {} here", '{{"note": "{}"}}'])
def test_every_rule_masks_its_own_example(rule, setting):
    masked = redact(setting.format(rule.example))
    assert f"[redacted:{rule.name}]" in masked
    assert "q7zk" not in masked.lower()
    assert redact(masked) == masked


@pytest.mark.parametrize(
    "template",
    [
        "password: {}",
        "export DB_PASS={}",
        'aws_secret_access_key = "{}"',
        "curl 'https://example.com/?access_token={}&page=2'",
        '{{\\"apiKey\\": \\"{}\\"}}',
        "X-Api-Key: {}",
        "redis://:{}@localhost",
        "config['client_secret'] = '{}'",
    ],
)
@pytest.mark.parametrize("secret", [BODY, "s3cr3t-" + "horse!"])
def test_a_secret_named_value_is_masked_however_it_is_written(template, secret):
    assert secret not in redact(template.format(secret))


@pytest.mark.parametrize(
    "template",
    [
        "const token: string = '{}';",
        "- name: API_TOKEN\n  value: {}",
        'os.getenv("API_KEY", "{}")',
        "**API key:** `{}`",
        '{{"auth": "{}"}}',
        "Server=db;Uid=sa;Pwd={};",
        "define('DB_PASSWORD', '{}');",
        "deploy --client-secret {}",
    ],
)
def test_a_key_is_masked_beside_its_name_without_an_assignment(template):
    assert BODY[:8] not in redact(template.format(BODY))


@pytest.mark.parametrize("lead", ["one\\n", "?k%3D", "你好" * 40, "a/" * 60])
def test_a_token_is_masked_after_an_escape_or_any_other_text(lead):
    assert redact(lead + TOKEN) == f"{lead}[redacted:github-token]"


@pytest.mark.parametrize(
    "text",
    [
        "commit 3b04012291a0ef0cc9c28bef9d8991798ef81189",
        "session 7c1e52d4-90b3-4f6a-8d27-3a5be0c41f98",
        "token = get_refresh_token(user)",
        "password = os.environ['DB_PASSWORD']",
        "api_key=settings.OPENAI_API_KEY",
        "API_KEY=$OPENAI_API_KEY and TOKEN=${{ secrets.TOKEN }}",
        "def login(password: string, token: RefreshToken, secret=client_secret):",
        "const accessToken = response.data.accessToken;",
        "max_tokens=100000000, token_count: 123456789",
        "Authorization: Bearer $TOKEN, or a bearer authentication scheme",
        "postgres://user:${PASSWORD}@host and https://example.com:8080/a@b",
        "the task-management-and-scheduling-module",
        "--- PASS: TestSomethingLong1234 (0.00s)",
        "secret: Uint8Array, token: OAuth2Token, password: Argon2Hash, password = sha256hash",
        '"resetPassword": "Reset", password: "string", "input_cost_per_token": 0.000003',
        "the token RefreshTokenRotationHandlerV2 in secret src/auth2/handlers/v3/rotate",
        "the password is case-sensitive; docker login -u me -p $PASSWORD",
        "?key=customer_orders_by_month_2024 and a library identified by 'name'",
        "SORT_KEY=created_at_descending CACHE_KEY=v2",
        "private_key = '/etc/ssl/private/server.pem'",
    ],
)
def test_hashes_ids_and_variable_names_stay(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("OPENAI_KEY={}", BODY),
        ("DB_PASSWORD={}", "Xy7;" + "k2Lm9Qp"),
        ("DB_PASSWORD={}", "ab1(" + "Zk9x!q"),
        ('PASSWORD="{}"', "$uper" + "S3cret9"),
        ("POSTGRES_PASSWORD: {}", "super" + "secretpassword"),
        ("postgres://app:{}@db/x", "pa/ss" + "9917xZ"),
    ],
)
def test_an_awkward_secret_is_masked_whole(template, secret):
    assert redact(template.format(secret)).replace(
        "url-password", "secret-assignment"
    ) == template.format("[redacted:secret-assignment]")


def test_a_secret_across_the_cut_of_a_long_output_does_not_survive():
    for shift in range(0, len(TOKEN), 7):
        text = "x" * (8_000 // 2 - shift) + f" {TOKEN} " + "y" * 50_000
        assert BODY[:6] not in clean(text, 8_000)


def test_no_secret_reaches_any_file_of_the_home(onward, repo):
    log = ClaudeLog(repo).turn(f"Use {TOKEN}", f"Using {TOKEN}").injected(TOKEN)
    log.run(f"login {TOKEN}", f"\x1b[31m{TOKEN}\x1b[0m", 1).tool("TaskCreate", {"subject": TOKEN})
    log.write({"type": "summary", "summary": TOKEN, "leafUuid": "x"}).write({"type": TOKEN})
    remote = {"repository_url": f"https://me:{BODY}@example.com/team/other.git"}
    CodexLog("/gone", git=remote).user(TOKEN).script(f"tools.exec_command({{cmd: 'a {TOKEN}'}})")

    assert onward.context().handoff.prompts == ["Use [redacted:github-token]"]
    assert files_holding(onward.home, BODY[:14]) == []
