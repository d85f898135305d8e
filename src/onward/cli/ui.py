import os
import signal
import threading

import click

from onward.api import Onward
from onward.cli import output
from onward.cli.options import open_onward, place_options, setting

_CATCH_UP_SECONDS = 0.5


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="The port. 0 picks a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--read-only", is_flag=True, help="Refuse every change.")
@click.option("--window", is_flag=True, help="Show it in a desktop window.")
@place_options
def ui(port: int | None, no_browser: bool, read_only: bool, window: bool) -> None:
    """Open the workbench, to read, search and edit in your browser."""
    from onward.web.server import Workbench
    from onward.web.visit import Site
    from onward.web.window import require as require_window

    if window:
        require_window()
    home, first = setting("home"), setting("project") or _project_to_show(open_onward())

    def opened(project: str | None) -> Onward:
        return Onward(home, project=project or first, catch_up_seconds=_CATCH_UP_SECONDS)

    with opened(None) as onward:
        shown = onward.project
    workbench = Workbench(Site(opened, read_only), port)
    click.echo(workbench.address)
    output.note(f"Showing {shown}. Ctrl-C stops it.")
    stop = threading.Event()
    threading.Thread(target=opened(None).catch_up, args=(stop,), daemon=True).start()
    try:
        if window:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python hears none in a toolkit's loop.
            workbench.run_in_a_window()
            return
        if not no_browser:
            workbench.open_a_browser()
        workbench.run()
    finally:
        stop.set()


def _project_to_show(onward: Onward) -> str | None:
    """Outside any project, the one last worked in."""
    if os.path.exists(f"{onward.root}/.git"):
        return None
    known = [each.project for each in onward.projects().items]
    return known[0] if known and onward.project not in known else None
