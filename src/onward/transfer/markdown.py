"""Exports for reading."""

from collections.abc import Iterator

from onward.agents.registry import label
from onward.base import times
from onward.history.portable import PortableSession
from onward.memory.vocabulary import TYPES
from onward.recall.layout import inert, listed, quoted
from onward.recall.memories import Memory

_HEADINGS = {"progress": "Progress"}


def memories_as_markdown(memories: list[Memory]) -> Iterator[str]:
    for project in sorted({each.project for each in memories}, key=lambda name: (not name, name)):
        yield f"# {inert(project or 'Every project')}\n\n"
        for type in TYPES:
            if its := [each for each in memories if (each.project, each.type) == (project, type)]:
                yield f"## {_HEADINGS.get(type, type.title() + 's')}\n\n"
                yield from map(_memory, its)


def _memory(memory: Memory) -> str:
    facts = [
        f"`{memory.ref}`",
        memory.status.replace("_", " "),
        f"importance {memory.importance}",
        memory.updated_at[:10],
        memory.tags and f"tags {listed(memory.tags, 20)}",
        memory.superseded_by and f"replaced by `{memory.superseded_by}`",
        memory.stale and f"**stale**: {listed(memory.stale_files, 20)} changed",
    ]
    about = ", ".join(str(fact) for fact in facts if fact)
    return f"### {inert(memory.title)}\n\n{about}\n\n{quoted(memory.content)}\n\n"


def session_as_markdown(session: PortableSession) -> Iterator[str]:
    agent = label(session.agent)
    yield f"# {inert(session.title or 'Untitled session')}\n\n"
    yield f"`{session.agent}:{inert(session.native_id)}`, {times.local(session.started_at)}\n\n"
    for message in session.messages:
        if message.role in ("user", "assistant") and message.number > session.inherited:
            yield f"**{'User' if message.role == 'user' else agent}**\n\n{quoted(message.text)}\n\n"
