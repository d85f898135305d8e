"""Made-up credentials in the places where real ones turn up. Each is drawn at run time."""

import json
import random
import re
import string
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.forms import FORMS
from benchmarks.held_out_forms import HELD_OUT

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "_-",
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "U": string.ascii_uppercase + "234567",
    "d": string.digits,
    "l": string.ascii_lowercase,
    "p": string.ascii_letters + string.digits + "!#%^*-_+",
}
# `<a36>` is 36 characters of the alphabet `a`. The shapes are approximate.
TOKENS = {
    "Anthropic": "sk-ant-api03-<u93>AA",
    "OpenAI": "sk-proj-<u120>",
    "OpenRouter": "sk-or-v1-<h64>",
    "DeepSeek": "sk-<h32>",
    "GitHub": "ghp_<a36>",
    "GitHub, fine-grained": "github_pat_<a22>_<a59>",
    "GitLab": "glpat-<u20>",
    "GitLab runner": "glrt-<u20>",
    "AWS key id": "AKIA<U16>",
    "Google key": "AIza<u35>",
    "Google access": "ya29.<u120>",
    "Google refresh": "1//0<u100>",
    "Slack": "xoxb-<d12>-<d13>-<a24>",
    "Slack webhook": "https://hooks.slack.com/services/T<U8>/B<U10>/<a24>",
    "Discord webhook": "https://discord.com/api/webhooks/123456789012345678/<u68>",
    "Discord bot": "MT<a24>.<u6>.<u38>",
    "Telegram bot": "1234567890:AA<u33>",
    "Stripe": "sk_live_<a99>",
    "npm": "npm_<a36>",
    "PyPI": "pypi-AgE<u150>",
    "RubyGems": "rubygems_<h48>",
    "Docker Hub": "dckr_pat_<u27>",
    "Hugging Face": "hf_<a34>",
    "Groq": "gsk_<a52>",
    "Perplexity": "pplx-<a48>",
    "Replicate": "r8_<a37>",
    "NVIDIA": "nvapi-<u64>",
    "LangSmith": "lsv2_pt_<h32>_<h10>",
    "Pinecone": "pcsk_<a6>_<a63>",
    "Tavily": "tvly-dev-<a32>",
    "SendGrid": "SG.<u22>.<u43>",
    "Mailchimp": "<h32>-us14",
    "Twilio": "SK<h32>",
    "Vault": "hvs.<u90>",
    "Doppler": "dp.pt.<a43>",
    "Terraform": "<a14>.atlasv1.<a67>",
    "Tailscale": "tskey-auth-<a12>-<a32>",
    "Supabase": "sbp_<h40>",
    "Supabase secret": "sb_secret_<u31>",
    "Netlify": "nfp_<a36>",
    "Shopify": "shpat_<h32>",
    "Databricks": "dapi<h32>",
    "Linear": "lin_api_<a40>",
    "Notion": "ntn_<d11><a35>",
    "Atlassian": "ATATT3<u180>=<U8>",
    "Sentry": "sntryu_<h64>",
    "Grafana": "glsa_<a32>_<h8>",
    "Postman": "PMAK-<h24>-<h34>",
    "Figma": "figd_<u40>",
    "Azure client": "<a3>8Q~<u34>",
    "JWT": "eyJ<u33>.eyJ<u80>.<u43>",
    "PEM key": "-----BEGIN " + "PRIVATE KEY-----\n<b64>\n<b64>\n<b40>\n-----END PRIVATE KEY-----",
}
KEYS = {"hex": "<h32>", "base64": "<b40>", "letters": "<a32>", "UUID": "<h8>-<h4>-<h4>-<h4>-<h12>"}
PASSWORDS = {
    "generated": "<p16>",
    "letters": "<a12>",
    "chosen": "S<l6><d4>!",
    "words": "<l5>-<l6>-<l5>",
}

