"""What a memory says."""

from collections.abc import Callable

from onward.base import times
from onward.base.text import one_line
from onward.memory.memories import Memory
from onward.memory.vocabulary import file_fates
from onward.present.facts import Fact, stated
from onward.search.hits import Hit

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


def staleness(found: Memory | Hit) -> list[Fact]:
    fates = file_fates(found.stale_files, found.deleted_files)
    return [Fact(f"stale: {{}} {fate}", files, "warning") for files, fate in fates]


def what_happened(memory: Memory) -> str:
    """To the files of a stale one."""
    fates = file_fates(memory.stale_files, memory.deleted_files)
    return "; ".join(f"{', '.join(files)} {fate}" for files, fate in fates)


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
        *staleness(memory),
        memory.conflict and Fact("conflict: edited on two machines", tone="warning"),
    )
