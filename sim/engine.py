"""What the engines have in common: builds kept by content, and runs under a time limit."""

import hashlib
import json
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from fxbss.errors import ToolError
from fxbss.sim.script import MARKS, WAVES, Script, Trace, beat_type, read_trace
from fxbss.sim.subject import Subject
from fxbss.spec.formats import lane_bits
from fxbss.support.files import cache_folder, whole_file
from fxbss.support.tools import Finished

# The bench finds a hung core by itself, so the limit is only for a simulator that has stalled.
_SPARE_SECONDS = 120
_SPARE_FACTOR = 50


class Engine(ABC):
    name: str
    # A rough cost of one cycle: a fixed part, and a part for each letter of the core's Verilog.
    cycle_seconds: float
    letter_seconds: float

    @abstractmethod
    def require(self) -> None:
        """Raise ToolError unless the tools are there."""

    @abstractmethod
    def _play(self, subject: Subject, script: Script, folder: Path, time_limit: float) -> Finished:
        """Build if need be, and leave the trace's files in `folder`."""

    def sample_seconds(self, subject: Subject) -> float:
        """An estimate at full rate. It is not measured, so that stimuli sized by it repeat."""
        cycle = self.cycle_seconds + self.letter_seconds * len(subject.verilog)
        return cycle * subject.cycles_per_sample

    def seconds(self, subject: Subject, script: Script) -> float:
        """An estimate for a script, in which pauses about double the cycles of a phase."""
        samples = sum(
            len(phase.codes) * (1 if phase.is_unhindered else 2)
            + (subject.busy_cycles + 10 * len(phase.accesses)) / subject.cycles_per_sample
            for phase in script.phases
        )
        return samples * self.sample_seconds(subject)

    def run(self, subject: Subject, script: Script, waveform: Path | None = None) -> Trace:
        spec = subject.design.spec
        time_limit = _SPARE_SECONDS + _SPARE_FACTOR * self.seconds(subject, script)
        with tempfile.TemporaryDirectory(prefix="fxbss-") as scratch:
            folder = Path(scratch)
            finished = self._play(subject, script, folder, time_limit)
            # cocotb exits with status 0 even when its test crashes.
            if not (folder / MARKS).exists():
                raise ToolError(f"the simulation did not finish:\n{finished.output[-2000:]}")
            if waveform:
                with whole_file(waveform) as draft:
                    shutil.move(folder / WAVES, draft)
            return read_trace(folder, beat_type(spec.channels, lane_bits(spec.output_bits) // 8))


def built(
    product: str, sources: Mapping[str, str], settings: Any, build: Callable[[Path], None]
) -> Path:
    """The file `product`, which `build` makes in a folder that holds `sources`, or made before."""
    key = hashlib.sha256(json.dumps([sources, settings], default=str).encode()).hexdigest()[:24]
    kept = cache_folder("simulations") / key / product
    if not kept.exists():
        # Verilator's makefiles cannot work in a folder whose path has a space.
        parent = "/tmp" if " " in tempfile.gettempdir() else None
        with tempfile.TemporaryDirectory(prefix="fxbss-", dir=parent) as scratch:
            for name, text in sources.items():
                Path(scratch, name).write_text(text, encoding="utf-8")
            build(Path(scratch))
            with whole_file(kept) as draft:
                shutil.move(Path(scratch, product), draft)
    return kept


def identity(program: Path) -> list[Any]:
    """Changes when a tool is replaced, without the cost of asking it for its version."""
    status = program.stat()
    return [program.resolve(), status.st_size, status.st_mtime_ns]
