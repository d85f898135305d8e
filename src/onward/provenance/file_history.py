"""The logged edits of one file, under every name that it has had."""

import posixpath
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from onward.base import paths, times
from onward.history.model import Filter, Message, Stored
from onward.history.sessions import Sessions
from onward.provenance import hunks
from onward.provenance.authorship import Change

_OVERWRITTEN = ("has been updated", "Successfully overwrote")


def logged_changes(
    sessions: Sessions, scope: Filter, spellings: set[str], only_for: str | None = None
) -> Iterator[Change]:
    """Each edit, and what an agent had read of the file before it wrote all of it anew."""
    touches = sessions.touching(sorted(spellings), scope)
    for session, its in groupby(touches, key=lambda touch: touch[0]):
        actions = {
            number: action for _, number, action in sorted(its, key=lambda it: it[2] == "edit")
        }
        edits = [number for number, action in actions.items() if action == "edit"]
        if not edits:
            continue
        stored = sessions.by_id(session)
        touched = sessions.files(stored, "edit")
        reads: list[Message] = []
        for message in sessions.messages(stored, sorted(actions)):
            if actions[message.number] == "read":
                reads.append(message)
                continue
            for read in reads:
                shown = hunks.in_listing(each.text for each in sessions.results(stored, read))
                yield Change(_time(stored, read), [shown], only_for=only_for)
            reads.clear()
            files = [path for number, path in touched if number == message.number]
            result = "".join(each.text[:1000] for each in sessions.results(stored, message))
            yield Change(
                _time(stored, message),
                _hunks(sessions, stored, message, files, spellings),
                by=(stored, message),
                only_for=only_for,
                everywhere="All occurrences" in result,
                overwrites=any(words in result for words in _OVERWRITTEN),
            )


def _time(stored: Stored, message: Message) -> int:
    return times.from_log(message.at or stored.session.started_at) or 0


def _hunks(
    sessions: Sessions, stored: Stored, message: Message, files: list[str], spellings: set[str]
) -> list[hunks.Hunk]:
    is_ours = partial(_names_one_of, spellings, files)
    if message.kind == "command":
        return hunks.in_command(message.text, is_ours)
    if stored.session.agent == "aider":
        # Aider logs only the path. The edit itself is in the reply that it applied.
        reply = sessions.last(stored, "reply", before=message.number)
        return hunks.in_replacements(reply.text) if reply else []
    return hunks.in_edit(message.text, message.tool or "", files, is_ours)


def _names_one_of(spellings: set[str], files: list[str], logged: str) -> bool:
    """A logged path may be relative to a folder that is not kept, but `files` has it in full."""
    path = paths.normal(logged)
    ending = posixpath.join("/", path.rpartition("../")[2])
    fitting = [file for file in files if file == path or file.endswith(ending)]
    return min(fitting, key=len, default=path) in spellings
