"""The instructions in a sentence: what each asks for or forbids, and how far it reaches."""

import re
from collections.abc import Iterator
from enum import IntEnum

from msgspec import Struct

from onward.base.patterns import Pattern
from onward.lessons.rule_terms import Topic, is_choice, terms_of


class Force(IntEnum):
    LEAVE = -1
    """It lifts a ban, and is no rule itself: "comments are fine"."""
    HINT = 0
    """It bears a rule out but makes none: "run the tests"."""
    HABIT = 1
    """It is a rule if it recurs: "add a test for this"."""
    MANNER = 2
    """It says how to work: "don't add comments"."""
    STANDING = 3
    """It says that it holds from now on: "never push to main"."""


class Instruction(Struct, frozen=True, array_like=True):
    words: str
    force: Force
    wanted: Topic | None = None
    banned: Topic | None = None

    @property
    def is_change_of_mind(self) -> bool:
        return bool(self.wanted and self.banned) or bool(_CHANGE_OF_MIND.search(self.words))


_LEAD_IN = Pattern(
    r"(?i)(?:[-*•,:!\s]+|\d+[.)] |(?:ok(?:ay)?|yes|yeah|yep|great|good|thanks|nice|and|but|so|then"
    r"|now|also|again|actually|wait|oh|hey|just|maybe|please|pls|nope|ugh|btw|important|note"
    r"|reminder|rule|no(?=[,.!:]| -| (?:we|you|i|it|use|don|do|please)\b))\b(?!-))*"
)
_ASKING = Pattern(
    r"(?i)(?:(?:can|could|would|will) (?:you|we)|let['’]?s|i(?: want| need|['’]d like| would like)"
    r" you to|i(?:['’]ve)? (?:already )?(?:told you|asked you|said)(?: to)?|as i said|i think"
    r"|please|also|just|maybe|you can(?= stop)"
    r"|we (?:should|need|have(?= to))(?! ?not|n['’]t)(?: to)?)\b[,:]? ?"
)
_DUTY = Pattern(
    r"(?i)(?:(?:make|be) sure|ensure|remember|(?:don['’]?t|do not|never) forget|you forgot"
    r"|you (?:didn['’]?t|did not)"
    r"|(?:we must|you (?:should|must|need|have(?= to)))(?! ?not|n['’]t))\b"
    r"[,:]?(?: (?:to|that|you|about)\b)* ?"
)
_FROM_NOW = r"from now on|going forward|in (?:the )?future|as a rule|next time|(?:every|each) time"
_ALWAYS = Pattern(
    rf"(?i)(?:(?:we |you )?always|{_FROM_NOW}|in this (?:project|repo\w*|codebase)"
    r"|siempre|sempre|toujours|immer|всегда)\b,? ?"
    r"|总是|始终|一定要"
)
_BAN = Pattern(
    r"(?i)(?:(?:we |you )?(?:should |must )?(?:never|don['’]?t|do not|dont|no longer|must not"
    r"|mustn['’]?t|should not|shouldn['’]?t)(?: ever| want(?: you to)?| need to)?|not to|avoid"
    r"|(?:stop|quit|you keep)(?= \w+ing\b)|no need (?:to|for)|no more|no"
    r"|i (?:don['’]?t|do not|never) (?:want|like)(?: you to)?"
    r"|nunca|jamais|niemals|никогда не|не)\b ?|不要|禁止|别"
)
_ASK_FIRST = Pattern(r"(?i)(?:ask|check with|confirm)\b.{0,20}? before (?:you )?")
_STANDING = Pattern(
    rf"(?i)\b(?:always|never|any ?more|no (?:more|longer)|stop \w+ing|{_FROM_NOW}|whenever"
    r"|siempre|nunca|sempre|toujours|jamais|immer|niemals|всегда|никогда)\b|总是|始终|禁止"
)
_CHANGE_OF_MIND = Pattern(
    r"(?i)\b(?:any ?more|no (?:more|longer)|stop|from now on|going forward|instead|switch\w*)\b"
    r"|\bunless (?:i|asked|told)\b"
)
_FOR_ONCE = Pattern(
    r"(?i)\b(?:for now|this time|this once|right now|just now|yet|today|for the moment"
    r"|this one|at this (?:point|stage)|(?:in|for) this (?:case|session|pr|task))\b"
)
_POINTED = Pattern(
    r"(?i)(?:(?!\b(?:unless|until|without|when|if)\b).)*?"
    r"(?:\b(?:this|these|those|it|them)|(?:^|^\w+ |\b(?:for|in|on|to) )that)\b"
    r"(?! (?:project|repo|codebase))"
)
_LEAVE = Pattern(
    r"(?i)(?:you (?:can|may)|feel free to|it(?:['’]?s| is) (?:fine|ok|okay) to) (.*)"
    r"|(.*) (?:is|are) (?:fine|ok|okay|allowed)\b"
)
_NO_ORDER = Pattern(
    r"(?i)(?:mind|worry|worries|know|think|see|understand|get|care|have|problems?|idea|luck|errors?"
    r"|changes?|difference|effect|output|thanks?|wait|way|such|rush|matter|clue|dice|works?|sure"
    r"|fails?|seen|heard|stop|hesitate|bother|results?|\w+[^e]ed)\b"
)
_MANNER_VERBS = (
    r"(?:we |i )?(?:only )?(?:use|prefer)|using|stick|follow|answer in|reply|respond|speak|indent"
    r"|keep(?! going| on\b| working| trying)|ask|check with|be|put|place|name|prefix|sign|wrap"
    r"|(?:we |we['’]ve )?switch(?:ed)? to|leave|explain \w+ before|work (?:in|on) a"
)
_OTHER_VERBS = (
    r"add|write|create|include|cover|update|bump|document|run|rerun|lint|format|regenerate|make|do"
    r"|install|import|split|squash|rebase|commit|push|merge|fix|open|check|remove|delete|test"
    r"|start|continue|review|implement|refactor|show|tell|try|mention|give|verify|build|deploy"
)
_MANNER = Pattern(rf"(?i)(?:{_MANNER_VERBS})\b")
_VERB = Pattern(rf"(?i)(?:{_MANNER_VERBS}|{_OTHER_VERBS})\b")
_OPENER = (
    rf"(?:{_MANNER_VERBS}|{_OTHER_VERBS}|always|never|don['’]?t|do not|no|avoid|stop|please|also"
    r"|just|remember|ensure|then|can|could|let['’]?s|we|you|it|they|i|that|this|when)\b"
)
_CLAUSE_END = Pattern(
    rf"(?i)(?:,? (?:and then|and|but|then)|[,:]) (?={_OPENER})|; | [-–—]+ |，"
    r"|,? (?=(?:because|since|so that|otherwise)\b)"
)
_CONDITION = Pattern(r"(?i)(?:before|after|when(?:ever)?|once|every time|each time)\b[^,]*$")
_CONTRAST = Pattern(r"(?i),? (?:instead of|rather than|and not)\b|,? not\b(?! to\b)| over\b")
_SCOPE = Pattern(
    r"(?i) (?:for|to|in|into|on|with|before|after|afterwards|when|whenever|if|unless|until|without"
    r"|that|which|so|as|about|under|from|at)\b"
)
_REQUIREMENT = Pattern(
    r"(?i)(?P<subject>(?:\S+ ){1,5}?)(?:(?P<ban>(?:should|must)(?: not|n['’]t| never)"
    r"|(?:is|are) (?:forbidden|banned|not allowed))|should|must|(?:has|have|needs?) to|go(?:es)? in"
    r"|belongs?)\b"
)
_NO_SUBJECT = r"(?i)\b(?:i|we|you|it|they|this|that|what|where|how|why|which|\w+n['’]?t) "
_MAKE = (
    r"(?:add|writ|creat|includ|cover|need|requir|ha(?:ve|s)\b(?!.{0,12} (?:fail|flak|brok))"
    r"|comes? with|accompan)\w*"
)
_FEW = r"(?: (?!(?:to|in|into|from|of|on|for|the)\b)[\w/-]+){0,4}?"
_KEEP_UP = r"(?:updat|bump|add|writ|regenerat|keep|mention|note|document)\w*"
_UPKEEP = (
    r"changelog|change log|release notes|docs|documentation|readme|docstrings?|jsdoc|type hints"
    r"|type annotations|translations|changeset|lockfile|openapi"
)
_NEW_TEST = Pattern(
    rf"(?i)\b(?:{_MAKE}(?: by| with| (?:it|this|that|\w+ \w+) (?:with|by|in))?{_FEW}"
    r"|(?:is|are) there(?: an?y?)?) (?:tests?|test ?cases?|specs|coverage)\b"
    r"(?! (?:data|repo|user|page|button|account|server|script|tag|mode|fail|pass|run)\w*)"
    r"|^(?:the |a )?tests?(?: too| as well| for \w+)?\W*$|\btests (?:are|is) (?:required|mandatory)"
)
_KEPT_UP = Pattern(
    rf"(?i)\b(?:{_KEEP_UP}|{_MAKE})(?: [\w-]+){{0,4}}? [@`]?({_UPKEEP})\b"
    rf"|^(?:the |a )?[@`]?({_UPKEEP})\b(?:\W*$|.*\b(?:updated?|entry|up.to.date|too|as well)\b)"
)
_CHECK = Pattern(r"(?i)(?:re-?)?run\b|lint\b|format\b|regenerate\b|.* pass(?:es)?\W*$")
_ROUTINE = Pattern(r"(?i)\b(?:before|after|afterwards|first|when|as you go|too|as well)\b")
_SORT_OF_COMMIT = Pattern(
    r"(?i)(?:do|make|create|split|put|keep|write)\b.* (small|smaller|atomic|separate|individual"
    r"|meaningful|logical|focused) commits\b"
)
_HOW_TO_WRITE = Pattern(r"(?i)(?:write|add|include|mention|install|import)\b.* (?:in|with) ")
# Doing one of these unasked does harm, so no recurrence makes a rule of it.
_ON_REQUEST = Pattern(
    r"(?i)(?:\w+ )?(?:commit|push|merge|deploy|release|publish|ship)\b(?! messages?| format)"
)
_TASK = Pattern(r"(?i)(?:fix|check|review|remove|delete|open|continue|start|look|try|find|run)\b")
_CHECKER = Pattern(
    r"(?i)test|spec|lint|format|fmt|check|build|mypy|pyright|ruff|tsc|clippy|prettier|vet|rubocop"
)
# What is said of nothing but these is about the turn: "don't change anything", "use option 2".
_OF_THE_TURN = """edit implement fix start continue option approach back second last latest same
    other plan solution suggestion careful read 1 2 3 b"""
