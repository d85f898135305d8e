"""What became of a command, told from the answer that the agent got."""

import re

from onward.agents.contract import RunState

_HEAD = 400
_REFUSED = (
    r"(?i)the user doesn't want|user (?:rejected|denied|declined|cancelled|did not allow)"
    r"|(?:rejected|denied|declined) (?:by (?:the )?user|this operation)"
)
_FORBIDDEN = r"(?i)requires? approval|\bblocked\b|permission .*(?:has been|was) denied|by policy"
_DENIED = r"(?i)sandbox ?\(?denied|(?:failed in|denied by|blocked by) (?:the )?sandbox"
_STOPPED = r"aborted(?: by user|$)"
_BACKGROUND = r"Command (?:running in |was manually |.{0,80}moved to (?:the )?)background"


def state_of(text: str, exit: int | None, failed: bool, final: bool) -> RunState:
    if exit == 0:
        return "exited"
    head = text[:_HEAD].strip()
    if (exit or failed) and (re.search(_DENIED, head) or "<sandbox_violations>" in text):
        return "denied"
    if exit is not None:
        return "exited"
    if failed and re.search(_REFUSED, head):
        return "refused"
    if failed:
        return "denied" if re.search(_FORBIDDEN, head) else "stopped"
    if re.match(_STOPPED, head):
        return "stopped"
    return "running" if not final or re.match(_BACKGROUND, head) else "not_logged"
