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
from onward.memory.revision import admitted
from onward.privacy.kept_copies import in_kept_copies, note_erased
from onward.stores import Stores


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


def _rules_in(ref: str, record: Struct) -> set[str]:
    texts = _strings_in(msgspec.to_builtins(record))
    return _rules_by_ref((ref, text) for text in texts).get(ref, set())


def _in_history(stores: Stores, fix: bool) -> dict[str, set[str]]:
    with stores.history.reading():
        texts = secrets.texts(stores.history)
        found = _rules_by_ref((f"{ref}/{at}" if at else ref, text) for ref, at, text in texts)
    if fix and found:
        sessions = sorted({stores.sessions.split(ref)[0] for ref in found})
        for ref in sessions:
            secrets.mask(stores.history, ref)
        note_erased(stores, erasure.scrub(stores.history), stores.erase_vectors(sessions, []))
    return found


def _in_memory(stores: Stores, fix: bool) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    store = stores.memory_stores[0]
    for revision in store.every_revision():
        if rules := _rules_in(revision.memory, revision):
            found.setdefault(revision.memory, set()).update(rules)
            if fix:
                store.overwrite(admitted(revision))
    for state in stores.snapshots.newest(None):
        if rules := _rules_in(state.ref, state):
            found[state.ref] = rules
            if fix:
                stores.snapshots.overwrite(cleaned(state))
    for label in stores.feedback.all():
        if rules := _rules_in(label.ref, label):
            found.setdefault(label.ref, set()).update(rules)
            if fix:
                stores.feedback.put(cleaned(label))
    if fix and found:
        note_erased(stores, store.db.scrub(), stores.erase_vectors([], list(found)))
    return found


def _in_docs(stores: Stores, fix: bool) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for docs in all_sets(stores.home):
        ref = Documents(stores).ref(docs, "")
        its = _rules_by_ref((ref + name, text) for name, text in docs_masking.texts(docs))
        if fix and its:
            docs_masking.mask(docs)
        found |= its
    return found


def audit(stores: Stores, fix: bool) -> list[Secret]:
    if fix:
        in_kept_copies(stores, lambda kept: audit(kept, fix))
    return [
        Secret(clean(ref), sorted(rules), fix)
        for look in (_in_memory, _in_docs, _in_history)
        for ref, rules in look(stores, fix).items()
    ]
