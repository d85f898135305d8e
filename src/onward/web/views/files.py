"""The project's files, and a file's lines beside the sessions that wrote them."""

from collections import Counter
from collections.abc import Iterator

from markupsafe import Markup
from starlette.responses import Response

from onward.base import paths
from onward.base.errors import OnwardError
from onward.provenance.lines import FileLines, LineRun
from onward.web import markup
from onward.web.visit import Visit

_ENTRIES_SHOWN = 200
_SESSIONS_SHOWN = 50


def show(visit: Visit) -> Response:
    name = visit.ref.rstrip("/")
    if paths.is_absolute(name) or ".." in name.replace("\\", "/").split("/") or "\0" in name:
        raise OnwardError("not_found", "That is not a file of this project.")
    folder = f"{name}/" if name else ""
    below = [it.removeprefix(folder) for it in visit.onward.files() if it.startswith(folder)]
    return _listing(visit, folder, below) if below or not name else _file(visit, name)


def _listing(visit: Visit, folder: str, below: list[str]) -> Response:
    """A folder's entries, each with the number of files in it if it is a folder too."""
    entries: list[tuple[str, int]]
    if words := (visit.get("q") or "").casefold().split():
        entries = [(it, 0) for it in below if all(word in it.casefold() for word in words)]
    else:
        entries = sorted(Counter(it.partition("/")[0] for it in below if "/" in it).items())
        entries += [(it, 0) for it in below if "/" not in it]
    start = visit.number("from") or 0
    end = start + _ENTRIES_SHOWN
    more = end if len(entries) > end else None
    return visit.page("files", folder=folder, entries=entries[start:end], more=more)


def _coloured(file: FileLines) -> Iterator[tuple[LineRun, list[Markup]]]:
    """All at once, since a string or a comment may span several runs."""
    texts = [line for run in file.runs for line in run.lines]
    language = file.path.rpartition("/")[2].rpartition(".")[2]
    lines = markup.highlighted("\n".join(texts), "" if language == "diff" else language).split("\n")
    if len(lines) != len(texts):
        lines = [markup.highlighted(text, "") for text in texts]
    return ((run, lines[run.first - 1 : run.last]) for run in file.runs)


def _file(visit: Visit, name: str) -> Response:
    onward = visit.onward
    path = paths.normal(name, onward.root or None)
    # With the slash, no name is taken for a line or a commit.
    history = onward.explain(f"{path}/", limit=_SESSIONS_SHOWN)
    try:
        file = onward.attribute_lines(path)
    except OnwardError as error:
        if error.code != "not_found":
            problem = error.message
        elif history.items:
            problem = "This file is not in the project's folder now, so it has no lines to show."
        else:
            raise OnwardError("not_found", f"This project has no file {name}.") from None
        return visit.page("file", name=name, history=history, runs=[], note=problem)
    note = file.note if file.runs else "This file is empty."
    return visit.page("file", name=name, history=history, runs=list(_coloured(file)), note=note)
