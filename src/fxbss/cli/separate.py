"""`fxbss separate`: run a recording through a design's model."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fxbss.cli.common import EXISTING_FILE, NEW_FILE, design_argument, finish, json_option
from fxbss.cli.recording_options import open_inputs, recording_options
from fxbss.errors import InputError
from fxbss.recordings.selection import Selection
from fxbss.support.files import whole_file
from fxbss.support.progress import progress, say

if TYPE_CHECKING:
    from fxbss.golden.model import Model
    from fxbss.recordings.reader import Recording
    from fxbss.recordings.writer import Write

# Multiplications in one block: few enough that the bar moves and Ctrl-C is heard.
_BLOCK_WORK = 1 << 26


@click.command("separate")
@design_argument
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("-o", "--output", required=True, type=NEW_FILE, help="A .wav, .npy or .csv file.")
@click.option("--float", "floating", is_flag=True, help="Run the floating-point model.")
@click.option(
    "--passes",
    metavar="N",
    type=click.IntRange(min=1),
    default=1,
    help="Run the recording N times without a reset, and keep the last pass.",
)
@click.option("--save-weights", "weights_file", type=NEW_FILE, help="Write the final weights.")
@recording_options
@json_option
def command(
    design_file: Path,
    inputs: tuple[Path, ...],
    output: Path,
    floating: bool,
    passes: int,
    weights_file: Path | None,
    selection: Selection,
    as_json: bool,
) -> None:
    """Separate a recording with the bits that the core would give.

    INPUT is WAV, FLAC, .npy, .npz, MAT, EDF, BDF or delimited text: one file, or one for each
    channel. The output has one row for each input row.
    """
    from fxbss.golden.model import Model
    from fxbss.recordings.writer import write_recording
    from fxbss.spec.design import Design

    if weights_file and weights_file.resolve() == output.resolve():
        raise InputError(f"the output and the weights cannot both be {output}")
    design = Design.load(design_file)
    recording = open_inputs(design, inputs, selection)
    protected = [design_file, *inputs]
    with ExitStack() as outputs:
        weights_draft = weights_file and outputs.enter_context(
            whole_file(weights_file, inputs=protected)
        )
        write = outputs.enter_context(
            write_recording(
                output,
                samples=recording.samples,
                channels=recording.channels,
                bits=design.spec.output_bits,
                rate_hz=recording.rate_hz,
                floating=floating,
                inputs=protected,
            )
        )
        model = Model(design, floating=floating)
        block_samples = min(max(_BLOCK_WORK // (design.channels**2 * design.taps), 16), 1 << 16)
        saturations = _run(model, recording, write, passes=passes, block_samples=block_samples)
        if weights_draft:
            model.save_weights(weights_draft)

    if clipped := saturations.get("output"):
        say(
            f"Warning: {clipped} output values clipped; "
            "lower the input level with --full-scale, or give the output more bits"
        )
    figures = {
        "output": output,
        "weights": weights_file,
        "model": "float" if floating else "fixed",
        "samples": recording.samples,
        "channels": recording.channels,
        "channel_names": recording.names,
        "rate_hz": recording.rate_hz,
        "full_scales": recording.full_scales,
        "output_bits": design.spec.output_bits,
        "passes": passes,
        "saturations": saturations,
        "notes": recording.notes,
    }
    finish(figures, _summary(figures), as_json=as_json)


def _run(
    model: "Model", recording: "Recording", write: "Write", *, passes: int, block_samples: int
) -> dict[str, int]:
    """Write the last pass, and return its saturations."""
    with progress("Separating", passes * recording.samples) as advance:
        for passes_left in reversed(range(passes)):
            before = dict(model.saturations)
            for codes in recording.blocks(block_samples):
                separated = model.process(codes)
                if not passes_left:
                    write(separated)
                advance(len(codes))
    return {point: int(count - before.get(point, 0)) for point, count in model.saturations.items()}


def _summary(figures: dict[str, Any]) -> str:
    rate = f" at {figures['rate_hz']:g} Hz" if figures["rate_hz"] else ""
    passes = f", last of {figures['passes']} passes" if figures["passes"] > 1 else ""
    lines = [
        f"Wrote {figures['output']}: {figures['samples']} samples of {figures['channels']} "
        f"channels{rate}, {figures['model']} model{passes}."
    ]
    if figures["weights"]:
        lines.append(f"Wrote {figures['weights']}: the final weights.")
    counts = [f"{point} {count}" for point, count in figures["saturations"].items() if count]
    lines.append(f"Saturations: {', '.join(counts) or 'none'}.")
    return "\n".join(lines)
