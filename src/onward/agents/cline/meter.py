"""Cline's tokens and cost, which each of its files logs in another form."""

from typing import Any

from onward.agents.metering import uncached
from onward.agents.shapes import as_object
from onward.agents.transcript import Transcript
from onward.base import times


def record_shown(transcript: Transcript, shown: list[dict[str, Any]]) -> None:
    """From what a task's panel showed, which alone tells cache reads from writes."""
    for message in shown:
        if message.get("say") in ("api_req_started", "api_req_finished"):
            logged = as_object(message.get("text"))
            counts = map(logged.get, ("tokensIn", "tokensOut", "cacheReads", "cacheWrites"))
            _record(transcript, message, message.get("ts"), *counts, cost=logged.get("cost"))


def record_metrics(transcript: Transcript, messages: list[dict[str, Any]]) -> None:
    for place, message in enumerate(messages):
        logged = as_object(message.get("metrics"))
        if tokens := as_object(logged.get("tokens")):
            counts = [*map(tokens.get, ("prompt", "completion", "cached")), 0]
        else:
            cached = logged.get("cacheReadTokens"), logged.get("cacheWriteTokens")
            sent = uncached(logged.get("inputTokens"), *cached)
            counts = [sent, logged.get("outputTokens"), *cached]
        _record(transcript, message, message.get("ts") or place, *counts, cost=logged.get("cost"))


def _record(
    transcript: Transcript, message: dict[str, Any], place: object, *counts: object, cost: object
) -> None:
    model, latest = as_object(message.get("modelInfo")), transcript.at
    sent, output, read, written = counts
    transcript.at = times.from_log(message.get("ts")) or latest
    transcript.usage(
        (transcript.session.native_id, place),
        model.get("modelId") or model.get("id"),
        input=sent,
        output=output,
        cache_read=read,
        cache_write=written,
        cost=cost or None,
    )
    transcript.at = latest
