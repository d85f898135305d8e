"""A thread can go on in a new rollout, `rollout-TIME-ID_OTHER.jsonl`, which has only new turns."""

import os

from onward.agents.contract import walk
from onward.base import paths

_FOLDERS = ("sessions", "archived_sessions")


def codex_home(rollout: str) -> str | None:
    above = paths.upwards(paths.normal(rollout))
    return next((os.path.dirname(it) for it in above if os.path.basename(it) in _FOLDERS), None)


def _stem(path: str) -> str:
    return os.path.basename(path).removesuffix(".zst").removesuffix(".jsonl")


def own_id(rollout: str, thread: str) -> str:
    """The id by which a later rollout names this one as its base."""
    return _stem(rollout).partition(f"{thread}_")[2] or thread


def earlier_rollouts(rollout: str, thread: str) -> list[str]:
    """The thread's rollouts before this one, oldest first."""
    home = codex_home(rollout)
    folders = [os.path.join(home, it) for it in _FOLDERS] if home else [os.path.dirname(rollout)]

    def is_earlier(name: str) -> bool:
        is_rollout = name.endswith((".jsonl", ".jsonl.zst"))
        return is_rollout and f"-{thread}" in name and _stem(name) < _stem(rollout)

    found = {_stem(path): path for it in folders for path in walk(it, is_earlier, depth=4)}
    return [found[stem] for stem in sorted(found)]