_NEED_AN_OBJECT = "push merge edit delete run answer ask indent install import update work"
_MOST_WORDS = 25
_MOST_CORE_TERMS = 6


def instructions_in(sentence: str, is_sequel: bool = False) -> Iterator[Instruction]:
    """`is_sequel` says that it follows another request in its message."""
    if not (clauses := _clauses(sentence)):
        return
    found = [_read(clause, is_sequel or place > 0) for place, clause in enumerate(clauses)]
    if _FOR_ONCE.search(sentence):
        found = [each if each and each.force == Force.STANDING else None for each in found]
    while found:
        first, clause = found.pop(0), clauses.pop(0)
        if first and found and (second := found[0]) and _are_two_sides(first, second):
            start = sentence.index(clause)
            end = sentence.index(clauses[0], start) + len(clauses.pop(0))
            found.pop(0)
            wanted, banned = first.wanted or second.wanted, first.banned or second.banned
            force = max(first.force, second.force)
            first = Instruction(_bare(sentence[start:end]), force, wanted, banned)
        if first:
            yield first


def without_its_task(told: Instruction) -> str:
    """Of "add a test for the parser", the part that holds for any task."""
    words = re.split(r" (?:for|that|to (?!the\b)|covering|about)\b", told.words)[0]
    side = told.wanted
    is_general = side and side.scope and told.force <= Force.HABIT and practice_in(words)
    return words if is_general else told.words


