"""`history.db`. It holds the only copy once an agent deletes its log; little is derived."""

from onward.home.database import Schema
from onward.home.migrations import masks

SCHEMA = Schema(
    "history.db",
    0x4F4E5748,
    (
        """
        CREATE TABLE sources (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,   -- a log's path, or an import's id
            agent TEXT NOT NULL,
            stamp TEXT,                  -- size and time when last read to its end
            state TEXT NOT NULL,
            version INTEGER NOT NULL,    -- counts writes, so two readers never store the same lines
            size INTEGER NOT NULL,
            read_at INTEGER NOT NULL,
            error TEXT,
            skipped TEXT NOT NULL,
            unknown TEXT NOT NULL
        ) STRICT;
        CREATE TABLE bookmarks (source INTEGER PRIMARY KEY, bookmark BLOB NOT NULL) STRICT;
        CREATE TABLE sessions (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            ref TEXT NOT NULL UNIQUE,
            source INTEGER NOT NULL,
            agent TEXT NOT NULL,
            native_id TEXT NOT NULL,
            project TEXT,
            cwd TEXT,
            folder TEXT,                 -- where it last worked within its project
            parent TEXT,
            forked_from TEXT,
            continues TEXT,
            title TEXT,
            model TEXT,
            branch TEXT,
            start_commit TEXT,
            end_commit TEXT,
            started_at INTEGER,
            updated_at INTEGER,
            ended TEXT NOT NULL,
            end_detail TEXT,
            resets_at INTEGER,
            plan TEXT NOT NULL,
            plan_number INTEGER NOT NULL,
            inherited INTEGER NOT NULL,  -- messages up to this number are copies
            messages INTEGER NOT NULL,
            spoken INTEGER NOT NULL,
            indexed INTEGER NOT NULL,
            pieces INTEGER NOT NULL DEFAULT 0,  -- its rows in the search table
            digest TEXT,                 -- of what an import brought
            origin TEXT                  -- JSON, for a session from another machine
        ) STRICT;
        CREATE INDEX sessions_by_project ON sessions (project, updated_at);
        CREATE INDEX sessions_by_source ON sessions (source);
        CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent IS NOT NULL;
        CREATE INDEX sessions_to_index ON sessions (id) WHERE NOT indexed;
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY,
            role TEXT NOT NULL,
            kind TEXT NOT NULL,
            at INTEGER,
            tool TEXT,
            call INTEGER,
            exit INTEGER,
            failed INTEGER NOT NULL DEFAULT 0,
            key INTEGER,
            searchable INTEGER NOT NULL,
            text TEXT NOT NULL
        ) STRICT;
        CREATE INDEX messages_by_key ON messages (key) WHERE key IS NOT NULL;
        CREATE TABLE touches (
            message INTEGER NOT NULL,
            position INTEGER NOT NULL,
            path TEXT NOT NULL,
            action TEXT NOT NULL,
            PRIMARY KEY (message, position)
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX touches_by_path ON touches (path);
        -- In a local home: digests of the paths of other projects' logs, not to be read again.
        CREATE TABLE passed_over (digest TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
        CREATE TABLE forgotten (ref TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
        """
        """
    CREATE VIRTUAL TABLE search USING fts5(
        text, previous, content = '', contentless_delete = 1, \
tokenize = 'porter unicode61 remove_diacritics 2'
    );
    INSERT INTO search (search, rank) VALUES ('hashsize', 16777216);
"""
        "CREATE TABLE synced (name TEXT PRIMARY KEY, version TEXT NOT NULL) STRICT, WITHOUT ROWID;",
        # Nothing: the readers' versions have these logs read again.
        "SELECT 1",
        # A command's run: where it started, what became of it, and all parts of its output.
        """
        ALTER TABLE messages ADD COLUMN folder TEXT;
        ALTER TABLE messages ADD COLUMN state TEXT;
        CREATE INDEX messages_by_call ON messages (call) WHERE call IS NOT NULL;
        """,
        # `reader` is the version of the agent's reader. `labels` turns a message's place into the
        # number in its ref, and `shifts` its number in the log into its place. A log that has had
        # several sides of a session goes on in the one that is `followed`.
        """
        ALTER TABLE sources ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE sessions ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE sessions ADD COLUMN labels TEXT;
        ALTER TABLE sessions ADD COLUMN shifts TEXT;
        ALTER TABLE sessions ADD COLUMN followed INTEGER NOT NULL DEFAULT 1;
        """,
        # Index again what may hold decomposed letters. Its rows serve until they are replaced.
        """
        WITH marks (pattern) AS (SELECT '*[' || char(
            0x300, 45, 0x36f, 0x653, 45, 0x655, 0x93c, 45, 0xddf, 0x102e, 0x1100, 45, 0x11ff,
            0x3099, 0x309a, 0xf900, 45, 0xfaff
        ) || ']*')
        UPDATE sessions SET indexed = 0 WHERE title GLOB (SELECT pattern FROM marks) OR id IN (
            SELECT id >> 24 FROM messages, marks
            WHERE searchable AND length(text) != octet_length(text) AND text GLOB pattern
        );
        """,
        masks.TABLE + masks.RECHECK_HISTORY,
        # No session went on after it was read, whatever a wrong clock wrote.
        """
        UPDATE sessions SET updated_at = coalesce((
            SELECT max(at) FROM messages WHERE at <= read_at
            AND id BETWEEN sessions.id << 24 AND ((sessions.id + 1) << 24) - 1
        ), read_at), started_at = min(started_at, read_at)
        FROM sources WHERE sources.id = source AND updated_at > read_at + 300000 AND read_at;
        """,
        # A reply after which the turn went on, and a session that may plan but not edit.
        """
        ALTER TABLE messages ADD COLUMN interim INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE sessions ADD COLUMN planning INTEGER NOT NULL DEFAULT 0;
        """,
        "ALTER TABLE sessions ADD COLUMN started_by TEXT;",
        # What is learnt from sessions. It goes when their text is erased, masked or rewritten.
        """
        CREATE TABLE observations (
            session INTEGER NOT NULL,
            kind TEXT NOT NULL,
            state TEXT NOT NULL,         -- of the session and the rules when it was observed
            body BLOB NOT NULL,
            PRIMARY KEY (session, kind)
        ) STRICT;
        CREATE TABLE conclusions (
            project TEXT NOT NULL,
            kind TEXT NOT NULL,
            body BLOB NOT NULL,
            PRIMARY KEY (project, kind)
        ) STRICT;
        CREATE TRIGGER unlearn_erased AFTER DELETE ON sessions BEGIN
            DELETE FROM observations WHERE session = old.id;
            DELETE FROM conclusions;
        END;
        CREATE TRIGGER unlearn_rewritten AFTER UPDATE OF digest ON sessions
        WHEN new.digest NOT NULL AND new.digest IS NOT old.digest BEGIN
            DELETE FROM observations WHERE session = old.id;
            DELETE FROM conclusions;
        END;
        """,
        # Each call to a model, which a fork's copy repeats, and the last reading of each limit.
        """
        CREATE TABLE usage (
            session INTEGER NOT NULL,
            key INTEGER NOT NULL,
            at INTEGER,
            model TEXT,
            branch TEXT,
            input INTEGER NOT NULL,      -- without what was cached
            output INTEGER NOT NULL,
            cache_read INTEGER NOT NULL,
            cache_write INTEGER NOT NULL,
            cost REAL,                   -- US dollars
            limit_hit INTEGER NOT NULL,
            PRIMARY KEY (session, key)
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX usage_by_key ON usage (key);
        CREATE TABLE limit_readings (
            session INTEGER NOT NULL,
            name TEXT NOT NULL,
            used REAL NOT NULL,          -- 1 is all of it
            minutes INTEGER,
            resets_at INTEGER,
            seen_at INTEGER NOT NULL,
            PRIMARY KEY (session, name)
        ) STRICT, WITHOUT ROWID;
        CREATE TRIGGER unmeter_erased AFTER DELETE ON sessions BEGIN
            DELETE FROM usage WHERE session = old.id;
            DELETE FROM limit_readings WHERE session = old.id;
        END;
        """,
        # Every branch that a session worked on, and the remote that its log names.
        """
        ALTER TABLE sessions ADD COLUMN branches TEXT;
        ALTER TABLE sessions ADD COLUMN remote TEXT;
        """,
        # A long text is compressed. Write to the table, and read from the view.
        """
        ALTER TABLE messages RENAME TO stored_messages;
        ALTER TABLE stored_messages RENAME COLUMN text TO plain;
        ALTER TABLE stored_messages ADD COLUMN packed BLOB;
        CREATE VIEW messages AS
        SELECT *, iif(packed IS NULL, plain, CAST(unpacked(packed) AS TEXT)) AS text
        FROM stored_messages;
        """,
    ),
    "NORMAL",
)
