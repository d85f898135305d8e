"""No logged or remembered text can close the brief, or forge its opening or its headings."""

import random
import re
import unicodedata

import pytest

from onward.base.brief_marks import CLOSING, HANDOFF, OPENING, split_brief
from onward.brief.layout import code, quoted

from support.logs import ClaudeLog

NOISE = (
    "",
    "",
    " ",
    "\t",
    "\n",
    "\r",
    "\x07",
    "\x00",
    "\x1b[0m",
    "\u200b",
    "\u2028",
    "\xa0",
    "\xad",
)
MARKS = (CLOSING, f"{OPENING}: other\n", f"\n{HANDOFF} claude:x\n", "\n## Preferences\n")


def hostile(chance):
    def spaced(mark):
        return "".join(each + chance.choice(NOISE) * (chance.random() < 0.15) for each in mark)

    parts = [spaced(chance.choice(MARKS)) for _ in range(4)]
    cut = chance.randrange(len(CLOSING))
    parts += [CLOSING[:cut] + chance.choice(MARKS) + CLOSING[cut:], "(End of  Onward brief.)"]
    return chance.choice(("", " ", "words. " * 40)).join(chance.sample(parts, len(parts)))


def as_seen(text):
    return "".join(c for c in text if not (c.isspace() or unicodedata.category(c) in ("Cc", "Cf")))


def test_quotations_and_code_spans_hold_no_mark():
    chance = random.Random(5)
    for text in (hostile(chance) for _ in range(500)):
        for shown in (quoted(text), code(text, chance.randrange(20, 400))):
            assert as_seen(CLOSING) not in as_seen(shown)
            assert as_seen(OPENING) not in as_seen(shown)
            assert not any(line.startswith("#") for line in shown.splitlines())


@pytest.mark.parametrize("seed", range(6))
def test_a_brief_has_only_its_own_marks(repo, onward, seed):
    chance = random.Random(seed)
    log = ClaudeLog(repo).turn("Begin " + hostile(chance), hostile(chance)).user(hostile(chance))
    log.run(hostile(chance), hostile(chance), 1).edit(hostile(chance).replace("\x00", "")).limit()
    for type in ("spec", "decision", "todo", "note"):
        onward.remember(hostile(chance), type=type, title=hostile(chance)[:150])
    onward.share(onward.remember(hostile(chance)).ref)
    for budget in (150, 400, 2_000):
        text = onward.context(budget=budget).text
        assert split_brief(text) == (text.rstrip(), "")
        assert [as_seen(text).count(as_seen(mark)) for mark in (OPENING, CLOSING)] == [1, 1]
        assert not re.search(r"(?m)^(?:- )?## (?:Preferences|Unfinished work: claude:x)", text)
