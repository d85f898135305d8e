"""Exports for reading."""

from collections.abc import Iterator

from onward.agents.registry import label
from onward.base import times
from onward.brief.layout import code, listed
from onward.history.records import PortableSession, dump
from onward.history.sessions import Sessions
from onward.memory.memories import Memory
from onward.memory.vocabulary import TYPES
from onward.portable.inert_markdown import phrase, quotation

_HEADINGS = {"progress": "Progress"}


def memories_as_markdown(memories: list[Memory]) -> Iterator[str]:
    for project in sorted({each.project for each in memories}, key=lambda name: (not name, name)):
        yield f"# {phrase(project or 'Every project')}\n\n"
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
    return f"### {phrase(memory.title)}\n\n{about}\n\n{quotation(memory.content)}\n\n"


def session_as_markdown(session: PortableSession) -> Iterator[str]:
    agent, ref = phrase(label(session.agent)), f"{session.agent}:{session.native_id}"
    yield f"# {phrase(session.title or 'Untitled session')}\n\n"
    yield f"{code(ref, len(ref))}, {times.local(session.started_at)}\n\n"
    for message in session.messages:
        if message.role in ("user", "assistant") and message.number > session.inherited:
            speaker = "User" if message.role == "user" else agent
            yield f"**{speaker}**\n\n{quotation(message.text)}\n\n"


def whole_session(sessions: Sessions, ref: str) -> str:
    with sessions.db.reading():
        whole = dump(sessions.db, sessions.resolve(ref).id)
    return "".join(session_as_markdown(whole))
