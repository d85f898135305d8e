"""Values that stand with a telling name: in settings, code, markup, tables and sentences."""

import re
from collections.abc import Iterator

from onward.base.redaction import names, tables, values
from onward.base.redaction.names import Kind
from onward.base.redaction.syntax import BREAK, QUOTE, SPACE, compiled, value_at
from onward.base.redaction.values import Found, Span

_LONGEST_NAME = 80
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789_-"
# After these, "pass" is no test's result: it is in a query, or French.
_SURE_PASS = ("?", "&", "mot de ", "Mot de ")
_REST_OF_NAME = r"[a-z0-9_-]{0,80}+(?:\.(?:prod\w{0,6}|dev|staging|value|\d)\b| #?\d(?=:))?"
_CLOSE = rf"(?:{QUOTE}|\*\*|[\])]){{0,3}}+"
_GAP = r"[ \t]{0,40}+"
_TYPE = r"(?:: ?[\w&'\[\]<>| .?]{2,30}?| string| ?\[\d{0,4}\])"
_WRAPPER = (
    r"(?:(?:new )?(?:SecretStr|Secret|Some|String|\[\]byte|Buffer\.from)\(|(?:!!|&)\w{1,20} )?"
)
_SIGN = r"(?::=|=>|\?=|<-|:-|=(?![=~])|:(?!:)|[\uff1a\uff1d]|%3D)"
_ASSIGNED = rf"{_CLOSE}(?:{_TYPE}(?= ?= ?[\"'`]))?{_GAP}{_SIGN}(?:\*\*)?{_GAP}{_WRAPPER}"
_TYPES_IN = "(?:fill|type|send_?[kK]eys|setText)"
_VALUE_FIELD = r"(?i:[a-z_:]{0,12}value|default|secret-string|body|content)"
_FIELD = rf"{QUOTE}?[\w-]{{1,30}}+{QUOTE}? {{0,20}}[:=] ?[^\s,]{{1,60}}+"
_FIELD_GAP = rf"(?:[,;]?(?:{BREAK}|[ \t]{{1,20}}+)|,)"
# Ways to pair a name with a value where nothing else can stand.
_FIELDS = (
    # The value has a field of its own, perhaps after others.
    rf"{_CLOSE}(?: ?[:=]? ?\{{|:(?={BREAK}))?(?:{_FIELD_GAP}{_FIELD}){{0,3}}?"
    rf"(?:{_FIELD_GAP}|(?<=\{{))(?:--)?{QUOTE}?{_VALUE_FIELD}"
    rf"{QUOTE}?(?: {{0,20}}(?:=>|[:=]) ?|{SPACE})",
    rf"{QUOTE}?(?: [\w:]{{1,30}}=\"[^\"\n]{{0,200}}\"){{0,3}}>(?:<!\[CDATA\[)?"
    r"(?=[^<\s]{1,4000}+(?:</|(?<=\]\]>)))",
    rf"(?:</[\w-]{{1,20}}>|\"?(?: \w{{1,30}}=\"\w{{0,40}}\")?>)(?:{BREAK}| )?"
    r"<(?i:string|[\w-]{0,12}value|td)>",
)
# And ways where a word or a piece of code could stand as well.
_NEIGHBOURS = (
    rf"\"?>{BREAK}",
    # A YAML block, or a value that was moved to the next line.
    rf"{_CLOSE} ?[:=](?: ?[|>(\\][+-]?)?{BREAK}(?:- |```\w{{0,9}}{BREAK})?(?![\w-]{{1,60}}[:=]\s)",
    # An argument, a default or a comparison.
    rf"(?:{_CLOSE}(?:,| ?(?:\|\||\?\?|\?:|or|[!=]==?))|\(|{_CLOSE}\.{_TYPES_IN}\()"
    rf"(?:{BREAK}| )?(?={QUOTE})",
    rf"{_CLOSE}{_GAP}[|│\t]{_GAP}",
    rf"{_CLOSE}{SPACE}(?:-b |set \w{{1,80}} (?:--body|-b) )?",
)
_VERBS = r"is|was|are|be|to|ist|lautet|est|es|é|è|это|[-\u2013—→]|->"
_PREPOSITIONS = "for|of|on|to|in|at|от|для|к|für|pour|de|du|del|para|do|da|di|voor"
_SENTENCE = (
    rf"{_CLOSE}(?:(?: (?:{_PREPOSITIONS}|has|was|is|I|we|you|set|changed|reset|should|will"
    r"|\([^()\n]{1,40}\))(?: [^\s:=]{1,40}(?<![.,;!?])){0,6}?)??"
    rf"(?: (?:{_VERBS})(?: now| still| just)?(?: ?:)?| ?[:\uff1a=])\*{{0,2}}(?:{BREAK}| )"
    r"|[是为為は는은][:\uff1a]? ?)"
)
_DESCRIBES = r"[\w-]{1,30}[ -](?:hash|encod|encrypt|sign|salt|deriv|protect|manag|bas)ed\b"
# "The password policy is" and "token count: 72" are about their second word.
_SUBJECT = r" ([a-z]{2,20})(?: (?:is|was|are|were|uses)|: \d{1,9})\b"
_REST_OF_LINE = r"[^\n]{0,100}(?:(?<=\w:)\s{1,20}[^\n]{0,100})?"
_WORD = r"(?<![^\s\"'`{=:])[^\s\"'`{}=:]{10,200}+={0,2}"
_ID_FIELD = rf"(?:[a-z]Id|_id){QUOTE}: ?{QUOTE}$"
_CHANGE = r"(?i)\b(?:(?:re)?set|chang|updat|rotat|default)"
_VALUE_BEFORE = (
    rf"(?i:value){QUOTE}? ?[:=] ?{QUOTE}?([^\s\"'\\]{{6,200}}+){QUOTE}?{_FIELD_GAP}"
    rf"{QUOTE}?(?i:name|key){QUOTE}? ?[:=] ?{QUOTE}?$"
)
_COOKIES = r"(?:cookies?(?:[\"'\\]{0,2}(?::| =|,)| [\"'])| -b (?=[\"']?[\w.-]{1,60}=))[^\n]{1,8000}"
_COOKIE = r"(?<=[ ;\"':])([\w.-]{1,60})=([^\s;\"'\\]{8,4000})"


