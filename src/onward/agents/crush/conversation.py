"""One Crush session."""

import re
from typing import Any

import msgspec

from onward.agents.contract import Update
from onward.agents.jsonl import Faults
from onward.agents.metering import amount
from onward.agents.shapes import as_list, as_object, decode
from onward.agents.transcript import FROM_AGENT, Transcript, as_diff, as_text, field, words_in
from onward.base import times

_PARTS = msgspec.json.Decoder(list[dict[str, Any]])
_UNNAMED = ("New Session", "Untitled Session")
_FOLDER = r"\n\n<cwd>.*</cwd>\Z"
_STATUS = r"(?:\A|\n)Exit code (\d{1,9})\s*\Z"


class Conversation:
    def __init__(
        self, session: str, parent: object, title: object, project: str | None, faults: Faults
    ) -> None:
        self._faults = faults
        self._transcript = Transcript.start(session, parent)
        self._transcript.working_in(project)
        if title not in _UNNAMED:
            self._transcript.name(title, FROM_AGENT)
        self._plans: dict[str, list[Any]] = {}
        self._jobs: dict[str, str] = {}
        """The call that started each background shell."""

    def add(self, row: tuple[Any, ...]) -> None:
        role, logged, model, created, is_summary = row
        transcript = self._transcript
        transcript.at = times.from_log(created)
        parts = [(it.get("type"), as_object(it.get("data"))) for it in decode(_PARTS, logged)]
        words = words_in([data for kind, data in parts if kind == "text"])
        finish = next((data for kind, data in parts if kind == "finish"), {})
        if is_summary:
            transcript.context(words, "summary")
            return
        if role == "user":
            transcript.prompt(words)
        elif role == "assistant":
            transcript.session.model = field(model) or transcript.session.model
            transcript.reply(words, final=finish.get("reason") == "end_turn")
        for kind, data in parts:
            if kind == "tool_call":
                self._call(words_in(data.get("id")), words_in(data.get("name")), data.get("input"))
            elif kind == "tool_result":
                self._result(words_in(data.get("tool_call_id")), data)
            elif kind not in ("text", "finish", "reasoning", "binary", "image_url"):
                self._faults.unknown[f"part:{field(kind)}"[:80]] += 1
        if role == "assistant":
            self._end(finish)

    def finish(self, cost: object) -> Update:
        # The logged tokens are only those of the last call, so they are left out.
        transcript = self._transcript
        transcript.usage(transcript.session.native_id, cost=round(amount(cost) or 0, 9) or None)
        return transcript.take()

    def _end(self, finish: dict[str, Any]) -> None:
        reason = finish.get("reason")
        if reason == "error":
            said = (words_in(finish.get(name)) for name in ("message", "details"))
            self._transcript.fail(": ".join(filter(None, said)) or "The turn failed.")
        elif reason in ("canceled", "permission_denied"):
            self._transcript.end("unfinished", "interrupted")
        else:
            self._transcript.end("completed" if reason == "end_turn" else "unfinished")

    def _call(self, call: str, tool: str, logged: object) -> None:
        transcript, arguments = self._transcript, as_object(logged)
        path = arguments.get("file_path")
        if tool == "bash" and (command := words_in(arguments.get("command"))):
            transcript.command(call, command, field(arguments.get("working_dir")))
        elif tool in ("edit", "multiedit", "write"):
            changes = (
                (edit.get("old_string"), edit.get("new_string") or edit.get("content"))
                for edit in map(as_object, as_list(arguments.get("edits")) or [arguments])
            )
            transcript.edit(call, tool, as_diff(path, changes), [path])
        elif tool == "view":
            transcript.read(call, tool, as_text(path), [path])
        elif tool == "todos":
            transcript.call(call, tool, as_text(arguments), "plan")
            self._plans[call] = as_list(arguments.get("todos"))
        else:
            transcript.call(call, tool, as_text(arguments))

    def _result(self, call: str, result: dict[str, Any]) -> None:
        transcript, details = self._transcript, as_object(result.get("metadata"))
        text, failed = words_in(result.get("content")), bool(result.get("is_error"))
        tool, job = result.get("name"), words_in(details.get("shell_id"))
        if failed:
            transcript.result(call, text, failed=True)
        elif tool == "bash" and job:
            self._jobs[job] = call
            transcript.result(call, text, final=False)
        elif tool == "bash":
            self._command_ended(call, re.sub(_FOLDER, "", text))
        elif tool == "job_output" and details.get("done") and job in self._jobs:
            self._command_ended(self._jobs.pop(job), text)
        elif tool == "job_kill" and job in self._jobs:
            transcript.result(self._jobs.pop(job), text, state="stopped")
        else:
            transcript.result(call, text)
            if call in self._plans:
                steps = map(as_object, self._plans.pop(call))
                transcript.plan((each.get("content"), each.get("status")) for each in steps)

    def _command_ended(self, call: str, text: str) -> None:
        if text.endswith("Command was aborted before completion"):
            self._transcript.result(call, text, failed=True, state="stopped")
        else:
            status = re.search(_STATUS, text)
            self._transcript.result(call, text, exit=int(status[1]) if status else 0)
