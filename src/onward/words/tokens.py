"""How text becomes search words, the same way in every index and every query."""

import re
import unicodedata
from functools import lru_cache

TOKENIZER = "porter unicode61 remove_diacritics 2"
# Scripts written without spaces: kana, Han, Hangul, Thai, Lao, Myanmar and Khmer.
UNSPACED = (
    "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7af\U00020000-\U0002fa1f"
    "\u0e01-\u0e30\u0e81-\u0eb0\u1000-\u102a\u1780-\u17b3"
)
IDENTIFIER_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_CAMEL_CASE = re.compile(
    r"(?<![A-Za-z])(?:[A-Z]?+[a-z]++\d*+[A-Z]|[A-Z]{2,}+[a-z]{2})[A-Za-z0-9]*+"
)
_ASCII = bytes(range(128))
# Bytes that start none of those letters in UTF-8. 0xE2 starts arrows, dashes and boxes.
_ELSEWHERE = bytes([*range(0xE0), 0xE2])
_SHAPES = b"".join(
    b"a" if each.islower() else b"A" if each.isupper() else b"0" if each.isdigit() else b" "
    for each in (bytes([byte]) for byte in range(256))
)
_GAP = ord(" ")
_HUMP = re.compile(rb"A(?:(?<=[a0]A)|(?=Aaa))[aA0]*")
_SPELLED_OUT = {"++": "plusplus", "#": "sharp"}
_LANGUAGE_NAME = r"\b([CcFfGg])(\+\+|#)(?!\w)"


def has_unspaced(text: str) -> bool:
    """Roughly. Asked first, since a pattern with all those letters takes long to compile."""
    if text.isascii() or not (encoded := text.encode(errors="ignore")).translate(None, _ELSEWHERE):
        return False
    return any(
        "\u0e01" <= each <= "\u17b3" or "\u3040" <= each <= "\ufaff" or each >= "\U00020000"
        for each in set(encoded.translate(None, _ASCII).decode())
    )


def composed(text: str) -> str:
    """A letter and its marks as one character. macOS's file names, for one, keep them apart."""
    return unicodedata.normalize("NFC", text)


def spaced(text: str) -> str:
    """Each character of an unspaced script as a word of its own, and C++ as more than "c"."""
    text = composed(text)
    # One character is found many times faster than two.
    is_sharp = "#" in text and ("C#" in text or "c#" in text or "F#" in text)
    if is_sharp or ("+" in text and "++" in text):
        text = re.sub(_LANGUAGE_NAME, lambda name: name[1] + _SPELLED_OUT[name[2]], text)
    if has_unspaced(text):
        text = re.sub(f"[{UNSPACED}]+", lambda run: f" {' '.join(run[0])} ", text)
    return text.replace("ß", "ss")


def identifier_parts(text: str) -> list[str]:
    """The parts of each camelCase name. The tokenizer splits snake_case by itself."""
    # The pattern is slow for each character, so it is given only words with a hump.
    shape = text.encode("ascii", "replace").translate(_SHAPES)
    parts: list[str] = []
    for hump in _HUMP.finditer(shape):
        start, end = hump.span()
        parts += _parts_of(text[shape.rfind(_GAP, 0, start) + 1 : end])
    return parts


@lru_cache(maxsize=4_096)
def _parts_of(word: str) -> list[str]:
    return re.findall(IDENTIFIER_PART, " ".join(_CAMEL_CASE.findall(word)))


def indexable(text: str) -> str:
    return " ".join([spaced(text), *identifier_parts(text)])
