"""Commands left running in the background, whose status comes in a later message."""

import re

from onward.agents.transcript import OpenCall, Transcript
from onward.agents.wrappers import tagged

Tasks = dict[str, OpenCall]
"""By the id that Claude Code gave each."""
_KEPT = 50
_NOTICE = r"(?s)<(?:task|bash)-notification>(.{0,4000}?)</(?:task|bash)-notification>"


def task_started(text: str) -> str | None:
    """A subagent's log has only the text to say so."""
    named = re.match(r"Command .{0,100}background.{0,30}? ID: ([\w-]{1,40})", text)
    return named[1] if named else None


def note_start(tasks: Tasks, call: OpenCall, text: str, logged_id: object) -> None:
    if task := logged_id or task_started(text):
        tasks[str(task)[:40]] = call
        if len(tasks) > _KEPT:
            del tasks[next(iter(tasks))]


def record_notices(transcript: Transcript, tasks: Tasks, text: str) -> None:
    for notice in re.findall(_NOTICE, text) if tasks else ():
        task = tagged(notice, "task-id") or tagged(notice, "shell-id") or ""
        status = re.search(r"exit code (\d{1,9})\)?\.?$", tagged(notice, "summary") or "")
        if status or tagged(notice, "status") in ("killed", "stopped"):
            _end(transcript, tasks, task, "", int(status[1]) if status else None)


def record_output(transcript: Transcript, tasks: Tasks, text: str) -> bool:
    """Whether this result of a look at a task is its last output, and so the command's own."""
    head, _, output = text.partition("<output>")
    status = tagged(head, "exit_code") or ""
    if not (head.startswith("<retrieval_status>") and re.fullmatch(r"\d{1,9}", status)):
        return False
    output = output.rstrip().removesuffix("</output>")
    return _end(transcript, tasks, tagged(head, "task_id") or "", output, int(status))


def _end(transcript: Transcript, tasks: Tasks, task: str, output: str, exit: int | None) -> bool:
    if call := tasks.get(task):
        transcript.progress.calls[task] = call
        transcript.result(task, output, exit=exit, state="stopped" if exit is None else None)
    return call is not None
