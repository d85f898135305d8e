"""Which memories and docs bear on a prompt, and what is quoted of them."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from onward.base import deadline, times
from onward.base.text import one_line
from onward.history.model import Filter
from onward.home.caller import Caller
from onward.lessons.additions import Addition
from onward.lessons.relevance import names_file, paired_in, worth_of_name
from onward.memory.memories import Memories
from onward.memory.revision import Revision
from onward.memory.shared_files import is_foreign
from onward.memory.store import short_memory_ref
from onward.memory.vocabulary import file_fates
from onward.words.gist import gist
from onward.words.requests import Clues
from onward.words.stems import stems
from onward.words.tokens import indexable

_ROOM = 360
_PASSAGE = 600
_ENOUGH = 0.5
# The user's own words take few notes to tell what is rare, but more than one.
_UNSEEN_NOTES = 10


class Note(NamedTuple):
    ref: str
    label: str
    """What names its topic: a title and tags, or a doc's name."""
    text: str
    memory: Revision | None = None
    at: int | None = None


def _passages(text: str) -> Iterator[str]:
    """Whole paragraphs, each with the headings above it."""
    passage = ""
    for paragraph in re.split(r"\n\s*\n|\n(?=#)", text):
        if passage and (len(passage + paragraph) > _PASSAGE or paragraph.startswith("#")):
            yield passage
            passage = ""
        passage = f"{passage}\n{paragraph}".strip()
    yield passage


def _notes(caller: Caller, memories: Memories, scope: Filter) -> Iterator[Note]:
    for each in memories.select(scope.projects):
        # A handoff is about one moment, and the brief has given it.
        if each.type != "handoff":
            label = " ".join([each.title or "", *each.tags])
            yield from (Note(each.memory, label, it, each) for it in _passages(each.content))
    if caller.home.has_docs:
        from onward.search.curated import doc_passages

        with deadline.optional("docs", caller.unread):
            for doc in doc_passages(caller, scope):
                yield from (Note(doc.ref, doc.name, it) for it in _passages(doc.text))


class Notes:
    def __init__(self, caller: Caller, scope: Filter, clues: Clues) -> None:
        self._memories, self._clues = Memories(caller), clues
        self._notes = list(_notes(caller, self._memories, scope))
        self._lower = [f"{each.label}\n{each.text}".lower() for each in self._notes]

    def _holding(self, word: str) -> set[int]:
        # A stem may end in other letters than the word does.
        start = word.split()[0][: max(3, len("".join(stems(word))) - 1)]
        sought = f" {' '.join(stems(word))} "
        return {
            at for at, text in enumerate(self._lower) if start in text and sought in self._stems(at)
        }

    def _stems(self, at: int) -> str:
        note = self._notes[at]
        return f" {' '.join(stems(indexable(f'{note.label} {note.text}')))} "

    def _naming(self, named: str) -> set[int]:
        base = named.rpartition("/")[2].lower()
        pattern = rf"(?<![\w-]){re.escape(base)}(?![\w-])"
        return {
            at
            for at, (note, text) in enumerate(zip(self._notes, self._lower, strict=True))
            if (base in text and re.search(pattern, text))
            or (note.memory and any(names_file(named, path) for path in note.memory.files))
        }

    def _rarity(self, holders: set[int]) -> float:
        count = len(self._notes) + _UNSEEN_NOTES
        owners = {self._notes[at].ref for at in holders}
        return math.log(count / max(len(owners), 1)) / math.log(count)

    def best(self) -> list[Note]:
        """One passage of each that has enough in common with the prompt, best first."""
        clues = self._clues
        scores = dict.fromkeys(range(len(self._notes)), 0.0)
        for named in [*clues.files, *clues.names]:
            holders = self._naming(named)
            weight = self._rarity(holders) ** 2 * worth_of_name(named)
            scores |= {at: scores[at] + weight for at in holders}
        holding = {word: self._holding(word) for word in clues.words}
        weights = {word: self._rarity(holders) for word, holders in holding.items()}
        for at in set().union(*holding.values()):
            shared = [word for word, holders in holding.items() if at in holders]
            scores[at] += self._share(at, shared, weights)
        chosen: dict[str, Note] = {}
        for at in sorted(scores, key=lambda at: -scores[at]):
            if scores[at] >= _ENOUGH:
                chosen.setdefault(self._notes[at].ref, self._notes[at])
        return list(chosen.values())

    def _share(self, at: int, shared: list[str], weights: dict[str, float]) -> float:
        """Of the prompt's words. A word counts twice where it is more than a word in passing."""
        note = self._notes[at]
        proper = re.findall(r"(?<=[a-z,] )[A-Z]\w+|`[^`\n]{1,40}`", note.text)
        marked = set(stems(" ".join([note.label, *proper])))
        central = {word for word in shared if marked.issuperset(stems(word))}
        central |= paired_in(self._clues, self._stems(at).split()).intersection(shared)
        if len(shared) < 2 and not central and len(weights) > 1:
            return 0
        return sum(weights[word] for word in [*shared, *central]) / sum(weights.values())

    def worded(self, note: Note) -> Addition:
        text = " ".join(gist(note.text, _ROOM).split())
        if not (memory := note.memory):
            return Addition(note.ref, f"From {note.ref}: {text}")
        kind = "open todo" if memory.type == "todo" else memory.type
        remarks = [short_memory_ref(self._memories.stores, note.ref), times.local(memory.at)[:10]]
        if stale := self._memories.stale_files(memory):
            fates = file_fates(stale, self._memories.deleted_files(memory))
            happened = (f"{one_line(', '.join(files), 80)} {fate}" for files, fate in fates)
            remarks.append(f"may be stale: {', '.join(happened)}")
        whose = "The repository's" if is_foreign(memory) else "Saved"
        title = f"{one_line(memory.title, 80)}: " if memory.title else ""
        return Addition(note.ref, f"{whose} {kind} ({', '.join(remarks)}): {title}{text}")
