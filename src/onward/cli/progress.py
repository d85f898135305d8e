"""Progress, which is drawn on stderr and only on a terminal."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from onward.base.progress import listener
from onward.cli import output
from onward.history.ingest import Progress

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 0.3


def _bar(*columns: Any) -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    return Progress(
        "{task.description}",
        BarColumn(),
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def progress_bar(title: str, of_bytes: bool = True) -> Iterator[Progress | None]:
    """For a method that takes a `progress` callback."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress

    amount = progress.DownloadColumn() if of_bytes else progress.MofNCompleteColumn()
    with _bar(amount, progress.TimeRemainingColumn()) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def working(title: str) -> Iterator[None]:
    """Show the time taken, and the count of any tracked loop. Quick work shows nothing."""
    if not sys.stderr.isatty():
        yield
        return
    step: tuple[str, int, int | None] = (title, 0, None)
    ended = threading.Event()

    def hear(name: str, done: int, total: int | None) -> None:
        nonlocal step
        step = (title, 0, None) if done == total else (name, done, total)

    def draw() -> None:
        if ended.wait(_QUIET_SECONDS):
            return
        from rich.progress import TimeElapsedColumn

        with _bar("{task.fields[count]}", TimeElapsedColumn()) as bar:
            bar.add_task(title, total=None, count="")
            task = bar.tasks[0]
            while not ended.wait(0.1):
                task.description, done, total = step
                task.completed, task.total = done, total
                task.fields["count"] = f"{done:,}/{total:,}" if total else f"{done or ''}"

    drawing = threading.Thread(target=draw, daemon=True)
    token = listener.set(hear)
    drawing.start()
    try:
        yield
    finally:
        listener.reset(token)
        ended.set()
        drawing.join()


@contextmanager
def working_in_lines(title: str) -> Iterator[None]:
    """For work in which git may ask for a password, since a bar would draw over the question."""
    if not sys.stderr.isatty():
        yield
        return
    told: dict[str, int] = {}

    def hear(name: str, done: int, total: int | None) -> None:
        tenth = 10 * done // total if total and total >= 20 else 0
        if told.get(name) != tenth:
            told[name] = tenth
            output.note(f"{name}: {done:,} of {total:,}" if tenth else f"{name}...")

    output.note(f"{title}...")
    token = listener.set(hear)
    try:
        yield
    finally:
        listener.reset(token)
