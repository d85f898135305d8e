"""The host that an alias in `~/.ssh/config` stands for.

The file is read here, since `ssh -G` runs the commands of `Match exec` and would slow every hook.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

_SETTING = r"(?im)^[ \t]*+(host|hostname|match|include)[ \t=]++([^#\n]*)"
_DEEPEST_INCLUDE = 4
# Where the large forges answer on port 443.
_SECOND_DOOR = r"^(?:alt)?ssh\.(?=(?:github\.com|gitlab\.com|bitbucket\.org)$)"


def real_host(alias: str) -> str:
    """A real name that is only routed elsewhere stays, as it does in clones made over HTTPS."""
    alias = alias.lower()
    target = next(_host_names(alias, os.path.expanduser("~/.ssh/config")), alias)
    target = re.sub(_SECOND_DOOR, "", target.lower().replace("%h", alias))
    is_address = "." not in target or re.fullmatch(r"[\d.]+", target)
    is_route = "." in alias and (is_address or target.endswith(f".{alias}"))
    return alias if is_route or not re.fullmatch(r"[\w.-]+", target) else target


def _host_names(alias: str, path: str, depth: int = 0) -> Iterator[str]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            settings = re.findall(_SETTING, file.read())
    except OSError:
        return
    applies = True
    for keyword, value in settings:
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', value)]
        match keyword.lower():
            case "host":
                applies = _matches(alias, words)
            case "match":
                by_name = len(words) == 2 and words[0].lower() in ("host", "originalhost")
                applies = by_name and _matches(alias, words[1].split(","))
            case "hostname" if applies:
                yield from words[:1]
            case "include" if applies and depth < _DEEPEST_INCLUDE:
                for included in _files(words):
                    yield from _host_names(alias, included, depth + 1)


def _matches(alias: str, patterns: list[str]) -> bool:
    found = [each for each in patterns if fnmatchcase(alias, each.lower().removeprefix("!"))]
    return bool(found) and not any(each.startswith("!") for each in found)


def _files(patterns: list[str]) -> Iterator[str]:
    from glob import glob

    folder = os.path.expanduser("~/.ssh")
    for pattern in patterns:
        found = sorted(glob(os.path.expanduser(pattern), root_dir=folder))
        yield from filter(os.path.isfile, (os.path.join(folder, each) for each in found))
