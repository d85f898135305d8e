"""Secrets that reached docs past the guard: committed by hand, imported, or not yet saved."""

from collections.abc import Iterator

from onward.base.redaction import redact
from onward.docs import files, merges
from onward.docs.clone import in_step
from onward.docs.sets import DocSet


def _saved(docs: DocSet, commit: str) -> Iterator[tuple[str, bytes]]:
    tree = docs.shared.tree(commit)
    return zip(tree, docs.shared.blobs(tree.values()), strict=True)


def _on_disk(docs: DocSet) -> Iterator[tuple[str, str, bytes]]:
    for checkout in docs.checkouts():
        for name in filter(str.isprintable, files.names_in(checkout.path)):
            yield checkout.path, name, files.content(checkout.path, name)


def texts(docs: DocSet) -> Iterator[tuple[str, str]]:
    """Each file's name and text, on every branch and in every checkout."""
    saved = (each for commit in docs.shared.refs().values() for each in _saved(docs, commit))
    for name, data in (*saved, *(each[1:] for each in _on_disk(docs))):
        yield name, files.as_text(data) or ""


def masked(data: bytes) -> bytes:
    if files.as_text(data) is None:
        return data
    return redact(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def mask(docs: DocSet) -> None:
    """With a commit on each branch. The earlier commits stay as they are."""
    shared = docs.shared
    with in_step(docs):
        for folder, name, data in _on_disk(docs):
            if (new := masked(data)) != data:
                files.write(folder, name, new)
        for branch, commit in shared.refs().items():
            changed: dict[str, bytes | None] = {
                name: new for name, old in _saved(docs, commit) if (new := masked(old)) != old
            }
            if changed:
                tree = merges.with_files(shared, commit, changed)
                shared.set_ref(
                    f"refs/heads/{branch}", shared.commit(tree, [commit], "Mask secrets")
                )
