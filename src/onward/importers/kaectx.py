"""Reading the notes in kaectx's database, whose columns depend on its age."""

import os
import re
from contextlib import suppress
from glob import escape, glob
from pathlib import Path
from typing import Any, NamedTuple

import apsw
import msgspec

from onward.agents import databases
from onward.agents.registry import agent_name
from onward.agents.sample import Sample
from onward.base import times
from onward.base.errors import UsageError
from onward.base.hashes import stable_id
from onward.base.text import clean
from onward.git.checkout import without_alias
from onward.home.folder import Home
from onward.memory import vocabulary
from onward.memory.revision import Revision, tidy_tags, tidy_text
from onward.memory.shared_files import KAECTX_FOLDER, ref_by_id
from onward.memory.store import MemoryStore
from onward.portable.bundle import Bundle, Imported

Row = dict[str, Any]
# In kaectx's own order: it leaves `~/.ctx` alone once `~/.kae` is there.
_FILES = ("kae.db", "ctx.db", ".kae/kae.db", ".ctx/ctx.db")
_MARKS = {"notes", "projects", "project_paths"}
_READ = (*_MARKS, "sessions", "checkpoint_observations")
_NEEDED = ("id", "project_id", "title", "body")


class _Project(NamedTuple):
    name: str
    roots: list[str]


def database_at(path: Path) -> Path | None:
    """Given the file, its folder, or the folder that holds that."""
    files = [path / name for name in _FILES] if path.is_dir() else [path]
    return next((it for it in files if it.is_file() and Sample(str(it)).tables >= _MARKS), None)


def read(home: Home, file: Path, report: Imported) -> Bundle:
    with databases.reading(str(file)) as db:
        present = databases.tables(db)
        tables = {name: _rows(db, name) if name in present else [] for name in _READ}
        if "memory_observations" in present:
            _left_out(report, "rating of a search hit", len(_rows(db, "memory_observations")))
    _left_out(report, "session (its log is read, if it exists)", len(tables["sessions"]))
    if lacking := [name for note in tables["notes"][:1] for name in _NEEDED if name not in note]:
        raise UsageError(f"Its table `notes` has no column {', '.join(lacking)}.")

    used = {note["project_id"] for note in tables["notes"]}
    projects = {
        row.get("id"): _project(home, row, tables["project_paths"])
        for row in tables["projects"]
        if row.get("id") in used
    }
    store = MemoryStore.of(home)
    notes = _wanted(tables["notes"], projects, report)
    forgotten = set(store.tombstones())
    refs = {note["id"]: _ref(note, store, forgotten) for note in notes}
    replaced = {note.get("superseded_by"): refs[note["id"]] for note in notes}
    handoffs = {
        row.get("note_id")
        for row in tables["checkpoint_observations"]
        if row.get("outcome") == "saved_handoff"
    }
    revisions: list[Revision] = []
    for note in notes:
        ref, project = refs[note["id"]], projects[note["project_id"]]
        fields = _meaning(note, note["id"] in handoffs)
        fields |= _author(note)
        fields |= {"project": project.name, "supersedes": replaced.get(note["id"])}
        fields |= {"shared_as": _shared_file(note, project.roots)}
        revisions += _revisions(note, ref, fields, store.get(ref))
    return Bundle(revisions)


def _rows(db: apsw.Connection, table: str) -> list[Row]:
    columns = [str(row[1]) for row in db.execute(f"PRAGMA table_info({table})")]
    return [dict(zip(columns, row, strict=True)) for row in db.execute(f"SELECT * FROM {table}")]


def _left_out(report: Imported, what: str, count: int) -> None:
    if count:
        report.skip(what, count)


def _wanted(notes: list[Row], projects: dict[Any, _Project], report: Imported) -> list[Row]:
    wanted = []
    for note in notes:
        if note.get("origin") == "repo":
            # Any committer could have written it, so it must not become the user's own.
            report.skip(f"note from a repository (read from its {KAECTX_FOLDER} instead)")
        elif note["project_id"] not in projects:
            report.skip("note of no project")
        elif not (_text(note["body"]) or _text(note["title"])):
            report.skip("empty note")
        else:
            wanted.append(note)
    return wanted