def _names(lowered: str, hints: set[str]) -> Iterator[Span]:
    found = set()
    for hint in hints & names.HINTS:
        rest, end = compiled(_REST_OF_NAME if hint.isascii() else "[а-я]{0,3}"), 0
        while (at := lowered.find(hint, end)) >= 0:
            before = lowered[max(0, at - _LONGEST_NAME) : at]
            start = at - len(before) + len(before.rstrip(_NAME_LETTERS))
            after = rest.match(lowered, at + len(hint))
            end = after.end() if after else at + 1
            found.add((start + (lowered[start - 1 : start + 1] == "\\n"), end))
    return iter(sorted(found))


def _is_credential(value: str, kind: Kind) -> bool:
    """For where code or a word could stand as well."""
    if kind == Kind.PASSWORD:
        return values.is_chosen(value)
    return values.is_generated(value) and values.is_literal(value) and "://" not in value


def _assigned(text: str, name: str, at: int, kind: Kind, is_plain: bool, sign: str) -> Span | None:
    is_shouted = name.isupper() and kind > Kind.HINT
    if not (found := value_at(text, at, is_shouted and sign == "=")):
        return None
    (start, end), is_quoted = found
    value = text[start:end]
    if kind == Kind.HINT:
        is_secret = _is_credential(value, kind)
    elif not is_plain:
        is_secret = _is_credential(
            value, kind if is_quoted or is_shouted or sign != " = " else Kind.KEY
        )
    else:
        is_alone = text[end : end + 1] in "\r\n" and value.isalnum() and value.islower()
        is_setting = (is_shouted and (sign == "=" or (sign == ": " and is_alone))) or (
            name.startswith("--") or sign == ">"
        )
        test = values.is_password if kind == Kind.PASSWORD else values.is_key
        is_secret = test(value, is_quoted, is_setting)
    return (start, end) if is_secret else None


def _paired(text: str, start: int, end: int, kind: Kind, is_plain: bool) -> Span | None:
    name = text[start:end]
    before = text[max(0, start - 12) : start]
    if before.endswith(("redacted:", "</")) or text.startswith("PASS: ", start):
        return None
    word = name.lower().lstrip("-+").partition(" ")[0]
    if word in ("pass", "passe") and (name.startswith("--") or before.endswith(_SURE_PASS)):
        kind = Kind.PASSWORD
    elif word in ("key", "keys", "sig", "signature", "tokens"):
        # So common that only its neighbour can make it a credential's name.
        if names.is_kind_of_key(before):
            kind, is_plain = Kind.KEY, False
        elif not before.endswith(("?", "&")):
            return _bare_key(text, end) if word == "key" else None
    # Most of these are words in code, with nothing after them that could be a key.
    if kind == Kind.HINT and not compiled(r"[\w+/-]{16}").search(text, end, end + 200):
        return None
    # After `?`, a colon belongs to a conditional expression.
    for pattern in _FIELDS if before.endswith(("? '", '? "')) else (_ASSIGNED, *_FIELDS):
        link = compiled(pattern).match(text, end)
        sign = link and (link[0] if pattern is _ASSIGNED else link[0][-1])
        # In markup, it may be a class or a link's target.
        is_named = is_plain and (sign != ">" or re.search(r"(?i)[<:]$|(?:name|key)=.$|\.$", before))
        if (
            link
            and sign
            and (span := _assigned(text, name, link.end(), kind, bool(is_named), sign))
        ):
            return span
    kind = kind if is_plain or not name.isascii() or name.isupper() else min(kind, Kind.KEY)
    for pattern in _NEIGHBOURS:
        link = compiled(pattern).match(text, end)
        span = _nearby(text, link.end(), kind) if link else None
        # In a list, the next item may be another field's name.
        if link and span and not ("," in link[0] and re.fullmatch(r"[a-z]+\d", text[slice(*span)])):
            return span
    if link := compiled(_SENTENCE).match(text, end):
        # A password is also sent to a host, and passed to a function.
        goes_there = link[0].endswith(" to ")
        is_stated = not goes_there or re.search(_CHANGE, text[max(0, start - 50) : link.end()])
        span = _nearby(text, link.end(), kind) if is_stated else None
        if span and not compiled(_DESCRIBES).match(text, span[0]):
            return span
    if kind > Kind.HINT and re.search(r"(?i)(?:name|key)\W{1,6}$", before):
        earlier = compiled(_VALUE_BEFORE).search(text, max(0, start - 300), start)
        if earlier and _is_credential(earlier[1], kind):
            return earlier.span(1)
    subject = compiled(_SUBJECT).match(text, end)
    if subject and names.is_about(subject[1]):
        return None
    return _on_the_line(text, start, end, kind) if is_plain or word == "key" else None


