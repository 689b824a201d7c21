"""What holds for the command line as a whole."""

import json
import resource
import subprocess
import sys

import numpy as np
import pytest

from fxbss import Design

HEAVY = {"amaranth", "cocotb", "matplotlib", "numba", "numpy", "pydantic", "scipy"}
MEMORY_CAP = 3 << 30


def run(folder, *words, options=(), timeout=120):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))

    return subprocess.run(
        [sys.executable, *options, "-m", "fxbss", *words],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=timeout,
        preexec_fn=cap_memory,
        check=False,
    )


def write_design(folder, **keys):
    (folder / "core.toml").write_text(
        Design(**{"rule": "modified", "channels": 2} | keys).to_toml()
    )


@pytest.mark.parametrize(
    ("words", "allowed"),
    [
        ("--help", set()),
        ("init new.toml", {"pydantic"}),
        # numba imports SciPy to check its version.
        ("separate core.toml in.npy -o out.npy", {"numba", "numpy", "pydantic", "scipy"}),
    ],
)
def test_a_command_imports_only_what_it_uses(tmp_path, words, allowed):
    write_design(tmp_path)
    np.save(tmp_path / "in.npy", np.arange(200, dtype=np.int16).reshape(-1, 2))
    done = run(tmp_path, *words.split(), options=("-X", "importtime"))
    assert done.returncode == 0, done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert imported & HEAVY <= allowed


def test_an_oversized_design_is_refused_before_any_work(tmp_path):
    write_design(tmp_path, channels=32, taps=4096)
    done = run(tmp_path, "generate", "core.toml", "-o", "bundle", "--json")
    assert done.returncode == 2
    assert "a core holds at most" in json.loads(done.stdout)["error"]
    assert not (tmp_path / "bundle").exists()


@pytest.mark.full
@pytest.mark.parametrize(
    "keys",
    [
        {"channels": 32, "update_delay": 1024},
        {"channels": 8, "taps": 4096, "cycles_per_sample": 10**6},
    ],
    ids=["most channels in parallel", "most weights"],
)
def test_the_largest_designs_generate_within_the_caps(tmp_path, keys):
    write_design(tmp_path, **keys)
    done = run(tmp_path, "generate", "core.toml", "-o", "bundle", "--json", timeout=600)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "bundle/core.json").read_text())["channels"] == keys["channels"]
