"""What a user waits for at the command line, on small and large inputs."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.table import against, print_table
from fxbss import Design
from fxbss.golden import signals

RATE_HZ = 16_000
PAIR = Design(name="core", rule="modified", channels=2)
# A child starts with its parent's peak memory, so a small process does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Workspace:
    def __init__(self, folder):
        self.folder = folder

    def record(self, channels, seconds):
        """Ten seconds of a mixture, over and over."""
        sources = signals.laplace(10 * RATE_HZ, channels, seed=channels)
        mixed = signals.mix(sources, signals.well_conditioned_matrix(channels))
        codes = signals.to_codes(signals.scale_to_peak(mixed, -6), 16).astype(np.int16)
        with soundfile.SoundFile(self.folder / "in.wav", "w", RATE_HZ, channels) as file:
            for _ in range(seconds // 10):
                file.write(codes)

    def once(self, design, words, kernels="kernels"):
        """Seconds on the clock, and the largest process's megabytes."""
        (self.folder / "core.toml").write_text(design.to_toml())
        # pip stores Python's bytecode, and some other installers do not.
        caches = {"NUMBA_CACHE_DIR": kernels, "PYTHONPYCACHEPREFIX": "bytecode"}
        settings = {name: str(self.folder / place) for name, place in caches.items()}
        done = subprocess.run(
            [sys.executable, "-S", "-c", MEASURE, sys.executable, "-m", "fxbss", *words.split()],
            cwd=self.folder,
            env=os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""},
            capture_output=True,
            check=True,
        )
        seconds, kilobytes = map(float, done.stdout.split())
        return seconds, kilobytes / 1024

    def warm(self, design, words, runs=2):
        return min(self.once(design, words) for _ in range(runs))


def row(label, measured, *, seconds=None, megabytes=None):
    target = ""
    if seconds:
        target = against(f"≤ {seconds} s", measured[0] <= seconds)
    if megabytes:
        target = against(f"≤ {megabytes} MB", measured[1] <= megabytes)
    return label, f"{measured[0]:.2f}", f"{measured[1]:.0f}", target


def separating(space):
    words = "separate core.toml in.wav -o out.wav"
    yield row("`--help`", space.warm(PAIR, "--help", 4), seconds=0.3)
    space.record(2, 10)
    space.once(PAIR, words, kernels="discarded")
    yield row("`separate`, 10 s, first use", space.once(PAIR, words))
    yield row("The same, first use of another rule", space.once(PAIR.replace(rule="nga"), words))
    yield row("`separate`, 10 s", space.warm(PAIR, words, 3), seconds=1.5)
    yield row("`separate`, 10 s, 4,096 taps", space.warm(PAIR.replace(taps=4096), words))
    yield row("`compare`, 10 s", space.warm(PAIR, "compare core.toml in.wav -o report"))
    yield row("`cosim`, standard stimuli on Icarus", space.once(PAIR, "cosim core.toml"))
    space.record(32, 10)
    yield row("`separate`, 10 s, 32 channels", space.warm(PAIR.replace(channels=32), words))
    for minutes in (6, 60):
        space.record(8, 60 * minutes)
        measured = space.warm(PAIR.replace(channels=8), words, 2 if minutes < 60 else 1)
        yield row(f"`separate`, {minutes} minutes, 8 channels", measured, megabytes=500)


def generating(space):
    words = "generate core.toml -o bundle"
    yield row("`generate`, 2×2", space.warm(PAIR, words, 3), seconds=3)
    for channels in (3, 8, 30):
        measured = space.once(PAIR.replace(channels=channels), words)
        yield row(f"`generate`, {channels}×{channels}, parallel", measured)
    for taps in (400, 4000):
        folded = PAIR.replace(taps=taps, cycles_per_sample=10_000)
        yield row(f"`generate`, {taps:,} taps, folded", space.once(folded, words))


def main():
    with tempfile.TemporaryDirectory() as folder:
        space = Workspace(Path(folder))
        rows = (each for group in (separating, generating) for each in group(space))
        print_table("Commands", ["Command", "Seconds", "MB", "Target"], rows)


if __name__ == "__main__":
    main()
