"""Which earlier pieces of work bear on a prompt, going by the indexes that history has."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from onward.base import deadline
from onward.history.index import PIECE_BITS, SESSION_SHIFT
from onward.history.model import Filter
from onward.history.schema import MAX_NUMBER, NUMBER_BITS, message_id
from onward.history.sessions import Sessions
from onward.history.work import Work, work_in
from onward.home.projects import Projects
from onward.words.query import quote
from onward.words.requests import Clues
from onward.words.stems import stems
from onward.words.titles import subject_of
from onward.words.tokens import indexable

# These bound the time that a prompt takes, however large the history is.
_LATEST_SESSIONS = 500
_ROWS_OF_A_TERM = 1_500
_SESSIONS_OPENED = 8
# A history of three sessions cannot tell what is rare, so it counts as if it had this many more.
_UNSEEN_SESSIONS = 20
# A word in passing says less than one in the title of the request or the name of an edited file.
_IN_PASSING = 0.6
# Talk that changed nothing must fit better than work that did.
_ONLY_TALK = 0.8
# Two common words are all of a short prompt, and still say less than a rare word and a half.
_LEAST_SAID = 1.5
# Two words that stand together in both are more than two words.
_PAIRED = 0.5
# An identifier is met in more places than a file is edited in.
_IDENTIFIER = 0.5
_ENOUGH = 0.55
_FEW_FILES = 8
# Every project has these, so naming one says little.
_ANY_PROJECTS = (
    r"(?i)(?:readme|changelog|agents|claude|gemini|skill|package|tsconfig|pyproject|cargo|go"
    r"|requirements|index|main|mod|lib|app|__init__|types|utils|config)\.\w+"
)


class Match(NamedTuple):
    score: float
    work: Work
    subject: str
    files: list[str]
    """Those of its files that the prompt names."""


def names_file(named: str, path: str) -> bool:
    """By the last two parts of what is named, which are the same in every checkout."""
    return f"/{path}".lower().endswith(f"/{_tail(named)}".lower())


def _tail(named: str) -> str:
    return "/".join([part for part in named.split("/") if part.strip(".")][-2:])


def paired_in(clues: Clues, text: Sequence[str]) -> set[str]:
    """The words that stand together both in the prompt and in a text, given as its stems."""
    together = set(pairwise(text))
    found = (pair for pair in clues.pairs if (*stems(pair[0]), *stems(pair[1])) in together)
    return {word for pair in found for word in pair}


def worth_of_name(named: str) -> float:
    return 0.3 if re.fullmatch(_ANY_PROJECTS, named) else 1


def _bare(path: str) -> str:
    """A file's name as an identifier may spell it."""
    return re.sub(r"[-_]", "", posixpath.basename(path).partition(".")[0]).lower()


