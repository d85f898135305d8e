"""Feedback travels under the key of what it labels, so that forgetting that removes it too."""

from collections.abc import Iterator

from onward.base import refs
from onward.base.hashes import stable_id
from onward.base.text import cleaned
from onward.home.ledger import key_of
from onward.search import label_projects
from onward.search.label_projects import FiledLabel
from onward.search.labels import REOPENED, RESOLVED
from onward.sync.exchange import Exchange, records_in
from onward.sync.layout import Item
from onward.sync.mirror import Reader

KIND = "feedback"


def key(ref: str) -> str:
    return ref if refs.kind_of(ref) == "memory" else key_of(label_projects.subject(ref))


def outgoing(exchange: Exchange, erased: set[str]) -> Iterator[tuple[str, str, str, object]]:
    sent = {name for item in exchange.of_kind(KIND) for name in item.files}
    for each in label_projects.filed(exchange.caller):
        label = each.label
        name = f"{stable_id(label.id, label.at, label.outcome)}.json"
        travels = exchange.settings.history or refs.kind_of(label.ref) != "session"
        # The session may be another machine's, which would otherwise keep handing it off.
        travels = travels or label.outcome in (RESOLVED, REOPENED)
        is_due = name not in sent and key(label.ref) not in erased
        if travels and is_due and exchange.scope.covers(each.project):
            yield KIND, key(label.ref), name, each


def read(item: Item, reader: Reader) -> list[FiledLabel]:
    found = cleaned(records_in(item, reader, FiledLabel))
    if any(key(each.label.ref) != item.key for each in found):
        raise ValueError("it is not about what it is named for")
    return found
