"""Names for branches and sets. Wordings that differ in more than case and spacing get their own."""

import re
import unicodedata

from onward.base.errors import UsageError
from onward.base.hashes import stable_id

_LONGEST = 120


def slug(wording: str) -> str:
    """Only letters and digits, to suit a branch, a ref and a folder. Many wordings share one."""
    words = re.sub(r"[^\w.]+|\.{2,}", "-", wording.lower())
    return _cut(words, _LONGEST).removesuffix(".lock")


def _cut(name: str, size: int) -> str:
    return name.encode()[:size].decode(errors="ignore").strip("-.")


def _is_kept(character: str) -> bool:
    """Marks are the vowels of many scripts."""
    is_sign = not character.isascii() and unicodedata.category(character)[0] in "MS"
    return character.isalnum() or character in "_.+#" or is_sign


def name_of(wording: str) -> str:
    """Empty if it has no letter or digit. What a name cannot spell out becomes a short hash."""
    if (plain := slug(wording)) in ("", wording):
        return plain
    words = re.split(r"[\s-]+", unicodedata.normalize("NFC", wording.lower()))
    meant = "-".join(filter(None, (word.rstrip(",;:.!?") for word in words)))
    spelled = "".join(each if _is_kept(each) else "-" for each in meant)
    spelled = re.sub(r"(?:-|\.{2,})+", "-", spelled).lstrip("#-")
    if _cut(spelled, _LONGEST) == meant and not meant.endswith(".lock"):
        return meant
    return f"{_cut(spelled, _LONGEST - 20).lstrip('#-.')}-{stable_id(ascii(meant))[:6]}"


def name_from(wording: str) -> str:
    if not (name := name_of(wording)):
        raise UsageError("A name needs a letter or a digit.")
    return name
