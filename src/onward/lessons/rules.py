"""What the user has had to tell agents in several sessions, in the user's own words."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from onward.lessons.instructions import Force, Instruction, instructions_in, without_its_task
from onward.lessons.model import Finding, Observed, Present, Seen, Source, finding
from onward.lessons.rule_terms import Topic
from onward.lessons.typed_text import OMITTED, typed_sentences
from onward.lessons.written_rules import WrittenRules

_SEVERAL = 3
_SEVERAL_IF_STANDING = 2
# These two bound the comparisons, so that the work grows only in step with the history.
_WORDINGS_COMPARED = 4
_GROUPS_PER_TERM = 30


class Observation(Observed):
    instruction: Instruction
    passage: str


Said = Seen[Observation]


def observe(source: Source) -> list[Observation]:
    stored = source.stored
    if stored.session.parent or stored.started_by == "script":
        return []
    return [
        Observation(prompt.ref, prompt.at, instruction, passage)
        for prompt in source.sessions.of_kind(stored, "prompt")
        if prompt.number > stored.inherited
        for instruction, passage in _told(prompt.text)
    ]


def _told(prompt: str) -> Iterator[tuple[Instruction, str]]:
    for place, (sentence, passage) in enumerate(typed_sentences(prompt)):
        for instruction in instructions_in(sentence, is_sequel=place > 0):
            if OMITTED not in instruction.words:
                yield instruction, passage


def conclude(seen: list[Said]) -> list[Finding]:
    uses = Counter(passage for passage, _ in {(each.what.passage, each.session) for each in seen})
    groups = _Groups()
    for each in seen:
        if not each.what.passage or uses[each.what.passage] == 1:
            groups.take(each)
    found = [group.finding() for group in groups.all if group.is_rule]
    found.sort(key=lambda each: (each.sessions, each.last_seen or ""), reverse=True)
    return list({each.key: each for each in reversed(found)}.values())[::-1]


def current(findings: list[Finding], present: Present) -> list[Finding]:
    written = WrittenRules.of(present)
    return [
        each
        for each in findings
        if not written.say(each.text, _side(each, "wanted"), _side(each, "banned"))
    ]


def _side(found: Finding, name: str) -> Topic | None:
    core = found.clues.get(name)
    return Topic(tuple(core), tuple(found.clues[f"{name} scope"])) if core else None


class _Group:
    """One instruction in all its wordings."""

    def __init__(self, first: Instruction) -> None:
        side = first.wanted or first.banned
        self.key = " ".join(["do" if first.wanted else "not", *sorted(side.core if side else ())])
        self.wanted: list[Topic] = []
        self.banned: list[Topic] = []
        self.said: list[Said] = []
        """Since it was last contradicted."""
        self.is_settled = False
        """Whether it was a rule before, or took a rule's place. Saying it once is then enough."""

    @property
    def is_rule(self) -> bool:
        forces: dict[str, Force] = {}
        for session, what in self.said:
            forces[session] = max(what.instruction.force, forces.get(session, Force.HINT))
        meant = [force for force in forces.values() if force > Force.HINT]
        if self.is_settled and max(meant, default=0) >= Force.MANNER:
            return True
        if Force.STANDING in meant:
            return len(meant) >= _SEVERAL_IF_STANDING
        return len(forces) >= _SEVERAL and len(meant) >= max(2, len(forces) / 4)

    def finding(self) -> Finding:
        told = [each.what.instruction for each in self.said]
        counts = Counter(term for each in told for term in _terms(each))
        usual = {term for term, count in counts.items() if count * 2 >= len(told)}

        def obscurity(each: Instruction) -> tuple[bool, float]:
            """Words that belong to one task count most against it."""
            terms = _terms(each)
            off = len(terms - usual) + len(usual - terms) + 2 * each.words.endswith("?")
            words = len(each.words.split())
            both = bool(each.wanted and each.banned)
            return each.force == Force.HINT, off + abs(words - 5) / 8 - each.force / 2 - 1.5 * both

        best = min(reversed(told), key=obscurity)
        words = best.words if _terms(best) <= usual else without_its_task(best)
        clues = {}
        for name, side in (("wanted", best.wanted), ("banned", best.banned)):
            if side:
                clues[name] = list(side.core)
                clues[f"{name} scope"] = [term for term in side.scope if term in usual]
        return finding(self.key, words, self.said, clues=clues)


class _Groups:
    """Instructions are taken in the order in which they were given."""

    def __init__(self) -> None:
        self.all: list[_Group] = []
        self._by_term: dict[str, dict[_Group, None]] = defaultdict(dict)

    def take(self, said: Said) -> None:
        told = said.what.instruction
        near = self._near(_terms(told))
        if told.force == Force.LEAVE:
            for other in near:
                if _contradicts(told, other):
                    other.said = []
            return
        alike = [group for group in near if _agrees(told, group)]
        if not alike:
            self.all.append(_Group(told))
        group = alike[0] if alike else self.all[-1]
        # "Use pnpm" and "don't use npm" turn out to be one rule at "use pnpm, not npm".
        for other in alike[1:] if told.wanted and told.banned else ():
            group.said += other.said
            group.is_settled |= other.is_settled
            other.said, other.wanted, other.banned = [], [], []
        if told.force >= Force.MANNER:
            for other in near + self._near(_rival_terms(told)):
                if other is not group and other.said and _contradicts(told, other):
                    if other.is_rule:
                        group.is_settled = other.is_settled = True
                    other.said = []
        group.said.append(said)
        for side, wordings in ((told.wanted, group.wanted), (told.banned, group.banned)):
            if side and side not in wordings and len(wordings) < _WORDINGS_COMPARED:
                wordings.append(side)
            for term in side.core if side else ():
                self._index(term, group)

    def _index(self, term: str, group: _Group) -> None:
        groups = self._by_term[term]
        groups[group] = None
        if len(groups) > _GROUPS_PER_TERM:
            del groups[min(groups, key=lambda each: (each.is_settled, len(each.said)))]

    def _near(self, terms: frozenset[str]) -> list[_Group]:
        found = (group for term in sorted(terms) for group in self._by_term.get(term, ()))
        return list(dict.fromkeys(found))


def _terms(told: Instruction) -> frozenset[str]:
    return frozenset(term for side in (told.wanted, told.banned) if side for term in side.terms)


def _rival_terms(told: Instruction) -> frozenset[str]:
    return frozenset(term for rival in _rivals(told.wanted) for term in rival.core)


def _rivals(topic: Topic | None) -> list[Topic]:
    return topic.rivals if topic else []


def _among(topic: Topic | None, wordings: list[Topic]) -> bool:
    return topic is not None and any(topic.is_like(each) for each in wordings)


def _agrees(told: Instruction, group: _Group) -> bool:
    if _among(told.wanted, group.wanted):
        return True
    # Two bans of one thing differ if each names another to take its place.
    is_replaced = any(_among(rival, group.wanted) for rival in _rivals(told.wanted))
    return _among(told.banned, group.banned) and not is_replaced


def _contradicts(told: Instruction, group: _Group) -> bool:
    """A narrower instruction, such as "no tests for generated code", is only an exception."""
    pairs = [(told.wanted, group.banned), (told.banned, group.wanted)]
    pairs += [(rival, group.wanted) for rival in _rivals(told.wanted)]
    return any(
        topic.is_like(each) and (told.is_change_of_mind or each.terms.issuperset(topic.scope))
        for topic, wordings in pairs
        if topic
        for each in wordings
    )
