"""How to add optional packages. Onward is in no package index, so its bare name is never given."""

import json
import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

_MODULE_OF_EXTRA = {"hub": "psycopg", "semantic": "tokenizers", "window": "webview"}
_INSTALLED_IN = Path(__file__).parents[2]


def how_to_add(extra: str) -> str:
    """A sentence with the command of the installer in use, which keeps the other extras."""
    extras = [name for name, its in _MODULE_OF_EXTRA.items() if name == extra or find_spec(its)]
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        installer = "pipx install --force"
    elif os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml")):
        installer = "uv tool install --force"
    else:
        python = sys.executable if os.name == "nt" else shlex.quote(sys.executable)
        has_pip = find_spec("pip")
        installer = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
    wanted = f"[{','.join(extras)}]"
    if url := _source_url():
        requirement = f"onward{wanted} @ {url}"
        quoted = f'"{requirement}"' if os.name == "nt" else shlex.quote(requirement)
        return f"Run `{installer} {quoted}`."
    return f'In your clone of Onward, run `{installer} ".{wanted}"`.'


def _source_url() -> str | None:
    """The repository or wheel that the installer recorded (PEP 610). None for a folder."""
    for record in _INSTALLED_IN.glob("onward-*.dist-info/direct_url.json"):
        source = json.loads(record.read_bytes())
        if vcs := source.get("vcs_info"):
            revision = vcs.get("requested_revision")
            return f"{vcs['vcs']}+{source['url']}" + (f"@{revision}" if revision else "")
        if "archive_info" in source:
            return str(source["url"])
    return None
