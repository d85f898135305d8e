"""Filing snapshots under another project."""

from onward.home.database import Database


def refile(db: Database, projects: dict[str, str]) -> None:
    with db.writing():
        sql = """UPDATE snapshots SET project = ?2, body = json_set(body, '$.project', ?2)
            WHERE ref = ?1 AND project != ?2"""
        db.run_many(sql, projects.items())
