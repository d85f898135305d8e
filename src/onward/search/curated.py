"""Searching memories and docs. They are read for every query, so edits count at once."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from onward.base import times
from onward.history.index import pieces
from onward.history.model import Filter
from onward.home.caller import Caller
from onward.memory import vocabulary
from onward.memory.memories import Memories, Selection
from onward.memory.revision import Revision, admitted
from onward.memory.shared_files import is_foreign
from onward.search.fusion import CLEARLY_NEAR
from onward.search.hits import Entry, Hit
from onward.search.short_texts import rank_texts
from onward.search.snippets import Matcher
from onward.words.query import Query

if TYPE_CHECKING:
    from onward.docs.views import View
    from onward.search.semantic.meaning import Meaning

# A text that holds less of the query than this waits behind the best of the history,
# unless its meaning is clearly near.
_ENOUGH_OF_A_MEMORY, _ENOUGH_OF_A_DOC = 1 / 3, 2 / 3


class _Match(NamedTuple):
    position: int
    score: float
    is_weak: bool


def _matches(
    query: Query,
    texts: list[tuple[str, str]],
    meaning: "Meaning | None",
    enough: float,
    by_words: int = 0,
) -> tuple[list[_Match], Matcher]:
    """`by_words` is how many of the last texts go by their words alone."""
    ranked, matcher = rank_texts(query, [text for _, text in texts])
    scores = {each.position: each.score for each in ranked}
    strong = {each.position for each in ranked if each.coverage >= enough}
    if meaning and (meant := texts[: len(texts) - by_words]):
        fusion, similar = meaning.fusion, [*meaning.of_texts(meant), *[None] * by_words]
        scores = {at: 0.0 for at, each in enumerate(similar) if fusion.is_near(each)} | scores
        fused = fusion.scores(list(scores.values()), [similar[at] for at in scores])
        scores = dict(zip(scores, fused, strict=True))
        strong |= {at for at in scores if fusion.is_near(similar[at], CLEARLY_NEAR)}
    found = [_Match(at, score, at not in strong) for at, score in scores.items()]
    return sorted(found, key=lambda each: -each.score), matcher


def text_of(memory: Revision) -> str:
    tags = " ".join(f"#{tag}" for tag in memory.tags)
    return "\n".join(filter(None, [memory.title and f"{memory.title}:", memory.content, tags]))


def memory_entries(
    memories: Memories,
    query: Query,
    scope: Filter,
    wanted: Selection,
    meaning: "Meaning | None",
    of_team: Sequence[tuple[str, Revision]] = (),
) -> Iterator[Entry]:
    """The team's, each with its owner, are given no vectors, since those are stored."""
    if scope.source or scope.branch:
        return
    own = memories.select(scope.projects, wanted)
    refs = {each.memory for each in own}
    owners = {each.memory: owner for owner, each in of_team if each.memory not in refs}
    theirs = memories.among((each for _, each in of_team if each.memory in owners), wanted)
    chosen = [
        each
        for each in own + theirs
        if each.at >= (scope.since or 0) and (scope.until is None or each.created_at <= scope.until)
    ]
    texts = [(each.memory, text_of(each)) for each in chosen]
    foreign = sum(each.memory in owners for each in chosen)
    matches, matcher = _matches(query, texts, meaning, _ENOUGH_OF_A_MEMORY, foreign)
    period = query.period()

    def weighted(match: _Match) -> float:
        memory = chosen[match.position]
        if is_foreign(memory) or memory.memory in owners:
            # Less than the least that one of the user's own gets.
            return match.score * (1 + memory.importance / 200)
        nearness = period.nearness(memory.created_at, memory.created_at) if period else 0
        return match.score * (1 + memory.importance / 20 + nearness)

    best = max(map(weighted, matches), default=0) or 1
    for each in sorted(matches, key=weighted, reverse=True):
        memory = chosen[each.position]
        hit = partial(_memory_hit, memories, memory, matcher)
        if memory.memory in owners:
            hit = partial(_team_memory_hit, owners[memory.memory], memory, matcher)
        yield Entry(memory.memory, 1 + weighted(each) / best, hit, each.is_weak)


def _memory_hit(memories: Memories, memory: Revision, matcher: Matcher) -> Hit:
    shown = memories.shown(memory)
    snippet, matches = matcher.snippet(text_of(memory))
    return Hit(
        ref=shown.ref,
        kind="memory",
        session=shown.session,
        agent=shown.agent,
        project=shown.project,
        at=shown.updated_at,
        snippet=snippet,
        title=shown.title,
        matches=matches,
        type=shown.type,
        status=shown.status,
        stale=shown.stale,
        stale_files=shown.stale_files,
        deleted_files=shown.deleted_files,
        origin=shown.origin,
    )


def _team_memory_hit(owner: str, memory: Revision, matcher: Matcher) -> Hit:
    memory = admitted(memory)
    snippet, matches = matcher.snippet(text_of(memory))
    return Hit(
        ref=memory.memory,
        kind="memory",
        session=memory.session,
        agent=memory.agent,
        project=memory.project,
        at=times.iso(memory.at),
        snippet=snippet,
        title=memory.heading,
        matches=matches,
        type=memory.type,
        status=vocabulary.status_shown(memory.type, memory.status),
        owner=owner,
    )


class Passage(NamedTuple):
    ref: str
    project: str
    name: str
    view: "View"
    key: str
    text: str

    @property
    def owned_text(self) -> tuple[str, str]:
        return f"doc:{self.key}/{self.name}", f"{self.name}\n{self.text}"


def doc_passages(caller: Caller, scope: Filter) -> list[Passage]:
    if scope.branch or not caller.home.has_docs:
        return []
    from onward.docs.documents import Documents

    documents = Documents.of(caller)
    passages = []
    for docs in documents.sets if scope.projects else documents.everywhere:
        view = documents.view(docs)[0]
        project = caller.home.projects.canonical(docs.record.project)
        names = view.names()
        if scope.since or scope.until:
            names = [name for name in names if scope.covers(view.changed_at(name))]
        for name, text in zip(names, view.texts(names), strict=True):
            about = documents.ref(docs, name), project, name, view, docs.key
            passages += [Passage(*about, piece) for piece in pieces(text or "", is_tool=True)]
    return passages


def doc_entries(
    caller: Caller, query: Query, scope: Filter, meaning: "Meaning | None"
) -> Iterator[Entry]:
    """Each file's best passage."""
    passages = doc_passages(caller, scope)
    texts = [each.owned_text for each in passages]
    matches, matcher = _matches(query, texts, meaning, _ENOUGH_OF_A_DOC)
    seen = set()
    for each in matches:
        if (passage := passages[each.position]).ref not in seen:
            seen.add(passage.ref)
            score = 1 + each.score / (matches[0].score or 1)
            yield Entry(passage.ref, score, partial(_doc_hit, passage, matcher), each.is_weak)


def _doc_hit(passage: Passage, matcher: Matcher) -> Hit:
    snippet, matches = matcher.snippet(passage.text)
    return Hit(
        ref=passage.ref,
        kind="doc",
        project=passage.project,
        at=times.iso(passage.view.changed_at(passage.name)),
        snippet=snippet,
        title=passage.name,
        matches=matches,
    )
