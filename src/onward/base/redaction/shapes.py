"""Credentials that are known by their own shape, or by the syntax around them.

Nearly every pattern starts with a literal, which `re` scans for thirty times faster than for a word
boundary, and is compiled only once a text holds the rule's `hint`. Repeats are bounded or cannot
restart inside themselves, so that time stays linear.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from onward.base.redaction.values import Found, is_chosen, is_literal, is_passphrase, looks_random


class Rule(NamedTuple):
    name: str
    hint: str
    pattern: str
    """The secret is the group `secret`, or else the whole match."""
    example: str
    any_case: bool = False
    """Whether `hint` and `pattern` are matched against the text in lower case."""
    confirm: Callable[[str], bool] | None = None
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


_FILLER = "q7Zk" * 6
RULES = (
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
    _token("vault-token", "hvs.", r"(?![a-z_]{12})[\w-]{24,}", _FILLER),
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
        r"authorization[\"':=\\ ]{1,8}(?:basic|token|apikey|api-key|key|bot|ssws|negotiate|ntlm) "
        r"(?P<secret>[a-z0-9._~+/-]{8,}=*)",
        "Authorization: Basic " + _FILLER,
        True,
        looks_random,
    ),
    Rule(
        "url-password",
        "://",
        r"://[^\s:/\"'\[]{0,100}:(?!\d{1,5}[/,]|/)(?P<secret>[^\s\"']{1,200})@(?=[\w\[])",
        f"postgres://app:{_FILLER}@db.example/shop",
        False,
        is_literal,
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
        "quoted-password",
        "identified ",
        r"identified (?:with \w{1,40} )?by '(?P<secret>[^\s']{4,200})'",
        f"CREATE USER app IDENTIFIED BY '{_FILLER}'",
        True,
        lambda value: looks_random(value) or is_passphrase(value),
    ),
    Rule(
        "netrc-password",
        "password",
        r"machine \S{1,100}\s{1,9}login \S{1,100}\s{1,9}password (?P<secret>[^\s\"']{4,200})",
        f"machine example.com login me password {_FILLER}",
        True,
        is_literal,
    ),
    Rule(
        "url-password",
        "@tcp(",
        r":(?<=\w:)(?P<secret>[^\s\"':\]]{4,100})@tcp\(",
        f"app:{_FILLER}@tcp(db:3306)/shop",
        confirm=is_literal,
    ),
    Rule(
        "pgpass-password",
        ":",
        r":(?:\d{4,5}|(?<=[\w*]:)\*):[A-Za-z_*][\w*-]{0,62}:[A-Za-z_*][\w@.*-]{0,62}:"
        r"(?P<secret>[^\s\"'`:]{6,200}+)(?!:)",
        "db:5432:shop:app:" + _FILLER,
        confirm=is_chosen,
    ),
    # It starts with the bot's number in base64.
    *(
        _token(
            "discord-token",
            prefix,
            r"[A-Za-z0-9]{22,25}+\.[\w-]{6}\.[\w-]{27,40}",
            f"{_FILLER}.q7Zkq7.{_FILLER}q7Zkq7",
        )
        for prefix in ("MT", "Nj", "Nz", "OD", "OT")
    ),
)
HINTS = {rule.hint for rule in RULES}
_LONG_HINTS = {rule.hint for rule in RULES if rule.is_long}
_SHORT_RULES = [(at, rule) for at, rule in enumerate(RULES) if not rule.is_long]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.DOTALL)


@cache
def _long_rules(hint: str) -> list[int]:
    return [at for at, rule in enumerate(RULES) if rule.is_long and rule.hint == hint]


def find(text: str, lowered: str, near: str, hints: set[str]) -> Iterator[Found]:
    """`near` is the parts of the text that could be tokens."""
    hinted = [at for at, rule in _SHORT_RULES if rule.hint in (hints if rule.any_case else text)]
    if near:
        hinted += [at for hint in hints & _LONG_HINTS if hint in near for at in _long_rules(hint)]
    # The earlier of two rules names a secret.
    for position in sorted(hinted):
        name, _, pattern, _, any_case, confirm, _ = RULES[position]
        compiled = _compiled(pattern)
        for match in compiled.finditer(lowered if any_case else text):
            start, end = match.span(compiled.groupindex.get("secret", 0))
            if confirm is None or confirm(text[start:end]):
                yield (start, end), name
