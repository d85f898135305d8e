"""A memory is a series of immutable revisions, so two homes merge by taking their union."""

import os
import re
from collections.abc import Iterable
from typing import Annotated, TypeVar

from msgspec import Meta, Struct, structs

from onward.base.errors import OnwardError, UsageError
from onward.base.redaction import find_secrets
from onward.base.text import clean, one_line, plain
from onward.base.times import Moment
from onward.memory import vocabulary

MAX_CONTENT = 20_000
MAX_TITLE = 200
MAX_TAG = 60
DEFAULT_IMPORTANCE = 3
_TITLE_WIDTH = 80

MemoryRef = Annotated[str, Meta(pattern=r"^m-[0-9a-f]{16}\Z")]
RevisionId = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]


class Revision(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: RevisionId
    memory: MemoryRef
    parents: tuple[RevisionId, ...] = ()
    generation: Annotated[int, Meta(ge=1, le=2**40)] = 1
    """One more than its parents'. It decides before the clock does, which may be wrong."""
    at: Moment
    created_at: Moment
    project: str | None
    """None for what holds in every project."""
    worktree: str | None = None
    type: str
    status: str = "active"
    title: str | None = None
    content: str
    importance: int = DEFAULT_IMPORTANCE
    tags: tuple[str, ...] = ()
    files: dict[str, str] = {}
    """The hash of each file that the memory is anchored to."""
    supersedes: MemoryRef | None = None
    source: str | None = None
    agent: str | None = None
    session: str | None = None
    taken_by: str | None = None
    """For a todo in progress, the session that started it, or only its agent."""
    taken_at: Moment | None = None
    shared_as: str | None = None
    """The file in its project that `share` wrote."""
    checkout: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")] | None = None
    """A digest of the clone that it was written in, which it follows to another remote."""

    @property
    def heading(self) -> str:
        return self.title or one_line(self.content.partition("\n")[0].lstrip("# "), _TITLE_WIDTH)

    @property
    def is_live(self) -> bool:
        return self.status in vocabulary.LIVE


AnyRevision = TypeVar("AnyRevision", bound=Revision)


def new_id() -> str:
    return os.urandom(8).hex()


def tidy_text(text: str) -> str:
    return re.sub(r"\r\n?", "\n", plain(text).removeprefix("\ufeff")).strip()


def tidy_tags(tags: str | Iterable[str]) -> tuple[str, ...]:
    """Tags in lower case, each once. A comma separates two."""
    given = [tags] if isinstance(tags, str) else tags
    names = (
        " ".join(plain(name).split()).lstrip("#") for each in given for name in each.split(",")
    )
    kept = [name for name in names if name]
    refuse_secrets(*kept)
    return tuple(dict.fromkeys(name.lower() for name in kept))


def refuse_secrets(*texts: str | None) -> None:
    for text in texts:
        for _, rule in find_secrets(text or ""):
            message = f"This looks like it holds a credential ({rule}), so it was not saved."
            raise OnwardError("secret", f"{message} Say where the secret is kept instead.")


def checked(revision: AnyRevision) -> AnyRevision:
    """A person's or an agent's own words are refused, not altered, if they cannot be kept."""
    if not revision.content:
        raise UsageError("A memory needs some text.")
    if not (isinstance(revision.importance, int) and 1 <= revision.importance <= 5):
        raise UsageError("Importance is a whole number from 1 to 5.")
    sizes = [("memory", revision.content, MAX_CONTENT), ("title", revision.title or "", MAX_TITLE)]
    for what, text, most in [*sizes, *(("tag", tag, MAX_TAG) for tag in revision.tags)]:
        if len(text) > most:
            message = f"A {what} can be {most:,} characters, and this is {len(text):,}."
            raise OnwardError("too_large", message)
    refuse_secrets(revision.content, revision.title, revision.agent, revision.session)
    return revision


def admitted(revision: AnyRevision) -> AnyRevision:
    """A revision from elsewhere. Its secrets are masked, since refusing it would lose the rest."""
    texts = ("project", "worktree", "title", "content", "source", "agent", "session", "shared_as")
    return structs.replace(
        revision,
        type=vocabulary.type_named(revision.type),
        status=vocabulary.status_named(revision.status),
        importance=min(5, max(1, revision.importance)),
        tags=tuple(map(clean, revision.tags)),
        files={clean(path): clean(hashed) for path, hashed in revision.files.items()},
        **{name: clean(text) for name in (*texts, "taken_by") if (text := getattr(revision, name))},
    )
