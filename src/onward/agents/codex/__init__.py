"""Codex CLI."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from onward.agents.contract import Agent, Batch, configured_folder, walk


def _is_rollout(name: str) -> bool:
    return name.endswith((".jsonl", ".jsonl.zst")) or (
        name.startswith("rollout-") and name.endswith(".json")
    )


class Codex(Agent):
    name = "codex"
    label = "Codex"

    def folder(self) -> str:
        return configured_folder("CODEX_HOME", "~/.codex")

    def find(self) -> Iterator[str]:
        for part in ("sessions", "archived_sessions"):
            yield from walk(os.path.join(self.folder(), part), _is_rollout, depth=3)

    def recognises(self, records: list[dict[str, Any]]) -> bool:
        return any(
            ("payload" in each and each.get("type") in ("session_meta", "response_item"))
            or each.get("record_type") == "state"
            or ("type" not in each and each.keys() >= {"id", "timestamp", "instructions"})
            or each.keys() >= {"session", "items"}
            for each in records
        )

    def read(self, path: str, bookmark: bytes | None) -> Iterator[Batch]:
        from onward.agents.codex.reader import CodexReader, read_document
        from onward.agents.jsonl import follow

        if path.endswith(".json") and (batch := read_document(path)):
            return iter([batch])
        return follow(path, bookmark, partial(CodexReader, path))

    def running_session(self) -> str | None:
        return os.environ.get("CODEX_THREAD_ID")
