"""Words as the search index holds them."""

from functools import cache, lru_cache
from typing import Any

import apsw

from onward.words.inflections import stem
from onward.words.tokens import TOKENIZER, spaced


@cache
def _tokenizer() -> Any:
    name, *options = TOKENIZER.split()
    return apsw.Connection(":memory:").fts5_tokenizer(name, options)


def tokens(text: str) -> list[str]:
    """Of a text that is already `spaced`."""
    plain = {"include_offsets": False, "include_colocated": False}
    return list(_tokenizer()(text.encode(), apsw.FTS5_TOKENIZE_QUERY, None, **plain))


@lru_cache(maxsize=20_000)
def stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, tokens(spaced(text))))
