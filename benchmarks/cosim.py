"""The speed of each engine, and a whole recording through the 512-tap folded core."""

import os
import tempfile
from unittest import mock

from benchmarks.table import against, print_table
from fxbss import Design
from fxbss.errors import ToolError
from fxbss.golden import signals
from fxbss.sim.cosim import cosimulate

PARALLEL = Design(rule="modified", channels=2)
FOLDED = Design(rule="modified", channels=2, taps=512, cycles_per_sample=1100)
RECORDING_SAMPLES = 10 * 16_000
CYCLES = {"icarus": 20_000, "verilator": 20_000, "compiled": 2_000_000}


def speech(samples):
    mixture = signals.mix(signals.speech_like(samples, 2), signals.park_20())
    return signals.to_codes(signals.scale_to_peak(mixture, -6), 16)


def checked(design, codes, engine):
    report = cosimulate(design, codes, engine=engine)
    if not report.passed or report.samples != len(codes):
        raise AssertionError(report.failure_lines())
    return report


def speeds(engines):
    for name, design, sweep in (("2×2, parallel", PARALLEL, 1), ("512 taps, folded", FOLDED, 1026)):
        rates = {}
        for engine in engines:
            try:
                report = checked(design, speech(CYCLES[engine] // sweep), engine)
            except ToolError as error:
                yield name, engine, f"not run: {error}", "", ""
                continue
            rates[engine] = report.cycles_per_second
            ratio = rates[engine] / rates["icarus"]
            target = against("≥ 100×", ratio >= 100) if engine == "compiled" else ""
            yield name, engine, f"{rates[engine]:,.0f}", f"{ratio:.1f}×", target


def whole_recording():
    codes = speech(RECORDING_SAMPLES)
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, FXBSS_CACHE=empty):
        start = sum(os.times()[:4])
        report = checked(FOLDED, codes, "compiled")
        seconds = sum(os.times()[:4]) - start
    figures = f"{report.cycles:,}", f"{report.seconds:.0f} s", f"{seconds:.0f} s"
    yield *figures, against("about 60 s", seconds <= 60)


def main(engines=tuple(CYCLES)):
    columns = ["Core", "Engine", "Cycles per CPU second", "Against Icarus", "Target"]
    print_table("Co-simulation speed", columns, speeds(engines))
    columns = ["Cycles", "Simulation", "With an empty cache: all builds and the model", "Target"]
    print_table("10 s at 16 kHz through 512 taps, in CPU time", columns, whole_recording())


if __name__ == "__main__":
    main()
