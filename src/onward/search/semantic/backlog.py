"""Working off what has no vector yet: memories, docs, then history from the newest."""

from collections.abc import Callable, Generator
from contextlib import closing

from msgspec import Struct

from onward.base.errors import OnwardError
from onward.base.hashes import stable_id
from onward.history.ingest import Progress
from onward.history.sessions import Filter
from onward.memory.memories import Memories, Selection
from onward.search import curated, passages
from onward.search.semantic import model as models
from onward.search.semantic import store
from onward.stores import Stores


class Embedded(Struct):
    model: str
    downloaded: bool = False
    embedded: int = 0
    """Passages that were given a vector just now."""
    sessions: int = 0
    """Those brought up to date."""
    remaining: int = 0
    """Sessions that still wait."""


def fetch_model(stores: Stores) -> bool:
    """Whether there was one to download."""
    settings, home = stores.config.embedding, stores.shared_home
    models.require_extra(settings)
    if not (name := models.missing_download(settings, home)):
        return False
    from onward.search.semantic.download import download

    download(name, models.folder_of(settings, home), home)
    return True


def has_backlog(stores: Stores) -> bool:
    """Told without loading a model. False where none is set up."""
    settings = stores.config.embedding
    try:
        models.require_extra(settings)
    except OnwardError:
        return False
    if models.missing_download(settings, stores.shared_home):
        return False
    return store.fingerprint(stores.vectors) != _fingerprint(stores, _owned_texts(stores))


def _owned_texts(stores: Stores) -> list[tuple[str, str]]:
    memories = Memories(stores).select(None, Selection(status="all"))
    owned = [(each.memory, curated.text_of(each)) for each in memories]
    return owned + [each.owned_text for each in curated.doc_passages(stores, Filter())]


def _fingerprint(stores: Stores, owned: list[tuple[str, str]]) -> str:
    return stable_id(stores.config.embedding, owned, passages.stamps(stores.history, Filter()))


def embed(
    stores: Stores,
    goes_on: Callable[[int], bool],
    progress: Progress | None = None,
    *,
    in_background: bool = False,
    batch: int | None = None,
) -> Embedded:
    """`goes_on` is asked after each batch, with the number of passages done so far."""
    from onward.search.semantic.embedder import Embedder
    from onward.search.semantic.meaning import parts_of

    settings = stores.config.embedding
    model = models.open_model(settings, stores.shared_home, is_bulk=not in_background)
    embedder = Embedder(model, settings, stores.vectors, batch=batch)
    embedder.baseline()
    owned = _owned_texts(stores)
    fingerprint = _fingerprint(stores, owned)
    texts = [part for each in owned for part in parts_of(*each)]
    stamps, known = passages.stamps(stores.history, Filter()), embedder.store.stamps()
    embedder.store.keep_only(stamps, {each.key for each in texts})
    waiting = [session for session, stamp in stamps.items() if known.get(session) != stamp]
    done = Embedded(model.name, remaining=len(waiting))

    def batches() -> Generator[int, None, None]:
        yield from embedder.add_texts(texts, embedder.store.texts(owner for owner, _ in owned))
        for session in waiting:
            its = passages.passages(stores.history, session)
            yield from embedder.add_session(session, stamps[session], its)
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
            store.set_fingerprint(stores.vectors, fingerprint)
    # Whatever was forgotten while this ran must not stay behind as a vector.
    stores.erase_vectors([], list(dict(owned).keys() - dict(_owned_texts(stores))))
    return done
