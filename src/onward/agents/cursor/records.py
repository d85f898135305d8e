"""The parts of Cursor's stored chats that are read. The rest, most of each row, is not decoded."""

from typing import Any

from msgspec import Raw, Struct


class ToolUse(Struct, rename="camel"):
    name: str | None = None
    status: Any = None
    user_decision: Any = None
    raw_args: Any = None
    params: Any = None
    result: Any = None
    error: Any = None
    additional_data: Any = None


class Bubble(Struct, rename="camel"):
    type: int | str | None = None
    text: str | None = None
    raw_text: str | None = None
    rich_text: Any = None
    created_at: Any = None
    timestamp: Any = None
    timing_info: Any = None
    model_info: Any = None
    model_type: Any = None
    token_count: Any = None
    usage_uuid: Any = None
    tool_former_data: ToolUse | None = None
    code_blocks: Any = None
    error_details: Any = None
    is_thought: Any = None
    is_nudge: Any = None
    is_simulated_msg: Any = None
    workspace_uris: Any = None
    workspace_project_dir: Any = None


class Chat(Struct, rename="camel"):
    """A composer, or a tab of the chat panel that came before it."""

    composer_id: Any = None
    tab_id: Any = None
    name: Any = None
    chat_title: Any = None
    created_at: Any = None
    last_updated_at: Any = None
    last_send_time: Any = None
    status: Any = None
    full_conversation_headers_only: list[Any] | None = None
    conversation: list[Raw] | None = None
    conversation_map: dict[str, Raw] | None = None
    bubbles: list[Raw] | None = None
    model_config: Any = None
    todos: Any = None
    code_block_data: Raw = Raw()
    git_worktree: Any = None
    workspace_identifier: Any = None
    subagent_info: Any = None
    sub_composer_ids: Any = None
    subagent_composer_ids: Any = None

    @property
    def has_inline_messages(self) -> bool:
        return bool(self.conversation or self.bubbles or self.conversation_map)


class ChatList(Struct, rename="camel"):
    all_composers: list[Raw] | None = None
    tabs: list[Raw] | None = None
