"""Telling what a person typed from what Claude Code wrote in their place."""

import re

from onward.agents import wrappers

_NOTIFICATIONS = ("task-notification", "bash-notification", "agent-notification")
_INJECTED_TAGS = frozenset(
    {
        *("system-reminder", "local-command-caveat", "local-command-stdout"),
        *("local-command-stderr", "command-name", "command-message", "command-args"),
        *("command-contents", "bash-input", "bash-stdout", "bash-stderr", "ide_opened_file"),
        *("ide_selection", "ide_diagnostics", "teammate-message", "cross-session-message"),
        *("user-prompt-submit-hook", "session-start-hook", "post-tool-use-hook"),
        *("user-memory-input", "session_context", *_NOTIFICATIONS),
    }
)
_INJECTED_OPENING = re.compile(
    r"\s*(?:Caveat: The messages below were generated|Base directory for this skill:"
    r"|Stop hook feedback:|\[SYSTEM NOTIFICATION"
    r"|Another Claude session sent a message[^\n:]{0,60}:\s*<)"
)
# A notification is followed by a line that says where its output is.
_WHERE_OUTPUT_IS = r"[A-Z][\w ]{0,100}: (?:[A-Za-z]:|~)?[/\\][^\n]*"
# Follows a plan that the person approved, when it opens a fresh session.
_AFTER_A_PLAN = "\nIf you need specific details from before exiting plan mode"
_FEEDBACK = (
    r"(?s)(?:the following reason for the rejection|To tell you how to proceed, the user said):(.*)"
)
_ANSWER = r'(?ms)^[ \t]*(?:Answer|User notes): (.*?)(?=^[ \t]*(?:User notes: |- ")|\Z)'


def split(text: str) -> tuple[str, str]:
    """The injected part of a `user` line, and the person's words."""
    injected, rest = wrappers.unwrap(text, _INJECTED_TAGS)
    if _INJECTED_OPENING.match(rest):
        return text, ""
    parts, closings = [injected], tuple(f"</{tag}>" for tag in _NOTIFICATIONS)
    while any(each in injected for each in closings) and (line := re.match(_WHERE_OUTPUT_IS, rest)):
        injected, rest = wrappers.unwrap(rest[line.end() :], _INJECTED_TAGS)
        parts += [line[0], injected]
    if rest.startswith("Implement the following plan:"):
        plan, opening, after = rest.partition(_AFTER_A_PLAN)
        pointer, _, feedback = after.partition("\n")
        parts.append(opening + pointer)
        rest = f"{plan.rstrip()}\n{feedback}".strip()
    return "\n".join(filter(None, parts)), rest


def in_refusal(text: str) -> str:
    """What the person said in turning a tool down."""
    found = re.search(_FEEDBACK, text)
    said = found[1].partition("\n\nNote: The user's next")[0].strip() if found else ""
    if said.startswith("The user wants to clarify these questions"):
        return "\n".join(answer.strip() for answer in re.findall(_ANSWER, said))
    return said
