"""`fxbss tune`: the cheapest design within a tolerance."""

from contextlib import ExitStack
from math import log2
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fxbss.cli.common import EXISTING_FILE, NEW_FILE, design_argument, finish, json_option
from fxbss.cli.recording_options import open_inputs, recording_options
from fxbss.cli.references import WithReferences, reference_option
from fxbss.errors import InputError
from fxbss.recordings.selection import Selection
from fxbss.studies.executor import executor_options, open_executor
from fxbss.support.files import whole_file
from fxbss.support.progress import say, waiting

if TYPE_CHECKING:
    from fxbss.spec.design import Design
    from fxbss.studies.comparison.material import Material
    from fxbss.studies.tuning.study import Tuning


@click.command("tune", cls=WithReferences)
@design_argument
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=EXISTING_FILE)
@click.option(
    "-o",
    "--output",
    metavar="NEW_DESIGN",
    required=True,
    type=NEW_FILE,
    help="The new design file. The plot goes beside it, as a .png.",
)
@click.option(
    "--tolerance",
    metavar="DB",
    type=click.FloatRange(min=0, min_open=True),
    default=1.0,
    show_default=True,
    help="The SIR and SDR that may be lost against float.",
)
@click.option(
    "--enough",
    metavar="DB",
    type=float,
    default=35.0,
    show_default=True,
    help="Seek a better step only up to this SIR, since more SIR takes more bits.",
)
@reference_option
@recording_options
@executor_options
@json_option
def command(
    design_file: Path,
    inputs: tuple[Path, ...],
    output: Path,
    tolerance: float,
    enough: float,
    references: tuple[Path, ...],
    selection: Selection,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Search the step and each word length for the cheapest design within a tolerance.

    Each INPUT is a recording; files of one channel are taken in groups, one for each channel.
    References are shared out among the recordings in order. The last third of each recording is
    kept out of the search and checks the result.
    """
    if output.suffix.lower() == ".png":
        raise InputError(f"{output} would be the plot's name too; end the design's with .toml")
    plot = output.with_suffix(".png")
    with waiting("Starting"):
        from fxbss.spec.design import Design
        from fxbss.studies.tuning.outputs import cost_plot, design_text
        from fxbss.studies.tuning.study import tune

    design = Design.load(design_file)
    materials = _materials(design, inputs, references, selection)
    protected = [design_file, *inputs, *references]
    with ExitStack() as stack:
        design_draft, plot_draft = (
            stack.enter_context(whole_file(path, inputs=protected)) for path in (output, plot)
        )
        with open_executor(scheduler, jobs) as executor:
            tuning = tune(
                design, materials, tolerance_db=tolerance, enough_db=enough, executor=executor
            )
        plot_draft.write_bytes(cost_plot(tuning))
        if tuning.best:
            design_draft.write_text(design_text(tuning), encoding="utf-8")

    told = {note for material in materials for note in material.notes}
    for note in tuning.notes:
        if note not in told:
            say(f"Note: {note}")
    written = f"Wrote {output} and {plot}." if tuning.best else f"Wrote {plot}, and no design."
    finish(
        tuning.figures() | {"output": output if tuning.best else None, "plot": plot},
        "\n".join([*_summary(tuning), written]),
        as_json=as_json,
        passed=tuning.best is not None and tuning.separates,
    )


def _materials(
    design: "Design", inputs: tuple[Path, ...], references: tuple[Path, ...], selection: Selection
) -> list["Material"]:
    from dataclasses import replace

    from fxbss.recordings.gather import gather
    from fxbss.studies.comparison.material import Material

    size = 1
    if len(inputs) > 1:
        whole = replace(selection, channels=())
        first = gather(inputs[:1], whole, channels=None, input_bits=design.input_bits)
        if len(first.names) < design.channels:
            size = len(inputs) if selection.channels else -(-design.channels // len(first.names))
    groups = [inputs[start : start + size] for start in range(0, len(inputs), size)]
    each, extra = divmod(len(references), len(groups))
    if extra:
        raise InputError(
            f"{len(references)} reference files cannot be shared among {len(groups)} recordings; "
            "give each recording the same number, in order"
        )
    materials = []
    for index, paths in enumerate(groups):
        recording = open_inputs(design, paths, selection)
        sources = references[index * each : (index + 1) * each]
        title = ", ".join(path.name for path in paths)
        materials.append(Material.from_recording(recording, sources, title=title))
        for note in materials[-1].notes[len(recording.notes) :]:
            say(f"Note: {note}")
    return materials


def _summary(tuning: "Tuning") -> list[str]:
    from fxbss.studies.tuning.cost import estimate

    lines = []
    if not tuning.separates:
        lines.append(
            "Float does not separate this input at the chosen step, so a design that keeps up "
            "with it is of little use; fxbss compare looks for the cause."
        )
    if (best := tuning.best) is None:
        return [
            *lines,
            f"None of {len(tuning.tried)} designs stayed within {tuning.tolerance_db:g} dB of "
            "float. Runs differ by some tenths of a dB by chance; try a larger --tolerance.",
        ]
    before, after = tuning.given.spec, best.design.spec
    costs = f"{best.cost.luts:,} LUTs (estimated, ECP5), from {estimate(tuning.given).luts:,}"
    if (uniform := tuning.best_one_length) and tuning.saving is not None:
        bits = uniform.design.spec.formats["weight"].bits
        costs += f"; {tuning.saving:.0%} under the {uniform.cost.luts:,} of {bits} bits everywhere"
    against = "" if tuning.has_references else ", against estimated sources"
    lines += [
        f"Tuned to {costs}.",
        f"On the data left out{against}: SIR {best.sir_db:.1f} dB (float {best.float_sir_db:.1f}), "
        f"SDR {best.sdr_db:.1f} dB (float {best.float_sdr_db:.1f}).",
        f"  {'step':12} {f'2^{log2(before.step):.4g}':23} -> 2^{log2(after.step):.4g}",
    ]
    for point, new in after.formats.items():
        old, new_text = (
            f"{form.bits:2} bits {form!s:7} {form.rounding:7}"
            for form in (before.formats[point], new)
        )
        lines.append(f"  {point:12} {old} -> {new_text.rstrip()}")
    chosen = next(each for each in tuning.steps if each.step == after.step)
    finest = max(tuning.steps, key=lambda each: each.sir_db)
    if finest.step < chosen.step and finest.sir_db > chosen.sir_db + 3:
        lines.append(
            f"A step of 2^{log2(finest.step):g} would give float {finest.sir_db:.0f} dB of SIR, "
            "learning more slowly and with more bits; raise --enough to go for it."
        )
    if after.output_bits != before.output_bits:
        lines.append(f"The core's output samples now have {after.output_bits} bits.")
    return lines
