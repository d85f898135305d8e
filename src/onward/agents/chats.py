"""Conversations in the data exports of ChatGPT and Claude.ai."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from onward.agents.contract import Update
from onward.agents.shapes import as_list, as_object, expect, expect_objects
from onward.agents.transcript import FROM_AGENT, Transcript, as_text, digest, field, words_in
from onward.base import times

Record = dict[str, Any]

# What ChatGPT's page turns into links, between characters of the private use area.
_MARKUP = "\ue200([^\ue200\ue201]{0,20000})\ue201|[\ue200-\ue206]"
# A long paste becomes an attachment. Any other is a file, searched as a tool's output is.
_PASTE_NAME = r"(?i)(?:paste[-\d]*\.txt|pasted .*)?"
_REASONING = ("thoughts", "reasoning_recap", "thinking", "redacted_thinking")


def maker_of(conversation: Record) -> str | None:
    """Both name their file `conversations.json`."""
    if "mapping" in conversation:
        return "chatgpt"
    return "claude-ai" if "chat_messages" in conversation else None


def read_conversation(chat: Record, skip: Callable[[str], None]) -> Update:
    """The branch that the user last had on screen."""
    is_chatgpt = maker_of(chat) == "chatgpt"
    title = chat.get("title") or chat.get("name")
    began = chat.get("create_time") or chat.get("created_at")
    native_id = field(chat.get("conversation_id") or chat.get("id") or chat.get("uuid"))
    transcript = Transcript.start(native_id or f"{digest(f'{title}{began}'):014x}")
    transcript.at = _time_of(chat)
    session = transcript.session
    session.model = field(chat.get("default_model_slug") or chat.get("model"))
    if is_chatgpt:
        nodes = {key: as_object(node) for key, node in expect(dict, chat["mapping"]).items()}
        parents = {key: _key(node.get("parent")) for key, node in nodes.items()}
        messages = {
            key: expect(dict, node["message"]) for key, node in nodes.items() if node.get("message")
        }
        leaf = chat.get("current_node")
    else:
        messages, parents = _claude_tree(expect_objects(chat.get("chat_messages")))
        leaf = chat.get("current_leaf_message_uuid")
    branch = [key for key in _branch(parents, _key(leaf), messages) if key in messages]
    for _ in range(len(messages) - len(branch)):
        skip("message on an abandoned branch")
    for key in branch:
        transcript.at = _time_of(messages[key]) or transcript.at
        (_chatgpt_message if is_chatgpt else _claude_message)(transcript, messages[key])
    transcript.name(title, FROM_AGENT)
    return transcript.take()


def _key(logged: object) -> Any:
    return msgspec.convert(logged, str | int | None)


def _time_of(record: Record) -> int | None:
    logged = record.get("create_time") or record.get("created_at")
    is_number = isinstance(logged, str) and re.fullmatch(r"\d{9,13}(?:\.\d+)?", logged)
    return times.from_log(float(str(logged)) if is_number else logged)


def _claude_tree(listed: list[Record]) -> tuple[dict[str, Record], dict[str, Any]]:
    """Older exports name no parents, and hold one branch in order."""
    messages = {_key(each.get("uuid")) or str(at): each for at, each in enumerate(listed)}
    replies = [each for each in listed if each.get("sender") == "assistant"]
    # In a tree, a prompt with no parent is another wording of the first.
    is_tree = bool(replies) and all(each.get("parent_message_uuid") for each in replies)
    parents, before = {}, None
    for key, message in messages.items():
        parents[key] = _key(message.get("parent_message_uuid")) or before
        before = None if is_tree else key
    return messages, parents


def _branch(parents: Mapping[str, Any], leaf: Any, messages: Mapping[str, Record]) -> list[str]:
    if leaf not in parents:
        ends = parents.keys() - set(parents.values())
        newest_last = [key for key in parents if key in ends]
        newest_last.sort(key=lambda key: _time_of(messages.get(key, {})) or 0)
        leaf = newest_last[-1] if newest_last else None
    chain: dict[str, None] = {}
    while leaf in parents and leaf not in chain:
        chain[leaf] = None
        leaf = parents[leaf]
    return list(reversed(chain))


def _chatgpt_message(transcript: Transcript, message: Record) -> None:
    content, about = as_object(message.get("content")), as_object(message.get("metadata"))
    author, kind = as_object(message.get("author")), content.get("content_type")
    if kind in _REASONING:
        return
    parts = [*expect(list, content.get("parts") or [])]
    parts += map(
        content.get, ("title", "url", "text", "result", "user_profile", "user_instructions")
    )
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    text = "\n".join(each for each in texts if isinstance(each, str) and each)
    text = re.sub(_MARKUP, _shown, text)
    role, recipient = author.get("role"), message.get("recipient") or "all"
    is_hidden = about.get("is_visually_hidden_from_conversation") or str(kind).endswith("_context")
    if role == "tool":
        transcript.result(str(author.get("name")), text)
        state = as_object(as_object(about.get("chatgpt_sdk")).get("widget_state"))
        if report := as_object(state.get("report_message")):
            # Deep Research leaves its own reply empty.
            _chatgpt_message(
                transcript, {"author": {"role": "assistant"}, "content": report.get("content")}
            )
    elif is_hidden or role not in ("user", "assistant"):
        transcript.context(text)
    elif role == "user":
        transcript.prompt(text)
    elif recipient != "all":
        transcript.call(str(recipient), str(recipient), text)
    else:
        transcript.session.model = field(about.get("model_slug")) or transcript.session.model
        transcript.reply(text)


def _shown(markup: re.Match[str]) -> str:
    """The words that the page shows in a sentence. Citations and widgets have none."""
    kind, *fields = (markup[1] or "").split("\ue202")
    if not fields:
        return "" if "cite" in kind else kind
    if kind in ("url", "link_title", "video"):
        return fields[0]
    if kind.endswith(("entity", "product")):
        listed = as_list(as_object(f'{{"all": {fields[0]}}}').get("all"))
        return words_in(listed[1:2] or listed)
    return ""


def _claude_message(transcript: Transcript, message: Record) -> None:
    say = transcript.prompt if message.get("sender") in ("human", "user") else transcript.reply
    pasted, is_wordless = [], not (message.get("text") or words_in(message.get("content")))
    for attachment in expect_objects(message.get("attachments") or []):
        text = as_text(attachment.get("extracted_content"))
        if is_wordless or re.fullmatch(_PASTE_NAME, as_text(attachment.get("file_name"))):
            pasted.append(text)
        else:
            transcript.result("attachment", text)
    content = message.get("content")
    blocks = [as_object(each) for each in content] if isinstance(content, list) else []
    words: list[str] = []
    for block in blocks:
        name = str(block.get("name") or "tool")
        if block.get("type") in ("tool_use", "tool_result"):
            say("\n\n".join(words))
            words = []
        if block.get("type") == "tool_use":
            transcript.call(name, name, as_text(block.get("input")))
        elif block.get("type") == "tool_result":
            transcript.result(
                name, _output(block.get("content")), failed=bool(block.get("is_error"))
            )
        elif block.get("type") not in _REASONING and isinstance(block.get("text"), str):
            words.append(block["text"])
    if not any(block.get("text") or block.get("type") == "tool_use" for block in blocks):
        words = [as_text(message.get("text") or (content if isinstance(content, str) else ""))]
    say("\n\n".join(filter(None, words + pasted)))


def _output(content: object) -> str:
    if not isinstance(content, list):
        return as_text(content)
    shown = ("title", "url", "text")
    return "\n".join(
        str(found[key]) for found in map(as_object, content) for key in shown if found.get(key)
    )
