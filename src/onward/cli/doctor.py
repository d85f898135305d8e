from typing import TYPE_CHECKING

import click

from onward.cli import output
from onward.cli.options import open_onward, reporting

if TYPE_CHECKING:
    from onward.hosts.doctor import Diagnosis

_COLOURS = {"ok": "green", "advice": "yellow", "problem": "red"}


@click.command()
@reporting
def doctor() -> int:
    """Check the stores, logs and agents, and say how to mend them."""
    diagnosis = open_onward().doctor()
    output.report(diagnosis, _print)
    return 0 if diagnosis.ok else 1


def _print(diagnosis: "Diagnosis") -> None:
    rows: list[list[object]] = []
    for check in diagnosis.checks:
        rows.append(
            [output.styled(check.status, fg=_COLOURS[check.status]), check.name, check.detail]
        )
        if check.fix:
            rows.append(["", "", output.styled(f"Run: {check.fix}", bold=True)])
    output.table(rows)
