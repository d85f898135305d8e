"""`vectors.db`. All of it is derived."""

from onward.home.database import Schema

SCHEMA = Schema(
    "vectors.db",
    0x4F4E5756,
    (
        """
        CREATE TABLE models (model TEXT PRIMARY KEY, baseline REAL NOT NULL) STRICT;
        -- Of the home and the settings when nothing was left to embed.
        CREATE TABLE finished (fingerprint TEXT NOT NULL) STRICT;
        -- A session's vectors are one row, which is read many times faster than a row for each.
        CREATE TABLE sessions (
            id INTEGER PRIMARY KEY,
            model TEXT NOT NULL,
            stamp TEXT,             -- the session as it was when all of it had been embedded
            offsets BLOB NOT NULL,  -- 32 bits for each passage: its place in the search table
            digests BLOB NOT NULL,  -- 32 bits for each: a checksum of its text
            vectors BLOB NOT NULL
        ) STRICT;
        CREATE TABLE texts (
            model TEXT NOT NULL,
            owner TEXT NOT NULL,    -- the ref of a memory or a doc
            digest INTEGER NOT NULL,
            vector BLOB NOT NULL,
            UNIQUE (model, owner, digest)
        ) STRICT;
        """,
    ),
    "NORMAL",
)
