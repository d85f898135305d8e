"""The hub's tables and who may touch them. Append a migration; never edit a released one.

Privileges go to PUBLIC and the policies decide, so a role with no grant reads and writes nothing.
`owner` is the role that logged in, which SET ROLE does not change. Times are in milliseconds.
"""

_FIRST = """
CREATE SCHEMA onward;
GRANT USAGE ON SCHEMA onward TO PUBLIC;

CREATE TABLE onward.migrations (
    version integer PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE onward.migrations ENABLE ROW LEVEL SECURITY;
CREATE POLICY reads ON onward.migrations FOR SELECT USING (true);

-- A regrole, so that a new role with a dropped one's name does not inherit its grants.
CREATE TABLE onward.grants (
    project text COLLATE "C" NOT NULL,
    role regrole NOT NULL,
    PRIMARY KEY (project, role)
);
ALTER TABLE onward.grants ENABLE ROW LEVEL SECURITY;
CREATE POLICY reads ON onward.grants FOR SELECT USING (pg_has_role(role::oid, 'USAGE'));
GRANT SELECT ON onward.migrations, onward.grants TO PUBLIC;

CREATE FUNCTION onward.granted() RETURNS text[] LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT DISTINCT project FROM onward.grants WHERE pg_has_role(role::oid, 'USAGE') ORDER BY 1
);

CREATE TABLE onward.sessions (
    -- Random, so that nobody can take another's id before they do.
    id bigint PRIMARY KEY DEFAULT uuid_hash_extended(gen_random_uuid(), 0),
    owner text COLLATE "C" NOT NULL DEFAULT session_user,
    project text COLLATE "C" NOT NULL,
    ref text COLLATE "C" NOT NULL,
    agent text NOT NULL,
    parent text COLLATE "C",
    forked_from text,
    title text,
    cwd text,
    model text,
    branch text,
    branches text,
    started_at bigint,
    updated_at bigint,
    ended text NOT NULL DEFAULT 'unfinished',
    messages integer NOT NULL DEFAULT 0,
    state text NOT NULL DEFAULT '',  -- it changes when what was sent does
    machine text NOT NULL DEFAULT '',  -- which of the member's homes sent it
    withheld integer NOT NULL DEFAULT 0,  -- how many copied messages were left out
    has_output boolean NOT NULL DEFAULT true,
    pushed_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (owner, ref),
    UNIQUE (id, owner, project)
);
CREATE INDEX sessions_by_ref ON onward.sessions (ref);
CREATE INDEX sessions_by_time ON onward.sessions (project, updated_at DESC);

-- A session's portable record as JSON, compressed with zstd and cut into parts from 0.
CREATE TABLE onward.records (
    session bigint NOT NULL,
    owner text COLLATE "C" NOT NULL DEFAULT session_user,
    project text COLLATE "C" NOT NULL,
    part integer NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (session, part),
    FOREIGN KEY (session, owner, project) REFERENCES onward.sessions (id, owner, project)
        ON DELETE CASCADE ON UPDATE CASCADE
);
ALTER TABLE onward.records ALTER data SET STORAGE EXTERNAL;

-- One row for each revision, with its record as JSON.
CREATE TABLE onward.memories (
    owner text COLLATE "C" NOT NULL DEFAULT session_user,
    project text COLLATE "C" NOT NULL,
    memory text COLLATE "C" NOT NULL,
    revision text COLLATE "C" NOT NULL,
    record bytea NOT NULL,
    machine text NOT NULL DEFAULT '',
    pushed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (owner, memory, revision)
);
CREATE INDEX memories_by_project ON onward.memories (project, memory);

-- Digests of what one of a member's machines keeps back, so that their others do too.
CREATE TABLE onward.withheld (
    owner text COLLATE "C" NOT NULL DEFAULT session_user,
    machine text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    PRIMARY KEY (owner, machine, key)
);
ALTER TABLE onward.withheld ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON onward.withheld USING (owner = (SELECT session_user::text))
    WITH CHECK (owner = (SELECT session_user::text) AND (SELECT onward.granted()) != '{}');
GRANT SELECT, INSERT, DELETE ON onward.withheld TO PUBLIC;

-- What is searched of a session. segments.py describes the columns.
CREATE TABLE onward.segments (
    session bigint NOT NULL,
    part integer NOT NULL,
    pieces integer NOT NULL CHECK (pieces > 0),
    length integer NOT NULL CHECK (length >= 0),
    owner text COLLATE "C" NOT NULL DEFAULT session_user,
    project text COLLATE "C" NOT NULL,
    terms tsvector NOT NULL,
    postings bytea NOT NULL,
    texts bytea NOT NULL,
    PRIMARY KEY (session, part),
    FOREIGN KEY (session, owner, project) REFERENCES onward.sessions (id, owner, project)
        ON DELETE CASCADE ON UPDATE CASCADE
) WITH (toast_tuple_target = 256);
ALTER TABLE onward.segments ALTER terms SET STORAGE EXTERNAL,
    ALTER postings SET STORAGE EXTERNAL, ALTER texts SET STORAGE EXTERNAL;
CREATE INDEX segments_by_term ON onward.segments USING gin (terms)
    WITH (gin_pending_list_limit = 16384);

-- Under a policy the index cannot be used, so this runs as the owner and checks the grants itself.
CREATE FUNCTION onward.holders(queries tsquery[])
RETURNS TABLE (query integer, session bigint, part integer, pieces integer)
LANGUAGE sql STABLE SECURITY DEFINER ROWS 20000
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
BEGIN ATOMIC
    SELECT place::integer, found.* FROM unnest(queries) WITH ORDINALITY AS asked (sought, place),
    LATERAL (
        SELECT session, part, pieces FROM onward.segments
        WHERE terms @@ sought AND (owner = (SELECT session_user::text) OR project = ANY (ARRAY(
            SELECT project FROM onward.grants WHERE pg_has_role(session_user, role::oid, 'USAGE')
        )) OR (
            SELECT pg_has_role(session_user, nspowner, 'USAGE')
            FROM pg_namespace WHERE nspname = 'onward'
        )) OFFSET 0
    ) AS found;
END;
CREATE FUNCTION onward.settle() RETURNS bigint LANGUAGE sql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT gin_clean_pending_list('onward.segments_by_term') WHERE EXISTS (
        SELECT FROM onward.segments WHERE owner = session_user::text
    );
END;

-- Members see their own rows even without a grant, or they could not withdraw them.
DO $$
DECLARE
    name text;
    own text := 'owner = (SELECT session_user::text)';
    granted text := 'project = ANY ((SELECT onward.granted())::text[])';
BEGIN
    FOREACH name IN ARRAY ARRAY['sessions', 'records', 'memories', 'segments'] LOOP
        EXECUTE format(
            'ALTER TABLE onward.%1$I ENABLE ROW LEVEL SECURITY;
            CREATE POLICY reads ON onward.%1$I FOR SELECT USING (%3$s OR %2$s);
            CREATE POLICY adds ON onward.%1$I FOR INSERT WITH CHECK (%2$s AND %3$s);
            CREATE POLICY changes ON onward.%1$I FOR UPDATE USING (%2$s) WITH CHECK (%2$s AND %3$s);
            CREATE POLICY withdraws ON onward.%1$I FOR DELETE USING (%2$s);
            GRANT SELECT, INSERT, UPDATE, DELETE ON onward.%1$I TO PUBLIC',
            name, own, granted
        );
    END LOOP;
END $$;
"""

MIGRATIONS: tuple[str, ...] = (_FIRST,)