def _on_the_line(text: str, start: int, end: int, kind: Kind) -> Span | None:
    """However they are paired, if the value could be nothing else."""
    name = text[start:end]
    if kind == Kind.HINT or not (rest := compiled(_REST_OF_LINE).match(text, end)):
        return None
    is_full_name = ("_" in name and name.isupper()) or re.match("(?i)key$|api", name)
    first = max(start - 40, text.rfind("\n", max(0, start - 40), start) + 1)
    for word in compiled(_WORD).finditer(text, first, rest.end() + 200):
        if word.start() >= rest.end():
            break
        value = word[0].rstrip(".,;)")
        is_key = (
            is_full_name and word.start() > end and len(value) != 40 and values.is_generated(value)
        )
        if not (is_key or values.is_unmistakable(value)):
            continue
        describes = compiled(_DESCRIBES).match(text, word.start())
        is_id = compiled(_ID_FIELD).search(text, max(0, word.start() - 9), word.start())
        is_path = value.startswith("/") and value.count("/") > 3
        if not (describes or is_id or is_path):
            return word.start(), word.start() + len(value)
    return None


def _nearby(text: str, at: int, kind: Kind) -> Span | None:
    if not (found := value_at(text, at + 2 * text.startswith("**", at))):
        return None
    if not _is_credential(value := text[slice(*found[0])], kind):
        return None
    is_other = re.fullmatch(r"[0-9a-f]{7,12}|m-[0-9a-f]+|--?[a-z-]+\d*|[\w-]+=[^=].*", value)
    is_commit = kind == Kind.HINT and re.fullmatch("[0-9a-f]{40}", value)
    is_other = is_other or re.fullmatch(r"[a-z]+\d?(?:_[a-z]+\d?){2,}", value)
    return None if is_other or is_commit else found[0]


def _bare_key(text: str, end: int) -> Span | None:
    """Hashes and UUIDs are the keys of all sorts of things."""
    link = compiled(_ASSIGNED).match(text, end)
    span = _nearby(text, link.end(), Kind.KEY) if link else None
    is_mixed = span and re.fullmatch(
        r"(?=.*[A-Z])(?=.*[a-z])[A-Za-z0-9+/=]{24,}", text[slice(*span)]
    )
    return span if is_mixed else None


def _cookies(text: str, lowered: str) -> Iterator[Found]:
    for header in re.finditer(_COOKIES, lowered):
        for cookie in compiled(_COOKIE).finditer(text, *header.span()):
            name, value = cookie.groups()
            is_login = re.search(r"(?i)sess|sid|auth|token|jwt|login|remember", name)
            if values.is_odd(value) if is_login else _is_credential(value, Kind.KEY):
                yield cookie.span(2), "cookie"


def find(text: str, lowered: str, hints: set[str]) -> Iterator[Found]:
    if "cookie" in hints or " -b " in lowered:
        yield from _cookies(text, lowered)
    table_end = done = 0
    for start, end in _names(lowered, hints):
        kind, is_plain = names.judged(text[start:end])
        if not kind or start < done:
            continue
        if span := _paired(text, start, end, kind, is_plain):
            done = span[1] if span[0] <= end + 4 else done
            yield span, "secret-assignment"
        elif kind > Kind.HINT and is_plain and start >= table_end:
            for cell in tables.cells_of(text, start, end):
                table_end = cell[1]
                if _is_credential(text[slice(*cell)], kind):
                    yield cell, "secret-column"
