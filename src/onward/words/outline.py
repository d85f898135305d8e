"""Shortening a plan or a report by its structure, so that every section keeps its beginning."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from onward.words.sentences import GAP, SENTENCE_END, is_rule, lines_of, size

_BOLD_LINE = r"\*\*[^*]+\*\*:?$"
_PREAMBLE = r"^(?:Perfect|Excellent|Great|Good|Now I have|I now have)\b.{0,200}$"
_STEP = r"\d{1,2}[.)] "
_FENCE = r"\s*(?:```|~~~)"
_LEAD_IN = 30
_LONG_LINE = 200
_DEEPEST_RULE = 100
_CODE_WAITS = 150


class _Piece(NamedTuple):
    text: str
    """With the space or line break that follows it."""
    depth: int
    """How far into its section it ends, in bytes. The shallowest get room first."""
    opens_section: bool = False

    @property
    def is_code(self) -> bool:
        return "\n" in self.text[:-1]


def has_sections(text: str) -> bool:
    return sum(each.opens_section for each in _pieces(text)) > 2


def outline(text: str, room: int) -> str:
    """At most `room` bytes, in the text's order and layout. Code is kept whole or not at all."""
    pieces = _pieces(text)
    order = list(range(len(pieces)))
    # Headings alone say little. With room for little more, the text's beginning says more.
    is_by_section = sum(size(each.text) for each in pieces if not each.depth) < room * 0.4
    if is_by_section:
        order.sort(key=lambda at: pieces[at].depth)
    kept: set[int] = set()
    for at in order:
        # A piece opens a gap after it, and closes the one before it.
        gaps = (at + 1 < len(pieces) and at + 1 not in kept) - (at - 1 in kept)
        cost = size(pieces[at].text) + gaps * size(f" {GAP}")
        if cost <= room:
            kept.add(at)
            room -= cost
        elif not pieces[at].is_code and (room < _LONG_LINE or not is_by_section):
            break
    shown = []
    for at in sorted(kept, reverse=True):
        text = pieces[at].text
        if at + 1 == len(pieces) or at + 1 in kept:
            shown.append(text)
        elif at and (_leads_in(text) or not (is_by_section or pieces[at].depth)):
            kept.remove(at)
        else:
            shown.append(f"{text}{GAP}\n" if pieces[at].is_code else f"{text.rstrip()} {GAP}\n")
    return "".join(reversed(shown)).rstrip()


def _leads_in(line: str) -> bool:
    return len(line) < _LEAD_IN and line.rstrip("*\n").endswith(":") and not line.startswith("#")


@lru_cache(16)
def _pieces(text: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    blocks = _blocks(text)
    has_headings = any(block.startswith("#") for block in blocks)
    if len(blocks) > 1 and blocks[1].startswith("#") and re.search(_PREAMBLE, blocks[0]):
        del blocks[0]
    depth = 0
    for at, block in enumerate(blocks):
        if "\n" in block:
            pieces.append(_Piece(f"{block}\n", depth + _CODE_WAITS + size(block)))
            continue
        is_heading = bool(re.match(r"#{1,6} " if has_headings else _BOLD_LINE, block))
        opens = is_heading or bool(not has_headings and re.match(_STEP, block))
        depth = 0 if opens else depth
        sentences = re.split(SENTENCE_END, block) if len(block) > _LONG_LINE else [block]
        for number, sentence in enumerate(sentences, 1):
            depth += 0 if is_heading or not pieces else size(sentence)
            # The end says what comes next, or asks.
            is_key = at == len(blocks) - 1 or is_rule(sentence, firm=True)
            end = "\n" if number == len(sentences) else " "
            own = min(depth, _DEEPEST_RULE) if is_key else depth
            pieces.append(_Piece(sentence + end, own, opens and number == 1))
    return pieces


def _blocks(text: str) -> list[str]:
    """Lines, except that a block of code is one, with the "Before:" that leads into it."""
    blocks: list[str] = []
    in_code = False
    for before, line in pairwise(["", *lines_of(text)]):
        is_fence = bool(re.match(_FENCE, line))
        if in_code or (is_fence and _leads_in(before)):
            blocks[-1] += f"\n{line}"
        elif line.strip("-=*_|: "):
            blocks.append(line)
        in_code ^= is_fence
    return blocks
