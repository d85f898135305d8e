"""Reading logs, importing, exporting, forgetting and projects."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from onward.agents.registry import agent_name
from onward.api.base import Home
from onward.base import paths
from onward.base.checkout import find_checkout, real
from onward.base.errors import OnwardError, UsageError
from onward.base.home import AnyPath, absolute, default_home, local_homes, receipts_of_lost_home
from onward.base.paging import Page, Pager
from onward.base.projects import DECLARED
from onward.history import sources
from onward.history.ingest import IngestReport, Progress, ingest
from onward.history.sources import Source
from onward.recall.memories import Memories

if TYPE_CHECKING:
    from onward.recall.embedding import Embedded
    from onward.recall.overview import Project, Status
    from onward.transfer.backup import Backup, Restored
    from onward.transfer.bundle import Imported
    from onward.transfer.exporting import Exported
    from onward.transfer.local_home import Initialised


class Forgotten(Struct):
    forgotten: list[str]


class DataMethods(Home):
    def init(self, path: AnyPath | None = None, *, local: bool = False) -> "Initialised":
        """Register a folder as a project. With `local`, later instances use a home inside it."""
        from onward.transfer.local_home import make_local_home, register

        folder = absolute(path or self._stores.folder, self._stores.cwd)
        return make_local_home(folder) if local else register(self._stores, folder)

    def import_file(
        self, path: AnyPath, *, source_id: str | None = None, as_project: str | None = None
    ) -> "Imported":
        """Import a file or a folder of any known kind: all of it or, on an error, nothing.

        It replaces what was imported under the same `source_id`, which a snapshot has of its own.
        """
        from onward.transfer.importing import import_path

        return import_path(self._stores, absolute(path, self._stores.cwd), source_id, as_project)

    def export(
        self,
        path: AnyPath,
        *,
        all_projects: bool = False,
        history: bool = False,
        format: str | None = None,
        source_id: str | None = None,
        overwrite: bool = False,
    ) -> "Exported":
        """Write a `.json` file that `import_file` restores, or a `.md` file to read.

        The `format` called `snapshot` is the sessions as Snapshot v1, named `source_id`.
        A file that is there is replaced only if it is an earlier export, or with `overwrite`.
        """
        from onward.transfer.exporting import export, format_for

        file = absolute(path, self._stores.cwd)
        format = format_for(file, format or (source_id and "snapshot"))
        history = history or format == "snapshot"
        stores = self._current() if history else self._stores
        return export(stores, file, format, all_projects, history, overwrite, source_id)

    def backup(self, path: AnyPath = ".", *, overwrite: bool = False) -> "Backup":
        """Write the whole home to a zip file. In a folder, it is named for the time."""
        from onward.transfer.backup import back_up

        stores = self._current()
        target = absolute(path, stores.cwd)
        if os.fspath(path).endswith(("/", os.sep)):
            os.makedirs(target, exist_ok=True)
        done = back_up(stores.home, target, overwrite)
        if stores.shared_home == default_home():
            stores.warnings += [
                f"{home} is another home, and not in this backup. --home chooses it."
                for home in (default_home(), *local_homes())
                if real(home) != real(stores.home)
            ]
        return done

    def restore(self, path: AnyPath, *, overwrite: bool = False) -> "Restored":
        """Make the home what a backup holds, or a folder's latest. What it held is kept aside."""
        from onward.transfer.backup import restore

        self._stores.close()
        self._stores = stores = self._stores.reopened()
        return restore(stores.home, absolute(path, stores.cwd), overwrite)

    def forget(self, ref: str) -> Forgotten:
        """Erase a memory with all its revisions, or a session with its subagents, for good."""
        from onward.recall import forgetting, sharing
        from onward.transfer.sync.mirror import discard_mirror

        stores = self._stores
        if stores.kind_of(ref) == "memory":
            memory = Memories(stores).resolve(ref)[1]
            sharing.withdraw(stores, memory)
            forgetting.forget_memories(stores, erased := [memory.memory])
            forgetting.warn_of_copies(stores, memory)
        elif stores.sessions.split(ref)[1] is not None:
            raise UsageError(f"{ref} is one message, and only a whole session can be forgotten.")
        else:
            session = self._current().sessions.resolve(ref).session
            erased = forgetting.forget_sessions(stores, [session.ref])
        discard_mirror(stores.shared_home)
        return Forgotten(erased)

    def ingest(
        self,
        path: AnyPath | None = None,
        *,
        agent: str | None = None,
        rebuild: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Read every changed log, or the file or folder at `path`, however long that takes."""
        stores = self._stores
        file = absolute(path, stores.cwd) if path else None
        return ingest(
            stores.history,
            stores.projects,
            stores.find_logs,
            path=file,
            agent=agent,
            rebuild=rebuild,
            progress=progress,
        )

    def missing_model(self) -> str | None:
        """The hub name of the model that `embed` would download, if it would."""
        from onward.semantic import model

        settings = self._stores.config.embedding
        with suppress(OnwardError):
            model.require_extra(settings)
            return model.missing_download(settings, self._stores.shared_home)
        return None

    def embed(
        self,
        *,
        limit: int | None = None,
        batch: int | None = None,
        progress: Progress | None = None,
    ) -> "Embedded":
        """Fetch the model if need be, and give vectors to what has none, or to about `limit`.

        `progress` counts sessions. Stopping at any point loses next to nothing.
        """
        from onward.recall import embedding

        if (limit or 0) < 0 or not 0 <= (batch or 0) <= 2_048:
            raise UsageError("A limit cannot be negative, and a batch is 1 to 2,048 texts.")
        downloaded = embedding.fetch_model(self._stores)
        self.ingest()
        done = embedding.embed(
            self._stores, lambda count: limit is None or count < limit, progress, batch=batch
        )
        done.downloaded = downloaded
        return done

    def sources(
        self, *, agent: str | None = None, limit: int = 1_000, cursor: str | None = None
    ) -> Page[Source]:
        """Every log in the home, whatever its project."""
        pager = Pager(("sources", agent), limit, cursor)
        found = sources.listing(self._current().history)
        chosen = [each for each in found if not agent or each.agent == agent_name(agent)]
        return pager.page(chosen, lambda source: source.source)

    def status(self) -> "Status":
        from onward.recall import overview

        return overview.status(self._current())

    def projects(self, *, limit: int = 1_000, cursor: str | None = None) -> "Page[Project]":
        from onward.recall import overview

        pager = Pager("projects", limit, cursor)
        return pager.page(overview.list_projects(self._current()), lambda each: each.project)

    def project_names(self) -> list[str]:
        """Quicker than `projects`, and it reads no log."""
        stores = self._stores
        return sorted(set(map(stores.projects.canonical, stores.project_names())))

    def agent_names(self) -> list[str]:
        """The agents and imports that sessions in this home are from."""
        return sorted(self._stores.sessions.distinct("agent"))

    def knows_project(self, name: str) -> bool:
        """False for a folder that is neither in git nor one that Onward has been used in."""
        folder = paths.normal(absolute(name, self._stores.cwd))
        if not os.path.isdir(folder) or find_checkout(folder):
            return True
        places = map(self._stores.projects.known, paths.upwards(folder))
        return any(each and (each.path == folder or each.evidence == DECLARED) for each in places)

    def _project_named(self, name: str | None) -> str:
        stores = self._stores
        return (stores.find_project(name) if name else stores.place).project

    def _described(self, project: str) -> "Project":
        from onward.recall import overview

        return overview.describe_project(self._stores, project)

    def merge_projects(self, source: str, into: str) -> "Project":
        """Make all that is filed under one project, now and later, part of another."""
        stores = self._current()
        target = self._project_named(into)
        stores.projects.merge(self._project_named(source), target)
        return self._described(target)

    def exclude_project(self, name: str | None = None, *, forget: bool = False) -> "Project":
        """Stop reading a project's logs. With `forget`, erase the sessions already read too."""
        stores = self._stores
        project = self._project_named(name)
        stores.projects.set_excluded(project, True)
        if forget:
            from onward.recall.forgetting import forget_sessions
            from onward.transfer.sync.mirror import discard_mirror

            forget_sessions(stores, stores.sessions.refs_in(stores.projects.names(project)), False)
            discard_mirror(stores.shared_home)
            if stores.config.sync.history:
                stores.warnings.append("What was synced before stays on the remote.")
        return self._described(project)

    def include_project(self, name: str | None = None) -> "Project":
        project = self._project_named(name)
        self._stores.projects.set_excluded(project, False)
        if not self._stores.is_local and project == self.project:
            for receipt in receipts_of_lost_home(self.folder):
                os.remove(receipt)
        sources.reread_excluded(self._stores.history)
        self._stores.catch_up()
        return self._described(project)
