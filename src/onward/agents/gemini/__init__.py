"""Gemini CLI."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from onward.agents.contract import Agent, Batch, configured_folder, walk

if TYPE_CHECKING:
    from onward.agents.hook_commands import Finished
    from onward.agents.sample import Sample
    from onward.agents.wiring import Wiring

# A session saved as one object may be too long to sample whole.
_OPENING = rb'\s*\{\s*"sessionId": *"[^"]*",\s*"projectHash":'


def _is_chat(name: str) -> bool:
    return name.endswith((".json", ".jsonl"))


def _is_session(name: str) -> bool:
    return name.startswith("session-") and _is_chat(name)


class Gemini(Agent):
    name = "gemini"
    version = 3
    label = "Gemini CLI"
    program = "gemini"
    variables = ("GEMINI_CLI_HOME",)

    def folder(self) -> str:
        return os.path.join(configured_folder("GEMINI_CLI_HOME", "~"), ".gemini")

    def log_folders(self) -> list[str]:
        # In the macOS sandbox it may write only below the cache folder.
        homes = {configured_folder("GEMINI_CLI_HOME", "~"), os.path.expanduser("~")}
        sandboxed = sorted(os.path.join(home, ".cache", ".gemini", "tmp") for home in homes)
        return [os.path.join(self.folder(), "tmp"), *filter(os.path.isdir, sandboxed)]

    def logs_in(self, folder: str) -> Iterator[str]:
        yield from walk(os.path.join(folder, "chats"), _is_session, depth=0)
        for entry in walk(folder, lambda name: True, depth=0):
            if _is_session(os.path.basename(entry)):
                yield entry
            else:
                yield from walk(os.path.join(entry, "chats"), _is_chat, depth=1)

    def hint_for(self, folder: str) -> str:
        from onward.agents.gemini.folders import project_hash

        return project_hash(folder)

    def recognises(self, sample: "Sample") -> bool:
        return bool(re.match(_OPENING, sample.head)) or any(
            each.get("type") == "gemini"
            or (
                "type" not in each
                and "sessionId" in each
                and each.keys() & {"projectHash", "startTime"}
            )
            for each in sample.records
        )

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.gemini.reader import read_session

        return read_session(path, bookmark)

    def running_session(self) -> str | None:
        return os.environ.get("GEMINI_SESSION_ID")

    def retention(self) -> str | None:
        from onward.agents.shapes import as_object
        from onward.git.checkout import read_text

        text = read_text(os.path.join(self.folder(), "settings.json"))
        # The file may have comments, so only this setting is parsed.
        found = re.search(r'(?m)^(?![ \t]*//).*"sessionRetention"\s*:\s*(\{[^{}]*\})', text)
        setting = as_object(
            re.sub(r"(?s)//[^\n]*|/\*.*?(?:\*/|\Z)", "", found[1]) if found else None
        )
        if setting.get("enabled") is False:
            return None
        age = re.sub(r"(?<=\d)d$", " days", str(setting.get("maxAge", "30d")))
        return f"deletes logs after {age} (general.sessionRetention)"

    def wire(self, wiring: "Wiring") -> None:
        settings = os.path.join(self.folder(), "settings.json")
        wiring.shell = "bash"
        group = wiring.hook_group(timeout=10_000)
        # Not SessionStart: resuming a headless session would lose the prompt that it is joined to.
        wiring.hooks(settings, ("BeforeAgent", "AfterAgent", "SessionEnd"), lambda _: group)
        # With the trigger "auto", this one fires before every request.
        wiring.hooks(settings, ("PreCompress",), lambda _: {"matcher": "manual", **group})
        wiring.hooks(settings, ("AfterTool",), lambda _: {"matcher": "run_shell_command", **group})
        wiring.server(settings, "mcpServers", wiring.server_entry)
        wiring.skill()
        wiring.left_to_user["hooks"] = "Trust your project's folder: elsewhere it runs no hooks."

    def finished_command(self, payload: dict[str, Any]) -> "Finished | None":
        from onward.agents.gemini.results import command_outcome, unwrapped
        from onward.agents.hook_commands import Finished, command_in
        from onward.agents.hook_events import text_in

        response = payload.get("tool_response")
        if payload.get("tool_name") != "run_shell_command" or not isinstance(response, dict):
            return None
        text = unwrapped(text_in(response.get("llmContent"))).rstrip()
        output, status = command_outcome(text, bool(response.get("error")))
        command = command_in(payload.get("tool_input"))
        return None if status is None else Finished(command, output, status)

    def start_arguments(self, prompt: str) -> list[str]:
        return ["-i", prompt]

    def resume_arguments(self, native_id: str) -> list[str]:
        return ["--resume", native_id]
