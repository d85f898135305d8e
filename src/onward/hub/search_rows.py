"""Writing what the hub searches of a session. Memories are searched in their own records."""

from collections.abc import Mapping

from onward.hub.connection import Hub
from onward.hub.segments import Segment

_ARRIVING = """
CREATE TEMPORARY TABLE IF NOT EXISTS arriving_segments (
    session bigint, part integer, pieces integer, length integer,
    terms text, postings bytea, texts bytea
) ON COMMIT DROP;
ALTER TABLE arriving_segments ALTER terms SET STORAGE EXTERNAL,
    ALTER postings SET STORAGE EXTERNAL, ALTER texts SET STORAGE EXTERNAL"""
_TYPES = ["int8", "int4", "int4", "int4", "text", "bytea", "bytea"]
_MOVE = """
INSERT INTO onward.segments (session, project, part, pieces, length, terms, postings, texts)
SELECT session, project, part, pieces, length, terms::tsvector, postings, texts
FROM arriving_segments JOIN onward.sessions ON id = session;
DROP TABLE arriving_segments"""


def write(hub: Hub, segments: Mapping[int, list[Segment]]) -> None:
    """Replace the segments of the sessions with these ids, in the caller's transaction."""
    sql = "DELETE FROM onward.segments WHERE session = ANY(%s::bigint[])"
    hub.db.execute(sql, [list(segments)])
    # COPY is refused on a table with row-level security.
    hub.db.execute(_ARRIVING)
    with hub.db.cursor().copy("COPY arriving_segments FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(_TYPES)
        for session, its in segments.items():
            for part, segment in enumerate(its):
                copy.write_row((session, part, *segment))
    hub.db.execute(_MOVE)


def settle(hub: Hub) -> None:
    """After a push. Until then, each search reads the new terms one by one."""
    hub.db.execute("SELECT onward.settle()")
