"""Russian words in their other forms. English ones are stemmed by the index's own tokenizer.

The index holds these words as they were written, and a query asks for each form that it has.
"""

import re
from functools import lru_cache

import apsw

_RUSSIAN = re.compile("[а-яё]{3,40}")
_SHORTEST_STEM = 2


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """Of a word in lower case. One that is not Russian stays as it is."""
    if word.isascii() or not _RUSSIAN.fullmatch(word):
        return word
    import snowballstemmer

    found = str(snowballstemmer.stemmer("russian").stemWord(word))
    return found if len(found) >= _SHORTEST_STEM else word


def forms(db: apsw.Connection, table: str, term: str) -> list[str]:
    """The term, and the words with its stem that a search table holds."""
    if not _RUSSIAN.fullmatch(term) or db.pragma("query_only"):
        return [term]
    db.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS temp.{table}_words USING fts5vocab(main, {table}, row)"
    )
    root = stem(term)
    # A stem spells the letter yo without its dots.
    dotted = (f"{root[: at.start()]}\u0451{root[at.end() :]}" for at in re.finditer("\u0435", root))
    sql = f"SELECT term FROM temp.{table}_words WHERE term >= ?1 AND term < ?1 || char(0x500)"
    words = [str(word) for start in (root, *dotted) for (word,) in db.execute(sql, (start,))]
    return [term, *(word for word in words if word != term and stem(word) == root)]
