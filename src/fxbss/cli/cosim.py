"""`fxbss cosim`: check a design's Verilog against its golden model."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fxbss.cli.common import EXISTING_FILE, NEW_FILE, design_argument, finish, json_option
from fxbss.cli.recording_options import open_inputs, recording_options
from fxbss.errors import InputError
from fxbss.recordings.selection import Selection

if TYPE_CHECKING:
    from fxbss.sim.cosim import Report

ENGINE = click.Choice(["icarus", "verilator", "compiled"])
seed_option = click.option(
    "--seed", metavar="N", type=click.IntRange(min=0), default=0, help="Seeds all that is random."
)


@click.command("cosim")
@design_argument
@click.argument("inputs", metavar="[INPUT...]", nargs=-1, type=EXISTING_FILE)
@click.option("--engine", type=ENGINE, help="[default: icarus, or compiled if it is missing]")
@click.option("--netlist", is_flag=True, help="Check the synthesised iCE40 netlist, at its ports.")
@seed_option
@click.option(
    "--samples",
    metavar="N",
    type=click.IntRange(min=1),
    help="The length of the stimuli, or how much of INPUT to check.  [default: all of INPUT]",
)
@click.option("--waveform", type=NEW_FILE, help="The .vcd file to write if there is a mismatch.")
@recording_options
@json_option
def command(
    design_file: Path,
    inputs: tuple[Path, ...],
    engine: str | None,
    netlist: bool,
    seed: int,
    samples: int | None,
    waveform: Path | None,
    selection: Selection,
    as_json: bool,
) -> None:
    """Check the emitted Verilog against the golden model, bit for bit.

    Without INPUT, seeded stimuli aim at the corners of the arithmetic and of the buses.
    """
    from fxbss.sim.cosim import cosimulate
    from fxbss.spec.design import Design

    if waveform and waveform.suffix != ".vcd":
        raise InputError(f"a waveform is a .vcd file, not {waveform}")
    if not inputs and selection != Selection():
        raise InputError("the options for reading a recording need an INPUT")
    design = Design.load(design_file)
    codes = open_inputs(design, inputs, selection).read() if inputs else None
    report = cosimulate(
        design, codes, engine=engine, netlist=netlist, seed=seed, samples=samples, waveform=waveform
    )
    text = _summary(report, is_recording=bool(inputs))
    finish(report.figures(), text, as_json=as_json, passed=report.passed)


def _corner_lines(corners: dict[str, int]) -> list[str]:
    lists = {
        "Corners hit": [name for name, count in corners.items() if count],
        "Not hit": [name for name, count in corners.items() if not count],
    }
    return [
        textwrap.fill(f"{title}: {', '.join(names)}.", 100, subsequent_indent="  ")
        for title, names in lists.items()
        if names
    ]


def _summary(report: "Report", *, is_recording: bool) -> str:
    subject = f"The {'iCE40 netlist' if report.netlist else 'Verilog'} of {report.design}"
    counts = {"samples": report.samples, "weights": report.probes, "accesses": report.accesses}
    compared = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    if not report.passed:
        verdict = f"FAILED. {subject} differs from the model; mismatches: {report.mismatches:,}."
        return "\n".join([verdict, *(f"  {line}" for line in report.failure_lines())])
    timing = {"latency": report.latency_cycles, "cycles per sample": report.cycles_per_sample}
    measured = ", ".join(f"{name} {value}" for name, value in timing.items() if value is not None)
    lines = [
        f"{subject} equals the model bit for bit: {compared}, 0 mismatches.",
        f"Measured as declared: {measured}.",
        f"Engine: {report.engine}, {report.cycles:,} cycles at {report.cycles_per_second:,.0f} "
        f"a second, seed {report.seed}.",
    ]
    if not is_recording:
        hits = (f"{hit} of {every} {name}" for name, (hit, every) in report.timing_corners.items())
        lines.append(f"Timing corners hit: {', '.join(hits)}.")
        lines += _corner_lines(report.corners)
    return "\n".join(lines)
