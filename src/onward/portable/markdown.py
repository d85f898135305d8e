"""Exports for reading."""

from collections.abc import Iterator

from onward.agents.registry import label
from onward.base import times
from onward.brief.layout import code, listed
from onward.history.model import Message, Stored
from onward.history.sessions import Sessions
from onward.memory.memories import Memory
from onward.memory.vocabulary import TYPES, file_fates
from onward.portable.inert_markdown import phrase, quotation, verbatim

_HEADINGS = {"progress": "Progress"}
_BOXES = {"completed": "[x]", "in_progress": "[ ] (in progress)", "pending": "[ ]"}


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
        *(
            f"**stale**: {listed(files, 20)} {fate}"
            for files, fate in file_fates(memory.stale_files, memory.deleted_files)
        ),
    ]
    about = ", ".join(str(fact) for fact in facts if fact)
    return f"### {phrase(memory.title)}\n\n{about}\n\n{quotation(memory.content)}\n\n"


def session_as_markdown(sessions: Sessions, stored: Stored) -> Iterator[str]:
    session = stored.session
    yield f"{'##' if session.parent else '#'} {phrase(session.title or 'Untitled session')}\n\n"
    facts = [
        _ref(session.ref),
        times.local(session.started_at),
        session.parent and f"subagent of {_ref(session.parent)}",
        session.forked_from and f"fork of {_ref(session.forked_from)}",
        session.branch and f"on {code(session.branch)}",
        session.ended.replace("_", " "),
    ]
    yield ", ".join(filter(None, facts)) + "\n\n"
    if stored.withheld:
        yield f"*Messages 1 to {stored.withheld} are from a hidden session, and left out.*\n\n"
    has_copies = stored.inherited > stored.withheld
    if has_copies:
        yield "*It starts with the messages that it inherited.*\n\n"
    for message in sessions.messages(stored, range(1, session.messages + 1)):
        if has_copies and message.number > stored.inherited:
            has_copies = False
            yield "*Its own messages start here.*\n\n"
        yield _message(phrase(label(session.agent)), message)
    if stored.plan and stored.plan_number >= stored.withheld:
        steps = (f"- {_BOXES[each.status]} {phrase(each.step)}\n" for each in stored.plan)
        yield f"**Plan, as it was left**\n\n{''.join(steps)}\n"


def _ref(ref: str) -> str:
    return code(ref, len(ref))


def _message(agent: str, message: Message) -> str:
    who = {"user": "User", "assistant": agent, "context": "Added context"}.get(message.role)
    if not who:
        who = code(message.tool) if message.tool else "Tool"
        who += " output" if message.kind == "result" else ""
    facts = [
        f"message {message.label}",
        message.call and f"answers {message.call.rpartition('/')[2]}",
        f"exit {message.exit}" if message.exit is not None else "failed" * message.failed,
    ]
    is_prose = message.role in ("user", "assistant") or message.kind in ("plan", "task", "summary")
    text = quotation(message.text) if is_prose else verbatim(message.text)
    return f"**{who}** ({', '.join(filter(None, facts))})\n\n{text}\n\n"


def with_subagents(sessions: Sessions, stored: Stored) -> list[Stored]:
    """At any depth, each after its parent."""
    found: dict[int, Stored] = {}
    waiting = [stored]
    while waiting:
        if (each := waiting.pop()).id not in found:
            found[each.id] = each
            waiting += reversed(sessions.children(each.session.ref, with_tokens=True))
    return list(found.values())


def whole_session(sessions: Sessions, ref: str) -> str:
    with sessions.db.reading():
        family = with_subagents(sessions, sessions.resolve(ref))
        return "".join(piece for each in family for piece in session_as_markdown(sessions, each))
