"""Telling a credential from the placeholders, words and code that stand in the same places."""

import re
from functools import lru_cache

Span = tuple[int, int]
Found = tuple[Span, str]
"""A credential's place, and the name of the rule that found it."""

_PLACEHOLDER = (
    r"(?i)[$%<{\[(*.…&#•=_-]*$|\$[{(]|\$[a-z_:]+\d?$|[<{\[(]|%[a-z_]+%$|%\(|%[sdrv]\b|#\{"
    r"|(?:your|my)[-_ ]|x{4}|\*{3}|.*(?:\.\.\.|…|\*{4}|x{6}|[-_]here)$|.*(?:\$\{|\{\{|\[redacted)"
    r"|.*\{[a-z_.]*\}|@[a-z_]+@$|__\w+__$|ENC\["
    r"|(?:none|null|nil|true|false|undefined|required|optional|redacted|example|placeholder"
    r"|pass(?:word|wd)?|secret|token|str|string|text|empty|hidden|value)\??$|[\d.]+e-\d+$|0\.\d+$"
)
_VARIABLE = (
    r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|[!&*@]{0,2}[A-Za-z_$]+\d{0,2}"
    r"(?:(?:[?!]?\.|::|->)[A-Za-z_$]\w*+)+[!?]?"
)
_PLACE = (
    r"(?:~|\.{1,2}|\$\w+)?/[\w.@-]++(?:/[\w./@-]*)?|[a-z]++://.*|[A-Z]:\\.*|arn:.*"
    r"|[\w./-]+\.[a-z]{1,5}(?:[:#]L?\d+){0,2}|[\w.+-]+@[a-z][\w-]*\.[a-z.]{2,}"
)
_UNSPEAKABLE = (
    r"^(?!http|html)[^aeiouy]{4}|[^aeiouy]{6}|q[^ul]|j[^aeiouws]|z[^aeiouzy]|v[^aeiouyc]"
    r"|[^aeiounrdb]j|[^aeiount]x|[^aeioutnhl]z|[^aeiousc]q"
)
_EXPRESSION = r"\^[\[(\\.]|.*(?:\[[Aa0]-|\\[dsw]|\(\?|=>)|[a-z]+[|:=][a-z\d]"
_MIXED_CASE = r"[a-z][A-Z].{0,40}[a-z][A-Z]|[A-Z]{2}[a-z]{1,2}[A-Z]"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
# Words with digits in them that people use when they write about credentials.
_TERM = (
    r"(?i)(?<![a-z])(?:sha|md|aes|rsa|des|hs|rs|es|ps|ed|x|utf|base|b|argon|pbkdf|pkcs|rfc|iso|crc"
    r"|oauth|tls|ssl|http|ipv|u?int|float|bytes|blake|chacha|poly|uuid|v|s|ec|k|i|p|auth|fido|cve"
    r"|python|ntlmv?|sm|rc|fips|nist|latin|windows|cp|[bs]crypt|n?(?:var)?char|text|string)"
    r"[-_]?\d{1,5}(?:-\d{1,3})?(?:id|[bdis](?![a-z]))?(?!\d)|2fa|1password|3des|e2e"
)
_MEASURE = r"[~<>v^]?=?\d[\d.,:+/TZ-]*+%?(?:[a-zA-Z][a-z-]*)?|[A-Z]{2,8}-\d{1,6}|#\d+"
# A class in a style sheet: what it styles, then words and a step on a scale.
_STYLE = (
    r"(?:[a-z-]{2,20}:){0,3}(?:text|bg|border|ring|outline|fill|stroke|shadow|font|col|grid|gap"
    r"|rounded|opacity|btn|icon|input|form|fa|(?:m(?:in|ax)-)?[wh]|[mp][xytblr]?)"
    r"(?:-[a-z]{1,12}){0,3}-(?:\d{1,2}|\d[05]0|\d?x[sl])(?:/\d{1,3})?"
)
_VERSION = r"[~^v]?\d+\.\d+\.\d+|sha\d{1,3}[-:]"


def is_literal(value: str) -> bool:
    is_variable = re.fullmatch(_VARIABLE, value) and is_wordy(value, 0.45)
    return not (re.match(_PLACEHOLDER, value) or is_variable or re.fullmatch(_STYLE, value))


def is_place(value: str) -> bool:
    """A path or an address. Base64 can look like one."""
    return bool(re.fullmatch(_PLACE, value[:300])) and ("://" in value or not is_generated(value))


def _is_word(piece: str) -> bool:
    return piece.isalpha() and not re.search(_UNSPEAKABLE, piece.lower())


def is_wordy(value: str, share: float = 0.7) -> bool:
    """Whether most of it can be pronounced, as names can and random text cannot."""
    pieces = re.findall(_PIECE, re.sub(_TERM, " term ", value))
    shortest = 3 if len(pieces) > 3 else 1
    words = [each for each in pieces if len(each) >= shortest and _is_word(each)]
    # Among small letters, capitals in a row are as often chance as an abbreviation.
    is_mixed = not value.isupper() and len(pieces) > 2
    letters = sum(len(each) / (2 if is_mixed and each.isupper() else 1) for each in words)
    return letters >= share * sum(map(len, pieces))


def looks_random(value: str) -> bool:
    return is_literal(value) and not re.fullmatch(r"[A-Z]?[a-z_./-]+", value)


