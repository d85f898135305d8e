"""Finding credentials in text.

Nearly every pattern starts with a literal, which `re` scans for thirty times faster than for a word
boundary, and is compiled only once a text holds the rule's `hint`. Repeats are bounded or cannot
restart inside themselves, so that time stays linear.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from onward.base.secret_values import (
    is_assigned_secret,
    is_environment_secret,
    is_generated,
    is_literal,
    is_no_word,
    looks_random,
)

Span = tuple[int, int]


class Rule(NamedTuple):
    name: str
    hint: str
    pattern: str
    """The secret is the group `secret`, or else the whole match."""
    example: str
    any_case: bool = False
    """Whether `hint` and `pattern` are matched against the text in lower case."""
    confirm: Callable[[str, re.Match[str]], bool] | None = None
    is_long: bool = False
    """Whether the secret has 20 characters in a row, so that `hint` is sought only near such."""


# A token starts a word, or follows an escape such as `\n` or `%3D`.
_STARTS = r"(?:(?<![A-Za-z0-9]{0})|(?<=\\[nrt]{0})|(?<=%[0-9A-F][0-9A-F]{0}))"


def _token(name: str, prefix: str, rest: str, example_rest: str) -> Rule:
    start = re.escape(prefix)
    pattern = start + _STARTS.format(start) + rest
    return Rule(name, prefix, pattern, prefix + example_rest, is_long=True)


def _marked(name: str, mark: str, pattern: str, example: str) -> Rule:
    """A token that is known by something other than its first letters."""
    return Rule(name, mark, pattern, example, is_long=True)


def _named_key(hint: str, lead: str, example_lead: str) -> Rule:
    pattern = lead + r"[\"'`\\]{0,2}(?P<secret>[a-z0-9_+/-]{20,500}+={0,2})(?![(\[]|\.\w)"
    return Rule("named-key", hint, pattern, example_lead + _FILLER, True, is_generated, True)


def _option(program: str, lead: str, example_lead: str) -> Rule:
    pattern = program + lead + r" [\"']?(?P<secret>[^\s\"'`\\-][^\s\"'`\\]{3,200})"
    example = f"{program}{example_lead} {_FILLER}"
    return Rule("password-option", program, pattern, example, confirm=is_literal)


def _assignment(hint: str, name_end: str, example_name: str) -> Rule:
    pattern = (
        rf"{name_end}(?:_(?:base|value|prod|dev|test|live|\d))?(?:\\?[\"'`])?\]?"
        r"(?P<operator>[ \t]{0,20}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,20})(?P<quote>\\?[\"'`])?"
        r"(?P<secret>(?(quote)[^\"'`\\\n]{4,2000}+(?=\\?[\"'`])|[^\s\"'`\\,;()\[\]{}<>]{4,2000}+))"
    )
    example = f"{example_name}={_FILLER}"
    return Rule("secret-assignment", hint, pattern, example, True, is_assigned_secret)


_FILLER = "q7Zk" * 6
_KEY_KINDS = (
    *("api", "access", "secret", "private", "auth", "signing", "encryption", "master"),
    *("account", "license", "app", "client", "service", "subscription"),
)
_KEY_NAME = "key(?:{})".format(
    "|".join(f"(?<={kind}key)|(?<={kind}[_-]key)" for kind in _KEY_KINDS)
)
# What stands between a name and its value, other than the sign of an assignment.
_LINK = (
    r"(?:>| |:? is:? |:\*\* |\*\*: |[\"'], ?(?=[\"'])|: ?\w{3,9} ?= ?"
    r"|[\"']?(?:\s|\\n){1,30}value: )"
)
_PEM_LABEL = r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"

RULES = (
    Rule(
        "private-key",
        "PRIVATE KEY",
        # Without its last line, a key ends where the text stops looking like one.
        rf"-----BEGIN {_PEM_LABEL}(?:(?:(?!-----).){{20,12000}}+-----END {_PEM_LABEL}"
        r"|(?:(?:\s|\\[rn]|\d{1,6}[→\t])++[A-Za-z0-9+/=]{20,}+)+)",
        "-----BEGIN RSA " + f"PRIVATE KEY-----\n{_FILLER * 3}\n-----END RSA PRIVATE KEY-----",
    ),
    _token("anthropic-key", "sk-ant-", r"[\w-]{20,}", "api03-" + _FILLER),
    _token(
        "openai-key",
        "sk-",
        r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{20,})",
        _FILLER * 2,
    ),
    _token("github-token", "gh", r"[pousr]_[A-Za-z0-9]{20,}", "p_" + _FILLER + _FILLER[:12]),
    _token("github-token", "github_pat_", r"\w{22,}", _FILLER * 2),
    _token("gitlab-token", "glpat-", r"[\w-]{20,}", _FILLER),
    _token("aws-key", "AKIA", r"[A-Z0-9]{16}\b", "Q7ZK" * 4),
    _token("aws-key", "ASIA", r"[A-Z0-9]{16}\b", "Q7ZK" * 4),
    _token("google-key", "AIza", r"[\w-]{30,}", _FILLER + _FILLER[:11]),
    _token("google-token", "ya29.", r"[\w.-]{20,}", _FILLER),
    _token("google-secret", "GOCSPX-", r"[\w-]{20,}", _FILLER),
    _token("slack-token", "xox", r"[abeprs]-[A-Za-z0-9-]{10,}", "b-1234-" + _FILLER),
    _token("slack-token", "xapp-", r"\d-[A-Za-z0-9-]{10,}", "1-" + _FILLER),
    _token("slack-webhook", "hooks.slack.com/services/", r"[\w/]{20,}", "T0/B0/" + _FILLER),
    _marked(
        "stripe-key",
        "k_",
        rf"k_(?<=[sr]k_){_STARTS.format('.k_')}(?:live|test)_(?P<secret>[A-Za-z0-9]{{16,}})",
        "sk" + "_live_" + _FILLER,
    ),
    _token("stripe-secret", "whsec_", r"[A-Za-z0-9+/=]{20,}", _FILLER),
    _token("npm-token", "npm_", r"[A-Za-z0-9]{30,}", _FILLER + _FILLER[:12]),
    _token("pypi-token", "pypi-", r"AgE[\w-]{20,}", "AgE" + _FILLER * 2),
    _token("huggingface-token", "hf_", r"[A-Za-z0-9]{30,}", _FILLER + _FILLER[:10]),
    _token("groq-key", "gsk_", r"[A-Za-z0-9]{30,}", _FILLER * 2),
    _token("xai-key", "xai-", r"[A-Za-z0-9]{30,}", _FILLER * 2),
    _token("sendgrid-key", "SG.", r"[\w-]{16,64}\.[\w-]{16,}", f"{_FILLER}.{_FILLER}"),
    _token("digitalocean-token", "dop_v1_", r"[a-f0-9]{40,}", "7e" * 32),
    _token("age-key", "AGE-SECRET-KEY-", r"1[A-Z0-9]{40,}", "1" + "Q7ZK" * 14),
    _token("gitlab-token", "glrt-", r"[\w-]{20,}", _FILLER),
    _token("google-token", "1//0", r"[\w-]{40,}", _FILLER * 2),
    _token("rubygems-key", "rubygems_", r"[a-f0-9]{48}", "7e" * 24),
    _token("docker-token", "dckr_pat_", r"[\w-]{20,}", _FILLER),
    _token("perplexity-key", "pplx-", r"[A-Za-z0-9]{40,}", _FILLER * 2),
    _token("replicate-token", "r8_", r"[A-Za-z0-9]{35,}", _FILLER * 2),
    _token("nvidia-key", "nvapi-", r"[\w-]{50,}", _FILLER * 3),
    _token("langsmith-key", "lsv2_", r"(?:pt|sk)_\w{32,}", "pt_" + _FILLER * 2),
    _token("pinecone-key", "pcsk_", r"\w{50,}", _FILLER * 3),
    _token("tavily-key", "tvly-", r"(?:dev-|prod-)?[A-Za-z0-9]{24,}", _FILLER),
    _token("twilio-key", "SK", r"[a-f0-9]{32}\b", "7e" * 16),
    _token("vault-token", "hvs.", r"[A-Za-z0-9][\w-]{23,}", _FILLER),
    _token(
        "doppler-token",
        "dp.",
        r"(?:pt|ct|sa|st(?:\.[\w-]{1,40})?)\.[A-Za-z0-9]{40,}",
        "pt." + _FILLER * 2,
    ),
    _token("tailscale-key", "tskey-", r"[a-z]{3,9}-\w{6,20}-\w{20,}", "auth-k1234567-" + _FILLER),
    _token("supabase-token", "sbp_", r"[a-f0-9]{40}", "7e" * 20),
    _token("supabase-key", "sb_secret_", r"[\w-]{20,}", _FILLER),
    _token("netlify-token", "nfp_", r"[A-Za-z0-9]{30,}", _FILLER * 2),
    _token("shopify-token", "shp", r"(?:at|ca|pa|ss)_[a-f0-9]{32}", "at_" + "7e" * 16),
    _token("databricks-token", "dapi", r"[a-f0-9]{32}\b", "7e" * 16),
    _token("linear-key", "lin_api_", r"[A-Za-z0-9]{30,}", _FILLER * 2),
    _token("notion-token", "ntn_", r"[A-Za-z0-9]{40,}", _FILLER * 2),
    _token("atlassian-token", "ATATT3", r"[\w=-]{40,}", _FILLER * 2),
    _token("sentry-token", "sntry", r"[su]_[\w+/=]{40,}", "u_" + _FILLER * 2),
    _token("grafana-token", "glsa_", r"\w{32,}", _FILLER * 2),
    _token("postman-key", "PMAK-", r"[a-f0-9-]{50,}", "7e" * 29),
    _token("figma-token", "figd_", r"[\w-]{30,}", _FILLER * 2),
    _token(
        "discord-webhook", "api/webhooks/", r"\d{15,22}/[\w-]{50,}", f"{'1' * 18}/{_FILLER * 3}"
    ),
    _marked(
        "telegram-token",
        ":AA",
        r":(?<=\d{8}:)(?P<secret>AA[\w-]{32,})",
        f"{'1' * 9}:AA{_FILLER * 2}",
    ),
    _marked(
        "terraform-token",
        ".atlasv1.",
        r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{50,}",
        f"{_FILLER[:14]}.atlasv1.{_FILLER * 3}",
    ),
    _marked("mailchimp-key", "-us", r"[a-f0-9]{32}-us\d\d?\b", "7e" * 16 + "-us1"),
    _marked(
        "azure-secret", "Q~", r"[\w.~-]{3}[78]Q~[\w.~-]{31,34}", f"abc8Q~{_FILLER}{_FILLER[:10]}"
    ),
    Rule(
        "jwt",
        "eyJ",
        r"eyJ(?:(?<![\w-]eyJ)|(?<=\\[nrt]eyJ)|(?<=%[0-9A-F]{2}eyJ))[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
        ".".join(["eyJ" + _FILLER] * 3),
        is_long=True,
    ),
    Rule(
        "bearer-token",
        "bearer ",
        r"bearer {1,4}(?P<secret>[a-z0-9._~+/-]{11,}[a-z0-9_~+/-]=*)",
        "Authorization: Bearer " + _FILLER,
        True,
        looks_random,
    ),
    Rule(
        "authorization-header",
        "authorization",
        r"authorization[\"':=\\ ]{1,8}(?:basic|token) (?P<secret>[a-z0-9._~+/-]{8,}=*)",
        "Authorization: Basic " + _FILLER,
        True,
        looks_random,
    ),
    Rule(
        "url-password",
        "://",
        r"://[^\s:/@\"'\[]{0,100}:(?!\d{1,5}/|/)(?P<secret>[^\s\"']{1,200})@(?=[\w\[])",
        f"postgres://app:{_FILLER}@db.example/shop",
        False,
        is_literal,
    ),
    Rule(
        "secret-option",
        "--",
        r"--(?:[a-z]{2,12}-)?(?:password|token|api-key|secret) "
        r"(?P<secret>[^\s\"'`\\-][^\s\"'`\\]{6,2000})",
        "deploy --token " + _FILLER,
        False,
        looks_random,
    ),
    Rule(
        "stated-password",
        "password",
        r"password is:? [\"'`]?(?P<secret>[^\s\"'`]{5,200}[^\s\"'`.,])",
        "the password is " + _FILLER,
        True,
        is_no_word,
    ),
    Rule(
        "url-token",
        "://",
        r"://(?P<secret>[\w-]{20,200})@(?=\w)",
        f"https://{_FILLER}@git.example/app",
        confirm=looks_random,
        is_long=True,
    ),
    Rule(
        "curl-password",
        "curl ",
        r"curl [^\n]{0,300}?(?<= )(?:-u|--user) [\"']?[^\s:]{1,100}:(?P<secret>[^\s\"']{4,200})",
        f"curl -s -u admin:{_FILLER} example.com",
        confirm=is_literal,
    ),
    Rule(
        "mysql-password",
        "mysql",
        r"mysql\w{0,8} [^\n]{0,200}?(?<= )-p[\"']?(?P<secret>[^\s\"']{4,200})",
        f"mysql -u root -p{_FILLER}",
        confirm=is_literal,
    ),
    Rule(
        "aws-secret",
        "_access_key ",
        r"secret_access_key (?P<secret>[A-Za-z0-9/+]{20,})",
        f"aws configure set aws_secret_access_key {_FILLER}",
        is_long=True,
    ),
    Rule(
        "xml-password",
        "password",
        r"<password>(?P<secret>[^<\s]{4,200})</",
        f"<password>{_FILLER}</password>",
        True,
        is_literal,
    ),
    Rule(
        "quoted-password",
        "password",
        r"password(?:(?<= password) (?=')|(?<=_password)[\"'], ?)[\"']"
        r"(?P<secret>[^\s\"']{4,200})[\"'](?![\w\"'])",
        f"CREATE USER app PASSWORD '{_FILLER}';",
        True,
        looks_random,
    ),
    Rule(
        "quoted-password",
        "identified ",
        r"identified (?:with \w{1,40} )?by '(?P<secret>[^\s']{4,200})'",
        f"CREATE USER app IDENTIFIED BY '{_FILLER}'",
        True,
        looks_random,
    ),
    Rule(
        "netrc-password",
        "password",
        r"machine \S{1,100}\s{1,9}login \S{1,100}\s{1,9}password (?P<secret>[^\s\"']{4,200})",
        f"machine example.com login me password {_FILLER}",
        True,
        is_literal,
    ),
    _option("docker login", r"[^\n;&|]{0,200}? -p", " -u me -p"),
    _option("sshpass", " -p", " -p"),
    _option("redis-cli", r"[^\n;&|]{0,200}? -a", " -a"),
    *(
        Rule(
            "secret-assignment",
            name,
            rf"{name}[\"']?(?P<secret>[^\s\"'`]{{5,2000}}[^\s\"'`,;.)])",
            f"APP_{name.lstrip('_')}{_FILLER}",
            confirm=is_environment_secret,
        )
        for name in ("PASSWORD=", "_KEY=")
    ),
    _assignment("pass", r"pass(?:word|wd|phrase|(?<=_pass))", "DB_PASSWORD"),
    _assignment("pwd", "pwd(?<=[_;]pwd)", "MYSQL_PWD"),
    _assignment("secret", "secret", "client_secret"),
    _assignment("token", "token", "AUTH_TOKEN"),
    _assignment("key", _KEY_NAME, "apiKey"),
    _named_key("key", rf"(?:{_KEY_NAME}|key(?<=api key)){_LINK}", "my API key is "),
    _named_key("key", r"key(?<=[?&]key)=", "/v1?key="),
    _named_key("key", r"api key: ", "API key: "),
    _named_key("token", f"token{_LINK}", "ENV TOKEN "),
    _named_key("secret", rf"secret(?:{_LINK}| set \w{{1,80}} (?:--body|-b) )", "the secret is "),
    _named_key("auth", r"auth(?:orization[\"'\\]{0,2}|\\?\"): ?", "Authorization: "),
    _named_key("sig=", r"sig(?<=[?&]sig)=", "/file?sig="),
    _named_key("id=", r"cookie: [^\n]{0,300}?(?:sess(?:ion)?_?|s)id=", "Cookie: sid="),
    _named_key("session=", r"cookie: [^\n]{0,300}?session=", "Cookie: session="),
)
_RUN_LETTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_+/-"
_RUN_MARKS = bytes(byte in _RUN_LETTERS for byte in range(256))
_RUN = b"\1" * 20
_BEFORE_A_RUN = 50


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.DOTALL)


@cache
def _by_hint(is_long: bool, any_case: bool) -> dict[str, list[int]]:
    """Positions in `RULES`, in which the earlier of two rules names a secret."""
    found: dict[str, list[int]] = {}
    for position, rule in enumerate(RULES):
        if (rule.is_long, rule.any_case) == (is_long, any_case):
            found.setdefault(rule.hint, []).append(position)
    return found


def _hinted(text: str, is_long: bool, any_case: bool) -> list[int]:
    rules = _by_hint(is_long, any_case)
    return [position for hint in rules if hint in text for position in rules[hint]]


def _near_long_runs(text: str) -> str:
    """Each stretch that could be a token, with what leads up to it. Most text has few or none."""
    marks = text.encode("ascii", "replace").translate(_RUN_MARKS) + b"\0"
    pieces, end = [], 0
    while (start := marks.find(_RUN, end)) >= 0:
        start, end = max(end, start - _BEFORE_A_RUN), marks.find(0, start)
        pieces.append(text[start:end])
    return "".join(pieces)


def find_secrets(text: str) -> Iterator[tuple[Span, str]]:
    """Each credential's place and the name of its rule. Places can overlap."""
    # This one letter grows when lowered, which would shift every later offset.
    lowered = text.replace("İ", "I").lower()
    hinted = _hinted(text, False, False) + _hinted(lowered, False, True)
    if near := _near_long_runs(text):
        hinted += _hinted(near, True, False) + _hinted(near.lower(), True, True)
    for position in sorted(hinted):
        name, _, pattern, _, any_case, confirm, _ = RULES[position]
        compiled = _compiled(pattern)
        for match in compiled.finditer(lowered if any_case else text):
            if confirm is None or confirm(text, match):
                yield match.span(compiled.groupindex.get("secret", 0)), name


def redact(text: str) -> str:
    """Replace each credential with the name of its rule."""
    if len(text) < 10:
        return text
    pieces = []
    done = 0
    for (start, end), name in sorted(find_secrets(text), key=lambda found: found[0][0]):
        if start >= done:
            pieces += [text[done:start], f"[redacted:{name}]"]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
