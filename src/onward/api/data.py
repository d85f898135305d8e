"""Reading logs, importing and exporting."""

from contextlib import suppress
from typing import TYPE_CHECKING

from onward.agents.registry import agent_name
from onward.api.base import Base
from onward.base.errors import OnwardError, UsageError
from onward.base.paging import Page, Pager
from onward.history import sources
from onward.history.discovery import read_all
from onward.history.ingest import IngestReport, Progress
from onward.history.sources import Source
from onward.home.location import AnyPath, absolute

if TYPE_CHECKING:
    from onward.portable.bundle import Imported
    from onward.portable.exports import Exported
    from onward.search.semantic.backlog import Embedded
    from onward.setup.overview import Status


class DataMethods(Base):
    def import_file(
        self, path: AnyPath, *, source_id: str | None = None, as_project: str | None = None
    ) -> "Imported":
        """Import a file or a folder of any known kind: all of it or, on an error, nothing.

        It replaces what was imported under the same `source_id`. Another tool's snapshot has an
        id of its own. One that Onward exported only adds and updates.
        """
        from onward.importers.kinds import import_path

        return import_path(self._caller, absolute(path, self._caller.cwd), source_id, as_project)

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
        from onward.portable.exports import export, format_for

        file = absolute(path, self._caller.cwd)
        format = format_for(file, format or (source_id and "snapshot"))
        history = history or format == "snapshot"
        if history:
            self._catch_up()
        return export(self._caller, file, format, all_projects, history, overwrite, source_id)

    def ingest(
        self,
        path: AnyPath | None = None,
        *,
        agent: str | None = None,
        rebuild: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Read every changed log, or the file or folder at `path`, however long that takes."""
        return read_all(self._caller, path, agent, rebuild, progress)

    def missing_model(self) -> str | None:
        """The hub name of the model that `embed` would download, if it would."""
        from onward.search.semantic import model

        settings = self._caller.home.config.embedding
        with suppress(OnwardError):
            model.require_extra(settings)
            return model.missing_download(settings, self._caller.home.shared_path)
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
        from onward.search.semantic import backlog

        if (limit or 0) < 0 or not 0 <= (batch or 0) <= 2_048:
            raise UsageError("A limit cannot be negative, and a batch is 1 to 2,048 texts.")
        downloaded = backlog.fetch_model(self._caller)
        self.ingest()
        done = backlog.embed(
            self._caller, lambda count: limit is None or count < limit, progress, batch=batch
        )
        done.downloaded = downloaded
        return done

    def sources(
        self, *, agent: str | None = None, limit: int = 1_000, cursor: str | None = None
    ) -> Page[Source]:
        """Every log in the home, whatever its project."""
        pager = Pager(("sources", agent), limit, cursor)
        self._catch_up()
        found = sources.listing(self._caller.home.history)
        if self._caller.home.reach.is_confined:
            # A log that gave no session within reach may be any project's.
            found = [each for each in found if each.sessions]
        chosen = [each for each in found if not agent or each.agent == agent_name(agent)]
        return pager.page(chosen, lambda source: source.source)

    def status(self) -> "Status":
        from onward.setup import overview

        self._catch_up()
        return overview.status(self._caller)

    def agent_names(self) -> list[str]:
        """The agents and imports that sessions in this home are from."""
        return sorted(self._sessions.distinct("agent"))
