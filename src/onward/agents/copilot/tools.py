"""Copilot CLI's tools: which run commands, touch files or keep the plan."""

import re
from typing import Any

from onward.agents.copilot import STATUS
from onward.agents.shapes import as_object
from onward.agents.transcript import Transcript, as_diff, as_text, field, words_in
from onward.base.brief_marks import without_recall
from onward.shell import effects

_STATUS = re.compile(STATUS)
_STILL_RUNNING = re.compile(
    r"<command (?>[^<>]*?(?:shellId|sessionId): ([\w.-]{1,80}))[^<>]*+>\s*$"
)
_CHECKLIST_ITEM = re.compile(r"(?m)^[^\S\n]*+[-*] \[([ xX])\] +(.+)")
_HOOK_LEAD = re.compile(r'\n\nTool "\w+" succeeded\. Additional guidance from \w+ hooks:\Z')
_KINDS = {"ask_user": "question", "exit_plan_mode": "proposal"}
_TAIL = 600


def record_call(transcript: Transcript, data: dict[str, Any]) -> None:
    call_id, tool = str(data.get("toolCallId")), words_in(data.get("toolName"))
    given = data.get("arguments")
    arguments = as_object(given)
    path = arguments.get("path")
    if tool == "str_replace_editor":
        tool = words_in(arguments.get("command"))
    if tool in ("bash", "powershell") and (command := words_in(arguments.get("command"))):
        transcript.command(call_id, command)
    elif tool in ("edit", "create", "str_replace", "insert"):
        new = arguments.get("new_str") or arguments.get("file_text")
        transcript.edit(call_id, tool, as_diff(path, [(arguments.get("old_str"), new)]), [path])
    elif tool == "apply_patch":
        patch = arguments.get("input") or arguments.get("patch") or given
        transcript.patch(call_id, tool, as_text(patch))
    elif tool == "view":
        transcript.read(call_id, tool, as_text(path), [path])
    elif tool == "update_todo":
        transcript.call(call_id, tool, as_text(given), "plan")
        items = _CHECKLIST_ITEM.findall(words_in(arguments.get("todos")))
        transcript.plan((step, "pending" if mark == " " else "done") for mark, step in items)
    elif tool == "sql" and re.match(
        r"(?is)\s*(?!select)\w.*\btodos\b", as_text(arguments.get("query"))
    ):
        transcript.call(call_id, tool, as_text(given), "plan")
        transcript.session.plan_number = transcript.session.messages
    elif tool not in ("report_intent", "task_complete"):
        transcript.call(call_id, tool, as_text(given or None), _KINDS.get(tool, "call"))


def record_result(transcript: Transcript, data: dict[str, Any], shells: dict[str, str]) -> None:
    """`shells` has the call that started each command that outlived it, by shell id."""
    call_id, failed = str(data.get("toolCallId")), data.get("success") is False
    result, error = data.get("result"), data.get("error")
    text = without_recall(words_in(result.get("content") if isinstance(result, dict) else result))
    text = _HOOK_LEAD.sub("", text) if text.endswith("hooks:") else text
    text = text or words_in(error.get("message") if isinstance(error, dict) else error)
    if not (call := transcript.progress.calls.get(call_id)):
        if data.get("isUserRequested"):
            transcript.context(text)
        return
    stated = _STATUS.search(text[-_TAIL:])
    status = effects.exit_status(as_object(data.get("shellExecution")).get("exitCode"))
    status = int(stated[2]) if status is None and stated else status
    if call.kind != "command":
        if stated and (starter := shells.pop(stated[1], None)):
            transcript.result(call_id, "")
            transcript.result(starter, text, exit=status)
        else:
            transcript.result(call_id, text, failed=failed)
    elif status is None and (running := _STILL_RUNNING.search(text[-_TAIL:])):
        shells[field(running[1]) or ""] = call_id
        transcript.result(call_id, text, final=False)
    else:
        transcript.result(call_id, text, exit=status, failed=failed)
