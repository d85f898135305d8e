"""Shortening a plan or a report by its structure, so that every section keeps its beginning."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from onward.words.sentences import GAP, SENTENCE_END, is_rule, lines_of, size

_HEADING = r"#{1,6} |\*\*[^*]+\*\*:?$"
_STEP = r"\d{1,2}[.)] "
_FENCE = r"\s*(?:```|~~~)"
_LEAD_IN = 30
_LONG_LINE = 200
_DEEPEST_RULE = 100
_TITLE, _PROSE, _CODE = range(3)


class _Piece(NamedTuple):
    text: str
    """With the space or line break that follows it."""
    turn: tuple[int, int]
    """When it gets room: titles, then prose by how deep in its section it lies, then code."""
    opens_section: bool = False


def has_sections(text: str) -> bool:
    return sum(each.opens_section for each in _pieces(text)) > 2


def outline(text: str, room: int) -> str:
    """At most `room` bytes, in the text's order and layout. Code is kept whole or not at all."""
    pieces = _pieces(text)
    kept: set[int] = set()
    for at in sorted(range(len(pieces)), key=lambda at: pieces[at].turn):
        # A piece opens a gap after it, and closes the one before it.
        gaps = (at + 1 < len(pieces) and at + 1 not in kept) - (at - 1 in kept)
        cost = size(pieces[at].text) + gaps * size(f" {GAP}")
        if cost <= room:
            kept.add(at)
            room -= cost
        elif pieces[at].turn[0] != _CODE and room < _LONG_LINE:
            break
    shown = ""
    for at in sorted(kept):
        text = pieces[at].text
        if at + 1 < len(pieces) and at + 1 not in kept:
            is_code = pieces[at].turn[0] == _CODE
            text = f"{text}{GAP}\n" if is_code else f"{text.rstrip()} {GAP}\n"
        shown += text
    return shown.rstrip()


@lru_cache(16)
def _pieces(text: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    blocks = _blocks(text)
    has_headings = any(block.startswith("#") for block in blocks)
    depth = 0
    for at, block in enumerate(blocks):
        if "\n" in block:
            pieces.append(_Piece(f"{block}\n", (_CODE, size(block))))
            continue
        is_heading = bool(re.match(_HEADING, block))
        opens = is_heading or bool(not has_headings and re.match(_STEP, block))
        depth = 0 if opens else depth
        sentences = re.split(SENTENCE_END, block) if len(block) > _LONG_LINE else [block]
        for number, sentence in enumerate(sentences, 1):
            if is_heading or not pieces:
                turn = _TITLE, 0
            else:
                depth += size(sentence)
                # The end says what comes next, or asks.
                is_key = at == len(blocks) - 1 or is_rule(sentence, firm=True)
                turn = _PROSE, min(depth, _DEEPEST_RULE) if is_key else depth
            end = "\n" if number == len(sentences) else " "
            pieces.append(_Piece(sentence + end, turn, opens and number == 1))
    return pieces


def _blocks(text: str) -> list[str]:
    """Lines, except that a block of code is one, with the "Before:" that leads into it."""
    blocks: list[str] = []
    in_code = False
    for before, line in pairwise(["", *lines_of(text)]):
        is_fence = bool(re.match(_FENCE, line))
        leads_in = len(before) < _LEAD_IN and before.rstrip("*").endswith(":")
        if in_code or (is_fence and leads_in and not before.startswith("#")):
            blocks[-1] += f"\n{line}"
        elif line.strip("-=*_ "):
            blocks.append(line)
        in_code ^= is_fence
    return blocks
