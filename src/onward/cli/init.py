from typing import TYPE_CHECKING

import click

from onward.cli import output
from onward.cli.options import open_onward, reporting, setting, yes_option
from onward.home.location import named_home

if TYPE_CHECKING:
    from onward.portable.local_home import Initialised


@click.command()
@click.argument("path", required=False, type=click.Path())
@click.option("--local", is_flag=True, help="Keep the project's data inside its folder.")
@yes_option
@reporting
def init(path: str | None, local: bool) -> None:
    """Register a folder as a project.

    You need this only outside git. Work in the folder's subfolders then counts as one project.
    """

    def as_text(done: "Initialised") -> None:
        output.facts(Project=done.project, Folder=done.root, Home=done.home)
        if done.copied:
            output.note(
                "What the default home held of this project was copied, and is still there too."
            )

    output.report(open_onward().init(path, local=local), as_text)
    if local and named_home(setting("home")):
        output.warn(["--home and ONWARD_HOME come before a local home, so it is unused while set."])
