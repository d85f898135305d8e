"""Telling other machines which project is which: aliases, undone merges and re-filed records."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from onward.base import paths
from onward.base.hashes import stable_id
from onward.base.times import Moment
from onward.home.ledger import key_of
from onward.home.project_names import MERGED, RENAMED, UNSTATED, Move
from onward.privacy import departures
from onward.sync import layout
from onward.sync.exchange import Exchange
from onward.sync.layout import RECORD, Item

MOVES, UNMERGED = "moves", "unmerged"
Outgoing = tuple[str, str, str, object]


class Alias(Struct, omit_defaults=True):
    name: str
    project: str
    at: Moment = 0
    """When a person merged the two, or parted them."""


class Moved(Struct):
    ref: str
    was: str
    project: str
    at: Moment


def _key(ref: str) -> str:
    """That of the record's own folder, so that forgetting the record removes this too."""
    return ref if ":" not in ref else key_of(ref.removeprefix(departures.DOCS))


def outgoing(exchange: Exchange, projects: Iterable[str]) -> Iterator[Outgoing]:
    """`projects` are those with something stored that travels."""
    registry, covers = exchange.caller.home.projects, exchange.scope.covers
    kinds = (layout.ALIASES, UNMERGED, MOVES)
    sent = {
        (each.key, name) for kind in kinds for each in exchange.of_kind(kind) for name in each.files
    }
    found = list(_moves(exchange))
    for project in filter(covers, set(map(registry.canonical, projects))):
        for alias in filter(None, map(registry.alias, registry.names(project))):
            if alias.kind != RENAMED:
                key = _alias_key(alias.name, alias.via, alias.at)
                found.append((layout.ALIASES, key, RECORD, Alias(alias.name, alias.via, alias.at)))
    has_aliases = bool(exchange.of_kind(layout.ALIASES))
    for name, project, at in registry.partings():
        if has_aliases and (covers(name) or covers(project)):
            found.append((UNMERGED, key_of(f"{name}\n{at}"), RECORD, Alias(name, project, at)))
    return (each for each in found if each[1:3] not in sent)


def _alias_key(name: str, project: str, at: int) -> str:
    return key_of(f"{name}\n{project}" + (f"\n{at}" if at else ""))


def _moves(exchange: Exchange) -> Iterator[Outgoing]:
    """Only for what this machine sent: it has no say in where another's records were written."""
    registry = exchange.caller.home.projects
    items = (each for each in exchange.items.values() if each.kind != layout.FORGOTTEN)
    own = {each.key for each in items if each.machine == exchange.machine}
    own -= exchange.forgotten | set(exchange.memories.tombstones())
    for move in registry.moves().values():
        if move.is_own and (key := _key(move.ref)) in own:
            # It leaves its old project even if the name of its new one is not to travel.
            is_named = exchange.scope.covers(move.project)
            project = move.project if is_named else f"{move.was}@{stable_id(move.project)[:7]}"
            record = Moved(move.ref, move.was, project, move.at)
            yield MOVES, key, f"{move.at:015}-{is_named:d}.json", record


def take_partings(exchange: Exchange, found: Iterable[tuple[Item, Alias]]) -> None:
    registry = exchange.caller.home.projects
    for item, parted in found:
        alias = registry.alias(parted.name)
        if alias and alias.kind in (MERGED, UNSTATED) and alias.at < parted.at:
            registry.unmerge(alias, parted.at)
        registry.note_parting(parted.name, parted.project, parted.at)
        exchange.mark(item)


def take_aliases(exchange: Exchange, found: Iterable[tuple[Item, Alias]]) -> None:
    caller, registry = exchange.caller, exchange.caller.home.projects
    for item, alias in sorted(found, key=lambda each: -each[1].at):
        name, covers = alias.name, exchange.scope.covers
        # It must not draw a project that stays on this machine into one that travels.
        is_private = not covers(name) and bool(
            registry.places(name) or caller.home.project_names() & set(registry.names(name))
        )
        if is_private or not covers(alias.project):
            exchange.pass_over(item)
            continue
        exchange.mark(item)
        is_undone = 0 < registry.parted_at(name) >= alias.at
        earlier = registry.alias(name)
        # A path such as /workspace may be another project here.
        if is_undone or registry.known(name) or name in registry.names(alias.project):
            continue
        if alias.at and (not earlier or earlier.kind == RENAMED):
            registry.merge(name, alias.project, alias.at)
        elif not earlier and paths.is_absolute(name):
            registry.hear_of_folder(name, alias.project)
        elif not earlier:
            registry.hear_of_departure(name, alias.project, is_whole=True)


def take_moves(exchange: Exchange, found: Iterable[tuple[Item, Moved]]) -> int:
    """Returns how many were news, in the projects that travel."""
    registry = exchange.caller.home.projects
    known, taken = registry.moves(), []
    for item, moved in found:
        exchange.mark(item)
        earlier = known.get(moved.ref)
        # This machine only guessed at a record that another one sent.
        is_guess = earlier and earlier.is_own and not _was_sent_from_here(exchange, item.key)
        if not earlier or (
            item.machine != exchange.machine and (is_guess or earlier.at <= moved.at)
        ):
            known[moved.ref] = Move(moved.ref, moved.was, moved.project, moved.at, False)
            taken.append(known[moved.ref])
    registry.note_moves(taken)
    # A move speaks for one record. It can refute a rename, but never make one.
    for was, project in {(each.was, each.project) for each in taken}:
        if not project.startswith(f"{was}@") and not registry.parted_at(project):
            registry.hear_of_departure(was, project)
    return sum(any(map(exchange.scope.covers, (each.was, each.project))) for each in taken)


def _was_sent_from_here(exchange: Exchange, key: str) -> bool:
    kinds = (layout.MEMORIES, layout.SNAPSHOTS, layout.SESSIONS, layout.DOCS)
    return any(Item(exchange.machine, kind, key).folder in exchange.items for kind in kinds)


def projects_by_key(exchange: Exchange) -> dict[str, str]:
    """Where the records belong that the remote holds under an earlier project."""
    return {_key(ref): move.project for ref, move in exchange.caller.home.projects.moves().items()}
