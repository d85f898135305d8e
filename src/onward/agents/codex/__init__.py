"""Codex CLI."""

import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from onward.agents.contract import Agent, Batch, configured_folder, walk
from onward.git.checkout import read_text

if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished
    from onward.agents.hook_events import Event
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring
    from onward.home.hook_state import HookState

# Each hook is trusted by itself, so those that an upgrade adds are skipped at first.
_TRUST_KEYS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "user_prompt_submit",
    "PostToolUse": "post_tool_use",
}


def _is_rollout(name: str) -> bool:
    return name.endswith((".jsonl", ".jsonl.zst")) or (
        name.startswith("rollout-") and name.endswith(".json")
    )


class Codex(Agent):
    name = "codex"
    label = "Codex"
    version = 3
    program = "codex"
    variables = ("CODEX_HOME",)

    def folder(self) -> str:
        return configured_folder("CODEX_HOME", "~/.codex")

    def log_folders(self) -> list[str]:
        return [os.path.join(self.folder(), part) for part in ("sessions", "archived_sessions")]

    def logs_in(self, folder: str) -> Iterator[str]:
        return walk(folder, _is_rollout, depth=4)

    def recognises(self, sample: "Sample") -> bool:
        return any(
            ("payload" in each and each.get("type") in ("session_meta", "response_item"))
            or each.get("record_type") == "state"
            or ("type" not in each and each.keys() >= {"id", "timestamp", "instructions"})
            or each.keys() >= {"session", "items"}
            for each in sample.records
        )

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.codex.reader import CodexReader, read_document
        from onward.agents.jsonl import follow

        if path.endswith(".json") and (batch := read_document(path)):
            return iter([batch])
        return follow(path, bookmark, partial(CodexReader, path))

    def running_session(self) -> str | None:
        return os.environ.get("CODEX_THREAD_ID")

    def wire(self, wiring: "Wiring") -> None:
        file = os.path.join(self.folder(), "hooks.json")
        events = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact")
        wiring.shell = os.environ.get("SHELL") or "sh"
        group = partial(wiring.hook_group, windows={"commandWindows": wiring.hook_line})
        wiring.hooks(file, events, lambda _: group())
        wiring.hooks(file, ("PostToolUse",), lambda _: group(matcher="Bash"))
        wiring.hooks(file, ("SessionEnd",), lambda _: group(timeout=3))
        wiring.server(
            os.path.join(self.folder(), "config.toml"), "mcp_servers", wiring.server_entry
        )
        wiring.skill()
        wiring.left_to_user["hooks"] = (
            "Start `codex` and trust Onward's hooks when it asks, or in /hooks."
            " Until then it skips them."
        )

    def hook_context(self, brief: str, event: "Event", state: "HookState") -> str:
        from onward.agents.codex.starts import unheard

        return unheard(brief, event, state) if brief and event.session else brief

    def finished_command(self, payload: dict[str, Any]) -> "Finished | None":
        from onward.agents.hook_commands import in_usual_form

        # Its hook gets the bare output, whatever the status was.
        return in_usual_form(payload, None)

    def distrusts_hooks(self) -> bool:
        from onward.agents.shapes import as_object

        hooks = as_object(read_text(os.path.join(self.folder(), "hooks.json"))).get("hooks")
        settings = read_text(os.path.join(self.folder(), "config.toml"))
        return any(
            "onward hook" in str(group) and f"hooks.json:{key}:{position}:" not in settings
            for event, key in _TRUST_KEYS.items()
            for position, group in enumerate(as_object(hooks).get(event) or ())
        )

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["resume", native_id]