def _are_two_sides(first: Instruction, second: Instruction) -> bool:
    """As in "don't use npm, use pnpm"."""
    ban, wish = (first, second) if first.banned else (second, first)
    if ban.wanted or wish.banned or not (ban.banned and wish.wanted):
        return False
    return bool(re.search(r"(?i)\b(?:us(?:e|ing)|instead|switch\w*)\b", wish.words))


def _clauses(sentence: str) -> list[str]:
    """A condition or an adverb at the front stays with the clause that it governs."""
    found, start = [], 0
    for end in _CLAUSE_END.finditer(sentence):
        clause = _bare(sentence[start : end.start()])
        is_front = _CONDITION.match(clause) or _ALWAYS.fullmatch(clause) or _DUTY.fullmatch(clause)
        if clause and not is_front:
            found.append(sentence[start : end.start()])
            start = end.end()
    return [*found, sentence[start:]] if sentence.strip() else []


def _bare(clause: str) -> str:
    return _LEAD_IN.sub("", clause, count=1).rstrip(" ,;:")


def _read(clause: str, is_sequel: bool) -> Instruction | None:
    words = rest = _bare(clause)
    if not rest or len(rest.split()) > _MOST_WORDS:
        return None
    condition, comma, order = rest.partition(", ")
    if comma and _CONDITION.match(condition):
        rest = f"{order.rstrip('.!')} {condition}"
    if (leave := _LEAVE.match(rest)) and not _ASKING.match(rest):
        allowed = leave[1] or leave[2]
        is_for_once = _POINTED.match(allowed) or _ON_REQUEST.match(allowed)
        if is_for_once and not _STANDING.search(words):
            return None
        return _wish(words, allowed, Force.LEAVE)
    marks = set()
    while mark := next((each for each in (_ASKING, _DUTY, _ALWAYS) if each.match(rest)), None):
        marks.add(mark)
        rest = mark.sub("", rest, count=1)
    if words.endswith("?") and _ASKING not in marks:
        asks_for_test = re.match(r"(?i)(?:do|does|did|is|are|should)\b", rest)
        topic = practice_in(rest) if asks_for_test else None
        return Instruction(words, Force.HINT, topic) if topic else None
    return _order(words, rest, marks, is_sequel)


