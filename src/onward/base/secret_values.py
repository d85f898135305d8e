"""Telling a credential from the placeholders, names and code that stand in the same places."""

import re

_PLACEHOLDER = (
    r"(?i)[$%<{\[(*.…&#]*$|\$[{(]|\$[a-z_]+\d?$|[<{\[(]|%[a-z_(]|(?:your|my)[-_ ]|x{4}"
    r"|\*{3}|.*\.\.\.$"
    r"|(?:none|null|nil|true|false|undefined|required|optional|redacted|example|placeholder"
    r"|pass(?:word)?|secret|token|str|string|text)$|[\d.]+e-\d+$|0\.\d+$"
)
_VARIABLE = r"[A-Z]+(?:_[A-Z0-9]+)+|[A-Za-z_$]+\d?(?:(?:\??\.|::|->)[A-Za-z_$]+\d{0,2})+!?"
_WORDS = r"_*[a-zA-Z][a-z]*+(?:[A-Z][a-z]{2,}+|[A-Z]{2,4}$|_[a-zA-Z]++)*+(?:_?[vV]?\d{1,2})?"
_TYPE_NAME = r"(?:[A-Z]{0,2}[a-z]{2,}+\d{0,3}+){1,6}[A-Z]?[a-z]{3,}"
_NAME = r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[Vv]?\d{1,4}+(?!\d)|[_/-])++"
_PATH = r"(?:~|\.{1,2})?/[\w.-]+/[\w./-]*|[a-z]+://.*"


def _value(text: str, match: re.Match[str]) -> str:
    return text[slice(*match.span("secret"))]


def is_literal(text: str, match: re.Match[str]) -> bool:
    value = _value(text, match)
    return not (re.match(_PLACEHOLDER, value) or re.fullmatch(_VARIABLE, value))


def looks_random(text: str, match: re.Match[str]) -> bool:
    value = _value(text, match)
    has_digit = any(character.isdigit() for character in value)
    return is_literal(text, match) and (has_digit or not re.fullmatch(r"[A-Z]?[a-z_./-]+", value))


def is_assigned_secret(text: str, match: re.Match[str]) -> bool:
    """Tell a credential from the code that passes one around."""
    value = _value(text, match)
    is_password = match[0].startswith(("pass", "pwd"))
    if len(value) < (4 if is_password else 8) or not is_literal(text, match):
        return False
    if re.fullmatch(_PATH, value) and not (re.search("[A-Z]", value) and re.search(r"\d", value)):
        return False
    if match["quote"]:
        is_label = text[match.start()].isupper() and value.istitle() and value.isalpha()
        if is_label and text[match.start() + 1].islower():
            return False
        if " " in value:
            return is_password and "pass" not in value.lower() and value == value.strip()
        return is_password or len(value) >= 16 or not re.fullmatch(r"[A-Za-z_-]+", value)
    if text[match.end() : match.end() + 1] in ("(", "["):
        return False
    if match["operator"] == "=" and text[match.start() : match.start("operator")].isupper():
        return is_password or not value.isdigit()
    if value.isdigit():
        return is_password
    is_shouted = text[match.start() : match.start("operator")].isupper()
    if is_shouted and match["operator"] == ": " and value.isalnum() and value.islower():
        return True
    if re.search(r"\d", value) and re.fullmatch(_TYPE_NAME, value) and len(value) < 24:
        return False
    if re.fullmatch(_WORDS, value):
        one_word = "_" not in value and not re.search("(?i)pass|secret|token|key", value)
        if is_password:
            return one_word and (value[-1].isdigit() or (len(value) >= 12 and value.islower()))
        return one_word and len(value) >= 20 and value.islower()
    return is_password or not re.fullmatch(r"[a-z-]{,19}", value)


def is_environment_secret(text: str, match: re.Match[str]) -> bool:
    """`NAME=value` as in a .env file, where a value runs to the next space."""
    value = _value(text, match)
    if match[0].startswith("_KEY") and not (len(value) >= 16 and re.search(r"\d", value)):
        return False
    is_call = re.match(r"[A-Za-z_.]+[(\[]", value)
    return is_literal(text, match) and not is_call and not re.fullmatch(_PATH, value)


def is_generated(text: str, match: re.Match[str]) -> bool:
    """For where a name says little, so that the value must be no word, path or number."""
    value = _value(text, match)
    changes = len(re.findall(r"[a-z](?=[A-Z0-9])|[0-9](?=[A-Za-z])", value))
    is_name = re.fullmatch(_NAME, value) and not re.fullmatch("[0-9a-f-]+", value)
    return changes >= 4 and not is_name and is_literal(text, match)


def is_no_word(text: str, match: re.Match[str]) -> bool:
    """For a password in a sentence, where "is required" and "is case-sensitive" are as likely."""
    value = _value(text, match)
    is_odd = re.search(r"\d|[a-z][A-Z]{2}|[A-Z]{2}[a-z][A-Z]|\w[!#%^*+]\w", value)
    return bool(is_odd) and is_literal(text, match)
