"""How to add optional packages. Onward is in no package index, so its bare name is never given."""

import os
import shlex
import sys
from importlib.util import find_spec

_MODULE_OF_EXTRA = {"hub": "psycopg", "semantic": "tokenizers", "window": "webview"}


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
    return f'In your clone of Onward, run `{installer} ".[{",".join(extras)}]"`.'
