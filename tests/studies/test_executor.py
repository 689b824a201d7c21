import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from fxbss.errors import InputError, ToolError
from fxbss.studies import executor as module
from fxbss.studies.executor import map_jobs, open_executor

# No `if __name__` guard, as in a user's quick script.
SCRIPT = """
import subprocess, sys
from fxbss.studies.executor import map_jobs, open_executor

def job(number):
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    print("started", flush=True)
    child.wait()

try:
    with open_executor(jobs=2) as executor:
        map_jobs(executor, job, range(20))
except KeyboardInterrupt:
    sys.exit(130)
"""


def test_a_cluster_gives_the_local_results_in_order():
    def job(seed):
        time.sleep(0.05 * (seed == 0))
        return np.random.default_rng(seed).normal(size=100).sum()

    expected = [job(seed) for seed in range(6)]
    with open_executor(jobs=2) as executor:
        assert map_jobs(executor, job, range(6), "Adding") == expected
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        open_executor(cluster.scheduler_address) as executor,
    ):
        assert map_jobs(executor, job, range(6)) == expected
        workers = set(map_jobs(executor, lambda _: os.getpid(), range(4)))
    assert os.getpid() not in workers


def test_workers_have_one_blas_thread_and_their_errors_arrive():
    with open_executor(jobs=1) as executor:
        assert executor.submit(os.getenv, "OPENBLAS_NUM_THREADS").result() == "1"
        worker = executor.submit(os.getpid).result()
        with pytest.raises(ValueError, match="seven"):
            map_jobs(executor, int, ["1", "seven"])
    assert not psutil.pid_exists(worker)


def test_a_dead_worker_is_a_plain_error():
    with pytest.raises(ToolError, match="worker process died"), open_executor(jobs=1) as executor:
        map_jobs(executor, os._exit, [1])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing_running(tmp_path, stop):
    (tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        script.stdout.readline(), script.stdout.readline()
        family = psutil.Process(script.pid).children(recursive=True)
        assert sum(process.name() == "sleep" for process in family) == 2
        os.killpg(script.pid, stop)
        # The pipes close only when every process that inherited them has ended.
        _, errors = script.communicate(timeout=60)
    assert "Traceback" not in errors
    if stop == signal.SIGINT:
        assert (script.returncode, errors) == (130, "")


def test_bad_options_are_refused(monkeypatch):
    monkeypatch.setattr(module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(InputError, match="cannot reach"), open_executor(address):
            pass
        with pytest.raises(InputError, match="--jobs"), open_executor(address, jobs=2):
            pass
    with pytest.raises(InputError, match="at least 1"), open_executor(jobs=0):
        pass
