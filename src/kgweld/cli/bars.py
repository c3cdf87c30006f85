"""Progress bars on stderr."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskID,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from kgweld.progress import Listener, listening


class Bars(Listener):
    """A bar for each piece of work under way, indented under the piece that it is part of."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.open: list[tuple[str, TaskID]] = []

    def start(self, name: str, total: int | None) -> None:
        self.open.append((name, self.progress.add_task("  " * len(self.open) + name, total=total, remark="")))

    def advance(self, name: str) -> None:
        self.progress.advance(dict(self.open)[name])

    def remark(self, text: str) -> None:
        if self.open:
            self.progress.update(self.open[-1][1], remark=text)

    def finish(self, name: str) -> None:
        task = dict(self.open)[name]
        self.open.remove((name, task))
        if self.open:
            self.progress.remove_task(task)
        else:
            self.progress.update(task, total=1, completed=1)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Draw bars while the block runs, if a person is watching."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield
        return
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[remark]}", markup=False),
    )
    progress = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=8
    )
    with progress, listening(Bars(progress)):
        yield
