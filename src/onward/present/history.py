"""What a hit, a session and a message say."""

from onward.base.text import counted, one_line
from onward.history.message_outcome import Outcome
from onward.history.model import Message, Session
from onward.present import memories
from onward.present.facts import Fact, logged, stated
from onward.search.hits import Hit


def hit_kind(hit: Hit) -> str:
    return hit.role or hit.type or hit.kind


def hit_facts(hit: Hit, width: int) -> list[Fact]:
    return stated(
        logged(hit.owner, "from {}"),
        hit.kind == "history" and logged(one_line(hit.title, width)),
        hit.weak and Fact("weak match", tone="label"),
        *(_outcome_facts(hit.outcome, width) if hit.outcome else ()),
        memories.status(hit.status),
        hit.folded and f"+{hit.folded} like it",
        memories.origin(hit.origin),
        *memories.staleness(hit),
    )


def _outcome_facts(outcome: Outcome, width: int) -> list[Fact]:
    text, files = one_line(outcome.text or "", width), outcome.changed_files
    commit = f" in {outcome.commit[:7]}" if outcome.commit else ""
    if outcome.commits > 1:
        commit = f" in {outcome.commits} commits"
    said = {
        "refused": Fact("refused by the user", tone="warning"),
        "objected": Fact("the user answered: {}", [text], "warning"),
        "reverted": Fact("reverted", tone="warning"),
        "committed": Fact(f"committed{commit}", tone="label"),
        "partly_committed": Fact(f"partly committed{commit}", tone="label"),
    }
    changed = files and Fact(f"{counted(len(files), 'file')} edited again since", tone="label")
    return stated(said.get(outcome.status), changed)


def machine(session: Session) -> Fact | None:
    return logged(session.owner, "from {}") or logged(session.machine, "on {}")


def session_facts(session: Session) -> list[Fact]:
    """Where it ran."""
    gone = session.source_gone and Fact("its log is gone", tone="label")
    return stated(machine(session), logged(session.branch), gone)


def relatives(session: Session) -> dict[str, str]:
    refs = {"Subagent of": session.parent, "Fork of": session.forked_from}
    return {relation: ref for relation, ref in refs.items() if ref}


def speaker(message: Message) -> Fact:
    tool = logged(message.tool, "{} output" if message.kind == "result" else "{}")
    return (message.role == "tool" and tool) or Fact(message.role)


def outcome(message: Message) -> str:
    return f"exit {message.exit}" if message.exit is not None else "failed" * bool(message.failed)
