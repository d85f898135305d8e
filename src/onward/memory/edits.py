"""Saving and changing memories."""

import os
from collections.abc import Iterable
from typing import Any

from msgspec import structs

from onward.agents.registry import agent_name, agents
from onward.base import paths, refs, times
from onward.base.errors import OnwardError, UsageError
from onward.base.hashes import file_hash, stable_id
from onward.base.text import cleaned, valid_unicode
from onward.git.checkout import real
from onward.history.discovery import catch_up
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.home.location import AnyPath, absolute
from onward.memory import likeness, lineage, shared_edits, takers, vocabulary
from onward.memory.memories import Memories, Memory, Selection
from onward.memory.revision import (
    DEFAULT_IMPORTANCE,
    MAX_CONTENT,
    Revision,
    checked,
    new_id,
    refuse_secrets,
    tidy_tags,
    tidy_text,
)
from onward.memory.shared_files import Shared, as_file, is_foreign
from onward.memory.store import MemoryStore, short_memory_ref

Files = AnyPath | Iterable[AnyPath]
_NOT_TAKEN = {"taken_by": None, "taken_at": None}


class Saved(Memory):
    created: bool
    """False if the same text was there already, and this is that memory."""
    similar: str | None
    """The ref of a close match that this may supersede."""


def author(home: Home, agent: str | None, session: str | None) -> tuple[str | None, str | None]:
    """The agent and the session's ref: as given, else those that started this process.

    An empty `session` says that none is writing.
    """
    agent = agent or os.environ.get("MEMORY_AGENT")
    refuse_secrets(agent)
    agent = agent_name(tidy_text(agent)) if agent else None
    if session:
        typed = refs.tidy(session)
        known = Sessions.of(home).matching(typed)
        session = known[0] if len(known) == 1 else typed
        if ":" not in session and agent:
            session = f"{agent}:{session}"
    for name, each in agents().items():
        if session is None and agent in (None, name) and (running := each.running_session()):
            session = f"{name}:{running}"
    return agent or (
        session.partition(":")[0] if session and ":" in session else None
    ), session or None


def _check_unchanged(seen: Memory, now: Memory) -> None:
    if any(getattr(seen, name) != getattr(now, name) for name in lineage.MEANING):
        message = f"{now.ref} has just been changed elsewhere, so nothing was saved. Try again."
        raise OnwardError("conflict", message)


