"""Finding credentials in text.

Each pattern starts with a literal, which `re` scans for thirty times faster than for a word
boundary, and is compiled only once a text holds the rule's `hint`. Repeats are bounded or cannot
restart inside themselves, so that time stays linear.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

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


def _token(name: str, prefix: str, rest: str, example_rest: str) -> Rule:
    start = re.escape(prefix)
    return Rule(name, prefix, rf"{start}(?<![A-Za-z0-9]{start}){rest}", prefix + example_rest)


_PLACEHOLDER = (
    r"(?i)[$%<{\[(*.…&#]*$|\$[{(]|\$[a-z_]+\d?$|[<{\[(]|%[a-z_(]|(?:your|my)[-_ ]|x{4}"
    r"|\*{3}|.*\.\.\.$"
    r"|(?:none|null|nil|true|false|undefined|required|optional|redacted|example|placeholder"
    r"|pass(?:word)?|secret|token|str|string|text)$|[\d.]+e-\d+$|0\.\d+$"
)
_VARIABLE = r"[A-Z]+(?:_[A-Z0-9]+)+|[A-Za-z_$]+\d?(?:(?:\??\.|::|->)[A-Za-z_$]+\d{0,2})+!?"
_WORDS = r"_*[a-zA-Z][a-z]*+(?:[A-Z][a-z]{2,}+|[A-Z]{2,4}$|_[a-zA-Z]++)*+(?:_?[vV]?\d{1,2})?"
_TYPE_NAME = r"(?:[A-Z]{0,2}[a-z]{2,}+\d{0,3}+){1,6}[A-Z]?[a-z]{3,}"
_PATH = r"(?:~|\.{1,2})?/[\w.-]+/[\w./-]*|[a-z]+://.*"


def _value(text: str, match: re.Match[str]) -> str:
    return text[slice(*match.span("secret"))]


def _is_literal(text: str, match: re.Match[str]) -> bool:
    value = _value(text, match)
    return not (re.match(_PLACEHOLDER, value) or re.fullmatch(_VARIABLE, value))


def _looks_random(text: str, match: re.Match[str]) -> bool:
    value = _value(text, match)
    has_digit = any(character.isdigit() for character in value)
    return _is_literal(text, match) and (has_digit or not re.fullmatch(r"[A-Z]?[a-z_./-]+", value))


def _is_assigned_secret(text: str, match: re.Match[str]) -> bool:
    """Tell a credential from the code that passes one around."""
    value = _value(text, match)
    is_password = match[0].startswith(("pass", "_p"))
    if len(value) < (4 if is_password else 8) or not _is_literal(text, match):
        return False
    if re.fullmatch(_PATH, value) and not (re.search("[A-Z]", value) and re.search(r"\d", value)):
        return False
    if match["quote"]:
        is_label = text[match.start()].isupper() and value.istitle() and value.isalpha()
        if is_label and text[match.start() + 1].islower():
            return False
        if " " in value:
            return is_password and "pass" not in value.lower() and value == value.strip()
        return is_password or len(value) >= 16 or not re.fullmatch(r"[A-Za-z_-]+", value)
    if text[match.end() : match.end() + 1] in ("(", "["):
        return False
    if match["operator"] == "=" and text[match.start() : match.start("operator")].isupper():
        return is_password or not value.isdigit()
    if value.isdigit():
        return is_password
    is_shouted = text[match.start() : match.start("operator")].isupper()
    if is_shouted and match["operator"] == ": " and value.isalnum() and value.islower():
        return True
    if re.search(r"\d", value) and re.fullmatch(_TYPE_NAME, value) and len(value) < 24:
        return False
    if re.fullmatch(_WORDS, value):
        one_word = "_" not in value and not re.search("(?i)pass|secret|token|key", value)
        if is_password:
            return one_word and (value[-1].isdigit() or (len(value) >= 12 and value.islower()))
        return one_word and len(value) >= 20 and value.islower()
    return is_password or not re.fullmatch(r"[a-z-]{,19}", value)


def _assignment(hint: str, name_end: str, example_name: str) -> Rule:
    pattern = (
        rf"{name_end}(?:_(?:base|value|prod|dev|test|live|\d))?(?:\\?[\"'`])?\]?"
        r"(?P<operator>[ \t]{0,20}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,20})(?P<quote>\\?[\"'`])?"
        r"(?P<secret>(?(quote)[^\"'`\\\n]{4,2000}+(?=\\?[\"'`])|[^\s\"'`\\,;()\[\]{}<>]{4,2000}+))"
    )
    example = f"{example_name}={_FILLER}"
    return Rule("secret-assignment", hint, pattern, example, True, _is_assigned_secret)


def _is_environment_secret(text: str, match: re.Match[str]) -> bool:
    """`NAME=value` as in a .env file, where a value runs to the next space."""
    value = _value(text, match)
    if match[0].startswith("_KEY") and not (len(value) >= 16 and re.search(r"\d", value)):
        return False
    is_call = re.match(r"[A-Za-z_.]+[(\[]", value)
    return _is_literal(text, match) and not is_call and not re.fullmatch(_PATH, value)


_FILLER = "q7Zk" * 6
_KEY_KINDS = (
    *("api", "access", "secret", "private", "auth", "signing", "encryption", "master"),
    *("account", "license", "app", "client", "service", "subscription"),
)
_KEY_NAME = "key(?:{})".format(
    "|".join(f"(?<={kind}key)|(?<={kind}[_-]key)" for kind in _KEY_KINDS)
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
    Rule(
        "stripe-key",
        "k_",
        r"k_(?<=\b[sr]k_)(?:live|test)_(?P<secret>[A-Za-z0-9]{16,})",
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
    Rule(
        "jwt",
        "eyJ",
        r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
        ".".join(["eyJ" + _FILLER] * 3),
    ),
    Rule(
        "bearer-token",
        "bearer ",
        r"bearer {1,4}(?P<secret>[a-z0-9._~+/-]{11,}[a-z0-9_~+/-]=*)",
        "Authorization: Bearer " + _FILLER,
        True,
        _looks_random,
    ),
    Rule(
        "authorization-header",
        "authorization",
        r"authorization[\"':=\\ ]{1,8}(?:basic|token) (?P<secret>[a-z0-9._~+/-]{8,}=*)",
        "Authorization: Basic " + _FILLER,
        True,
        _looks_random,
    ),
    Rule(
        "url-password",
        "://",
        r"://[^\s:/@\"'\[]{0,100}:(?!\d{1,5}/|/)(?P<secret>[^\s\"']{1,200})@(?=[\w\[])",
        f"postgres://app:{_FILLER}@db.example/shop",
        False,
        _is_literal,
    ),
    Rule(
        "secret-option",
        "--",
        r"--(?:password|token|api-key|secret) (?P<secret>[^\s\"'`\\-][^\s\"'`\\]{6,2000})",
        "deploy --token " + _FILLER,
        False,
        _looks_random,
    ),
    Rule(
        "stated-password",
        "password is",
        r"password is:? [\"'`]?(?P<secret>(?=\S{0,60}\d)[^\s\"'`]{5,200}[^\s\"'`.,])",
        "the password is " + _FILLER,
        True,
        _is_literal,
    ),
    Rule(
        "url-token",
        "://",
        r"://(?P<secret>[\w-]{20,200})@(?=\w)",
        f"https://{_FILLER}@git.example/app",
        confirm=_looks_random,
    ),
    Rule(
        "curl-password",
        "curl ",
        r"curl [^\n]{0,300}?(?<= )(?:-u|--user) [\"']?[^\s:]{1,100}:(?P<secret>[^\s\"']{4,200})",
        f"curl -s -u admin:{_FILLER} example.com",
        confirm=_is_literal,
    ),
    Rule(
        "mysql-password",
        "mysql",
        r"mysql\w{0,8} [^\n]{0,200}?(?<= )-p[\"']?(?P<secret>[^\s\"']{4,200})",
        f"mysql -u root -p{_FILLER}",
        confirm=_is_literal,
    ),
    Rule(
        "aws-secret",
        "_access_key ",
        r"secret_access_key (?P<secret>[A-Za-z0-9/+]{20,})",
        f"aws configure set aws_secret_access_key {_FILLER}",
    ),
    Rule(
        "xml-password",
        "<password>",
        r"<password>(?P<secret>[^<\s]{4,200})</",
        f"<password>{_FILLER}</password>",
        confirm=_is_literal,
    ),
    *(
        Rule(
            "secret-assignment",
            name,
            rf"{name}[\"']?(?P<secret>[^\s\"'`]{{5,2000}}[^\s\"'`,;.)])",
            f"APP_{name.lstrip('_')}{_FILLER}",
            confirm=_is_environment_secret,
        )
        for name in ("PASSWORD=", "_KEY=")
    ),
    _assignment("pass", r"pass(?:word|wd|phrase|(?<=_pass))", "DB_PASSWORD"),
    _assignment("_pwd", "_pwd", "MYSQL_PWD"),
    _assignment("secret", "secret", "client_secret"),
    _assignment("token", "token", "AUTH_TOKEN"),
    _assignment("key", _KEY_NAME, "apiKey"),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.DOTALL)


def find_secrets(text: str) -> Iterator[tuple[Span, str]]:
    """Each credential's place and the name of its rule. Places can overlap."""
    # This one letter grows when lowered, which would shift every later offset.
    lowered = text.replace("İ", "I").lower()
    for name, hint, pattern, _, any_case, confirm in RULES:
        subject = lowered if any_case else text
        if hint not in subject:
            continue
        compiled = _compiled(pattern)
        for match in compiled.finditer(subject):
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
