"""The versions of the rules that find credentials.

A new version is these two statements, appended once more to their databases' migrations. So every
file that older rules wrote is looked through again, a restored backup included.
"""

TABLE = """
    CREATE TABLE rechecks (ref TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT, WITHOUT ROWID;
"""
# The empty ref stands for all else in the home. A new file, which has no version yet, needs none.
_RECHECK = """
    INSERT INTO rechecks (ref, state)
    SELECT ref, 'waiting' FROM (
        SELECT ref FROM {} UNION SELECT '' FROM pragma_user_version WHERE user_version
    ) WHERE true
    ON CONFLICT DO NOTHING;
"""
RECHECK_HISTORY = _RECHECK.format("sessions")
RECHECK_MEMORY = _RECHECK.format("memories")
