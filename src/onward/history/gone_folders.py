"""Folders that are gone, whose logs name more than one remote.

No checkout is left to ask, so the newest session says which remote the folder ended up with.
"""

import os
from collections.abc import Collection

from onward.base import paths
from onward.history.model import Filter
from onward.home.database import Database, marks
from onward.home.places import Place, is_same_repository
from onward.home.projects import Projects


def follow_remotes(db: Database, projects: Projects, read: Collection[str] | None = None) -> None:
    """Give each its newest remote. With `read`, only if one of those sessions is such a one's."""
    sql = "SELECT cwd FROM sessions WHERE ref = ? AND remote NOT NULL"
    if read is not None and all(os.path.isdir(db.value(sql, ref) or os.sep) for ref in read):
        return
    sql = """SELECT cwd, remote, project, max(started_at) AS at FROM sessions
        WHERE remote NOT NULL AND cwd NOT NULL AND project NOT NULL AND origin IS NULL
        GROUP BY cwd, remote, project ORDER BY at, remote"""
    logged: dict[Place, list[tuple[str, str]]] = {}
    for cwd, remote, project, _ in db.rows(sql):
        if top := projects.gone_top(paths.normal(cwd)):
            logged.setdefault(top, []).append((remote, project))
    for top, sessions in logged.items():
        newest = sessions[-1][0]
        used = {top.project, *(project for _, project in sessions)}
        projects.follow_remote(top, newest, {it for it in used if is_same_repository(it, newest)})


def filed_elsewhere(db: Database, projects: Projects, place: Place) -> dict[str, int]:
    """How many of a gone folder's sessions each other project has."""
    if projects.gone_top(place.path) is None:
        return {}
    names, (shown, values) = projects.names(place.project), Filter().sql()
    sql = f"""SELECT project FROM sessions WHERE {shown} AND cwd = ? AND origin IS NULL
        AND parent IS NULL AND spoken AND project NOT IN ({marks(names)})"""
    others = list(map(projects.canonical, db.column(sql, *values, place.path, *names)))
    return {each: others.count(each) for each in sorted(set(others) - projects.excluded())}
