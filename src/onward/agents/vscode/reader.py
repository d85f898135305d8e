"""VS Code's chats. Any part of one may change, so each is read whole."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from onward.agents.contract import Batch
from onward.agents.cursor.workspaces import folder_of_workspace, path_of
from onward.agents.jsonl import Faults
from onward.agents.shapes import as_list, as_object, expect
from onward.agents.transcript import FROM_AGENT, Transcript, field, session_id, words_in
from onward.agents.vscode.changes import chat_in
from onward.agents.vscode.tools import Tools
from onward.base import times

_PENDING, _COMPLETE, _CANCELLED, _FAILED, _NEEDS_INPUT = range(5)
_WORK = ("toolInvocationSerialized", "textEditGroup", "notebookEditGroup")
_FOLDERS_LEAD = "I am working in a workspace with the following folders:\n- "


def read_chat(path: str) -> Iterator[Batch]:
    faults = Faults()
    chat = chat_in(path, faults)
    requests = as_list(chat.get("requests"))
    name = os.path.splitext(os.path.basename(path))[0]
    transcript = Transcript.start(session_id(chat.get("sessionId")) or name)
    transcript.working_in(
        path_of(chat.get("workingDirectory"))
        or folder_of_workspace(os.path.dirname(os.path.dirname(path)))
        or next(filter(None, map(_folder_told_to_the_model, requests)), None)
    )
    transcript.at = times.from_log(chat.get("creationDate"))
    transcript.name(chat.get("customTitle"), FROM_AGENT)
    for request in requests:
        faults.attempt(partial(_turn, transcript), request)
    updates = [transcript.take()] if transcript.session.spoken else []
    yield faults.batch(updates, b"", os.path.getsize(path), restarted=True)


def _folder_told_to_the_model(request: object) -> str | None:
    metadata = as_object(as_object(as_object(request).get("result")).get("metadata"))
    listed = words_in(metadata.get("renderedGlobalContext")).partition(_FOLDERS_LEAD)[2]
    return path_of(listed.partition("\n")[0].strip()) or path_of(metadata.get("cacheKey"))


def _turn(transcript: Transcript, logged: object) -> None:
    request = expect(dict, logged)
    key, result = field(request.get("requestId")), as_object(request.get("result"))
    metadata, state = as_object(result.get("metadata")), as_object(request.get("modelState"))
    began = transcript.at = times.from_log(request.get("timestamp")) or transcript.at
    if model := field(request.get("modelId")):
        transcript.session.model = model.removeprefix("copilot/")
    if request.get("confirmation") or request.get("isSystemInitiated"):
        # A button such as "Continue" or "Try again", or a notice from a terminal.
        transcript.context(words_in(request.get("message")))
    else:
        transcript.prompt(words_in(request.get("message")), key)

    closing = _work(transcript, as_list(request.get("response")), Tools(transcript, metadata), key)
    took = as_object(result.get("timings")).get("totalElapsed")
    ended = began + took if began and type(took) is int else None
    transcript.at = times.from_log(state.get("completedAt")) or times.from_log(ended) or began
    error = as_object(result.get("errorDetails"))
    is_cancelled = bool(request.get("isCanceled")) or state.get("value") == _CANCELLED
    has_failed = bool(error) or state.get("value") == _FAILED
    is_over = state.get("value") == _COMPLETE if state else bool(result)
    # Words that are still arriving would be stored beside their whole.
    if is_over or is_cancelled or has_failed or result:
        transcript.reply(closing, key, final=is_over and not (is_cancelled or has_failed))
    if is_cancelled or error.get("code") == "canceled":
        transcript.end("unfinished", "interrupted")
    elif has_failed:
        is_limit = bool(error.get("isRateLimited") or error.get("isQuotaExceeded"))
        transcript.fail(words_in(error.get("message")) or "The request failed.", is_limit)
    else:
        transcript.end("completed" if is_over else "unfinished")

    usage = as_object(result.get("usage"))
    transcript.usage(
        key and (key, began),
        input=usage.get("promptTokens") or metadata.get("promptTokens"),
        output=usage.get("completionTokens") or metadata.get("outputTokens"),
    )


def _work(transcript: Transcript, parts: list[Any], tools: Tools, key: str | None) -> str:
    """Record a response up to its last tool, and return the words after that."""
    words: list[str] = []
    for part in parts:
        fields = part if isinstance(part, dict) else {"value": part}
        if fields.get("kind") in _WORK:
            transcript.reply("".join(words), key, final=False)
            words.clear()
            tools.record(fields)
        else:
            words.append(_words_of(fields, transcript.session.cwd))
    return "".join(words)


def _words_of(part: dict[str, Any], folder: str | None) -> str:
    if part.get("kind") == "inlineReference":
        target = as_object(part.get("inlineReference"))
        path = path_of(target.get("uri") or target) or ""
        name = words_in(part.get("name") or target.get("name")) or path.removeprefix(f"{folder}/")
        return name and f"`{name}`"
    if part.get("kind") not in (None, "markdownContent", "markdownVuln"):
        return ""
    text = words_in(part.get("value") or as_object(part.get("content")).get("value"))
    # An edit is shown between two fences, each a part of its own.
    return "" if text in ("\n```\n", "\n````\n") else text
