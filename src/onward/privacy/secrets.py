"""Looking through a whole home with today's redaction rules."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from onward.base.redaction import find_secrets
from onward.base.text import clean, cleaned
from onward.docs import secrets as docs_masking
from onward.docs.documents import Documents
from onward.docs.sets import all_sets
from onward.history import erasure, secrets
from onward.history.sessions import Sessions
from onward.home.caller import Caller
from onward.memory.revision import admitted
from onward.memory.store import MemoryStore
from onward.privacy.kept_copies import in_kept_copies, note_erased
from onward.search.labels import FeedbackStore
from onward.search.semantic.erasure import erase_vectors
from onward.snapshots.store import SnapshotStore


class Secret(Struct):
    ref: str
    rules: list[str]
    masked: bool


def _rules_by_ref(texts: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for ref, text in texts:
        for _, rule in find_secrets(text):
            found.setdefault(ref, set()).add(rule)
    return found


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.items() if isinstance(value, dict) else value:
            yield from _strings_in(each)


def rules_in(record: Struct) -> set[str]:
    texts = _strings_in(msgspec.to_builtins(record))
    return {rule for text in set(texts) for _, rule in find_secrets(text)}


def _in_history(caller: Caller, fix: bool) -> dict[str, set[str]]:
    with caller.home.history.reading():
        texts = secrets.texts(caller.home.history)
        found = _rules_by_ref((f"{ref}/{at}" if at else ref, text) for ref, at, text in texts)
    if fix and found:
        sessions = sorted({Sessions.of(caller.home).split(ref)[0] for ref in found})
        for ref in sessions:
            secrets.mask(caller.home.history, ref)
        note_erased(caller, erasure.scrub(caller.home.history), erase_vectors(caller, sessions, []))
    return found


def _in_memory(caller: Caller, fix: bool) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    store = MemoryStore.of(caller.home)
    for revision in store.every_revision():
        if rules := rules_in(revision):
            found.setdefault(revision.memory, set()).update(rules)
            if fix:
                store.overwrite(admitted(revision))
    for state in SnapshotStore.of(caller.home).newest(None):
        if rules := rules_in(state):
            found[state.ref] = rules
            if fix:
                SnapshotStore.of(caller.home).overwrite(cleaned(state))
    for label in FeedbackStore.of(caller.home).all():
        if rules := rules_in(label):
            found.setdefault(label.ref, set()).update(rules)
            if fix:
                FeedbackStore.of(caller.home).put(cleaned(label))
    if fix and found:
        note_erased(caller, store.db.scrub(), erase_vectors(caller, [], list(found)))
    return found


def in_docs(caller: Caller, fix: bool) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for docs in all_sets(caller.home.path):
        ref = Documents.of(caller).ref(docs, "")
        its = _rules_by_ref((ref + name, text) for name, text in docs_masking.texts(docs))
        if fix and its:
            docs_masking.mask(docs)
        found |= its
    return found


def audit(caller: Caller, fix: bool) -> list[Secret]:
    if fix:
        in_kept_copies(caller, lambda kept: audit(kept, fix))
    return [
        Secret(clean(ref), sorted(rules), fix)
        for look in (_in_memory, in_docs, _in_history)
        for ref, rules in look(caller, fix).items()
    ]
