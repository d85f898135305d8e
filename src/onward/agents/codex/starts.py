"""Codex can run the start hook twice for one prompt, and keeps both replies."""

import zlib

from onward.agents.hook_events import Event
from onward.base.brief_marks import CLOSING
from onward.home.hook_state import HookState

_SAME_START_SECONDS = 10


def unheard(brief: str, event: Event, state: HookState) -> str:
    """Without the sections that this session was given by another start a moment ago."""
    opening, *sections = brief.removesuffix(f"{CLOSING}\n").split("\n## ")
    marks = [f"{zlib.crc32(each.strip().encode()):08x}" for each in sections]
    note = " ".join([event.source, *marks])
    earlier, *heard = state.swap_note(event.ref, note, _SAME_START_SECONDS).split(" ")
    # A compaction drops what came before it, unless both are part of one resumption.
    if not heard or (event.source == "compact" and earlier != "resume"):
        return brief
    new = [each for each, mark in zip(sections, marks, strict=True) if mark not in heard]
    return "\n## ".join([opening, *new]).rstrip() + f"\n\n{CLOSING}\n" if new else ""
