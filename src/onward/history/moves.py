"""Filing sessions under another project."""

from onward.home.database import Database, marks


def filed_under(db: Database, names: list[str]) -> list[tuple[str, str, str | None, int, bool]]:
    """Ref, project, folder, when it last changed, and whether it came from another machine."""
    sql = f"""SELECT ref, project, coalesce(folder, cwd), updated_at, origin NOT NULL
        FROM sessions WHERE project IN ({marks(names)})"""
    return db.rows(sql, *names)


def refile(db: Database, projects: dict[str, str]) -> None:
    with db.writing():
        sql = "UPDATE sessions SET project = ?2 WHERE ref = ?1 AND project != ?2"
        db.run_many(sql, projects.items())
