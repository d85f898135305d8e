"""The parts of Claude Code's records that Onward reads. The decoder skips the rest unparsed."""

from typing import Any

from msgspec import Raw, Struct, field


class Part(Struct, gc=False):
    type: str | None = None
    text: str | None = None


class Block(Part):
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: str | list[Part | str] | Part | None = None
    is_error: bool | None = None


class Body(Struct):
    content: str | list[Block | str] | None = None
    model: str | None = None
    stop_reason: str | None = None
    id: Any = None
    usage: Any = None


class Attachment(Struct, rename="camel"):
    type: str | None = None
    prompt: str | list[Part | str] | None = None
    command_mode: str | None = None
    origin: Any = None
    is_meta: bool | None = None
    content: Raw = Raw()


class Record(Struct, rename="camel"):
    type: str | None = None
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    request_session_id: str | None = None
    forked_from: Any = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    timestamp: Any = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: Any = None
    permission_mode: Any = None
    message: Body | str | None = None
    attachment: Attachment | None = None
    tool_use_result: Raw = Raw()
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    prompt_source: str | None = None
    origin: Any = None
    content: Raw = Raw()
    error: Any = None
    is_api_error_message: bool | None = None
    api_error_status: Any = None
    api_error: Any = None
    quota_limits: Any = None
    summary: Any = None
    leaf_uuid: str | None = None
    ai_title: str | None = None
    custom_title: str | None = None
    request_id: Any = None
    cost: Any = field(default=None, name="costUSD")
    model_usage: Any = None
    start_time: Any = None


class ResultDetail(Struct, rename="camel"):
    """From `toolUseResult`, which can also hold whole files."""

    interrupted: Any = None
    background_task_id: Any = None
    return_code_interpretation: Any = None
    task: Any = None


BOOKKEEPING = frozenset(
    {
        *("agent-name", "api-request", "api-request-blob", "api-request-route"),
        *("api-request-shape", "atis-latch", "bridge-session", "call-started"),
        *("file-history-snapshot", "frame-link", "last-prompt", "mode"),
        *("pr-link", "progress", "queue-operation", "relocated", "result", "started"),
        *("tools-used", "worktree-state"),
    }
)


def text_of(content: str | list[Any] | Part | None) -> str:
    """The words in some content, with a mark where an image or a file was."""
    if content is None or isinstance(content, str):
        return content or ""
    parts = content if isinstance(content, list) else [content]
    return "\n".join(
        part if isinstance(part, str) else f"[{part.type}]" if part.text is None else part.text
        for part in parts
    )
