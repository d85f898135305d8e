"""Working off what has no vector yet: memories, docs, then history from the newest."""

from collections.abc import Callable, Generator
from contextlib import closing, suppress

from msgspec import Struct

from onward.base.errors import OnwardError, UsageError
from onward.base.hashes import stable_id
from onward.history.discovery import read_all
from onward.history.ingest import Progress
from onward.history.model import Filter
from onward.home.caller import Caller
from onward.home.folder import Home
from onward.memory.memories import Memories, Selection
from onward.search import curated, passages
from onward.search.semantic import model as models
from onward.search.semantic import store
from onward.search.semantic.erasure import erase_vectors


class Embedded(Struct):
    model: str
    downloaded: bool = False
    embedded: int = 0
    """Passages that were given a vector just now."""
    sessions: int = 0
    """Those brought up to date."""
    remaining: int = 0
    """Sessions that still wait."""
    skipped: list[str] = []
    """Refs of what the model refused just now, whole or in part. Its words still find it."""


def fetch_model(caller: Caller) -> bool:
    """Whether there was one to download."""
    settings, home = caller.home.config.embedding, caller.home.shared_path
    models.require_extra(settings)
    if not (name := models.missing_download(settings, home)):
        return False
    from onward.search.semantic.download import download

    download(name, models.folder_of(settings, home), home)
    return True


def has_backlog(caller: Caller) -> bool:
    """Told without loading a model. False where none is set up."""
    settings = caller.home.config.embedding
    try:
        models.require_extra(settings)
    except OnwardError:
        return False
    if models.missing_download(settings, caller.home.shared_path):
        return False
    return store.fingerprint(caller.home.vectors) != _fingerprint(caller.home, _owned_texts(caller))


def _owned_texts(caller: Caller) -> list[tuple[str, str]]:
    memories = Memories(caller).select(None, Selection(status="all"))
    owned = [(each.memory, curated.text_of(each)) for each in memories]
    return owned + [each.owned_text for each in curated.doc_passages(caller, Filter())]


def _fingerprint(home: Home, owned: list[tuple[str, str]]) -> str:
    stamps = passages.stamps(home.history, Filter())
    return stable_id(passages.VERSION, home.config.embedding, owned, stamps)


def embed(
    caller: Caller,
    goes_on: Callable[[int], bool],
    progress: Progress | None = None,
    *,
    in_background: bool = False,
    batch: int | None = None,
) -> Embedded:
    """`goes_on` is asked after each batch, with the number of passages done so far."""
    from onward.search.semantic.embedder import Embedder
    from onward.search.semantic.meaning import parts_of

    settings = caller.home.config.embedding
    model = models.open_model(settings, caller.home.shared_path, is_bulk=not in_background)
    embedder = Embedder(model, settings, caller.home.vectors, batch=batch)
    embedder.baseline()
    owned = _owned_texts(caller)
    fingerprint = _fingerprint(caller.home, owned)
    texts = [part for each in owned for part in parts_of(*each)]
    stamps, known = passages.stamps(caller.home.history, Filter()), embedder.store.stamps()
    embedder.store.keep_only(stamps, {each.key for each in texts})
    waiting = [session for session, stamp in stamps.items() if known.get(session) != stamp]
    done = Embedded(model.name, remaining=len(waiting))

    def batches() -> Generator[int, None, None]:
        stored = embedder.store.texts(owner for owner, _ in owned)
        whole = [
            each.key for each in texts if embedder.is_whole(each.text, stored.get(each.key, b""))
        ]
        yield from embedder.add_texts(texts, {key: stored[key] for key in whole})
        done.skipped += dict.fromkeys(each.owner for each in texts if each.text in embedder.refused)
        for session in waiting:
            its = passages.passages(caller.home.history, session)
            yield from embedder.add_session(session, stamps[session], its)
            if refused := [at for at, text in its.items() if text in embedder.refused]:
                done.skipped += passages.message_refs(caller.home.history, session, refused)
            done.sessions, done.remaining = done.sessions + 1, done.remaining - 1
            yield 0

    with closing(batches()) as work:
        for size in work:
            done.embedded += size
            if progress:
                progress(done.sessions, len(waiting))
            if not goes_on(done.embedded):
                break
        else:
            store.set_fingerprint(caller.home.vectors, fingerprint)
    # Whatever was forgotten while this ran must not stay behind as a vector.
    erase_vectors(caller, [], list(dict(owned).keys() - dict(_owned_texts(caller))))
    return done


def missing_model(home: Home) -> str | None:
    settings = home.config.embedding
    with suppress(OnwardError):
        models.require_extra(settings)
        return models.missing_download(settings, home.shared_path)
    return None


def fetch_and_embed(
    caller: Caller, limit: int | None, batch: int | None, progress: Progress | None
) -> Embedded:
    if (limit or 0) < 0 or not 0 <= (batch or 0) <= 2_048:
        raise UsageError("A limit cannot be negative, and a batch is 1 to 2,048 texts.")
    downloaded = fetch_model(caller)
    read_all(caller)
    done = embed(caller, lambda count: limit is None or count < limit, progress, batch=batch)
    done.downloaded = downloaded
    return done
