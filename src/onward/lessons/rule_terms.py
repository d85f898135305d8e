"""What an instruction is about, in terms that are the same across its paraphrases."""

import re
from functools import cache

from msgspec import Struct

from onward.words.stems import stems

_EMPTY = """a about actually again all already also always am an and another any anymore anything
    anywhere are as at be been being both but by can could d did directly do does doing done each
    else even ever every everything everywhere first for from get go goes going has have here i if
    in inside into is it its just keep let like ll m make md me more much must my need never new
    no not now of on one only or our own please proper properly re really s shall should so some
    something stick still stuff sure t than that the their them then there these they thing this
    those time to too under unnecessary up us use ve very via want was way we well were what when
    whenever which will with would you your follow prefer put place project repo repository codebase
    code file folder directory statement style format afterwards before after without unless until
    switch instead rather accordingly forward future"""
# The first of each line stands for the rest.
_SYNONYMS = """add write create include insert install introduce cover leave generate require come
    test spec coverage testcase
    docs doc documentation document
    docstring jsdoc godoc tsdoc
    lint linter
    formatter fmt reformat
    run execute rerun pass
    edit touch modify change alter
    update bump refresh
    delete remove erase
    dependency dep package library lib
    database db
    mock stub
    main master
    answer reply respond response explanation summary
    short concise brief terse succinct
    ask permission approval confirm confirmation
    log logger
    indent indentation
    message msg
    typescript ts
    javascript js"""
# To ask for one of a line is to give up the others.
_RIVALS = """npm pnpm yarn bun
    pip uv poetry pipenv conda pdm
    jest vitest mocha
    pytest unittest
    tabs spaces
    single double
    rebase merge
    black ruff
    eslint biome
    docker podman
    maven gradle
    british american
    camelcase snake kebab
    english german french spanish portuguese italian dutch russian chinese japanese korean"""
_ALIKE = 0.66


class Topic(Struct, frozen=True, array_like=True):
    core: tuple[str, ...]
    """The act and its object."""
    scope: tuple[str, ...] = ()
    """Where and when."""

    @property
    def terms(self) -> frozenset[str]:
        return frozenset(self.core + self.scope)

    @property
    def rivals(self) -> "list[Topic]":
        """The same with one choice, such as a package manager, made otherwise."""
        return [
            Topic(tuple(rival if each == term else each for each in self.core), self.scope)
            for term in self.core
            for rival in sorted(_rivals().get(term, ()))
            if rival not in self.core
        ]

    def is_like(self, other: "Topic") -> bool:
        our_core, their_core = set(self.core), set(other.core)
        if our_core == their_core:
            return True
        if our_core.isdisjoint(their_core):
            return False
        ours, theirs = self.terms, other.terms
        # Each names a thing that the other does not: "the blue header" and "the blue footer".
        if our_core - theirs and their_core - ours:
            return False
        if ("add" in ours) != ("add" in theirs) or any(map(is_choice, ours ^ theirs)):
            return False
        return 2 * len(ours & theirs) / (len(ours) + len(theirs)) >= _ALIKE


@cache
def _lexicon() -> dict[str, str]:
    found = dict.fromkeys(stems(_EMPTY), "")
    for line in _SYNONYMS.splitlines():
        first, *others = stems(line)
        found |= dict.fromkeys(others, first)
    return found


@cache
def _rivals() -> dict[str, frozenset[str]]:
    lines = [frozenset(stems(line)) for line in _RIVALS.splitlines()]
    return {term: line - {term} for line in lines for term in line}


def terms_of(text: str) -> list[str]:
    """In order, each once."""
    text = re.sub(r"(?i)`any`|\bany(?= types?\b| in\b|\W*$)(?: types?\b)?", "anytype", text)
    text = re.sub(r"(?i)\bchange log|\brelease notes", "changelog", text)
    text = re.sub(r"(?i)\bpull request", "pr", text)
    lexicon = _lexicon()
    return list(dict.fromkeys(filter(None, (lexicon.get(each, each) for each in stems(text)))))


def spellings_of(term: str) -> list[str]:
    """How the words that give this term begin."""
    found = [term, *(stem for stem, meaning in _lexicon().items() if meaning == term)]
    found += {"anytyp": ["any"], "changelog": ["release notes"], "pr": ["pull"]}.get(term, [])
    return [each[: max(4, len(each) - 2)] for each in found]


def is_choice(term: str) -> bool:
    return term in _rivals()
