"""What merging two projects would do."""

from msgspec import Struct

from onward.base.errors import UsageError
from onward.docs.sets import all_sets
from onward.home.caller import Caller
from onward.privacy.projects import Project, describe_project, project_named
from onward.snapshots.store import SnapshotStore


class MergePlan(Struct):
    source: Project
    into: Project
    snapshots: int
    """Of the source, as are `docs`."""
    docs: int
    """Sets of docs."""
    becomes_excluded: str | None
    """The side that is read today, and would be excluded as the other is."""
    starts_syncing: str | None
    """The side that stays on this machine today, and would be sent."""
    stops_syncing: str | None


def plan_merge(caller: Caller, source: str, into: str) -> MergePlan:
    source, into = project_named(caller, source), project_named(caller, into)
    if source == into:
        raise UsageError(f"Both names already mean the project {into}.")
    registry, settings = caller.home.projects, caller.home.config.sync
    names, sides = registry.names(source), {source, into}
    excluded = sides & registry.excluded()
    chosen = sides & registry.chosen(settings.only) if settings.only else sides
    synced = chosen - excluded if settings.remote else set()
    will_sync = sides if synced and not excluded else set()
    return MergePlan(
        source=describe_project(caller, source),
        into=describe_project(caller, into),
        snapshots=sum(
            project in names for project, _ in SnapshotStore.of(caller.home).refs_by_project()
        ),
        docs=sum(each.record.project in names for each in all_sets(caller.home.path)),
        becomes_excluded=min(sides - excluded, default=None) if excluded else None,
        starts_syncing=min(will_sync - synced, default=None),
        stops_syncing=min(synced - will_sync, default=None),
    )