class Relevance:
    def __init__(
        self,
        sessions: Sessions,
        projects: Projects,
        scope: Filter,
        left_out: Collection[str],
        clues: Clues,
    ) -> None:
        self._sessions, self._projects, self._clues = sessions, projects, clues
        where, values = scope.sql()
        sql = f"SELECT id, ref, parent FROM sessions WHERE {where} ORDER BY updated_at DESC LIMIT ?"
        rows = sessions.db.rows(sql, *values, _LATEST_SESSIONS)
        own = {ref: id for id, ref, parent in rows if not parent and ref not in left_out}
        self._ids = msgspec.json.encode(list(own.values())).decode()
        self._count = len(own) + _UNSEEN_SESSIONS
        heads = {id: own[parent or ref] for id, ref, parent in rows if (parent or ref) in own}
        self._editors = self._editors_of_files(heads)
        self._rows = {word: self._rows_with(word) for word in [*clues.words, *clues.names] if own}
        self._weights = {
            term: self._rarity(len({row >> SESSION_SHIFT for row in rows}))
            for term, rows in self._rows.items()
        }
        self._named = self._named_files()

    def _rarity(self, sessions: int) -> float:
        """1 for what at most one session has, falling towards 0 for what all have."""
        return math.log(self._count / max(sessions, 1)) / math.log(self._count)

    def _editors_of_files(self, heads: dict[int, int]) -> dict[str, set[int]]:
        """`heads` gives the session that each session or subagent counts for."""
        sql = f"""SELECT DISTINCT value, touches.path FROM json_each(?) CROSS JOIN touches
            ON message BETWEEN value << {NUMBER_BITS} AND (value << {NUMBER_BITS}) + {MAX_NUMBER}
            WHERE action = 'edit'"""
        editors: dict[str, set[int]] = defaultdict(set)
        for session, path in self._sessions.db.rows(sql, msgspec.json.encode([*heads]).decode()):
            editors[path].add(heads[session])
        return editors

    def _rows_with(self, term: str) -> list[int]:
        """The passages of requests and replies that hold it, and for an identifier of edits."""
        deadline.check()
        sql = f"""SELECT rowid FROM search WHERE search MATCH ?
            AND rowid >> {SESSION_SHIFT} IN (SELECT value FROM json_each(?))
            AND (NOT rowid & 1 OR ? AND EXISTS (SELECT 1 FROM touches
                WHERE message = search.rowid >> {PIECE_BITS} AND action = 'edit'))
            ORDER BY rowid DESC LIMIT {_ROWS_OF_A_TERM}"""
        is_name = term in self._clues.names
        return self._sessions.db.column(sql, f"text : {quote(term)}", self._ids, is_name)

    def _named_files(self) -> dict[str, tuple[float, set[int]]]:
        """For each file that the prompt names: its weight, and the sessions that edited it."""
        by_name: dict[str, list[str]] = defaultdict(list)
        for path in self._editors:
            by_name[_bare(path)].append(path)
        found = {}
        for named in self._clues.files:
            its = [path for path in by_name[_bare(named)] if names_file(named, path)]
            found[_tail(named)] = {session for path in its for session in self._editors[path]}
        spelled = {_bare(named) for named in found}
        # "The product tour" names ProductTour.tsx as well as its identifier does.
        words = self._clues.words
        for name in [
            *self._clues.names,
            *map("".join, self._clues.pairs),
            *words * (not words[1:]),
        ]:
            for path in [] if _bare(name) in spelled else by_name[_bare(name)]:
                found.setdefault(posixpath.basename(path), set()).update(self._editors[path])
        for short in [it for it in found if any(other.endswith(f"/{it}") for other in found)]:
            del found[short]
        return {
            named: (self._rarity(len(editors)) * worth_of_name(named), editors)
            for named, editors in found.items()
            if editors
        }

    def _likeliest_sessions(self) -> list[int]:
        passages: dict[int, float] = defaultdict(float)
        for term, rows in self._rows.items():
            for row in rows:
                passages[row] += self._weights[term]
        whole = sum(self._weights.values())
        scores: dict[int, float] = defaultdict(float)
        for row, weight in passages.items():
            scores[row >> SESSION_SHIFT] = max(scores[row >> SESSION_SHIFT], weight / whole)
        for weight, editors in self._named.values():
            for session in editors:
                scores[session] += weight**2
        return sorted(scores, key=lambda it: (-scores[it], -it))[:_SESSIONS_OPENED]

    def matches(self) -> list[Match]:
        """The best piece of each session that has enough in common with the prompt, best first."""
        found = []
        chosen: dict[int, dict[int, set[str]]] = {it: {} for it in self._likeliest_sessions()}
        for term, rows in self._rows.items():
            for row in rows:
                if row >> SESSION_SHIFT in chosen:
                    chosen[row >> SESSION_SHIFT].setdefault(row, set()).add(term)
        for session, passages in chosen.items():
            deadline.check()
            stored = self._sessions.by_id(session, with_tokens=False)
            pieces = work_in(self._sessions, self._projects, stored)
            its = [self._match(work, passages) for work in pieces]
            found += sorted(its, key=lambda each: each.score)[-1:]
        found.sort(key=lambda each: (-each.score, -(each.work.at or 0)))
        return [each for each in found if each.score >= _ENOUGH]

    def _match(self, work: Work, passages: dict[int, set[str]]) -> Match:
        said = {message_id(work.stored.id, number) for number in work.prompts + work.answers}
        own = [terms for row, terms in passages.items() if row >> PIECE_BITS in said]
        shared = {
            named: path for named in self._named for path in work.files if names_file(named, path)
        }
        edits = {message_id(work.stored.id, number) for number, _ in work.edits} - said
        written = [terms for row, terms in passages.items() if row >> PIECE_BITS in edits]
        # In talk, a name that starts with a capital may be a product's, such as GitHub.
        identifiers = set().union(*written) | {
            term for terms in own for term in terms if term[0].islower() or "_" in term
        }
        if not (own or shared or written):
            return Match(0, work, "", [])
        asked = self._sessions.messages(work.stored, work.prompts[:3])
        subject = next(filter(None, (subject_of(each.text) for each in asked)), "")
        names = " ".join(posixpath.basename(path) for path in work.files[:_FEW_FILES])
        title = stems(indexable(f"{subject} {names}"))
        central = {term for term in self._weights if set(stems(term)).issubset(title)}
        paired = paired_in(self._clues, title)
        words = max(self._share(central, paired, terms) for terms in [set(), *own])
        files = self._file_score(shared)
        score = (words + files + self._name_score(identifiers)) * (
            1 if work.edits else _ONLY_TALK if work.answers else 0
        )
        return Match(score, work, subject, list(dict.fromkeys(shared.values())))

    def _share(self, central: set[str], paired: set[str], in_passing: set[str]) -> float:
        """Of the prompt's words. One that history lacks weighs most, and is never matched."""
        shared = central | in_passing
        if not (central and len(shared) > 1) and shared.isdisjoint(self._clues.names):
            return 0
        matched = self._weight(central) + _IN_PASSING * self._weight(in_passing - central)
        return (matched + _PAIRED * self._weight(paired)) / max(
            self._weight(self._weights), _LEAST_SAID
        )

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(self._weights[term] for term in terms)

    def _name_score(self, terms: set[str]) -> float:
        weights = {name: self._weights[name] for name in self._clues.names}
        shared = sum(weight**2 for name, weight in weights.items() if name in terms)
        return _IDENTIFIER * shared / (math.hypot(*weights.values()) or 1)

    def _file_score(self, shared: Collection[str]) -> float:
        """A file's own weight if the prompt names no other. More files count for more."""
        whole = math.hypot(*(weight for weight, _ in self._named.values()))
        return sum(self._named[named][0] ** 2 for named in shared) / (whole or 1)
