"""The parts of Codex's records that Onward reads. The decoder skips the rest unparsed."""

from typing import Any

from msgspec import Raw, Struct, field


class Part(Struct, gc=False):
    type: str | None = None
    text: str | None = None


class Labels(Struct):
    content_item_kinds: list[str] = []


class Item(Struct):
    """A record's payload, or the item inside one. They share most of their names."""

    type: str | None = None
    id: Any = None
    item: "Item | None" = None
    role: str | None = None
    content: str | list[Part | str] | None = None
    labels: Labels | None = field(default=None, name="internal_chat_message_metadata_passthrough")
    message: Any = None
    text: Any = None
    phase: str | None = None
    # Tools
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: str | list[Part | str] | Part | None = None
    command: Any = None
    source: Any = None
    aggregated_output: str | None = None
    stdout: Raw = Raw()
    stderr: Any = None
    exit_code: Any = None
    changes: Any = None
    status: Any = None
    success: Any = None
    server: Any = None
    tool: Any = None
    result: Raw = Raw()
    # Turns
    error: Any = None
    codex_error_info: Any = None
    last_agent_message: Any = None
    turn_id: Any = None
    num_turns: int | None = None
    goal: Any = None
    target: Any = None
    user_facing_hint: Any = None
    review_output: Any = None
    # Usage
    rate_limits: Raw = Raw()
    info: Any = None
    usage: Any = None
    response_id: Any = None
    # The session
    timestamp: Any = None
    cwd: Any = None
    model: Any = None
    sandbox_policy: Any = None
    collaboration_mode: Any = None
    git: Any = None
    originator: Any = None
    history_mode: Any = None
    history_base: Any = None
    forked_from_id: Any = None
    parent_thread_id: Any = None
    agent_path: Any = None
    thread_name: Any = None


class Line(Struct):
    type: str | None = None
    timestamp: Any = None
    payload: Item | None = None
    record_type: str | None = None


class Document(Struct):
    """The TypeScript CLI's one JSON object per session."""

    session: Item
    items: list[Raw]


BOOKKEEPING = frozenset(
    {
        *("world_state", "inter_agent_communication_metadata"),
        *("reasoning", "ghost_snapshot", "additional_tools", "compaction"),
        *("tool_search_call", "tool_search_output", "image_generation_call"),
        *("agent_reasoning", "agent_reasoning_raw_content", "context_compacted"),
        *("thread_settings_applied", "thread_goal_cleared", "sub_agent_activity"),
        *("mcp_tool_call_end", "web_search_end", "view_image_tool_call", "image_generation_end"),
        *("guardian_assessment", "undo_completed"),
        *("collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end"),
        *("collab_close_end", "dynamic_tool_call_request", "dynamic_tool_call_response"),
        *("Reasoning", "SubAgentActivity", "CollabAgentToolCall", "ContextCompaction"),
        *("Extension", "WebSearch"),
    }
)


def texts_of(content: str | list[Part | str] | Part | None) -> list[str]:
    """The text of each part; empty for an image or other data."""
    parts = content if isinstance(content, list) else [content] if content else []
    return [part if isinstance(part, str) else part.text or "" for part in parts]
