from typing import TYPE_CHECKING

import click

from onward.cli import output
from onward.cli.options import open_onward, reporting, yes_option
from onward.cli.progress import working

if TYPE_CHECKING:
    from onward.setup.doctor import Diagnosis

_COLOURS = {"ok": "green", "fixed": "green", "advice": "yellow", "problem": "red"}


@click.command()
@click.option("--secrets", is_flag=True, help="Look for unmasked secrets in everything stored.")
@click.option(
    "--fix", is_flag=True, help="Rebuild the indexes. With --secrets, mask what is found."
)
@yes_option
@reporting
def doctor(**options: bool) -> int:
    """Check the home, the logs and the agents, and say how to fix any problem."""
    diagnosis = working("Checking")(open_onward().doctor)(**options)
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
    output.section(
        "Secrets",
        ([output.ref(each.ref), ", ".join(each.rules)] for each in diagnosis.secrets or ()),
    )