ANYWHERE = (
    "§",
    "Here it is: §. Use it for staging.",
    "run with `§` please",
    "export UPSTREAM=§",
    'client = Client("§")',
    "| staging | § |",
    "    12→§",
    "\x1b[32m§\x1b[0m",
    "JSON:first line\n§\nlast line",
    "https://example.com/?next=%2Fa%3Fk%3D§",
)
NAMED_KEYS = (
    "SERVICE_API_KEY=§",
    'export AUTH_TOKEN="§"',
    "MISTRAL_KEY=§",
    '{"apiKey": "§"}',
    'JSON:{"client_secret": "§"}',
    "  access_token: §",
    "aws_secret_access_key = §",
    "const token: string = '§';",
    'curl -H "Authorization: Bearer §" example.com',
    'curl -H "Authorization: §" example.com',
    "X-Api-Key: §",
    "Cookie: theme=dark; sessionid=§",
    "https://example.com/v1?key=§&q=1",
    "https://a.blob.example/c?sv=2024-01-01&sig=§",
    "deploy --token §",
    "deploy --client-secret §",
    "//registry.example/:_authToken=§",
    '{"auths": {"registry.example": {"auth": "§"}}}',
    "AccountName=shop;AccountKey=§;EndpointSuffix=example",
    "- name: API_TOKEN\n  value: §",
    'os.getenv("API_KEY", "§")',
    "ENV API_KEY §",
    "<apiKey>§</apiKey>",
    "my api key is §",
    "**API key:** `§`",
    "gh secret set DEPLOY --body §",
)
NAMED_PASSWORDS = (
    "DB_PASSWORD=§",
    "PGPASSWORD=§ psql -h db",
    "  password: §",
    '{"password": "§"}',
    "connect(user='app', password='§')",
    "postgres://app:§@db.example/shop",
    "Server=db;User Id=sa;Password=§;",
    "Server=db;Uid=sa;Pwd=§;",
    "mysql -u root -p§ shop",
    "curl -u admin:§ example.com",
    "docker login -u me -p § registry.example",
    "sshpass -p '§' ssh host",
    "redis-cli -h cache -a § ping",
    "CREATE USER app WITH PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
    "machine example.com login me password §",
    "define('DB_PASSWORD', '§');",
    "<password>§</password>",
    "the password is §",
    "db.example:5432:shop:app:§",
    "log in as admin / §",
)
GROUPS = {
    "Providers' tokens, anywhere": (TOKENS, ANYWHERE),
    "Keys with no prefix, beside a name": (KEYS, NAMED_KEYS),
    "Passwords, in settings and commands": (PASSWORDS, NAMED_PASSWORDS),
    "Keys and passwords with nothing to mark them": (KEYS | PASSWORDS, ANYWHERE[:3]),
}
SETS = {"Forms held out": HELD_OUT, "Forms that the rules were tuned on": FORMS}
_MARKS = {"§": PASSWORDS, "¤": KEYS, "¶": {"PEM": "<b64>"}}


class Planted(NamedTuple):
    group: str
    kind: str
    setting: str
    text: str
    secret: str


def planted(seed: int, each: int) -> Iterator[Planted]:
    chance = random.Random(seed)

    def drawn(slot: re.Match[str]) -> str:
        return "".join(chance.choices(_ALPHABETS[slot[1]], k=int(slot[2])))

    for group, (kinds, settings) in GROUPS.items():
        for kind, shape in kinds.items():
            for setting in settings * each:
                whole = re.sub(r"<(\w)(\d+)>", drawn, shape)
                text = setting.removeprefix("JSON:").replace("§", whole)
                text = json.dumps(text) if setting.startswith("JSON:") else text
                # What every credential of the kind has in common is no secret.
                after = len(shape) - shape.rindex(">") - 1
                yield Planted(
                    group, kind, setting, text, whole[shape.index("<") : len(whole) - after]
                )
    for name, forms in SETS.items():
        for form in forms * each:
            mark = next(mark for mark in _MARKS if mark in form)
            for kind, shape in _MARKS[mark].items():
                secret = re.sub(r"<(\w)(\d+)>", drawn, shape)
                text = form.replace(mark, secret)
                yield Planted(name, kind, form, text, secret)
