"""Co-simulation: a design's Verilog against its golden model, bit for bit."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fxbss.errors import InputError
from fxbss.golden.model import Model
from fxbss.sim import stimuli
from fxbss.sim.comparison import Comparison, compare
from fxbss.sim.engine import Engine
from fxbss.sim.engines import ENGINES, find_engine
from fxbss.sim.script import Script, Trace
from fxbss.sim.subject import Subject
from fxbss.spec.design import Design
from fxbss.support.files import cache_folder
from fxbss.support.progress import say, waiting

DEFAULT_SECONDS = 10.0
MOST_SAMPLES = 10_000_000
# A run that is expected to take longer than this is announced, with the faster way.
_LONG_SECONDS = 30.0
_WAVEFORM_CYCLES = 2000


@dataclass(kw_only=True)
class Report(Comparison):
    """`seconds` is the simulator's CPU time, without the build.

    `timing_corners` are (how many were hit, how many there are), over the cycles that a sample
    spends in the core.
    """

    design: str
    engine: str
    netlist: bool
    seed: int
    cycles: int
    seconds: float
    timing_corners: dict[str, tuple[int, int]]
    notes: list[str] = field(default_factory=list)
    waveform: Path | None = None

    @property
    def passed(self) -> bool:
        return self.mismatches == 0

    @property
    def cycles_per_second(self) -> float:
        return self.cycles / self.seconds

    def figures(self) -> dict[str, Any]:
        return asdict(self) | {"passed": self.passed, "cycles_per_second": self.cycles_per_second}

    def failure_lines(self) -> list[str]:
        return [*map(str, self.first), f"Waveform: {self.waveform}"]


def cosimulate(
    design: Design,
    codes: ArrayLike | None = None,
    *,
    engine: str | None = None,
    netlist: bool = False,
    seed: int = 0,
    samples: int | None = None,
    waveform: Path | None = None,
) -> Report:
    """Check the recording `codes`, shaped (samples, channels), or else the standard stimuli.

    `samples` shortens a recording, or sets the length of the stimuli. After a mismatch, the cycles
    that led to it are written to `waveform`, by default in the cache.
    """
    simulator, notes = find_engine(engine)
    if codes is None:
        check_samples(samples)
    else:
        codes = _recording(design, codes, samples, notes)
    subject = Subject.emitted(design)
    if netlist:
        subject = subject.synthesised()
    if codes is None and samples is None:
        notes += _shortfall(subject, simulator)
    for note in notes:
        say(f"Note: {note}")
    report = verify(subject, simulator, codes, seed=seed, samples=samples, waveform=waveform)
    return replace(report, notes=notes)


def verify(
    subject: Subject,
    engine: Engine,
    codes: NDArray[np.int32] | None = None,
    *,
    seed: int = 0,
    samples: int | None = None,
    waveform: Path | None = None,
) -> Report:
    """`cosimulate` for Verilog that is already made, and perhaps altered."""
    if codes is None:
        script = stimuli.standard(subject, samples or default_samples(subject, engine), seed)
    else:
        script = stimuli.recording(subject, codes, seed)
    with waiting(_announcement(subject, script, engine)):
        trace = engine.run(subject, script)
    with waiting("Comparing with the model"):
        comparison = compare(subject, script, trace)
    report = Report(
        **vars(comparison),
        design=subject.design.name,
        engine=engine.name,
        netlist=bool(subject.cells),
        seed=seed,
        cycles=trace.cycles,
        seconds=trace.seconds,
        timing_corners=_timing_corners(subject, script, trace),
    )
    if report.first:
        with waiting("Simulating again to record the mismatch"):
            report.waveform = _record(subject, script, engine, report.first[0].cycle, waveform)
    return report


def check_samples(samples: int | None) -> None:
    if samples is not None and not 1 <= samples <= MOST_SAMPLES:
        raise InputError(f"the stimuli can have 1 to {MOST_SAMPLES:,} samples, not {samples:,}")


def default_samples(subject: Subject, engine: Engine, seconds: float = DEFAULT_SECONDS) -> int:
    """As many as the design needs, as far as the engine gets in about so many seconds."""
    affordable = int(seconds / (2 * engine.sample_seconds(subject)))
    if affordable < (thorough := stimuli.thorough_samples(subject)):
        return max(affordable, stimuli.fewest_samples(subject))
    return thorough + min(affordable // 50, stimuli.gate_walk_samples(subject))


def _shortfall(subject: Subject, engine: Engine) -> list[str]:
    samples = default_samples(subject, engine)
    if samples >= (thorough := stimuli.thorough_samples(subject)):
        return []
    way = f"--samples {thorough}" + ("" if engine.name == "compiled" else " --engine compiled")
    return [f"the stimuli are kept to {samples:,} samples for speed; slow corners need {way}"]


def _recording(
    design: Design, codes: ArrayLike, samples: int | None, notes: list[str]
) -> NDArray[np.int32]:
    whole = np.asarray(codes)
    if not whole.size or (samples is not None and samples < 1):
        raise InputError("there are no samples to compare")
    # The model refuses a wrong shape, and codes that no converter could have made.
    extremes = np.stack([whole.min(axis=0), whole.max(axis=0)]) if whole.ndim == 2 else whole
    Model(design, instrumented=True).process(extremes)
    if samples and samples < len(whole):
        notes.append(f"only the first {samples:,} of {len(whole):,} samples are checked")
    return whole[:samples].astype(np.int32, copy=False)


def _announcement(subject: Subject, script: Script, engine: Engine) -> str:
    samples = sum(len(phase.codes) for phase in script.phases)
    activity = f"Simulating {samples:,} samples with the {engine.name} engine"
    if (seconds := engine.seconds(subject, script)) > _LONG_SECONDS:
        activity += f", which takes roughly {_duration(seconds)}"
        if engine.name != "compiled":
            faster = ENGINES["compiled"].seconds(subject, script) + 10
            activity += f"; --engine compiled takes roughly {_duration(faster)}"
    return activity


def _duration(seconds: float) -> str:
    if seconds > 7200:
        return f"{seconds / 3600:.0f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds > 120 else f"{round(seconds, -1):.0f} seconds"


def _timing_corners(subject: Subject, script: Script, trace: Trace) -> dict[str, tuple[int, int]]:
    played = zip(script.phases, trace.phases, strict=False)
    cuts = [seen.cycle - seen.taken_at - 1 for phase, seen in played if phase.cut is not None]
    waits = np.concatenate([np.unique(seen.beats["flags"] >> 1) for seen in trace.phases])
    phases, lengths = range(subject.busy_cycles + 1), range(1, subject.busy_cycles + 1)
    return {
        "reset phases": (len(set(cuts) & set(phases)), len(phases)),
        "stall lengths": (len(set(waits.tolist()) & set(lengths)), len(lengths)),
    }


def _record(
    subject: Subject, script: Script, engine: Engine, cycle: int, waveform: Path | None
) -> Path:
    if waveform is None:
        key = hashlib.sha256(f"{subject.verilog}{engine.name}{cycle}".encode()).hexdigest()[:8]
        waveform = cache_folder("waveforms") / f"{subject.design.name}-{key}.vcd"
    before = _WAVEFORM_CYCLES + 4 * subject.busy_cycles
    window = replace(script, waves_from=max(cycle - before, 0), stop_at=cycle + 8)
    engine.run(subject, window, waveform)
    return waveform