def is_generated(value: str) -> bool:
    """For where a name says little, so that the value must be long and no word or number."""
    if len(value) < 16 or not re.fullmatch(r"[\w+/.~%:|=-]+", value, re.ASCII):
        return False
    if re.search(r"(?:Key|Token|Secret|Password)$|^sha\d{1,3}[-:]", value):
        return False
    if re.fullmatch(r"(?i)[0-9a-f-]+", value):
        return bool(re.search("(?i)[a-f]", value) and re.search(r"\d", value))
    changes = len(re.findall(r"[a-z](?=[A-Z0-9])|[0-9](?=[A-Za-z])", value))
    return changes >= 4 and not is_wordy(value, 0.75 if len(value) < 30 else 0.65)


def is_odd(value: str) -> bool:
    """Whether it looks like a password by itself, as it must where any word could stand."""
    if len(value) < 6 or not value.isascii() or " " in value or not is_literal(value):
        return False
    if re.match(_VERSION, value):
        return False
    if is_generated(value):
        return "://" not in value
    if is_place(value) or re.fullmatch(_MEASURE, value) or is_expression(value):
        return False
    if not re.search("[A-Za-z]", value):
        return False
    has_sign = re.search(r"[!#%^*+$@&?]", value.strip("*@#&$?!"))
    if has_sign and re.search(r"\d|[a-z].{0,40}[A-Z]", value):
        return True
    if re.search(_MIXED_CASE, value) and not is_wordy(value, 0.6):
        return True
    is_snake = value.count("_") > 2 or not value[-1].isdigit()
    if is_snake and re.fullmatch(r"\w+", value) and _names_a_credential(value):
        return False
    rest = re.sub(_TERM, "", value) if is_wordy(value) else value
    is_name = re.fullmatch(
        r"[*&]?[a-z]+(?:[_-][a-z]+)+[_-]?\d|[a-z]+(?:[A-Z][a-z]+)+\d|[a-z]+-\d-[a-z]+", rest
    )
    return bool(re.search(r"\d", rest) and re.search("[A-Za-z]", rest) and not is_name)


def is_expression(value: str) -> bool:
    """A call, a subscript, a pattern, a rule of a validator, or what is added to a string."""
    if added := re.match(r"\+([a-z][A-Za-z_.]{2,60}+)[+),]", value):
        return is_wordy(added[1])
    if call := re.match(r"[!&*@]{0,2}([A-Za-z_][\w.:]{2,}+)[(\[<]", value):
        return is_wordy(call[1], 0.5) and not re.fullmatch(r"\w*\d\([^)\"']+", value)
    return bool(re.match(_EXPRESSION, value))


def is_passphrase(value: str) -> bool:
    """Words joined by hyphens, unlike those that describe something."""
    is_joined = re.fullmatch(r"[A-Za-z]{4,}(?:-[A-Za-z]{4,}){2,}", value)
    describes = re.search(r"(?:[a-z]{3}ed|ive|able|less|only|specific)\b", value)
    return (
        bool(is_joined) and not describes and is_literal(value) and not _names_a_credential(value)
    )


@lru_cache(maxsize=2_048)
def is_unmistakable(value: str) -> bool:
    """For anywhere near a credential's name: no word, name, hash or id is written like this."""
    has_all = re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z])[\w!#%^*+@$&/=-]{10,200}", value)
    if not has_all or re.match(r"[a-z]{2,8}_\w{16}|[\w-]+=[^=]", value) or not is_odd(value):
        return False
    # A model's name, or a format for times.
    if re.fullmatch(r"[A-Za-z0-9]{1,8}(?:[-_/][A-Za-z0-9]{1,8}){3,}|(?:%\w[\w-]?)+", value):
        return False
    is_ornate = re.search(r"\d[!#%*@$]$|[!#%^@].{0,40}\d|\d.{0,40}[!#%^@]\w", value)
    return bool(is_ornate) or not is_wordy(value, 0.55)


def is_chosen(value: str) -> bool:
    """For where a password is likely, though a name could stand there too."""
    return is_odd(value) or is_passphrase(value)


def _names_a_credential(value: str) -> bool:
    words = {each.lower() for each in re.findall(_PIECE, value)}
    return not words.isdisjoint(("password", "passwd", "pass", "pwd", "secret", "token", "key"))


def is_password(value: str, is_quoted: bool, is_setting: bool) -> bool:
    """For a value that is assigned to a password's name. A setting has a name in capitals."""
    if len(value) < 4 or not is_literal(value) or is_place(value):
        return False
    if " " in value:
        is_phrase = re.fullmatch(r"[a-z]{3,}(?: [a-z]{3,}){3,}", value) and not re.search(
            r"pass|\b(?:the|not|must|for|and|your|this|with|too)\b", value
        )
        return bool(is_phrase) or (value.count(" ") < 4 and any(map(is_odd, value.split())))
    if is_expression(value):
        return False
    if _names_a_credential(value) and re.fullmatch(r"[A-Za-z_$.:-]+", value):
        return is_setting and not is_quoted and "-" in value
    if is_quoted:
        word = value.rstrip("?:")
        is_label = word.isalpha() and (word.istitle() or not word.isascii())
        return not is_label
    if is_setting or value.isdigit():
        return True
    if re.fullmatch(r"(?i)_*(?:[a-z]+_?)?(?:pass(?:word|wd)?|pwd?)_?\d", value):
        return False
    return is_chosen(value)


def is_key(value: str, is_quoted: bool, is_setting: bool) -> bool:
    """For a value that is assigned to the name of a token, a secret or a key."""
    if len(value) < 8 or " " in value or not is_literal(value) or is_place(value):
        return False
    if is_odd(value):
        return True
    is_phrase = re.fullmatch(r"[a-z-]{12,}", value) and not _names_a_credential(value)
    return is_setting and not is_quoted and bool(is_phrase)
