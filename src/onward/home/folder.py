"""One open home: its folder, its config, and databases that are opened on first use."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from onward.base import refs
from onward.base.errors import EXPECTED
from onward.home import config, guards, hidden, intents
from onward.home.config import Config
from onward.home.database import BUSY_TIMEOUT_SECONDS, Database, Schema, files_of
from onward.home.location import LOCAL_HOME, default_home
from onward.home.migrations import history, memory, projects, vectors
from onward.home.projects import Projects
from onward.home.reach import Reach


class Home:
    def __init__(self, path: str, local_to: str | None = None) -> None:
        """`local_to` is a folder of the checkout that a local home serves."""
        self.path = path
        self.is_local = local_to is not None
        self.timeout = BUSY_TIMEOUT_SECONDS
        self.reach = Reach(self.hidden_refs)
        self.is_being_restored = False
        """By this opener, which alone may look at a home that a restore left mixed."""
        self._local_to = local_to
        self._opened: list[Database] = []

    def _open(self, schema: Schema, path: str | None = None) -> Database:
        if not self.is_being_restored:
            intents.refuse_mixed(path or self.path, self.timeout)
        self._opened.append(db := Database(path or self.path, schema, self.timeout))
        guards.reconcile(db)
        db.show_only(self._shows)
        return db

    def _shows(self, project: str | None, ref: str | None) -> bool:
        """Not `reach.shows` itself, since confining replaces the reach after databases are open."""
        return self.reach.shows(project, ref)

    def check_change(self, project: str | None) -> None:
        self.reach.check_change(project)

    def close(self) -> None:
        while self._opened:
            db = self._opened.pop()
            with suppress(*EXPECTED):
                if db.connection.total_changes():
                    guards.reconcile(db)
            db.close()

    @property
    def shared_path(self) -> str:
        """For what serves every project, and so is never in one project's local home."""
        return default_home() if self.is_local else self.path

    @property
    def has_docs(self) -> bool:
        """Asked first, so that a home without docs never pays for loading their code."""
        return os.path.isdir(os.path.join(self.path, "docs"))

    @cached_property
    def config(self) -> Config:
        return config.load(self.path)

    def configure(self, changes: Mapping[str, object], shared: bool = False) -> None:
        from onward.home.config_edits import change

        change(self.shared_path if shared else self.path, changes)
        vars(self).pop("config", None)

    @cached_property
    def projects(self) -> Projects:
        registry = Projects(self._open(projects.SCHEMA), self._local_to)
        if self._local_to and registry.may_hold(""):
            # A local home that has lost its projects.db would take in every project.
            registry.keep_only(registry.declare(self._served_root(self._local_to)).project)
        return registry

    def _served_root(self, folder: str) -> str:
        root = self.path.removesuffix(f"/{LOCAL_HOME}")
        return folder if root == self.path else root

    @cached_property
    def history(self) -> Database:
        return self._open(history.SCHEMA)

    @cached_property
    def memory(self) -> list[Database]:
        """This home's first, and last the one for global memories: a local home has none."""
        paths = [self.path, default_home()] if self.is_local else [self.path]
        return [self._open(memory.SCHEMA, path) for path in paths]

    @cached_property
    def vectors(self) -> Database:
        return self._open(vectors.SCHEMA)

    def discard_vectors(self) -> None:
        if opened := vars(self).pop("vectors", None):
            opened.close()
        for file in files_of(self.path, vectors.SCHEMA):
            os.remove(file)

    def hidden_at(self) -> dict[str, int]:
        return {ref: at for db in self.memory for ref, at in hidden.read(db).items()}

    def hidden_refs(self) -> set[str]:
        """With those whose erasure has begun."""
        homes = {self.path, self.shared_path}
        begun = [each for home in homes for each in intents.pending(home)]
        doomed = [ref for each in begun if each.kind == intents.ERASE for ref in each.refs]
        items = list(map(hidden.parts, [*self.hidden_at(), *doomed]))
        found = {hidden.key(ref, name and self.projects.canonical(name)) for ref, name in items}
        sessions = [ref for ref, _ in items if refs.kind_of(ref) == "session"]
        return found.union(hidden.below(self.history, sessions) if sessions else ())

    def project_names(self) -> set[str]:
        """The names that anything within reach is filed under."""
        sql = "SELECT DISTINCT project FROM {} WHERE project NOT NULL AND in_reach(project, NULL)"
        return {
            *self.history.column(sql.format("sessions") + " AND spoken"),
            *self.memory[0].column(sql.format("memories")),
            *self.memory[0].column(sql.format("snapshots")),
        }
