"""One search over everything."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from onward.base import times
from onward.base.paging import Page, Pager
from onward.base.query import Query
from onward.base.ranking import rank_texts
from onward.base.snippet import Matcher
from onward.docs.looking import View
from onward.history.index import pieces
from onward.history.search import Found, Search
from onward.history.sessions import Filter
from onward.memory import vocabulary
from onward.memory.revision import Revision
from onward.recall.documents import Documents
from onward.recall.memories import Memories, Selection
from onward.stores import Stores

KINDS = ("history", "memory", "doc")
# A curated text that holds less of the query than this waits behind the best of the history.
_ENOUGH_COVERAGE = 1 / 3
_ENOUGH_OF_A_DOC = 2 / 3
_HISTORY_BEFORE_WEAK_MATCHES = 3


class Hit(Struct, kw_only=True):
    ref: str
    kind: str
    session: str | None = None
    agent: str | None = None
    project: str | None
    at: str | None
    snippet: str
    score: float = 0
    title: str
    matches: list[tuple[int, int]]
    """Where in the snippet each match starts and ends."""
    role: str | None = None
    type: str | None = None
    status: str | None = None
    stale: bool = False
    stale_files: list[str] = []


class _Entry(NamedTuple):
    """A place in the results. Only those on the page asked for are made into hits."""

    key: object
    score: float
    hit: Callable[[], Hit]
    is_weak: bool = False


def search(
    stores: Stores, query: Query, scope: Filter, kind: str | None, wanted: Selection, pager: Pager
) -> Page[Hit]:
    kinds = (
        [vocabulary.choice("kind", kind, KINDS, {"memories": "memory", "docs": "doc"})]
        if kind
        else list(KINDS)
    )
    if wanted.type or wanted.tags or wanted.importance or wanted.status not in (None, "all"):
        kinds = [each for each in kinds if each == "memory"]
    curated = list(_memories(stores, query, scope, wanted)) if "memory" in kinds else []
    if "doc" in kinds and not (scope.agent or scope.source):
        curated += _docs(stores, query, scope)
    with stores.history.reading():
        history = _history(stores, query, scope) if "history" in kinds else iter(())
        entries = [each for each in curated if not each.is_weak]
        entries += islice(history, _HISTORY_BEFORE_WEAK_MATCHES)
        entries += [each for each in curated if each.is_weak]
        entries += islice(history, max(0, pager.needed - len(entries)))
        for position in range(1, len(entries)):
            lower = min(entries[position].score, entries[position - 1].score)
            entries[position] = entries[position]._replace(score=lower)
        page = pager.page(entries, lambda entry: entry.key)
        hits = [entry.hit() for entry in page.items]
    for hit, entry in zip(hits, page.items, strict=True):
        hit.score = round(entry.score, 4)
    return Page(hits, page.next_cursor)


def _history(stores: Stores, query: Query, scope: Filter) -> Iterator[_Entry]:
    history = Search(stores.history, query, scope)
    for found in history.results():
        hit = partial(_history_hit, stores, found, history.matcher)
        yield _Entry((found.session, found.number), found.score, hit)


def _history_hit(stores: Stores, found: Found, matcher: Matcher) -> Hit:
    session = stores.sessions.by_id(found.session).session
    snippet, matches = matcher.snippet(found.text)
    return Hit(
        ref=f"{session.ref}/{found.number}",
        kind="history",
        session=session.ref,
        agent=session.agent,
        project=session.project,
        at=times.iso_or_none(found.at) or session.updated_at,
        snippet=snippet,
        title=session.title,
        role=found.role,
        matches=matches,
    )


def _text_of(memory: Revision) -> str:
    tags = " ".join(f"#{tag}" for tag in memory.tags)
    return "\n".join(filter(None, [memory.title and f"{memory.title}:", memory.content, tags]))


def _memories(stores: Stores, query: Query, scope: Filter, wanted: Selection) -> Iterator[_Entry]:
    memories = Memories(stores)
    chosen = [
        each
        for each in ([] if scope.source else memories.select(scope.projects, wanted))
        if each.at >= (scope.since or 0) and (scope.until is None or each.created_at <= scope.until)
    ]
    ranked, matcher = rank_texts(query, [_text_of(each) for each in chosen])
    weighted = [(each.score * (1 + chosen[each.position].importance / 20), each) for each in ranked]
    weighted.sort(key=lambda pair: -pair[0])
    for score, each in weighted:
        memory = chosen[each.position]
        hit = partial(_memory_hit, memories, memory, matcher)
        yield _Entry(
            memory.memory, 1 + score / weighted[0][0], hit, each.coverage < _ENOUGH_COVERAGE
        )


def _memory_hit(memories: Memories, memory: Revision, matcher: Matcher) -> Hit:
    shown = memories.shown(memory)
    snippet, matches = matcher.snippet(_text_of(memory))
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
    )


class _Passage(NamedTuple):
    ref: str
    project: str
    name: str
    view: View
    text: str


def _docs(stores: Stores, query: Query, scope: Filter) -> Iterator[_Entry]:
    """Each file's best passage. The files are read for every query, so edits count at once."""
    documents = Documents(stores)
    passages = []
    for docs in documents.sets if scope.projects else documents.everywhere:
        view = documents.view(docs)[0]
        names = view.names()
        if scope.since or scope.until:
            names = [name for name in names if scope.covers(view.changed_at(name))]
        for name, text in zip(names, view.texts(names), strict=True):
            about = (
                documents.ref(docs, name),
                stores.projects.canonical(docs.record.project),
                name,
                view,
            )
            passages += [_Passage(*about, piece) for piece in pieces(text or "", is_tool=True)]
    ranked, matcher = rank_texts(query, [f"{each.name}\n{each.text}" for each in passages])
    seen = set()
    for each in ranked:
        if (passage := passages[each.position]).ref not in seen:
            seen.add(passage.ref)
            score = 1 + each.score / ranked[0].score
            yield _Entry(
                passage.ref,
                score,
                partial(_doc_hit, passage, matcher),
                each.coverage < _ENOUGH_OF_A_DOC,
            )


def _doc_hit(passage: _Passage, matcher: Matcher) -> Hit:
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
