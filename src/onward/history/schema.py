"""The ids in `history.db`, and its search table as it is rebuilt.

A message's id is its session's id followed by its number, and a search row's id is its message's
followed by a piece number. So a session is one range of ids in every table, and needs no index.
"""

from onward.words.tokens import TOKENIZER

NUMBER_BITS = 24
MAX_NUMBER = (1 << NUMBER_BITS) - 1

SEARCH_TABLE = f"""
    CREATE VIRTUAL TABLE search USING fts5(
        text, previous, content = '', contentless_delete = 1, tokenize = '{TOKENIZER}'
    );
    INSERT INTO search (search, rank) VALUES ('hashsize', 16777216);
"""


def message_id(session: int, number: int) -> int:
    return session << NUMBER_BITS | number


def id_range(session: int, first: int = 0, last: int = MAX_NUMBER) -> tuple[int, int]:
    return message_id(session, first), message_id(session, last)
