"""Aider's history file: every session of one project, one after another, with no ids."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

import msgspec

from onward.agents.aider.authorship import Brought
from onward.agents.aider.markdown import passages
from onward.agents.aider.session import SessionReader
from onward.agents.contract import Batch, Update
from onward.agents.files import MAX_LINE_BYTES, lines_in, opened
from onward.agents.jsonl import BATCH_BYTES
from onward.agents.transcript import Transcript, digest
from onward.base import times

# Until it has its two closing spaces, the last line would be taken for a reply.
_HALF_WRITTEN = r"#{1,3} ?|(?:# a|####|>).*(?<!  )"
_HEADING = re.compile(r"# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*$")
# A file changed later than this after its last session began was more likely copied than used.
_LONGEST_SESSION = 7 * times.DAY
_SKIPPED = "line past a session's size limit"
_BROUGHT = "session that came with the repository"


class _Run(msgspec.Struct):
    started: str
    lines: list[str] = []
    size: int = 0
    skipped: int = 0
    is_last: bool = False
    ends_in_mid_line: bool = False


def read(
    path: str, bookmark: bytes | None, folder: str | None, brought: Brought
) -> Iterator[Batch]:
    """The sessions that are new or have grown. The bookmark has a checksum of each."""
    seen = msgspec.json.decode(bookmark, type=dict[str, int]) if bookmark else {}
    names: dict[str, str] = {}
    batch = Batch([], b"", 0, restarted=not bookmark)
    skipped = 0
    for run in _runs(path):
        skipped += run.skipped
        if (name := _native_id(run, names)) is None:
            continue
        text = "\n".join(run.lines).strip()
        if seen.get(name) == (checksum := digest(text)):
            continue
        seen[name] = checksum
        if len(own := brought.own_part(run.started, run.lines)) < len(run.lines):
            run.lines = own
            if (own_name := _native_id(run, {})) != name:
                batch.disowned.append(name)
                batch.skipped[_BROUGHT] = len(batch.disowned)
            name = own_name
        if name:
            update = _update(name, run, folder, times.from_log(os.path.getmtime(path)))
            batch.updates += [update] if update.session.spoken else []
        batch.size += len(text)
        if batch.size >= BATCH_BYTES:
            yield msgspec.structs.replace(batch, bookmark=msgspec.json.encode(seen), more=True)
            batch = Batch([], b"", 0)
    # The whole file is gone through each time, and a line counts once.
    if skipped > (counted := seen.get(_SKIPPED, 0)):
        batch.skipped[_SKIPPED], seen[_SKIPPED] = skipped - counted, skipped
    yield msgspec.structs.replace(batch, bookmark=msgspec.json.encode(seen))


def _runs(path: str) -> Iterator[_Run]:
    """A session is held whole, so it has the limit that a line has in other logs."""
    run = _Run("")
    with opened(path) as file:
        for whole in lines_in(file):
            lines, run.ends_in_mid_line = whole.splitlines(), whole[-1:] not in b"\r\n"
            run.skipped += not lines
            for data in lines:
                line = data.decode(errors="replace").removeprefix("\ufeff")
                if run.ends_in_mid_line and data is lines[-1] and re.fullmatch(_HALF_WRITTEN, line):
                    run.ends_in_mid_line = False
                    continue
                heading = _HEADING.match(line)
                # Aider puts a blank line before its heading. One right below a fence is quoted.
                if heading and not (run.lines and re.fullmatch(r"`{3,}+\w*+", run.lines[-1])):
                    yield run
                    run = _Run(heading[1])
                elif run.size + len(data) < MAX_LINE_BYTES:
                    run.lines.append(line)
                    run.size += len(data) + 1
                else:
                    run.skipped += 1
    run.is_last = True
    yield run


def _native_id(run: _Run, latest: dict[str, str]) -> str | None:
    """From the lines up to the first input, which neither an append nor a move changes."""
    first = next((n for n, line in enumerate(run.lines) if line.startswith("#### ")), None)
    if first is None or (run.ends_in_mid_line and first == len(run.lines) - 1):
        return None
    opening = " ".join("\n".join([run.started, *run.lines[: first + 1]]).split())
    start = re.sub("[-:]", "", run.started).replace(" ", "-") or "undated"
    # The checksum leads, so that a short prefix tells the sessions of one day apart.
    name = f"{digest(opening) % 16**8:08x}-{start}"
    # Sessions that open alike are each named after the one before.
    latest[name] = f"{digest(latest[name]) % 16**8:08x}-{start}" if name in latest else name
    return latest[name]


def _update(name: str, run: _Run, folder: str | None, modified: int | None) -> Update:
    transcript = Transcript.start(name)
    transcript.working_in(folder)
    with suppress(ValueError, OverflowError, OSError):
        transcript.at = times.from_log(datetime.fromisoformat(run.started).timestamp())
    SessionReader(transcript).read(list(passages(run.lines)))
    # Messages have no times, so only the file tells when its last session was at work.
    if run.is_last and transcript.at and 0 < (modified or 0) - transcript.at < _LONGEST_SESSION:
        transcript.session.updated_at = modified
    return transcript.take()