def _project(home: Home, row: Row, all_paths: list[Row]) -> _Project:
    remote = _text(row.get("git_remote")) or None
    paths = [str(it["path"]) for it in all_paths if it.get("project_id") == row["id"]]
    paths.sort(key=lambda path: not os.path.isdir(path))
    places = [home.projects.locate(path, remote) for path in paths]
    if remote:
        # A folder may hold another repository by now.
        places = [it for it in places if it.name in (remote, without_alias(remote))]
    name = places[0].project if places else remote or _text(row.get("name")) or "kaectx"
    return _Project(home.projects.canonical(name), [it.root for it in places])


def _ref(note: Row, store: MemoryStore, forgotten: set[str]) -> str:
    """A shared note has the ref of its file, unless it was imported before it was shared."""
    # Each machine numbers its notes from 1.
    private = f"m-{stable_id('kaectx', note['id'], note.get('created_at'))}"
    is_known = store.holds(private) or private in forgotten
    return ref_by_id(str(note["share_id"])) if note.get("share_id") and not is_known else private


def _shared_file(note: Row, roots: list[str]) -> str | None:
    if not re.fullmatch("[0-9a-f]{12}", share_id := str(note.get("share_id"))):
        return None
    found = (it for root in roots for it in glob(f"{escape(root)}/{KAECTX_FOLDER}/*{share_id}.md"))
    return next((f"{KAECTX_FOLDER}/{os.path.basename(it)}" for it in found), None)


def _text(value: object) -> str:
    return tidy_text(str(value or ""))


def _meaning(note: Row, is_handoff: bool) -> Row:
    tags = [_text(note.get("tags"))]
    with suppress(msgspec.DecodeError):
        tags = msgspec.json.decode(tags[0], type=list[str] | None) or []
    try:
        type = vocabulary.type_named(kind := _text(note.get("kind")) or "note")
    except UsageError:
        type, tags = "note", [*tags, kind]
    return {
        "type": "handoff" if is_handoff or "handoff" in tags else type,
        "title": " ".join(_text(note["title"]).split()) or None,
        "content": _text(note["body"]) or _text(note["title"]),
        "tags": tidy_tags(map(clean, tags)),
    }


def _author(note: Row) -> Row:
    """A handoff by `kae` quotes its session, and so is hidden with it."""
    is_quoted = note.get("agent") == "kae"
    their_name, _, native_id = _text(note.get("session_id")).partition(":")
    owner = agent_name(their_name) if native_id else None
    session = owner and f"{owner}:{native_id}"
    agent = owner if is_quoted else agent_name(_text(note.get("agent")))
    return {"agent": agent or None, "session": session, "source": session if is_quoted else None}


def _revisions(note: Row, ref: str, fields: Row, here: Revision | None) -> list[Revision]:
    """As it was saved and as it was last changed, less what is older than the copy here."""
    created_at = times.from_log(note.get("created_at")) or 0
    updated_at = times.from_log(note.get("updated_at")) or created_at
    steps = [(created_at, "active")]
    if note.get("superseded_by"):
        # Its times are whole seconds, so both steps can have the same.
        steps.append((max(updated_at, created_at) + 1, "superseded"))
    elif updated_at > created_at:
        steps = [(updated_at, "active")]
    revisions = [here] if here else []
    for at, status in steps:
        last = revisions[-1] if revisions else None
        if not last or last.at < at:
            revision = Revision(
                id=stable_id(ref, at),
                memory=ref,
                parents=(last.id,) if last else (),
                generation=last.generation + 1 if last else 1,
                at=at,
                created_at=created_at,
                status=status,
                **fields,
            )
            revisions.append(revision)
    return revisions
