"""OpenCode's tokens and cost, which a message and its steps both log."""

from typing import Any

from onward.agents.metering import count
from onward.agents.shapes import as_object
from onward.agents.transcript import Transcript


def record_usage(
    transcript: Transcript, message: dict[str, Any], parts: list[dict[str, Any]]
) -> None:
    """A message of several steps has only the tokens of its last."""
    steps = [each for each in parts if each.get("type") == "step-finish" and each.get("tokens")]
    for place, call in enumerate(steps or [message]):
        tokens = as_object(call.get("tokens"))
        cache = as_object(tokens.get("cache"))
        sent, output, reasoning = (count(tokens.get(it)) for it in ("input", "output", "reasoning"))
        read, written = count(cache.get("read")), count(cache.get("write"))
        # Earlier releases of version 1 count reasoning within the output as well.
        if total := count(tokens.get("total")):
            is_apart = total > sent + output + read + written
        else:
            is_apart = "role" not in message or reasoning > output
        transcript.usage(
            # A fork gives its copies new ids, but keeps their times.
            transcript.at and (transcript.at, place, sent, output, read),
            message.get("modelID") or as_object(message.get("model")).get("id"),
            input=sent,
            output=output + reasoning * is_apart,
            cache_read=read,
            cache_write=written,
            # It logs 0 for a model whose price it does not know.
            cost=call.get("cost") or None,
        )
