"""Briefs and search results, to the letter. `make golden` rewrites them: read its diff."""

import itertools
import re
import time
from pathlib import Path

import pytest

from onward import Onward

from .scenes import NOW, SCENES, Stage
from support.repos import make_repo

EXPECTED = Path(__file__).with_name("expected")
BUDGETS = (120, 300, 1_000)


@pytest.fixture
def stage(user_home, monkeypatch):
    """With a clock that is the same in every run."""
    ticks = itertools.count(round(NOW.timestamp()) * 10**9, 10**5)
    monkeypatch.setattr(time, "time_ns", lambda: next(ticks))
    repo = make_repo(user_home / "shop", "git@example.com:team/shop.git")
    with Onward(cwd=repo, catch_up_seconds=60) as onward:
        yield Stage(onward, repo)


def seen(onward, queries):
    for budget in BUDGETS:
        yield f"===== context --budget {budget}\n{onward.context(budget=budget).text}"
    for query in queries:
        yield f"===== search {query}"
        for hit in onward.search(query, keyword=True, limit=6).items:
            yield f"{onward.short_ref(hit.ref)} {hit.kind}: {hit.snippet}"
        yield ""


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.__name__)
def test_the_brief_and_the_hits_are_as_recorded(stage, scene, request):
    text = "\n".join(seen(stage.onward, scene(stage)))
    for number, ref in enumerate(dict.fromkeys(re.findall(r"\bm-[0-9a-f]{8}", text)), 1):
        text = text.replace(ref, f"m-{number:08}")
    file = EXPECTED / f"{scene.__name__}.txt"
    if request.config.getoption("--rewrite-golden"):
        file.write_bytes(text.encode())
    assert text == file.read_text(encoding="utf-8")
