"""A session as the hub searches it: in segments, each with its terms, postings and texts.

Terms come from the local index's tokenizer, so a query means the same on the hub. PostgreSQL only
says which segments hold a term. The postings say which pieces do, and only those texts are fetched.
"""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Annotated, NamedTuple

import apsw
import msgspec
import zstandard
from msgspec import Meta, Struct

from onward.agents.contract import Role
from onward.base.times import Moment
from onward.history import index, numbering
from onward.history.records import Number, PortableSession
from onward.words.inflections import stem
from onward.words.tokens import TOKENIZER, UNSPACED, has_unspaced, indexable

LONGEST_TERM = 60
COUNTS = (1, 2, 3, 6, 14, 40)
"""A term is filed under the last of these that the number of its pieces reaches."""
_GRADES = [str(sum(count >= least for least in COUNTS) - 1) for count in range(COUNTS[-1] + 1)]
# A tsvector holds a megabyte.
_SEGMENT_BYTES, _SEGMENT_PIECES = 400_000, 4_000
_CHUNK_LENGTH = 8_000
_MOST_UNPACKED = 4_000_000
# In postings a piece is one character, counted from this one.
_FIRST_PLACE = 33
_JOINT = ord("_")
_NAME_BYTES = b"".join(
    each if each.isalnum() else b"_" if each in b"_-" else b" "
    for each in (bytes([byte]) for byte in range(256))
)


class Piece(Struct, array_like=True):
    number: Number
    label: Number
    role: Role
    at: Moment | None
    is_copy: bool
    is_title: bool
    text: str


class Chunk(Struct, array_like=True):
    """Pieces that are compressed, and fetched, together."""

    previous: str
    pieces: list[Piece]


class Postings(Struct, array_like=True):
    prose: int
    """How many of the pieces are prose. They come first."""
    firsts: list[int]
    """The place of each chunk's first piece."""
    offsets: list[Annotated[int, Meta(ge=0, lt=2**30)]]
    """Where each chunk starts in the texts, and where the last one ends."""
    lines: str
    """For each term, a new line, the term, a space and its places."""

    def places(self, term: str, is_prefix: bool = False) -> set[int]:
        start = re.escape(f"\n{term}") + ("[^ ]* " if is_prefix else " ")
        found = "".join(re.findall(f"{start}([^\n]*)", self.lines))
        return {ord(each) - _FIRST_PLACE for each in found}


class Segment(NamedTuple):
    pieces: int
    length: int
    """Of all its pieces, each with the one that it carries."""
    terms: str
    """As a tsvector is written."""
    postings: bytes
    texts: bytes


def segments_of(session: PortableSession) -> list[Segment]:
    found: list[Segment] = []
    held: list[tuple[Piece, str]] = []
    size = 0
    for piece, words in _pieces(session):
        length = len(words.encode())
        if held and (size + length > _SEGMENT_BYTES or len(held) == _SEGMENT_PIECES):
            found.append(_segment(held))
            held, size = [], 0
        held.append((piece, words))
        size += length
    return [*found, _segment(held)] if held else found


def postings_from(packed: bytes) -> Postings | None:
    """None for what no push wrote."""
    try:
        return msgspec.msgpack.decode(_unpacked(packed), type=Postings)
    except (zstandard.ZstdError, ValueError):
        return None


def chunk_from(packed: bytes) -> Chunk | None:
    """None for what no push wrote."""
    try:
        return msgspec.msgpack.decode(_unpacked(packed), type=Chunk)
    except (zstandard.ZstdError, ValueError):
        return None


def form_key(token: str) -> str:
    """What all forms of a Russian word are filed under too. The tokenizer stems English."""
    return f"_{stem(token)}" if "\u0430" <= token[0] <= "\u0451" else token


def joined_pairs(tokens: list[str]) -> list[str]:
    """Neighbouring letters of an unspaced script. One alone is in nearly every piece."""
    letter = re.compile(f"[{UNSPACED}]").fullmatch
    return [one + other for one, other in pairwise(tokens) if letter(one) and letter(other)]


