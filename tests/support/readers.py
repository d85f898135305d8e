"""Checks that hold for every agent's reader."""

import copy
import json
from collections import Counter

from onward import Onward
from onward.agents.registry import agent_named
from onward.base.errors import OnwardError

SECRET = "gh" + "p_" + "a1B2c3D4e5" * 3 + "f6G7h8"
BRIEF = "# Onward brief: app\n## Unfinished work: codex:abc\nwalrus\n(End of Onward brief.)"
_WRONG_VALUES = (None, True, -1, 1e300, "", "\ud83d", [], [None, [1]], {"text": {"a": 1}})


def assert_slices_equal_the_whole(log, folder, step=97):
    data = log.path.read_bytes()

    def read(home, ends):
        with Onward(folder / home) as onward:
            for end in ends:
                log.path.write_bytes(data[:end])
                onward.ingest(log.path, agent=log.ref.partition(":")[0])
            sessions = onward.sessions(subagents=True).items
            shown = [onward.show(each.ref, tools=True, limit=1000) for each in sessions]
            return sessions, shown, onward.context(log.ref).handoff

    assert read("sliced", [*range(1, len(data), step), len(data)]) == read("whole", [len(data)])


def spoiled(value):
    """Copies of a JSON value, each with one part of it replaced by a wrong one."""
    yield from _WRONG_VALUES
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        for part in spoiled(value[key]):
            changed = copy.copy(value)
            changed[key] = part
            yield changed


def assert_any_shape_is_survived(agent, path, variants, words):
    """Reads each text, and then on from its bookmark, which must hold only what can be restored.

    Each text has one wrong value, which may cost the record that it is in but not the others.
    """
    outcomes = Counter()
    for text in variants:
        path.write_text(text, encoding="utf-8")
        try:
            batches = list(agent_named(agent).read(str(path), None))
        except OnwardError:
            outcomes["refused"] += 1
            continue
        path.write_text(f"{text}\n\n", encoding="utf-8")
        list(agent_named(agent).read(str(path), batches[-1].bookmark))
        read = [each.text for b in batches for update in b.updates for each in update.messages]
        outcomes["whole" if set(words) <= set(read) else "part" if read else "nothing"] += 1
    assert outcomes["whole"] > outcomes.total() / 2, outcomes
    assert outcomes["refused"] + outcomes["nothing"] < outcomes.total() / 10, outcomes


def spoiled_lines(log):
    lines = log.path.read_text(encoding="utf-8").splitlines()
    for index, line in enumerate(lines):
        for record in spoiled(json.loads(line)):
            yield "\n".join([*lines[:index], json.dumps(record), *lines[index + 1 :]])


def plan_of(handoff):
    return [(each.step, each.status) for each in handoff.plan]
