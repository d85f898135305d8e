"""A project's memories in the brief, the most important first."""

import os
from functools import partial
from time import monotonic

from onward.base import deadline, times
from onward.base.text import counted
from onward.brief import priorities
from onward.brief.handoff import Handoff
from onward.brief.layout import Layout, Section, excerpt, inline, listed
from onward.brief.parts import Part, Rank, Wordings
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.lessons.additions import dismissed
from onward.memory.memories import Memories
from onward.memory.revision import Revision
from onward.memory.shared_files import FOLDERS, Shared, is_foreign
from onward.memory.store import short_memory_ref
from onward.memory.vocabulary import file_fates
from onward.words.gist import gist

_HEADINGS = {
    "preference": "Preferences",
    "decision": "Decisions",
    "issue": "Open issues",
    "todo": "Todos",
    "note": "Notes",
}
_NOTE_HANDICAP = 1
_MOST_OFFERED = 300
_ALWAYS_OFFERED = 10
_FROM_REPOSITORY = "Quoted from the repository (`{}`), which any committer can write"


class MemoryText:
    def __init__(
        self, caller: Caller, memories: Memories, layout: Layout, project: str, since: int = 0
    ) -> None:
        self._caller = caller
        self._memories = memories
        self._layout = layout
        memories.read_in_time(project)
        live = self._memories.select(caller.home.projects.names(project))
        unwanted = dismissed(caller.home)
        live = [each for each in live if each.memory not in unwanted]
        self._live = [each for each in live if each.at >= since and not is_foreign(each)]
        self._foreign = [each for each in live if each.at >= since and is_foreign(each)]
        self._checks_end = monotonic() + deadline.share() / 2
        self._offers_end = monotonic() + deadline.share()
        self._quotations: list[Wordings] = []
        self._last_rank: Rank = (0,)
        """The last at which one of the user's own memories asks for room."""
        self._sections: list[Section] = []

    @property
    def shown(self) -> int:
        """How many memories were given room."""
        return sum(bool(entry) for section in self._sections for entry in section.entries)

    @property
    def contents(self) -> set[str]:
        return {each.content for each in (*self._live, *self._foreign)}

    def _is_too_late(self, position: int) -> bool:
        return position >= (_MOST_OFFERED if monotonic() < self._offers_end else _ALWAYS_OFFERED)

    def _section(self, heading: str, gap: str = "\n") -> Section:
        self._sections.append(self._layout.section(f"## {heading}", gap))
        return self._sections[-1]

    def _progress(self, memory: Revision) -> str:
        if not (name := memory.taken_by):
            return "in progress"
        name = Sessions.of(self._caller.home).short(name) if ":" in name else name
        return f"in progress, taken by {inline(name)} {times.ago(memory.taken_at or memory.at)}"

    def _remarks(self, memory: Revision) -> str:
        stale: list[str] | None = None if memory.files else []
        if memory.files:
            with deadline.optional("files", []), deadline.within(self._checks_end - monotonic()):
                stale = self._memories.stale_files(memory)
        fates = file_fates(stale, self._memories.deleted_files(memory)) if stale else []
        happened = ", ".join(f"{listed(files, 3)} {fate}" for files, fate in fates)
        remarks = [
            short_memory_ref(self._memories.stores, memory.memory),
            "edited on two machines" if self._memories.has_conflict(memory) else "",
            "its files were not checked" if stale is None else "",
            "a later edit differs" if isinstance(memory, Shared) and memory.hides_edit else "",
            self._progress(memory) if memory.status == "in_progress" else "",
            f"may be stale: {happened}" if stale else "",
        ]
        return "; ".join(filter(None, remarks))

    def _offer(self, section: Section | None, wordings: Wordings) -> None:
        """One of the user's own. With no section, it goes among the repository's."""
        first_ranks = {form.text: form.rank for form in reversed(wordings)}
        self._last_rank = max(self._last_rank, *first_ranks.values())
        if section:
            self._layout.offer(section, wordings)
        else:
            self._quotations.append(wordings)

    def _quotation(self, memory: Revision, part: Part) -> Wordings:
        lead, text = f"{memory.type.title()} ({self._remarks(memory)}):", _titled(memory)
        return part.sized(lambda room: f"{lead}\n{excerpt(text, room, is_reply=True)}")

    def _bullet(self, memory: Revision, part: Part) -> Wordings:
        text, remarks = " ".join(memory.content.split()), self._remarks(memory)
        text = f"**{memory.title}**: {text}" if memory.title else text
        return part.sized(lambda room: f"- {inline(gist(text, room))} ({remarks})")

    def _long_entry(self, heading: str, memory: Revision, part: Part) -> None:
        if isinstance(memory, Shared):
            self._offer(None, self._quotation(memory, part))
        else:
            self._offer(
                self._section(f"{heading} ({self._remarks(memory)})"),
                part.sized(partial(excerpt, _titled(memory), is_reply=True)),
            )

    def saved_handoff(self, from_log: Handoff | None, starting: str | None) -> None:
        others = set(self._caller.home.projects.worktrees()) - {self._memories.place.worktree}
        for memory in self._live:
            if memory.type != "handoff" or (
                memory.worktree in others and os.path.isdir(memory.worktree)
            ):
                continue
            if starting and memory.source == starting:
                return
            heading = f"Handoff saved {times.ago(memory.created_at)}"
            if from_log and memory.source == from_log.session:
                # It was built from the log that this brief already draws on.
                entry = f"{heading}: {self._remarks(memory)}"
                self._offer(self._layout.section(), priorities.HANDOFF_OF_THIS_LOG.worded(entry))
            else:
                last_worked = times.from_log(from_log.updated_at) if from_log else None
                outdated = (last_worked or 0) > memory.created_at + times.HOUR
                part = priorities.OUTDATED_HANDOFF if outdated else priorities.SAVED_HANDOFF
                self._long_entry(heading, memory, part)
            return

    def facts(self) -> None:
        specs = [each for each in self._live if each.type == "spec"]
        for spec in sorted(specs, key=lambda each: each.project is None)[:1]:
            self._long_entry("Spec", spec, priorities.SPEC)
        sections = {type: self._section(heading) for type, heading in _HEADINGS.items()}
        wanted = {
            (each.type, each.content): each
            for each in sorted(self._live, key=_claim_to_room)
            if each.type in sections
        }
        for position, memory in enumerate(_by_importance(list(wanted.values()))):
            if self._is_too_late(position):
                sections[memory.type].unoffered += 1
                continue
            part = priorities.memory(position)
            if isinstance(memory, Shared):
                self._offer(None, self._quotation(memory, part))
            else:
                self._offer(sections[memory.type], self._bullet(memory, part))
        self._from_repository()
        self._layout.count_left_out(
            priorities.MEMORIES_LEFT_OUT,
            self._sections,
            lambda missing: (
                f"{counted(missing, 'more memory', 'more memories')} left out: `onward list`"
            ),
        )

    def _from_repository(self) -> None:
        files = [each.path for each in (*self._live, *self._foreign) if isinstance(each, Shared)]
        used = [it for it in FOLDERS if any(file.startswith(it) for file in files)] or FOLDERS[:1]
        section = self._section(_FROM_REPOSITORY.format("`, `".join(used)), "\n\n")
        for wordings in self._quotations:
            self._layout.offer(section, wordings)
        said = {(each.type, each.content) for each in self._live}
        others = {
            (each.type, each.content): each
            for each in sorted(self._foreign, key=_claim_to_room)
            if (each.type, each.content) not in said
        }.values()
        newest = {each.type: each for each in sorted(others, key=lambda each: each.created_at)}
        chosen = [newest[type] for type in ("spec", "handoff") if type in newest]
        chosen += _by_importance([each for each in others if each.type in _HEADINGS])
        for position, memory in enumerate(chosen):
            if self._is_too_late(position):
                section.unoffered += 1
                continue
            part = priorities.repository_memory(position, self._last_rank)
            self._layout.offer(section, self._quotation(memory, part))


def _titled(memory: Revision) -> str:
    has_title = memory.title and memory.title != memory.content
    return f"{memory.title}\n{memory.content}" if has_title else memory.content


def _by_importance(memories: list[Revision]) -> list[Revision]:
    """Among equals the types take turns, newest first, so that no one type crowds out the rest."""
    turns: dict[tuple[int, str], int] = {}
    keyed = []
    for memory in sorted(
        memories, key=lambda each: (each.status != "in_progress", -each.created_at)
    ):
        importance = memory.importance - _NOTE_HANDICAP * (memory.type == "note")
        group = importance, memory.type
        turns[group] = turns.get(group, 0) + 1
        keyed.append(((-importance, turns[group], list(_HEADINGS).index(memory.type)), memory))
    return [memory for _, memory in sorted(keyed, key=lambda each: each[0])]


def _claim_to_room(memory: Revision) -> tuple[int, bool, bool, int]:
    """Of memories that say the same, the one with the highest is shown."""
    return memory.importance, memory.status == "in_progress", bool(memory.files), memory.created_at
