"""Filing memories under another project. It is no edit, so it makes no revision."""

from onward.home.database import Database


def refile(db: Database, projects: dict[str, str]) -> None:
    with db.writing():
        sql = """UPDATE revisions SET body = json_set(body, '$.project', ?2)
            WHERE memory = ?1 AND body ->> 'project' != ?2"""
        db.run_many(sql, projects.items())
        sql = "UPDATE memories SET project = ?2 WHERE ref = ?1 AND project != ?2"
        db.run_many(sql, projects.items())
