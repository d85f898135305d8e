"""Cline's two stores: a task's API history, and from 4.0 a session's messages.

Both files are rewritten whole, so they are read whole.
"""

import os
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from onward.agents.cline import SESSION_LOG_ENDING, TASK_LOG, meter
from onward.agents.cline.conversation import Conversation
from onward.agents.contract import Batch
from onward.agents.files import read_whole
from onward.agents.jsonl import Faults
from onward.agents.sample import Sample
from onward.agents.shapes import as_object, decode
from onward.agents.transcript import FROM_AGENT, Transcript, as_text, digest, field
from onward.base import times
from onward.base.errors import OnwardError

_JSON = msgspec.json.Decoder()
# By their openings, since a long log is more than a sample holds.
_TASK_OPENING = re.compile(rb'\s*\[\s*\{\s*"(?:role|content|ts)"')
_TASK_MARKS = (b"<task>", b"<environment_details>")
_SESSION_OPENING = re.compile(rb'\s*\{[^\[{]{0,1000}"agent": ?"(?:lead|subagent|teammate)"')
_METADATA = "files_in_context"
_NOT_WORK = ("resume_task", "resume_completed_task", "checkpoint_created", "deleted_api_reqs")


def recognises(sample: Sample) -> bool:
    head = sample.head
    if _TASK_OPENING.match(head):
        return any(mark in head for mark in _TASK_MARKS)
    return bool(_SESSION_OPENING.match(head)) or any(
        _METADATA in each or _is_session(each) for each in sample.records[:1]
    )


def _is_session(log: dict[str, Any]) -> bool:
    messages = log.get("messages")
    is_marked = log.get("version") == 1 and bool(log.keys() & {"sessionId", "system_prompt"})
    return (
        is_marked and isinstance(messages, list) and all("role" in as_object(m) for m in messages)
    )


def read(path: str, companions: list[str]) -> Iterator[Batch]:
    try:
        log = _json_in(path)
    except (ValueError, RecursionError):
        raise OnwardError("unreadable", f"Cannot read {path}: it is not valid JSON.") from None
    companion = next(map(_optional_json, companions), None)
    faults = Faults()
    if isinstance(log, list):
        transcripts = [_task(path, log, companion, faults)]
        # Never one in place of the other while it is half written, or both would be kept.
        if any(map(os.path.exists, companions)):
            meter.record_shown(transcripts[0], _objects(companion))
        else:
            meter.record_metrics(transcripts[0], _objects(log))
    elif isinstance(as_object(log).get("messages"), list):
        transcripts = [_session(path, as_object(log), as_object(companion), faults)]
    elif _METADATA in as_object(log):
        # A task's list of files says nothing that its history does not.
        transcripts = []
    else:
        raise OnwardError("unreadable", f"Cannot read {path}: it holds no list of messages.")
    updates = [each.take() for each in transcripts if each.session.spoken]
    yield faults.batch(updates, b"", os.path.getsize(path), restarted=True)


def _json_in(path: str) -> Any:
    return decode(_JSON, read_whole(path))


def _optional_json(path: str) -> Any:
    try:
        return _json_in(path)
    except (OSError, ValueError, RecursionError, OnwardError):
        return None


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _converse(conversation: Conversation, messages: list[Any], faults: Faults) -> None:
    for message in messages:
        faults.attempt(conversation.add, message)


def _id_from(messages: list[Any]) -> str:
    """For a copy that has lost its name. The first message has the time, to the second."""
    first = as_object(messages[0]).get("content") if messages else None
    return f"{digest(str(first)):014x}"


def _task(path: str, messages: list[Any], shown: object, faults: Faults) -> Transcript:
    folder = os.path.dirname(path)
    tasks, name = os.path.split(folder)
    is_in_place = os.path.basename(path) == TASK_LOG and (
        name.isdecimal() or os.path.basename(tasks) == "tasks"
    )
    transcript = Transcript.start(name if is_in_place else _id_from(messages))
    if is_in_place and re.fullmatch(r"\d{13}", name):
        transcript.at = times.from_log(int(name))
    began = transcript.at
    if is_in_place and "# Current Working Directory" not in str(messages[:1]):
        listing = os.path.join(os.path.dirname(tasks), "state", "taskHistory.json")
        for entry in _objects(_optional_json(listing)):
            if entry.get("id") == name:
                transcript.working_in(entry.get("cwdOnTaskInitialization"))
    _converse(Conversation(transcript, wraps_prompts=True), messages, faults)
    session = transcript.session
    if is_in_place and not session.model:
        metadata = as_object(_optional_json(os.path.join(folder, "task_metadata.json")))
        for use in _objects(metadata.get("model_usage")):
            session.model = field(use.get("model_id"))
    if session.updated_at == began:
        session.updated_at = None
    _note_last_shown(transcript, _objects(shown))
    return transcript


def _note_last_shown(transcript: Transcript, shown: list[dict[str, Any]]) -> None:
    """A request that failed is only in what the panel showed."""
    work = (each for each in shown[::-1] if (each.get("ask") or each.get("say")) not in _NOT_WORK)
    last = next(work, {})
    transcript.at = times.from_log(last.get("ts")) or transcript.at
    text = as_text(last.get("text"))
    failure = as_text(as_object(text).get("streamingFailedMessage"))
    if last.get("ask") == "api_req_failed" or (failure and last.get("say") == "api_req_started"):
        text = failure or text
        transcript.fail(as_text(as_object(text).get("message")) or text or "The request failed.")
    elif last and transcript.at:
        transcript.session.updated_at = max(transcript.session.updated_at or 0, transcript.at)


def _session(
    path: str, log: dict[str, Any], manifest: dict[str, Any], faults: Faults
) -> Transcript:
    transcript = Transcript.start(*_identity(path, log))
    session = transcript.session
    about = manifest
    if session.parent:
        about = as_object(_optional_json(f"{os.path.dirname(path)}/{session.parent}.json"))
    transcript.working_in(about.get("cwd") or about.get("workspace_root"))
    if not session.cwd:
        stated = re.search(r"Working Directory: (\S.*)", as_text(log.get("system_prompt")))
        transcript.working_in(stated and stated[1].strip())
    session.model = field(about.get("model"))
    session.started_by = "script" if manifest.get("interactive") is False else None
    transcript.at = times.from_log(manifest.get("started_at"))
    _converse(Conversation(transcript, wraps_prompts=False), log["messages"], faults)
    meter.record_metrics(transcript, _objects(log["messages"]))
    transcript.name(as_object(manifest.get("metadata")).get("title"), FROM_AGENT)
    if not any(each.get("ts") for each in _objects(log["messages"])):
        session.updated_at = times.from_log(log.get("updated_at"))
    if manifest.get("status") == "failed" and session.ended == "unfinished":
        transcript.end("error")
    return transcript


def _identity(path: str, log: dict[str, Any]) -> tuple[str, str | None]:
    """A subagent's messages lie in its parent's folder, under a name of their own."""
    stem = os.path.basename(path).removesuffix(SESSION_LOG_ENDING)
    is_in_place = path.endswith(SESSION_LOG_ENDING)
    own = field(log.get("sessionId")) or (stem if is_in_place else _id_from(log["messages"]))
    if log.get("agent") not in ("subagent", "teammate"):
        return own, None
    parent, is_child_id, _ = own.partition("__")
    if is_child_id:
        return own, parent
    if is_in_place:
        parent = os.path.basename(os.path.dirname(path))
    return (f"{own}__{stem}" if own == parent else own), parent
