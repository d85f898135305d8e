"""`memory.db`: memories, snapshots, feedback and what is hidden."""

from onward.home.database import Schema
from onward.home.migrations import masks

_MEMORIES = """
    CREATE TABLE revisions (
        id TEXT PRIMARY KEY,
        memory TEXT NOT NULL,
        generation INTEGER NOT NULL,
        at INTEGER NOT NULL,
        body TEXT NOT NULL
    ) STRICT;
    CREATE INDEX revisions_by_memory ON revisions (memory, generation, at, id);
    CREATE TABLE memories (
        ref TEXT PRIMARY KEY,
        revision TEXT NOT NULL,
        project TEXT,
        status TEXT NOT NULL,
        supersedes TEXT,
        conflict INTEGER NOT NULL  -- whether two machines left it in different states
    ) STRICT, WITHOUT ROWID;
    CREATE INDEX memories_by_project ON memories (project, status);
    CREATE INDEX memories_by_supersedes ON memories (supersedes) WHERE supersedes IS NOT NULL;
    CREATE TABLE forgotten_memories (
        ref TEXT PRIMARY KEY, at INTEGER NOT NULL
    ) STRICT, WITHOUT ROWID;
"""
_SNAPSHOTS = """
    CREATE TABLE snapshots (
        ref TEXT PRIMARY KEY,
        project TEXT NOT NULL,
        worktree TEXT NOT NULL,
        at INTEGER NOT NULL,
        body TEXT NOT NULL
    ) STRICT;
    CREATE INDEX snapshots_by_project ON snapshots (project, at);
"""
_SYNCED = (
    "CREATE TABLE synced (name TEXT PRIMARY KEY, version TEXT NOT NULL) STRICT, WITHOUT ROWID;"
)
_FEEDBACK = """
    CREATE TABLE feedback (
        id TEXT PRIMARY KEY,
        ref TEXT NOT NULL,
        outcome TEXT NOT NULL,
        at TEXT NOT NULL,
        query TEXT,
        note TEXT
    ) STRICT;
"""
_HIDDEN = "CREATE TABLE hidden (ref TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;"
_SNAPSHOT_FILES = """
    ALTER TABLE snapshots ADD series INTEGER;  -- NULL where the files are in the body
    ALTER TABLE snapshots ADD list INTEGER;
    CREATE INDEX snapshots_by_series ON snapshots (series, list);
    CREATE TABLE snapshot_files (
        series INTEGER NOT NULL,
        since INTEGER NOT NULL,  -- the first list that has it
        until INTEGER NOT NULL,  -- the first after that without it
        path TEXT NOT NULL,
        status TEXT NOT NULL,
        hash TEXT
    ) STRICT;
    CREATE INDEX snapshot_files_by_series ON snapshot_files (series, until);
"""
_ADDITIONS = """
    CREATE TABLE additions (
        id INTEGER PRIMARY KEY,
        session TEXT NOT NULL,  -- the one that a hook added it to
        project TEXT NOT NULL,
        at INTEGER NOT NULL,
        moment TEXT NOT NULL,
        refs TEXT NOT NULL,
        tokens INTEGER NOT NULL
    ) STRICT;
    CREATE INDEX additions_by_session ON additions (session);
"""

SCHEMA = Schema(
    "memory.db",
    0x4F4E574D,
    (
        _MEMORIES + _SNAPSHOTS + _SYNCED,
        _FEEDBACK,
        _HIDDEN,
        _SNAPSHOT_FILES,
        masks.TABLE + masks.RECHECK_MEMORY,
        _ADDITIONS,
    ),
)
