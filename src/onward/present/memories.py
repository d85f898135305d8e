"""What a memory says."""

from collections.abc import Callable

from onward.base import times
from onward.base.text import one_line
from onward.memory.memories import Memory
from onward.present.facts import Fact, stated

NOT_CHOSEN = "conflict, not chosen"


def own_title(memory: Memory) -> str:
    """Empty if the title is only the start of the text."""
    first_line = memory.content.partition("\n")[0].lstrip("# ")
    is_cut = memory.title.endswith("…")
    start = one_line(first_line, len(first_line) + 1)
    is_derived = start.startswith(memory.title[:-1]) if is_cut else start == memory.title
    return "" if is_derived else memory.title


def text(memory: Memory) -> str:
    """The content, after its title unless it starts with that."""
    is_repeated = memory.content.lstrip("# ").startswith(memory.title.removesuffix("…"))
    return memory.content if is_repeated else f"{memory.title}: {memory.content}"


def status(value: str | None) -> Fact | None:
    return Fact(value, tone="state") if value and value != "active" else None


def origin(value: str | None) -> Fact | None:
    return Fact("from the repository", tone="label") if value == "repository" else None


def staleness(files: list[str]) -> Fact | None:
    return Fact("stale: {} changed", files, "warning") if files else None


def taker(memory: Memory, short: Callable[[str], str]) -> Fact | None:
    if not (name := memory.taken_by):
        return None
    since = times.ago(times.from_log(memory.taken_at or memory.updated_at) or 0)
    return Fact(f"taken by {{}} {since}", [short(name) if ":" in name else name])


def remarks(memory: Memory) -> list[Fact]:
    """Where it holds, and any reason to doubt it."""
    return stated(
        memory.project is None and Fact("global", tone="label"),
        origin(memory.origin),
        staleness(memory.stale_files),
        memory.conflict and Fact("conflict: edited on two machines", tone="warning"),
    )
