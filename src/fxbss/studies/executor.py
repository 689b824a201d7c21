"""Running independent jobs on this machine's cores or on a Dask cluster, with the same results."""

import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager, suppress
from typing import TypeVar

import click

from fxbss.errors import InputError, ToolError
from fxbss.support.progress import progress, waiting
from fxbss.support.tools import processors

Job = TypeVar("Job")
Result = TypeVar("Result")
Command = TypeVar("Command", bound=Callable[..., object])

CONNECT_SECONDS = 10.0
_WATCH_SECONDS = 0.2
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def executor_options(command: Command) -> Command:
    """Give a click command the `scheduler` and `jobs` arguments of `open_executor`."""
    scheduler = click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler, not on this machine."
    )
    jobs = click.option(
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Local worker processes.  [default: one per core]",
    )
    return scheduler(jobs(command))


@contextmanager
def open_executor(scheduler: str | None = None, jobs: int | None = None) -> Iterator[Executor]:
    """Yield `jobs` local worker processes (default: one per core), or a Dask scheduler's workers.

    Leaving the block abandons unfinished jobs, and ends local workers and what they started.
    """
    if jobs is not None and scheduler is not None:
        raise InputError("--jobs counts local workers, so it cannot be given with --scheduler")
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    with _local(jobs or processors()) if scheduler is None else _cluster(scheduler) as executor:
        yield executor


def map_jobs(
    executor: Executor,
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    activity: str | None = None,
) -> list[Result]:
    """The result of each job, in the order of the jobs. The first failure is raised at once.

    `activity` labels a progress bar; leave it out where the caller shows its own.
    """
    futures = [executor.submit(function, job) for job in jobs]
    if activity is None:
        for future in as_completed(futures):
            future.result()
    else:
        with progress(activity, len(futures)) as advance:
            for future in as_completed(futures):
                future.result()
                advance(1)
    return [future.result() for future in futures]


@contextmanager
def _local(workers: int) -> Iterator[Executor]:
    # Unlike multiprocessing, loky neither forks threads nor runs the user's script again.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    # loky renews a worker that has grown, between jobs. That is harmless, and no news to the user.
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
    # A killed worker cannot remove its temporary files, so it gets a folder that we remove.
    with tempfile.TemporaryDirectory(prefix="fxbss-", ignore_cleanup_errors=True) as scratch:
        pool = ProcessPoolExecutor(
            workers,
            initializer=_obey_parent,
            initargs=(os.getpid(),),
            env={**_ONE_THREAD, "TMPDIR": scratch},
        )
        try:
            with _interrupts_ignored():
                pool.submit(int)  # Starts the workers, which inherit the deafness to Ctrl-C.
            yield pool
        except BrokenProcessPool as error:
            raise ToolError(
                "a worker process died; if memory ran out, try fewer with --jobs"
            ) from error
        finally:
            with _interrupts_ignored():
                pool.shutdown(kill_workers=True)


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _obey_parent(parent: int) -> None:
    """Leave signals to the parent, which ends the whole tree, and end it ourselves if it dies."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    import psutil

    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    worker = psutil.Process()
    for process in (*worker.children(recursive=True), worker):
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ToolError(
            "--scheduler needs Dask; install it with: pip install 'fxbss[cluster]'"
        ) from None

    try:
        with waiting(f"Connecting to the Dask scheduler at {address}"):
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    with client:
        with waiting(f"Waiting for a worker to join {address}"):
            client.wait_for_workers(1)
        executor = client.get_executor(pure=False)
        try:
            yield executor
        except KilledWorker as error:
            raise ToolError(f"a job kept killing the workers of {address}") from error
        finally:
            executor.shutdown(wait=False)
