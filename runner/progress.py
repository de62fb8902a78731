"""A bar for work that can take long. It is drawn on standard error, and only if that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    if not (total and sys.stderr and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console  # It is slow to load.
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Lines for a terminal are routed above the bar; those for a file go straight there.
    is_shared = bool(sys.stdout) and sys.stdout.isatty()
    with Progress(*columns, console=Console(stderr=True, soft_wrap=True), redirect_stdout=is_shared) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)
