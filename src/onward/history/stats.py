"""What one pass over the logs did."""

from msgspec import Struct

from onward.agents.contract import Update


class ReadStats(Struct):
    logs: int = 0
    refs: set[str] = set()
    messages: int = 0
    skipped: int = 0
    behind: int = 0
    """Changed logs that were not read to their end."""
    warnings: list[str] = []

    def count(self, ref: str, update: Update) -> None:
        if update.messages and update.session.spoken:
            self.refs.add(ref)
            self.messages += len(update.messages)

    def add(self, other: "ReadStats") -> None:
        self.logs += other.logs
        self.refs |= other.refs
        self.messages += other.messages
        self.skipped += other.skipped
        self.behind += other.behind
        self.warnings += other.warnings
