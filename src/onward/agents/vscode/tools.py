"""The tools of one turn.

The response shows them as they run. The model's own calls are logged apart once the turn is over,
under other ids, and supply what the response lacks.
"""

from typing import Any

from onward.agents.cursor.workspaces import path_of
from onward.agents.shapes import as_list, as_object
from onward.agents.transcript import Transcript, as_diff, as_text, words_in
from onward.shell import effects

_DENIED, _SKIPPED = 0, 5
# What these change follows as a part of its own.
_EDITING = (
    *("copilot_replaceString", "copilot_multiReplaceString", "copilot_insertEdit"),
    *("copilot_applyPatch", "vscode_editFile_internal"),
)


class Tools:
    def __init__(self, transcript: Transcript, metadata: dict[str, Any]) -> None:
        self._transcript = transcript
        results = as_object(metadata.get("toolCallResults"))
        self._calls = [
            (as_object(call.get("arguments")), results.get(str(call.get("id"))))
            for each in map(as_object, as_list(metadata.get("toolCallRounds")))
            for call in map(as_object, as_list(each.get("toolCalls")))
        ]

    def record(self, part: dict[str, Any]) -> None:
        call_id, tool = str(part.get("toolCallId")), words_in(part.get("toolId"))
        data = as_object(part.get("toolSpecificData"))
        if part["kind"] != "toolInvocationSerialized":
            self._edit(part)
        elif data.get("kind") == "terminal":
            self._command(call_id, part, data)
        elif data.get("kind") == "todoList":
            steps = [
                (each.get("title"), each.get("status"))
                for each in map(as_object, as_list(data.get("todoList")))
            ]
            text = "\n".join(f"[{as_text(status)}] {as_text(step)}" for step, status in steps)
            self._transcript.call(call_id, tool, text, "plan")
            self._transcript.plan(steps)
        elif tool not in _EDITING:
            self._other(call_id, tool, part)

    def _edit(self, part: dict[str, Any]) -> None:
        if not (path := path_of(part.get("uri"))) or part.get("done") is False:
            return
        written = words_in(
            [edit for group in as_list(part.get("edits")) for edit in as_list(group)]
        )
        replaced = [
            (each.get("oldString"), new)
            for arguments, _ in self._calls
            for each in map(as_object, as_list(arguments.get("replacements")) or [arguments])
            if path_of(each.get("filePath")) == path
            and (new := words_in(each.get("newString")))
            and new in written
        ]
        self._transcript.edit("edit", "edit", as_diff(path, replaced or [(None, written)]), [path])
        self._transcript.result("edit", "")

    def _command(self, call_id: str, part: dict[str, Any], data: dict[str, Any]) -> None:
        line = as_object(data.get("commandLine"))
        asked = words_in(line.get("original") or data.get("command"))
        if not (command := words_in(line.get("userEdited")) or asked):
            return
        self._transcript.command(call_id, command, path_of(data.get("cwd")))
        answer = self._answer_to(asked)
        output = words_in(data.get("terminalCommandOutput")).replace("\r\n", "\n") or answer
        status = effects.exit_status(as_object(data.get("terminalCommandState")).get("exitCode"))
        consent = part.get("isConfirmed")
        if consent is False or as_object(consent).get("type") in (_DENIED, _SKIPPED):
            self._transcript.result(call_id, "", failed=True, state="refused")
        elif status is not None or output:
            self._transcript.result(call_id, output, exit=status)

    def _answer_to(self, command: str) -> str:
        for index, (arguments, result) in enumerate(self._calls):
            if arguments.get("command") == command:
                del self._calls[index]
                return _rendered(as_object(result).get("content"))
        return ""

    def _other(self, call_id: str, tool: str, part: dict[str, Any]) -> None:
        shown, details = part.get("invocationMessage"), as_object(part.get("resultDetails"))
        files = [path_of(each) for each in as_object(as_object(shown).get("uris")).values()]
        if tool == "copilot_readFile" and any(files):
            self._transcript.read(call_id, tool, words_in(files), files)
        else:
            text = as_text(details.get("input") or as_object(shown).get("value") or shown)
            self._transcript.call(call_id, tool, text)
        output = details.get("output")
        texts = [
            each.get("value") for each in map(as_object, as_list(output)) if each.get("isText")
        ]
        self._transcript.result(
            call_id, words_in(texts or output), failed=bool(details.get("isError"))
        )


def _rendered(node: object) -> str:
    """The text of a result, which is a string or a tree of prompt elements."""
    if isinstance(node, list):
        return "".join(map(_rendered, node))
    if isinstance(node, dict):
        return _rendered([node.get(key) for key in ("text", "value", "node", "children")])
    return node if isinstance(node, str) else ""