def joined_names(text: str) -> list[str]:
    """Each name in snake_case or kebab-case as one word, which is far rarer than its parts."""
    words = set(text.encode("ascii", "replace").translate(_NAME_BYTES).split())
    names = (word.strip(b"_") for word in words if _JOINT in word)
    return [name.replace(b"_", b"0").decode() for name in names if _JOINT in name]


def _unpacked(packed: bytes) -> bytes:
    if not 0 <= zstandard.frame_content_size(packed) <= _MOST_UNPACKED:
        raise ValueError("too large")
    return zstandard.decompress(packed)


def _pieces(session: PortableSession) -> Iterator[tuple[Piece, str]]:
    """Those that the local index holds, each with the words that it holds of them."""
    messages = [each for each in session.messages if each.searchable]
    title = (session.title or "").rstrip("…")
    prompts = (" ".join(each.text.split()) for each in messages if each.role == "user")
    is_named = title and not any(title in prompt for prompt in prompts)
    for position, message in enumerate(messages):
        number = message.number
        about = number, numbering.shifted(session.labels, number), message.role, message.at
        if is_named and not position:
            yield Piece(*about, False, True, title), indexable(title)
        texts = index.pieces(message.text, message.role == "tool")
        for row in index.rows_for([(0, message.role, message.text)]):
            piece = Piece(*about, number <= session.inherited, False, texts[row.offset >> 1])
            words = [row.text, *joined_names(row.text)]
            if has_unspaced(row.text):
                words += joined_pairs(re.findall(r"[^\W_]+", row.text))
            yield piece, " ".join(words)


def _segment(held: list[tuple[Piece, str]]) -> Segment:
    held = sorted(held, key=lambda each: each[0].role == "tool")
    pieces = [piece for piece, _ in held]
    places = _places([words for _, words in held])
    most = COUNTS[-1]
    terms = " ".join([_GRADES[min(len(its), most)] + term for term, its in places.items()])
    lines = "".join([f"\n{term} {its}" for term, its in places.items()])
    compress = zstandard.ZstdCompressor(1).compress
    firsts, offsets, texts = [], [0], bytearray()
    for first, end in pairwise(_cuts(pieces)):
        previous = pieces[first - 1].text if first and pieces[first].role != "tool" else ""
        texts += compress(msgspec.msgpack.encode(Chunk(previous, pieces[first:end])))
        firsts.append(first)
        offsets.append(len(texts))
    prose = sum(piece.role != "tool" for piece in pieces)
    postings = compress(msgspec.msgpack.encode(Postings(prose, firsts, offsets, lines)))
    length = sum(len(piece.text) * (1 if piece.role == "tool" else 2) for piece in pieces)
    return Segment(len(pieces), length, terms, bytes(memoryview(postings)), bytes(texts))


def _cuts(pieces: list[Piece]) -> Iterator[int]:
    length = _CHUNK_LENGTH
    for place, piece in enumerate(pieces):
        if length >= _CHUNK_LENGTH:
            yield place
            length = 0
        length += len(piece.text)
    yield len(pieces)


def _places(texts: list[str]) -> dict[str, str]:
    """For each term, the texts that hold it."""
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(
            f"""CREATE VIRTUAL TABLE t USING fts5(
                x, content = '', detail = none, columnsize = 0, tokenize = '{TOKENIZER}'
            ); CREATE VIRTUAL TABLE found USING fts5vocab(t, instance)"""
        )
        with db:
            db.executemany("INSERT INTO t (rowid, x) VALUES (?, ?)", enumerate(texts, _FIRST_PLACE))
        sql = "SELECT term, group_concat(char(doc), '') FROM found GROUP BY term"
        places: dict[str, str] = dict(db.execute(sql).fetchall())  # type: ignore[arg-type]
    for term in [each for each in places if len(each) > LONGEST_TERM or not each.isascii()]:
        its = places.pop(term)
        for key in {term[:LONGEST_TERM], form_key(term)[:LONGEST_TERM]}:
            places[key] = "".join(dict.fromkeys(places.get(key, "") + its))
    return places
