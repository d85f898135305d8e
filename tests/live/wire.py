"""One reply of the scripted model, as the stream of events that each vendor's API sends."""

import json
import time
import uuid
from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    """A tool call. Codex's code mode takes source text where the others take arguments."""

    tool: str
    arguments: dict | str


def _new_id(kind):
    return f"{kind}_{uuid.uuid4().hex}"


def anthropic(reply, model):
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": _new_id("toolu"), "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        stop = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": reply}
        stop = "end_turn"
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": model}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(reply, model):
    if isinstance(reply, Call):
        item = {"type": "custom_tool_call", "call_id": _new_id("call"), "name": reply.tool}
        item["input"] = reply.arguments
    else:
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": reply}]
    response = {"id": _new_id("resp"), "model": model}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat(reply, model):
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, finish = {"content": reply}, "stop"
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "model": model}
    chunk["created"] = int(time.time())
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
    ]


def gemini(reply, model):
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    else:
        part = {"text": reply}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


BY_ENDPOINT = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat,
    ":streamGenerateContent": gemini,
}


def stream(dialect, reply, model):
    frames = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
        for event in dialect(reply, model)
    ]
    if dialect is chat:
        frames.append("data: [DONE]")
    return "".join(f"{frame}\n\n" for frame in frames)


def usage_limit(dialect):
    """The headers and body of a 429 that lasts an hour, so that the agent does not retry."""
    resets = int(time.time()) + 3600
    if dialect is anthropic:
        headers = {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": resets,
            "retry-after": 3600,
        }
        error = {"type": "rate_limit_error", "message": "No usage left."}
        return headers, json.dumps({"type": "error", "error": error})
    return {}, json.dumps({"error": {"type": "usage_limit_reached", "resets_at": resets}})
