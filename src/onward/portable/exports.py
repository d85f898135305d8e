"""Writing a session, a project or all of them to a file."""

import os
import re
from collections.abc import Iterator
from itertools import chain

from msgspec import Struct

from onward.base import refs
from onward.base.errors import OnwardError, UsageError
from onward.git.checkout import read_text
from onward.history import records
from onward.history.discovery import catch_up
from onward.history.model import Filter
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.memories import Memories, Selection
from onward.memory.vocabulary import choice
from onward.portable import bundle, export_file, markdown, packed_docs, snapshot_v1
from onward.portable.backup import copy_at
from onward.search import label_projects

_EXPORT_START = r'(?:<!-- |{\s*"format": *"|{"schema_version":1,"adapter":")' + export_file.FORMAT
_FORMATS = ("json", "markdown", "snapshot")
_OTHER_NAMES = {"md": "markdown", "continuum": "snapshot"}


class Exported(Struct):
    path: str
    format: str
    memories: int = 0
    snapshots: int = 0
    sessions: int = 0
    docs: int = 0
    """Sets of docs."""
    feedback: int = 0


def format_for(path: str, named: str | None) -> str:
    suffix = path.rpartition(".")[2].lower()
    if not named and suffix not in ("json", "md", "markdown"):
        raise UsageError("End the file's name in .json to import it later, or in .md to read it.")
    return choice("format", named or suffix, _FORMATS, _OTHER_NAMES)


def export(
    caller: Caller,
    path: str,
    format: str | None,
    all_projects: bool,
    history: bool,
    overwrite: bool,
    source_id: str | None,
    session: str | None = None,
) -> Exported:
    format = format_for(path, format or (source_id and "snapshot"))
    if session is not None and all_projects:
        raise UsageError("Export either one session or all projects.")
    if history := history or format == "snapshot" or session is not None:
        catch_up(caller)
    start = read_text(path, 200) if os.path.isfile(path) else ""
    if start and not re.match(_EXPORT_START, start) and not overwrite:
        raise OnwardError("exists", f"{path} is there already, and is not an export.")
    names = caller.projects_in_scope(all_projects)
    done = Exported(path, format)

    stored = Sessions.of(caller.home)
    family = [] if session is None else markdown.with_subagents(stored, stored.resolve(session))

    def sessions() -> Iterator[records.PortableSession]:
        if family:
            with caller.home.history.reading():
                done.sessions = len(family)
                yield from (bundle.session_of(caller.home, each.id) for each in family)
        elif history:
            for each in bundle.sessions_of(caller.home, names):
                done.sessions += 1
                yield each

    def conversations() -> Iterator[str]:
        with caller.home.history.reading():
            for each in family or map(stored.by_id, stored.listed(Filter(names), subagents=True)):
                done.sessions += 1
                yield from markdown.session_as_markdown(stored, each)

    if format == "snapshot":
        pieces = snapshot_v1.encoded(
            source_id or snapshot_v1.OWN_SOURCE_ID, sessions(), caller.warnings
        )
    elif format == "json" and family:
        used = {path for each in family for path in (each.folder, each.session.cwd)}
        folders = [each for each in bundle.folders_of(caller.home, None) if each.path in used]
        pieces = export_file.encoded(export_file.Head(folders=folders), sessions())
    elif format == "json":
        head = export_file.Head(
            revisions=bundle.revisions_of(caller.home, names),
            snapshots=export_file.as_changes(bundle.snapshots_of(caller.home, names)),
            docs=list(packed_docs.packed(caller, names)),
            feedback=[
                each
                for each in label_projects.filed(caller)
                if (names is None or each.project in (None, *names))
                and (history or refs.kind_of(each.label.ref) != "session")
            ],
        )
        if history:
            head.folders = bundle.folders_of(caller.home, names)
            head.forgotten_sessions = (
                records.tombstones(caller.home.history) if all_projects else []
            )
        done.memories = len({revision.memory for revision in head.revisions})
        done.snapshots = len(head.snapshots)
        done.docs, done.feedback = len(head.docs), len(head.feedback)
        pieces = export_file.encoded(head, sessions())
    else:
        memories = Memories(caller)
        wanted = [] if family else memories.select(names, Selection(status="all"))
        chosen = list(map(memories.shown, wanted))
        done.memories = len(chosen)
        pieces = map(
            str.encode,
            chain(
                [f"<!-- {export_file.FORMAT} -->\n\n"],
                markdown.memories_as_markdown(chosen),
                conversations() if history else (),
            ),
        )
    with copy_at(caller.home.path, path) as file:
        file.writelines(pieces)
    return done
