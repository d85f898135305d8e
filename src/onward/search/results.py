"""One search over everything."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, cast

from msgspec import structs

from onward.base import refs, times
from onward.base.errors import OnwardError, UsageError
from onward.base.paging import Page, Pager
from onward.history.aftermath import Aftermath
from onward.history.model import Filter, Stored
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.memories import Memories, Selection
from onward.memory.revision import tidy_tags
from onward.memory.vocabulary import choice
from onward.search import curated
from onward.search.fusion import FUSIONS
from onward.search.hits import Entry, Hit
from onward.search.labels import FeedbackStore
from onward.search.messages import Search
from onward.search.variety import Found
from onward.words.query import Query

if TYPE_CHECKING:
    from onward.search.semantic.meaning import Meaning
    from onward.search.team import Findings, Team

KINDS = ("history", "memory", "doc")
_HISTORY_BEFORE_WEAK_MATCHES = 3
_WEIGHED_FOR_RISK = 100
_RANK_OFFSET = 60


class Results(Page[Hit]):
    mode: str = "keyword"
    """`hybrid` if meaning counted too."""
    notice: str | None = None
    """Why it did not count, or not for everything."""


class Method(NamedTuple):
    """None stands for the setting in `config.toml`."""

    keyword: bool = False
    fusion: str | None = None
    threshold: float | None = None
    risk_aware: bool = False


def search(
    caller: Caller,
    sessions: Sessions,
    memories: Memories,
    feedback: FeedbackStore,
    query: Query,
    scope: Filter,
    kind: str | None,
    wanted: Selection,
    method: Method,
    typed: object,
    limit: int,
    cursor: str | None,
    team: "Team | None" = None,
) -> Results:
    """A cursor is tied to the filters as `typed`, since a time such as "2d" moves on."""
    wanted = structs.replace(wanted, tags=tidy_tags(wanted.tags))
    if wanted.session:
        ref = refs.tidy(wanted.session)
        if not team or sessions.matching(sessions.split(wanted.session)[0]):
            ref = sessions.resolve(wanted.session).session.ref
        scope = structs.replace(scope, projects=None, session=ref)
        wanted = structs.replace(wanted, session=ref)
    question = "search", query.text, query.exact, kind, wanted, scope.projects, typed, method
    pager = Pager((question, "team") if team else question, limit, cursor)
    kinds = [choice("kind", kind, KINDS, {"memories": "memory", "docs": "doc"})] if kind else KINDS
    if wanted.type or wanted.tags or wanted.importance or wanted.status not in (None, "all"):
        kinds = [each for each in kinds if each == "memory"]
    fusion = method.fusion and choice("fusion", method.fusion, FUSIONS, {})
    if not -1 <= (method.threshold or 0) <= 1:
        raise UsageError("A threshold is a similarity, from -1 to 1.")
    needed = max(pager.needed, _WEIGHED_FOR_RISK * method.risk_aware)
    theirs = team(query, scope, kinds, needed) if team else None

    def find(meaning: "Meaning | None") -> Results:
        kept: list[Entry] = []
        if "memory" in kinds:
            of_team = theirs.memories if theirs else ()
            kept += curated.memory_entries(memories, query, scope, wanted, meaning, of_team)
        if "doc" in kinds and not (scope.agent or scope.source or scope.session):
            kept += curated.doc_entries(caller, query, scope, meaning)
        stored = cache(partial(sessions.by_id, with_tokens=False))
        with sessions.db.reading():
            history = _history(sessions, stored, query, scope, meaning, theirs)
            history = history if "history" in kinds else iter(())
            entries = [each for each in kept if not each.is_weak]
            entries += islice(history, _HISTORY_BEFORE_WEAK_MATCHES)
            entries += [each for each in kept if each.is_weak]
            entries += islice(history, max(0, needed - len(entries)))
            if method.risk_aware:
                entries[:_WEIGHED_FOR_RISK] = _safest_first(feedback, entries[:_WEIGHED_FOR_RISK])
            for position in range(1, len(entries)):
                lower = min(entries[position].score, entries[position - 1].score)
                entries[position] = entries[position]._replace(score=lower)
            page = pager.page(entries, lambda entry: entry.key)
            hits = [entry.hit() for entry in page.items]
            _add_outcomes(Aftermath(sessions, caller.home.projects, stored), hits, page.items)
        for hit, entry in zip(hits, page.items, strict=True):
            hit.score = round(entry.score, 4)
        by_words = theirs and meaning and "The team's hub was searched by keywords only."
        notice = _joined(meaning and meaning.notice, by_words, theirs and theirs.notice)
        return Results(hits, page.next_cursor, "hybrid" if meaning else "keyword", notice)

    if method.keyword or not query.has_meaning or caller.home.config.embedding.provider == "none":
        return find(None)
    from onward.search.semantic.model import UNAVAILABLE, open_model

    try:
        model = open_model(caller.home.config.embedding, caller.home.shared_path)
        from onward.search.semantic.meaning import Meaning

        return find(Meaning(caller.home, sessions, model, query.text, fusion, method.threshold))
    except OnwardError as error:
        if error.code not in UNAVAILABLE:
            raise
        results = find(None)
        results.notice = _joined("Searched by keywords only.", error.message, results.notice)
        return results


def _joined(*notices: object) -> str | None:
    return " ".join(str(each) for each in notices if each) or None


def _add_outcomes(aftermath: Aftermath, hits: list[Hit], entries: list[Entry]) -> None:
    for hit, entry in zip(hits, entries, strict=True):
        if hit.kind == "history" and not hit.owner:
            hit.outcome = aftermath.of(*cast(tuple[int, int], entry.key))


def _safest_first(feedback: FeedbackStore, entries: list[Entry]) -> list[Entry]:
    from onward.search.feedback import reliabilities

    known, weighed = reliabilities(feedback), []
    for rank, entry in enumerate(entries, 1):
        hit = entry.hit()
        hit.reliability = known.get(hit.ref, 1.0)
        made = entry._replace(hit=partial(structs.replace, hit))
        weighed.append((hit.reliability / (_RANK_OFFSET + rank), made))
    return [entry for _, entry in sorted(weighed, key=lambda each: -each[0])]


def _history(
    sessions: Sessions,
    stored: Callable[[int], Stored],
    query: Query,
    scope: Filter,
    meaning: "Meaning | None",
    theirs: "Findings | None",
) -> Iterator[Entry]:
    history = Search(sessions.db, query, scope, meaning.of_history(scope) if meaning else None)
    for found in theirs.among(sessions.db, history) if theirs else history.results():
        if theirs and found.session < 0:
            yield theirs.entry(found)
        else:
            hit = partial(_history_hit, stored, found, history)
            yield Entry((found.session, found.number), found.score, hit)


def _history_hit(by_id: Callable[[int], Stored], found: Found, history: Search) -> Hit:
    stored = by_id(found.session)
    session = stored.session
    snippet, matches = history.matcher.snippet(found.text)
    return Hit(
        ref=stored.ref(found.number),
        kind="history",
        session=session.ref,
        agent=session.agent,
        project=session.project,
        at=times.iso_or_none(found.at) or session.updated_at,
        snippet=snippet,
        title=session.title,
        role=found.role,
        matches=matches,
        folded=found.folded,
        weak=history.is_weak(found),
    )
