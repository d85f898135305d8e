import os
import signal
import sys
import threading
from importlib.util import find_spec

import click

from onward.api import Onward
from onward.base.errors import OnwardError
from onward.cli import output
from onward.cli.options import open_onward, place_options, setting

_CATCH_UP_SECONDS = 0.5


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="0 picks a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--read-only", is_flag=True, help="Refuse every change.")
@click.option("--window", is_flag=True, help="Show it in a desktop window.")
@place_options
def ui(port: int | None, no_browser: bool, read_only: bool, window: bool) -> None:
    """Read, search and tidy in the browser."""
    from onward.web.server import Workbench
    from onward.web.visit import Site

    if window:
        _require_window()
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
            threading.Thread(target=_browse, args=(workbench.address,), daemon=True).start()
        workbench.run()
    finally:
        stop.set()


def _browse(address: str) -> None:
    import webbrowser

    webbrowser.open(address)


def _project_to_show(onward: Onward) -> str | None:
    """Outside any project, the one last worked in."""
    if os.path.exists(f"{onward.root}/.git"):
        return None
    known = [each.project for each in onward.projects().items]
    return known[0] if known and onward.project not in known else None


def _require_window() -> None:
    if not find_spec("webview"):
        raise OnwardError("no_extra", "--window needs the extra `onward[window]`.")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise OnwardError("no_window", "There is no display to open a window on.")
