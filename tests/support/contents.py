"""All that a home holds, as users see it."""

import apsw

from onward import Onward


def contents(home=None, cwd=None):
    with Onward(home, cwd, discover=False) as onward:
        everything = {"all_projects": True, "limit": 1000}
        sessions = onward.sessions(subagents=True, **everything).items
        memories = onward.memories(status="all", **everything).items
        return {
            "sessions": {each.ref: onward.show(each.ref, tools=True).items for each in sessions},
            "memories": sorted(each.content for each in memories),
            "snapshots": len(onward.snapshots(**everything).items),
            "docs": {
                (each.name, name): onward.docs.using(each.name).read(name).content
                for each in onward.docs.sets().items
                for name in onward.docs.using(each.name).files()
            },
            "hits": sorted(
                hit.snippet
                for hit in onward.search("login invoice", keyword=True, limit=1000).items
            ),
        }


def assert_intact(home):
    for path in home.glob("*.db"):
        db = apsw.Connection(str(path))
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path
        db.close()


def damage(path, table=None):
    """Overwrite a table's first page or, without one, the file's."""
    start, size = 0, 4096
    if table:
        db = apsw.Connection(str(path))
        sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?"
        start = (db.execute(sql, (table,)).fetchall()[0][0] - 1) * size
        db.close()
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xa5" * size)
