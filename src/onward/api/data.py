"""Reading logs, importing and exporting."""

from typing import TYPE_CHECKING

from onward.api.base import Base
from onward.base.paging import Page, Pager
from onward.history.discovery import read_all, sources_of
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
        """Import a file or a folder of any known kind. After an error, nothing is imported.

        The import replaces an earlier one with the same `source_id`. A Snapshot v1 file from
        another tool carries its own id. A file that Onward exported only adds and updates.
        """
        from onward.importers.kinds import import_path

        return import_path(self._caller, absolute(path, self._caller.cwd), source_id, as_project)

    def export(
        self,
        path: AnyPath,
        *,
        all_projects: bool = False,
        history: bool = False,
        session: str | None = None,
        format: str | None = None,
        source_id: str | None = None,
        overwrite: bool = False,
    ) -> "Exported":
        """Write a `.json` file that `import_file` restores, or a `.md` file to read.

        `history` includes the sessions. With `session`, the file holds only that session and its
        subagents. `format="snapshot"` writes sessions as Snapshot v1, under the name `source_id`.
        An existing file is replaced only if it is an earlier export, or with `overwrite`.
        """
        from onward.portable.exports import export

        file = absolute(path, self._caller.cwd)
        return export(
            self._caller, file, format, all_projects, history, overwrite, source_id, session
        )

    def ingest(
        self,
        path: AnyPath | None = None,
        *,
        agent: str | None = None,
        rebuild: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Read every changed log, or the file or folder at `path`, however long that takes."""
        from onward.daemon.masks import mask_stored_and_tell

        mask_stored_and_tell(self._caller)
        return read_all(self._caller, path, agent, rebuild, progress)

    def missing_model(self) -> str | None:
        """The name of the model that `embed` would download, or None if it needs no download."""
        from onward.search.semantic import backlog

        return backlog.missing_model(self._caller.home)

    def embed(
        self,
        *,
        limit: int | None = None,
        batch: int | None = None,
        progress: Progress | None = None,
    ) -> "Embedded":
        """Index what search by meaning does not cover yet, and download the model if it is missing.

        `limit` stops after about that many passages. `progress` is called with the number of
        sessions done and the total. If the work is interrupted, the next call carries on.
        """
        from onward.search.semantic import backlog

        return backlog.fetch_and_embed(self._caller, limit, batch, progress)

    def sources(
        self, *, agent: str | None = None, limit: int = 1_000, cursor: str | None = None
    ) -> Page[Source]:
        """List the logs that were read, from every project, with what was skipped in each."""
        self._catch_up()
        pager = Pager(("sources", agent), limit, cursor)
        return pager.page(sources_of(self._caller.home, agent), lambda source: source.source)

    def status(self) -> "Status":
        """Report what the home holds, for this project and for each agent."""
        from onward.setup import overview

        self._catch_up()
        return overview.status(self._caller)

    def agent_names(self) -> list[str]:
        """The agents and imports that sessions in this home are from."""
        return sorted(self._sessions.distinct("agent"))