class Remembering:
    def __init__(self, caller: Caller, memories: Memories) -> None:
        self._caller = caller
        self._memories = memories

    def _is_in(self, worktree: str) -> bool:
        return not worktree or worktree in paths.upwards(real(self._caller.cwd))

    def _anchors(self, files: Files, is_global: bool, kept: dict[str, str]) -> dict[str, str]:
        """Those in `kept` stay as they are, since naming a file again confirms nothing."""
        place = self._memories.place
        anchors = {}
        for file in [files] if isinstance(files, str | os.PathLike) else files:
            places = (absolute(file, self._caller.cwd), absolute(file, place.worktree))
            # From outside the project, its own file is meant before a namesake here.
            places = places if self._is_in(place.worktree) else places[::-1]
            path = next(filter(os.path.exists, places), places[0])
            name = paths.normal(path)
            if not is_global:
                name = paths.relative(name, place.root)
                name = (
                    paths.relative(real(path), place.worktree) if paths.is_absolute(name) else name
                )
            name, typed = valid_unicode(name), os.fspath(file)
            if typed in kept and not os.path.exists(path):
                name = typed
            if (hashed := kept[name] if name in kept else file_hash(path)) is None:
                raise OnwardError(
                    "not_found", f"There is no file at {path} to anchor the memory to."
                )
            anchors[name] = hashed
        return anchors

    def _message(self, typed: str) -> str:
        catch_up(self._caller)
        sessions = Sessions.of(self._caller.home)
        stored = sessions.resolve(typed)
        number = sessions.split(typed)[1]
        if number is not None and not sessions.messages(stored, [stored.number(number)]):
            raise OnwardError("not_found", f"{stored.session.ref} has no message {number}.")
        return stored.session.ref + ("" if number is None else f"/{number}")

    def _text_of(self, ref: str) -> str:
        """The whole of a message, or an error. Which part matters is not Onward's to guess."""
        sessions = Sessions.of(self._caller.home)
        stored, label, short = sessions.resolve(ref), sessions.split(ref)[1], sessions.short(ref)
        if label is None:
            raise UsageError(
                f"{short} is a whole session. Give the text, or a message such as {short}/1."
            )
        text = tidy_text(sessions.messages(stored, [stored.number(label)])[0].text)
        if len(text) > MAX_CONTENT:
            raise OnwardError(
                "too_large",
                f"{short} is {len(text):,} characters. The most for a memory is {MAX_CONTENT:,}."
                " Nothing was saved. Give the part that matters as the text.",
            )
        return text

    def remember(
        self,
        content: str,
        *,
        type: str | None = None,
        title: str | None = None,
        importance: int | None = None,
        tags: str | Iterable[str] | None = None,
        supersedes: str | None = None,
        files: Files = (),
        source: str | None = None,
        is_global: bool = False,
        agent: str | None = None,
        session: str | None = None,
    ) -> Saved:
        place = self._memories.place
        old_store, old = self._memories.resolve(supersedes) if supersedes else (None, None)
        if (
            old
            and old.project
            and self._caller.home.projects.canonical(old.project) != place.project
        ):
            raise OnwardError("other_project", f"{old.memory} belongs to {old.project}, not here.")
        is_global = is_global or bool(old and old.project is None)
        source = source and self._message(source)
        if source and not content:
            content = self._text_of(source)
        agent, writing_in = author(self._caller.home, agent, session)
        session = refs.split_message(source)[0] if source and not session else writing_in
        kind = vocabulary.type_named(type) if type else old.type if old else "note"
        if importance is None:
            importance = old.importance if old else DEFAULT_IMPORTANCE
        now = created_at = times.next_moment()
        if kind in vocabulary.ONE_AT_A_TIME:
            # It must take over even from one that a machine with a fast clock wrote.
            earlier = self._memories.select(
                self._caller.home.projects.names(place.project), Selection(kind)
            )
            created_at = max(
                [now, *(each.created_at + 1 for each in earlier if not is_foreign(each))]
            )
        new = Revision(
            id=new_id(),
            memory=f"m-{new_id()}",
            at=now,
            created_at=created_at,
            project=None if is_global else place.project,
            worktree=place.worktree if kind == "handoff" else None,
            type=kind,
            title=" ".join(tidy_text(title or "").split()) or None,
            content=tidy_text(content),
            importance=importance,
            tags=old.tags if old and tags is None else tidy_tags(tags or ()),
            files=self._anchors(files, is_global, {}),
            supersedes=old.memory if old else None,
            source=source or None,
            agent=agent,
            session=session,
            checkout=stable_id(place.owner) if place.owner and not is_global else None,
        )
        checked(new)
        store = self._memories.stores[-1 if is_global else 0]
        with (
            store.db.writing(),
            (old_store or store).db.writing(),
            shared_edits.exclusively(self._memories, new.project),
        ):
            saved, others = self._save(store, new, old_store, any_type=not type)
        created = saved is new
        if created and isinstance(old, Shared):
            command = f"onward share {short_memory_ref(self._memories.stores, new.memory)}"
            self._caller.warn(f"What replaces it is yours alone until you run `{command}`.")
        rivals = [
            each
            for each in others
            if bool(each.project) == bool(new.project)
            and (each.type == new.type or "note" in (each.type, new.type))
        ]
        similar = likeness.closest(new.content, rivals) if created and not old else None
        fields = structs.asdict(self._memories.shown(saved))
        return Saved(**fields, created=created, similar=similar.memory if similar else None)

    def _save(
        self, store: MemoryStore, new: Revision, old_store: MemoryStore | None, any_type: bool
    ) -> tuple[Revision, list[Revision]]:
        """The memory that now holds the text, and the others that it might repeat."""
        names = self._caller.home.projects.names(new.project) if new.project else []
        live = self._memories.select(names)
        others = [each for each in live if each.worktree == new.worktree]
        own = [each for each in others if not is_foreign(each)]
        repeats = [each for each in own if any_type or each.type == new.type]
        if new.type in vocabulary.ONE_AT_A_TIME:
            repeats, others = repeats[:1], []
        same = [each for each in repeats if likeness.is_same_text(each.content, new.content)]
        if old_store is None or new.supersedes is None:
            if same:
                return same[0], []
        else:
            if same and same[0].supersedes == new.supersedes:
                return same[0], []
            self._retire(old_store, new.supersedes)
        store.add(new)
        return new, others

    def update(
        self,
        ref: str,
        content: str | None = None,
        title: str | None = None,
        type: str | None = None,
        status: str | None = None,
        importance: int | None = None,
        tags: str | Iterable[str] | None = None,
        files: Files | None = None,
        confirm: bool = False,
        supersedes: str | None = None,
        agent: str | None = None,
        session: str | None = None,
        seen: Memory | None = None,
    ) -> Memory:
        """None leaves a field as it is. An empty title, tags or files clears it."""
        store, memory = self._memories.resolve(ref)
        kept = {} if confirm else memory.files
        given: dict[str, Any] = {
            "content": None if content is None else tidy_text(content),
            "type": None if type is None else vocabulary.type_named(type),
            "status": None if status is None else vocabulary.status_named(status),
            "importance": importance,
            "tags": None if tags is None else tidy_tags(tags),
            "files": None if files is None else self._anchors(files, memory.project is None, kept),
        }
        changes = {name: value for name, value in given.items() if value is not None}
        if title is not None:
            changes["title"] = " ".join(tidy_text(title).split()) or None
        if supersedes:
            old = self._memories.resolve(supersedes)[1]
            names = self._caller.home.projects.names(memory.project) if memory.project else [None]
            if old.memory == memory.memory or old.project not in names:
                raise UsageError("A memory can supersede only another one of the same project.")
            changes["supersedes"] = old.memory
        if not (changes or confirm):
            raise UsageError("Say what to change, such as the content or the status.")
        starts = (changes.get("status"), changes.get("type", memory.type)) == (
            "in_progress",
            "todo",
        )
        taker = takers.identify(self._caller, ref, agent, session) if starts else None
        if starts and memory.taken_by:
            catch_up(self._caller)
        with store.db.writing(), shared_edits.exclusively(self._memories, memory.project):
            memory = self._memories.resolve(memory.memory)[1]
            if seen:
                _check_unchanged(seen, self._memories.shown(memory))
            if starts:
                # A repository's own file has no place for a taker.
                if takers.may_take(self._caller, memory, taker) and store.get(memory.memory):
                    changes |= {"taken_by": taker, "taken_at": times.now()}
            elif "status" in changes:
                changes |= _NOT_TAKEN
            if confirm and files is None:
                changes["files"] = self._anchored_again(memory)
            is_disputed = store.has_conflict(memory.memory) or (
                isinstance(memory, Shared) and (memory.hides_edit or memory.is_behind)
            )
            if structs.replace(memory, **changes) != memory or is_disputed:
                if changes.get("supersedes", memory.supersedes) != memory.supersedes:
                    self._check(structs.replace(memory, **changes))
                    self._retire(store, changes["supersedes"])
                memory = self._revise(store, memory, changes)
        return self._memories.shown(memory)

    def _check(self, memory: Revision) -> None:
        """Before another memory's file is changed for it, which no rollback would undo."""
        checked(memory)
        if isinstance(memory, Shared):
            as_file(memory, self._memories.folder_of(memory.project) or "")

    def _revise(self, store: MemoryStore, memory: Revision, changes: dict[str, Any]) -> Revision:
        """In this home and in its shared file, whichever it has."""
        after = structs.replace(memory, **changes, at=times.next_moment())
        if after.is_live:
            self._memories.check_not_replaced(memory)
        # An imported memory may be over today's limits, and must still be able to retire.
        if not changes.keys() <= {"status", "files", *_NOT_TAKEN}:
            checked(after)
        if isinstance(after, Shared):
            if self._caller.home.reach.is_confined:
                shared_edits.check_text_is_kept(self._memories, memory, after)
            shared_edits.record_replaced_words(store, memory, after)
            shared_edits.rewrite(self._caller, self._memories, after)
            changes = {name: getattr(after, name) for name in (*lineage.MEANING, *_NOT_TAKEN)}
            # What is only masked for show has not changed.
            own = store.get(memory.memory)
            changes = {
                name: value
                for name, value in changes.items()
                if not (own and cleaned(getattr(own, name)) == value)
            }
        elif "status" in changes:
            changes = changes | {"shared_as": None}
        if store.get(memory.memory):
            store.add(stored := store.revised(memory.memory, **changes))
            return after if isinstance(after, Shared) else stored
        return after

    def _retire(self, store: MemoryStore, ref: str) -> None:
        if (old := self._memories.get(ref)) is None:
            raise OnwardError("not_found", f"{ref} has just been forgotten.")
        if old.status == "superseded" and (successor := store.successor(ref)):
            message = f"{ref} is already superseded. Supersede {successor.memory} instead."
            raise OnwardError("retired", message)
        self._revise(store, old, {"status": "superseded"})

    def _anchored_again(self, memory: Revision) -> dict[str, str]:
        """The anchors as their files are now, without those that are gone."""
        if (folder := self._memories.folder_of(memory.project)) is None:
            return memory.files
        hashes = {name: file_hash(os.path.join(folder, name)) for name in memory.files}
        for name in hashes:
            if hashes[name] is None:
                self._caller.warn(f"{name} is gone, so it is no anchor now. --file gives another.")
        return {name: hashed for name, hashed in hashes.items() if hashed}

    def set_todo(
        self, ref: str, status: str, agent: str | None = None, session: str | None = None
    ) -> Memory:
        self.todo(ref)
        return self.update(ref, status=status, agent=agent, session=session)

    def hand_on(self, ref: str) -> None:
        """Leave a todo in progress, and free for the next session to take."""
        store, todo = self._memories.resolve(ref)
        with store.db.writing(), shared_edits.exclusively(self._memories, todo.project):
            todo = self.todo(todo.memory)
            if todo.status != "in_progress" or todo.taken_by:
                self._revise(store, todo, {"status": "in_progress", **_NOT_TAKEN})

    def todo(self, ref: str) -> Revision:
        memory = self._memories.resolve(ref)[1]
        if memory.type != "todo":
            raise OnwardError("not_a_todo", f"{memory.memory} is a {memory.type}, not a todo.")
        self._caller.home.reach.check_change(memory.project)
        return memory
