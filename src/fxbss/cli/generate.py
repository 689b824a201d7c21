"""`fxbss generate`: write a design's Verilog and everything that goes with it."""

from pathlib import Path

import click

from fxbss.cli.common import EXISTING_FILE, FOLDER, design_argument, finish, json_option
from fxbss.cli.recording_options import open_inputs, recording_options
from fxbss.errors import InputError
from fxbss.recordings.selection import Selection
from fxbss.support.progress import say, waiting


@click.command("generate")
@design_argument
@click.argument("inputs", metavar="[INPUT...]", nargs=-1, type=EXISTING_FILE)
@click.option("-o", "--output", "folder", required=True, type=FOLDER, help="The bundle's folder.")
@click.option(
    "--samples",
    metavar="N",
    type=click.IntRange(min=1),
    help="The length of the test vectors. By default, larger cores get fewer.",
)
@recording_options
@json_option
def command(
    design_file: Path,
    inputs: tuple[Path, ...],
    folder: Path,
    samples: int | None,
    selection: Selection,
    as_json: bool,
) -> None:
    """Write the Verilog, its data sheet, a testbench and constraints.

    The testbench's vectors come from the start of the recording INPUT, or without one from a
    built-in mixture.
    """
    from fxbss.spec.design import Design
    from fxbss.spec.resolve import require_fixed_point

    if not inputs and selection != Selection():
        raise InputError("the options that say how to read a recording need an INPUT")
    design = Design.load(design_file)
    require_fixed_point(design.spec)
    recording = open_inputs(design, inputs, selection) if inputs else None
    with waiting("Generating the core and its test vectors"):
        from fxbss.flow.bundle import make_bundle
        from fxbss.flow.bundle_folder import write_bundle

        bundle = make_bundle(design, recording, samples=samples)
        notes = [*bundle.notes, *write_bundle(bundle, folder, design_file, inputs)]
    for note in notes:
        say(f"Note: {note}")
    figures = bundle.figures | {"folder": folder, "notes": notes}
    finish(figures, _SUMMARY.format(**figures, count=len(bundle.files)), as_json=as_json)


_SUMMARY = """\
Wrote {count} files to {folder}. The core is {module}.v, and its data sheet {module}_datasheet.md.
Cycles a sample: {cycles_per_sample}. Latency: {latency_cycles} cycles. Multipliers: {multipliers}.
`make test` in that folder checks the core against {test_samples} samples of the golden model."""
