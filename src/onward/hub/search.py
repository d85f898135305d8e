"""The hub's part of `search --team`. Nothing that it fetches is stored."""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress

import msgspec
from msgspec import structs

from onward.base import refs
from onward.base.errors import OnwardError
from onward.base.text import clean
from onward.history import records
from onward.history.model import Filter
from onward.home.caller import Caller
from onward.hub.connection import READ_SECONDS, Hub, connect, joined_address
from onward.hub.segment_search import Fetched, SegmentSearch
from onward.hub.session_rows import note_neighbours
from onward.memory import vocabulary
from onward.memory.revision import Revision
from onward.memory.store import MemoryStore
from onward.search import keywords
from onward.search.pooling import Counting, Evidence, Tally
from onward.search.snippets import Matcher
from onward.search.team import Findings, Place
from onward.search.variety import Candidate, Found, varied
from onward.words.query import Query

# No round is begun after this share of the time, so that what was found is not lost.
_LAST_ROUND = 0.6
_NO_SUBSTRINGS = "The hub finds whole words only, so a match inside a word may be missing."
_CUT_SHORT = "The hub's search stopped early and may have missed matches. Add a rarer word."


def ask(
    caller: Caller, query: Query, scope: Filter, kinds: Collection[str], needed: int
) -> Findings | None:
    """None, with a warning, if the hub gives no answer."""
    address = joined_address(caller)
    if scope.source:
        caller.warn("A source is a file on this machine, so the hub was not searched.")
        return None
    found = Findings(query, Tally(), [], {}, [], None)
    stop = time.monotonic() + READ_SECONDS * _LAST_ROUND
    try:
        with connect(address) as hub:
            hub.count_only_waiting()
            scope = structs.replace(scope, projects=_projects(caller, hub, scope))
            if "memory" in kinds:
                found.memories.extend(_memories(caller, hub, scope))
            if "history" in kinds:
                found = _with_history(found, caller, hub, scope, needed, stop)
                sessions = {refs.split_message(each.ref)[0] for each in found.places.values()}
                note_neighbours(caller, hub, sessions)
    except OnwardError as error:
        caller.warn(f"{error.message} These results are from this machine only.")
        return None
    return found


def _projects(caller: Caller, hub: Hub, scope: Filter) -> tuple[str, ...]:
    if scope.projects is not None:
        hub.project_among(scope.projects)
        return scope.projects
    names = [name for (name,) in hub.rows("SELECT DISTINCT project FROM onward.sessions")]
    names += [name for (name,) in hub.rows("SELECT DISTINCT project FROM onward.memories")]
    excluded, canonical = caller.home.projects.excluded(), caller.home.projects.canonical
    within_reach = filter(caller.home.reach.covers, sorted(set(names)))
    return tuple(name for name in within_reach if canonical(name) not in excluded)


def _memories(caller: Caller, hub: Hub, scope: Filter) -> Iterator[tuple[str, Revision]]:
    """Each one's latest revision, unless this home has the memory or has forgotten it."""
    store = MemoryStore.of(caller.home)
    known = {*store.tombstones(), *(ref for _, ref, _ in store.revision_ids())}
    sql = """SELECT owner, project, record FROM onward.memories
        WHERE project = ANY(%s) AND memory NOT IN (SELECT unnest(%s::text[]))
            AND length(record) < 200000
        ORDER BY pushed_at DESC, owner"""
    decode = msgspec.json.Decoder(Revision).decode
    found = []
    for owner, project, record in hub.rows(sql, list(scope.projects or ()), list(known)):
        with suppress(ValueError):
            memory = structs.replace(decode(record), project=project, shared_as=None)
            if memory.type in vocabulary.TYPES and memory.memory not in known:
                found.append((clean(owner), memory))
    found.sort(key=lambda each: (each[1].generation, each[1].at, each[1].id))
    return iter({memory.memory: (owner, memory) for owner, memory in found}.values())


def _with_history(
    found: Findings, caller: Caller, hub: Hub, scope: Filter, needed: int, stop: float
) -> Findings:
    history, query = caller.home.history, found.query
    # A substring is sought as a phrase, and then checked letter by letter.
    by_words = Query(f'"{_unquoted(query.literal)}"') if query.exact else query
    held = history.column("SELECT ref FROM sessions WHERE spoken")
    barred = [*records.tombstones(history), *caller.home.hidden_refs()]
    search = SegmentSearch(hub, by_words, scope, held, barred)
    found = found._replace(tally=search.tally)
    judge = _Judge(found, scope)
    is_cut = search.is_cut
    for fetched in search.rounds():
        if block := [evidence for each in fetched if (evidence := judge.evidence(each))]:
            found.blocks.append(block)
        blocks = ([each.candidate for each in its] for its in found.blocks)
        if sum(1 for _ in varied(blocks)) >= needed:
            is_cut = False
            break
        if time.monotonic() > stop:
            is_cut = True
            break
    lacks_scan = query.exact or (query.is_worth_a_scan and not found.blocks)
    notices = [_CUT_SHORT] * is_cut + [_NO_SUBSTRINGS] * lacks_scan
    return found._replace(notice=" ".join(notices) or None)


def _unquoted(text: str) -> str:
    return text.translate(dict.fromkeys(map(ord, '"“”„'), " "))


class _Judge:
    """Checks each piece against the query, and notes in `Findings.places` where it is from."""

    def __init__(self, found: Findings, scope: Filter) -> None:
        self._query, self._places, self._scope = found.query, found.places, scope
        self._counting = Counting(found.query, found.tally.prefixes)
        self._matcher = Matcher(found.query)
        # By ref, so a session that two members hold is one session.
        self._numbers: dict[str, int] = {}
        self._rarities = {
            term: keywords.idf(found.tally.pieces_with.get(term, 0), found.tally.pieces)
            for term in found.query.terms
        }

    def evidence(self, fetched: Fetched) -> Evidence | None:
        source, piece, previous = fetched
        if piece.at is not None and not self._scope.covers(piece.at):
            return None
        times, pairs = self._counting.of(piece.text, previous)
        is_literal = self._matcher.holds_literal(piece.text)
        if not (is_literal if self._query.exact else times) or not _is_ref(source.ref):
            return None
        session = self._numbers.setdefault(source.ref, -1 - len(self._numbers))
        share = sum(
            rarity * (1 if times.get(term, 0) >= 1 else keywords.NEARBY)
            for term, rarity in self._rarities.items()
            if source.counts.get(term)
        )
        is_weak = not is_literal and share < sum(self._rarities.values()) / 2
        about = source.ref, source.owner, source.project, source.title, source.updated_at
        place = Place(f"{source.ref}/{piece.label}", *about, is_weak)
        # Of two members' copies the first is kept, so that no text gets the other's name.
        kept = self._places.setdefault((session, piece.label), place)
        if kept.owner != place.owner:
            return None
        self._places[session, piece.label] = kept._replace(is_weak=is_weak and kept.is_weak)
        found = Found(session, piece.label, piece.role, piece.at, piece.text, 0)
        counts = {term: source.counts.get(term, 0) for term in self._query.terms}
        length = len(piece.text) + len(previous)
        candidate = Candidate(found, piece.is_copy, piece.text)
        return Evidence(candidate, times, pairs, length, counts, source.pieces)


def _is_ref(ref: str) -> bool:
    return ":" in ref and ref.isprintable() and len(ref) < 500
