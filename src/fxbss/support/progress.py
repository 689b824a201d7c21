"""Telling the user what a wait is for. All of it goes to standard error."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 1.0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def waiting(activity: str) -> Iterator[None]:
    """Name `activity` if the block turns out to take a noticeable time."""
    timer = threading.Timer(PATIENCE_SECONDS, say, [f"{activity} ..."])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def progress(activity: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar on a terminal; a log gets one line instead."""
    if not sys.stderr.isatty():
        with waiting(activity):
            yield lambda amount: None
        return

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(activity, total=total)
        yield lambda amount: bar.advance(task, amount)
