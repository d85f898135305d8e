"""Each host's hook payloads, in one vocabulary.

The names are shared because hosts run each other's hooks. Most hooks return before any agent's
module is loaded, so the rules that decide whether a hook has work are here too. What a session is
given, and in which form, is with each agent.
"""

import os

from onward.base.paths import drive_first

START, PROMPT, COMPACTED = "start", "prompt", "compacted"
COMMAND_END = "command_end"
TURN_END, FAILURE, COMPACTION, SESSION_END = "turn_end", "failure", "compaction", "session_end"
ECHO = "onward_echo"
"""The field of `doctor`'s payload. The hook prints it back and does nothing else."""

_EVENTS = {
    "sessionstart": START,
    **dict.fromkeys(("userpromptsubmit", "beforeagent", "beforesubmitprompt"), PROMPT),
    **dict.fromkeys(("stop", "afteragent", "interrupt"), TURN_END),
    **dict.fromkeys(("posttooluse", "posttoolusefailure", "aftertool"), COMMAND_END),
    "stopfailure": FAILURE,
    **dict.fromkeys(("precompact", "precompress"), COMPACTION),
    "sessionend": SESSION_END,
}
# Copilot's payloads do not name their event, so it is told by the first of these that is there.
_TELLING_FIELDS = {
    "toolName": COMMAND_END,
    "source": START,
    "stopReason": TURN_END,
    "trigger": COMPACTION,
    "reason": SESSION_END,
    "error": FAILURE,
    "prompt": PROMPT,
}
_VSCODE_TRANSCRIPTS = "/github.copilot-chat/transcripts/"
_RESULT_FIELDS = ("tool_response", "toolResult", "error", "error_message")
_BRIEFED_AT_A_PROMPT = ("gemini", "kilo", "kimi", "opencode", "pi")


def text_in(value: object) -> str:
    """All the strings of a value, whatever its shape."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return "\n".join(filter(None, map(text_in, parts)))
    return value if isinstance(value, str) else ""


class Event:
    def __init__(self, agent: str, payload: dict[str, object]) -> None:
        def text(*names: str) -> str:
            values = (payload.get(name) for name in names)
            return next((each for each in values if isinstance(each, str) and each), "")

        roots = payload.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots else None
        self.agent = agent
        self.payload = payload
        self.subagent = text("agent_id")
        self.name = text("hook_event_name")
        self.session = text("conversation_id", "session_id", "sessionId")
        self.transcript = drive_first(text("transcript_path", "transcriptPath"))
        self.prompt = text("prompt", "initialPrompt", "initial_prompt")
        if isinstance(blocks := payload.get("prompt"), list):
            self.prompt = text_in([each.get("text") for each in blocks if isinstance(each, dict)])
        self.folder = drive_first(text("cwd") or (root if isinstance(root, str) else os.getcwd()))
        self.source = text("source")
        self.is_resumed = self.source == "resume"
        self.kind = _EVENTS.get(self.name.lower())
        if not self.name:
            told = (kind for key, kind in _TELLING_FIELDS.items() if key in payload)
            self.kind = next(told, TURN_END if "session_id" in payload else None)
        if self.kind == START and text("source") == "compact":
            self.kind = COMPACTED
        is_routine = agent == "gemini" and self.kind == COMPACTION and text("trigger") == "auto"
        # Cursor also runs Claude Code's hooks, and has its own.
        if is_routine or (agent != "cursor" and "cursor_version" in payload):
            self.kind = None
        # VS Code runs those of Claude Code and Copilot CLI, and Copilot CLI runs VS Code's.
        is_from_vscode = _VSCODE_TRANSCRIPTS in self.transcript.replace("\\", "/").lower()
        if is_from_vscode != (agent == "vscode"):
            self.kind = None
        if is_from_vscode:
            self.transcript = ""  # Not the chat's log, but a partial copy in Copilot CLI's form.

    @property
    def ref(self) -> str:
        return f"{self.agent}:{self.session}"

    @property
    def listener(self) -> str:
        """The ref of the session that gets the reply. A subagent has a context of its own."""
        if self.subagent and self.agent == "claude":
            return f"claude:agent-{self.subagent}-{self.session[:8]}"
        return f"{self.agent}:{self.subagent or self.session}"

    @property
    def is_typed(self) -> bool:
        """Whether the prompt is a person's, and not a notice from the host."""
        from onward.agents.wrappers import is_one_block

        return bool(self.prompt.strip()) and not (
            self.source == "system" or is_one_block(self.prompt)
        )

    @property
    def result(self) -> str:
        """All that is said of how a tool's call went."""
        return text_in([self.payload.get(name) for name in _RESULT_FIELDS])

    @property
    def waits_for_a_prompt(self) -> bool:
        """Whether the host has no better moment for a brief than its first prompt."""
        return self.agent in _BRIEFED_AT_A_PROMPT
