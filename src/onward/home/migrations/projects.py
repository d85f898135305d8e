"""`projects.db`: folders, the names of their projects, and what has moved between those."""

from onward.home.database import Schema

SCHEMA = Schema(
    "projects.db",
    0x4F4E5750,
    (
        """
        CREATE TABLE folders (
            path TEXT PRIMARY KEY,
            project TEXT NOT NULL,
            root TEXT NOT NULL,      -- the top folder as the logs spell it
            worktree TEXT NOT NULL,  -- where that top folder is now
            evidence TEXT NOT NULL,
            identity TEXT,           -- what the checkout last said it was
            first_commit TEXT
        ) STRICT, WITHOUT ROWID;
        CREATE TABLE aliases (name TEXT PRIMARY KEY, project TEXT NOT NULL) STRICT, WITHOUT ROWID;
        CREATE TABLE excluded (project TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
        -- In a project's local home: the one project that it holds.
        CREATE TABLE sole (project TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
        """,
        """
        ALTER TABLE folders ADD name TEXT;        -- its project, before any alias
        ALTER TABLE folders ADD checkout TEXT;    -- the clone, through moves and changes of remote
        ALTER TABLE folders ADD repository TEXT;  -- where that clone's `.git` is now
        ALTER TABLE folders ADD birth TEXT;
        UPDATE folders SET checkout = worktree, repository = worktree || '/.git'
            WHERE evidence = 'checkout';
        UPDATE folders SET (checkout, name) = (
            SELECT checkout, identity FROM folders AS top WHERE top.path = folders.root
        ) WHERE identity IS NULL;
        UPDATE folders SET name = coalesce(identity, name, worktree);
        UPDATE folders SET name = project WHERE name != project AND NOT EXISTS (
            SELECT 1 FROM aliases WHERE name = folders.name AND project = folders.project
        );
        CREATE INDEX folders_by_project ON folders (project);
        ALTER TABLE aliases ADD via TEXT;
        ALTER TABLE aliases ADD kind TEXT NOT NULL DEFAULT 'unstated';
        ALTER TABLE aliases ADD at INTEGER NOT NULL DEFAULT 0;
        UPDATE aliases SET via = project;
        UPDATE aliases SET kind = 'folder',
                via = (SELECT name FROM folders WHERE path = aliases.name)
            WHERE name IN (SELECT path FROM folders WHERE name != path AND project = aliases.project
                AND name NOT IN (SELECT path FROM folders WHERE name != path));
        INSERT OR IGNORE INTO excluded SELECT name FROM aliases WHERE project IN excluded;
        CREATE TABLE unmerged (
            name TEXT PRIMARY KEY, project TEXT NOT NULL, at INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;
        CREATE TABLE departures (
            id INTEGER PRIMARY KEY,
            old TEXT NOT NULL,
            new TEXT NOT NULL,
            checkout TEXT NOT NULL,
            names TEXT NOT NULL,
            since INTEGER NOT NULL,
            is_sole INTEGER NOT NULL,
            is_fork INTEGER NOT NULL,
            is_settled INTEGER NOT NULL
        ) STRICT;
        CREATE TABLE moves (
            ref TEXT PRIMARY KEY,
            was TEXT NOT NULL,
            project TEXT NOT NULL,
            at INTEGER NOT NULL,
            is_own INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;
        """,
    ),
    "NORMAL",
)
