"""Kilo, which is built on OpenCode 1 and keeps the same files and plugins under its own name."""

import os
from typing import TYPE_CHECKING

from onward.agents.opencode import OpenCode

if TYPE_CHECKING:
    from onward.agents.sample import Sample


class Kilo(OpenCode):
    name = "kilo"
    label = "Kilo"
    program = "kilo"
    variables = ("XDG_DATA_HOME", "KILO_DB")

    def recognises(self, sample: "Sample") -> bool:
        """By a table that OpenCode lacks, or by its place. Kilo is asked before OpenCode."""
        is_own = (
            "kilo_board" in sample.tables
            or os.path.basename(sample.path) == "kilo.db"
            or os.path.abspath(sample.path).startswith(self._data_folder() + os.sep)
        )
        return is_own and super().recognises(sample)