def _order(words: str, rest: str, marks: set[Pattern], is_sequel: bool) -> Instruction | None:
    """`rest` is the clause without the marks of asking, duty and lasting that opened it."""
    force = Force.STANDING if _STANDING.search(words) else Force.MANNER
    if ask := _ASK_FIRST.match(rest):
        return _ban(words, f"{rest[ask.end() :]} without asking", force)
    if ban := _BAN.match(rest):
        return _ban(words, rest[ban.end() :], force)
    if force == Force.STANDING and (_ALWAYS in marks or _VERB.match(rest)):
        return None if _NO_ORDER.match(rest) else _wish(words, rest, force)
    is_order = bool(marks or _VERB.match(rest))
    if topic := practice_in(rest):
        is_asked = is_order or re.search(r"(?i)\b(?:needs?|must|should|requires?)\b", rest)
        # "Update the readme with the new flags" is a task of its own.
        is_task = topic.core[1] in ("doc", "readm") and topic.scope and not is_sequel
        if not (_TASK.match(rest) or rest.lower() == "test"):
            return Instruction(
                words, Force.HABIT if is_asked and not is_task else Force.HINT, topic
            )
    if _MANNER.match(rest) or (_HOW_TO_WRITE.match(rest) and any(map(is_choice, terms_of(rest)))):
        return _wish(words, rest, Force.MANNER)
    if _ON_REQUEST.match(rest):
        return None
    if _CHECK.match(rest) and is_order:
        is_routine = (
            _DUTY in marks or _ROUTINE.search(rest) or (is_sequel and _CHECKER.search(rest))
        )
        return _wish(words, rest, Force.HABIT if is_routine else Force.HINT)
    if required := _REQUIREMENT.match(rest):
        if re.search(_NO_SUBJECT, required["subject"]):
            return None
        rest = required["subject"] + rest[required.end() :]
        return _ban(words, rest, force) if required["ban"] else _wish(words, rest, force)
    if _DUTY in marks and not _TASK.match(rest) and len(terms_of(rest)) > 1:
        return _wish(words, rest, Force.HABIT)
    if re.fullmatch(r"(?i)[\w -]{1,30}, not [\w -]{1,30}\W*", rest) or _HOW_TO_WRITE.match(rest):
        return _wish(words, rest, Force.HINT)
    return None


def _ban(words: str, rest: str, force: Force) -> Instruction | None:
    if _NO_ORDER.match(rest) and not re.match(r"(?i)change ", rest):
        return None
    # "Don't add a test for this" makes an exception, and no rule.
    if force < Force.STANDING and _POINTED.match(rest):
        return None
    banned = _topic(rest)
    if banned and banned.core[0] == "edit":
        banned = practice_in(f"update {rest.partition(' ')[2]}") or banned
    return Instruction(words, force, banned=banned) if banned else None


def _wish(words: str, rest: str, force: Force) -> Instruction | None:
    wish, *others = _CONTRAST.split(rest, maxsplit=1)
    wanted, banned = _topic(wish), _topic(others[0]) if others else None
    if force == Force.MANNER and not banned and _POINTED.match(rest):
        force = Force.HABIT
    return Instruction(words, force, wanted, banned) if wanted else None


def practice_in(text: str) -> Topic | None:
    """Work that goes with any change, whichever change is named."""
    if found := _NEW_TEST.search(text):
        core = ("add", "test")
    elif found := _KEPT_UP.search(text):
        core = ("add", terms_of(found[1] or found[2])[-1])
    elif found := _SORT_OF_COMMIT.match(text):
        core = ("separate", "commit")
    else:
        return None
    named = terms_of(text)
    return Topic(core, tuple(term for term in named if term not in (*core, "updat")))


def _topic(text: str) -> Topic | None:
    if practice := practice_in(text):
        return practice
    named = terms_of(text)
    core: list[str] = []
    # A verb alone says too little: "push to main" is about main.
    for cut in [*(found.start() for found in _SCOPE.finditer(text)), len(text)]:
        core = [term for term in terms_of(text[:cut]) if term != "add"]
        if len(core) > 1 or (core and core[0] not in terms_of(_NEED_AN_OBJECT)):
            break
    if set(named) <= set(terms_of(_OF_THE_TURN)):
        return None
    if not core or (len(core) > _MOST_CORE_TERMS and text.isascii()):
        return None
    return Topic(tuple(core), tuple(term for term in named if term not in (*core, "add")))
