"""Cline's messages to and from the model, in which nearly all of the user's role is generated."""

import re
from typing import Any

from onward.agents import wrappers
from onward.agents.cline import environment, tools
from onward.agents.shapes import as_object, expect, expect_objects
from onward.agents.transcript import OPEN_CALLS_KEPT, Transcript, as_text, field, words_in
from onward.base import times

_TYPED_TAGS = "task|feedback|answer|user_message|user_input|user_command"
_TYPED = re.compile(rf"(?m)^<({_TYPED_TAGS})(?: [^<>\n]{{0,200}})?>")
_FEEDBACK = re.compile(r"provided the following feedback:\s*(?=<feedback>)")
_RESULT_HEADING = re.compile(r"(?s)\[(\w+)(?: .{0,20000}?)??\] Result:\s*")
_THINKING = re.compile(r"(?s)<thinking>.*?(?:</thinking>|\Z)")
_INTERRUPTION = re.compile(r"\[Response interrupted by ([^\]]{1,300})\]\s*$")
_INJECTED_TAGS = ("mode_notice", "hook_context", "system-reminder", "file_content")
_INJECTED_OPENINGS = (environment.OPENING, "<hook_context", "<file_content", "[SYSTEM]")
_SUMMARY_OPENING = "This session is being continued from a previous conversation"
_NO_RESPONSE = "Failure: I did not provide a response."


class Conversation:
    def __init__(self, transcript: Transcript, *, wraps_prompts: bool) -> None:
        """Tasks put a tag around everything that a person types. Sessions need not."""
        self._transcript = transcript
        self._wraps_prompts = wraps_prompts
        self._waiting: dict[str, str] = {}
        """The tools of the latest reply, by call. A result in text names only its tool."""
        self._calls = 0

    def add(self, logged: object) -> None:
        message = expect(dict, logged)
        transcript, role, content = (
            self._transcript,
            expect(str, message.get("role")),
            message.get("content"),
        )
        blocks = expect_objects(
            [{"type": "text", "text": content}] if isinstance(content, str) else content
        )
        for text in map(_text, blocks):
            if role == "user" and text.lstrip().startswith(environment.OPENING):
                environment.note(transcript, text)
        transcript.at = times.from_log(message.get("ts")) or transcript.at
        about = as_object(message.get("metadata"))
        if about.get("kind") == "compaction_summary":
            transcript.context(words_in(blocks), "summary")
        elif role == "assistant":
            model = as_object(message.get("modelInfo"))
            name = field(model.get("modelId") or model.get("id"))
            transcript.session.model = name or transcript.session.model
            self._assistant(blocks)
        elif role == "user" and about.get("displayRole") in (None, "user"):
            self._user(blocks)
        else:
            transcript.context(words_in(blocks))

    def _assistant(self, blocks: list[dict[str, Any]]) -> None:
        self._waiting.clear()
        for block in blocks:
            if block.get("type") == "tool_use":
                self._call(as_text(block.get("name")), block.get("input"), block.get("id"))
                continue
            text = _text(block)
            stop = _INTERRUPTION.search(text)
            text = text[: stop.start()] if stop else text.removeprefix(_NO_RESPONSE)
            for part in tools.xml_calls(text) if self._wraps_prompts else [text]:
                if isinstance(part, str):
                    self._transcript.reply(_THINKING.sub("", part))
                else:
                    self._call(*part)
            if stop and stop[1] == "API Error":
                self._transcript.fail(stop[0])
            elif stop and stop[1] == "user":
                self._transcript.end("unfinished", "interrupted")

    def _call(self, tool: str, given: Any, logged_id: object = None) -> None:
        transcript, arguments = self._transcript, as_object(given)
        self._calls += 1
        call = as_text(logged_id) or str(self._calls)
        self._waiting[call] = tool
        if len(self._waiting) > OPEN_CALLS_KEPT:
            del self._waiting[next(iter(self._waiting))]
        tools.record_plan(transcript, arguments)
        if tool in tools.SPEAKING:
            words = as_text(arguments.get(tools.SPEAKING[tool]))
            transcript.reply(words, final=tool != "act_mode_respond")
        else:
            tools.record_call(transcript, call, tool, given)

    def _user(self, blocks: list[dict[str, Any]]) -> None:
        heading = ""
        for block in blocks:
            if block.get("type") == "tool_result":
                self._result_block(block)
                continue
            # Earlier versions put a result's heading and its text in separate blocks.
            text, heading = heading + _text(block).strip(), ""
            found = _RESULT_HEADING.match(text) if self._wraps_prompts else None
            if not found:
                self._words(text)
            elif found.end() == len(text):
                heading = text
            else:
                call = next((key for key, tool in self._waiting.items() if tool == found[1]), "")
                self._result(call, self._waiting.pop(call, found[1]), text[found.end() :])

    def _result_block(self, block: dict[str, Any]) -> None:
        call, content = as_text(block.get("tool_use_id")), block.get("content")
        tool = self._waiting.pop(call, "")
        parts = content if isinstance(content, list) else [content]
        outcomes = [each for each in map(as_object, parts) if each.keys() >= {"query", "success"}]
        if outcomes and tool not in tools.SPEAKING:
            tools.record_outcomes(self._transcript, call, outcomes)
            return
        text = as_text(content) if isinstance(content, dict) else words_in(content)
        if heading := _RESULT_HEADING.match(text):
            text = text[heading.end() :]
        self._result(call, tool, text, bool(block.get("is_error")))

    def _result(self, call: str, tool: str, text: str, failed: bool = False) -> None:
        if text.startswith(environment.OPENING):
            self._words(text)
        elif tool == "ask_question" and not failed:
            self._transcript.prompt(text)
        elif tool in tools.SPEAKING:
            if _TYPED.search(text):
                self._words(text)
        else:
            # Elsewhere in a result, the same tag is part of a file or of a command's output.
            may_be_answered = text.rstrip().endswith("</feedback>") and tool != "read_file"
            feedback = _FEEDBACK.search(text) if may_be_answered else None
            output = text[: feedback.end()] if feedback else text
            tools.record_result(self._transcript, call, output, failed)
            self._words(text[len(output) :])

    def _words(self, text: str) -> None:
        transcript = self._transcript
        if text.startswith(_SUMMARY_OPENING):
            transcript.context(text, "summary")
        elif opening := None if text.startswith(_INJECTED_OPENINGS) else _TYPED.search(text):
            inner = text[opening.end() :]
            # The files that a prompt mentions follow it, and may hold the same tags.
            inner, mentioned, files = inner.partition(f"</{opening[1]}>\n\n<file_content")
            typed, closed, after = inner.rpartition(f"</{opening[1]}>")
            if mentioned or not closed:
                typed, after = inner, mentioned.partition(">")[2] + files
            transcript.context(text[: opening.start()])
            self._prompt(typed)
            transcript.context(after)
        elif self._wraps_prompts or text.startswith(_INJECTED_OPENINGS):
            transcript.context(text)
        else:
            self._prompt(text)

    def _prompt(self, text: str) -> None:
        injected, typed = wrappers.unwrap(text, _INJECTED_TAGS)
        self._transcript.context(injected)
        self._transcript.prompt(typed)


def _text(block: dict[str, Any]) -> str:
    return as_text(block.get("text")) if block.get("type") == "text" else ""
