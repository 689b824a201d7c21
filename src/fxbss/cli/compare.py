"""`fxbss compare`: fixed point against float, as a report."""

from contextlib import nullcontext
from pathlib import Path

import click

from fxbss.cli.common import EXISTING_FILE, FOLDER, design_argument, finish, json_option
from fxbss.cli.recording_options import open_inputs, recording_options
from fxbss.cli.references import WithReferences, reference_option
from fxbss.errors import InputError
from fxbss.recordings.selection import Selection
from fxbss.studies.executor import executor_options, open_executor
from fxbss.support.progress import say, waiting


@click.command("compare", cls=WithReferences)
@design_argument
@click.argument("inputs", metavar="[INPUT...]", nargs=-1, type=EXISTING_FILE)
@click.option("-o", "--output", required=True, type=FOLDER, help="The folder for the report.")
@reference_option
@click.option(
    "--scenario",
    "scenario_name",
    metavar="NAME",
    help="In place of INPUT: speech, laplace, uniform, binary, tones, park-19 or park-20.",
)
@click.option(
    "--passes",
    metavar="N",
    type=click.IntRange(min=1),
    default=1,
    help="Run the recording N times without a reset, and score the last pass.",
)
@recording_options
@executor_options
@json_option
def command(
    design_file: Path,
    inputs: tuple[Path, ...],
    output: Path,
    references: tuple[Path, ...],
    scenario_name: str | None,
    passes: int,
    selection: Selection,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Report whether a design separates a recording, and what fixed point costs.

    Writes report.html and report.json. INPUT is one file, or one for each channel; without it,
    a built-in mixture that suits the design is used.
    """
    if inputs and scenario_name:
        raise InputError("give INPUT or --scenario, not both")
    if not inputs and (references or selection != Selection()):
        raise InputError(
            "--reference and the flags for reading a recording need INPUT; put INPUT before "
            "--reference, which takes every file that follows it"
        )
    with waiting("Starting"):
        from fxbss.spec.design import Design
        from fxbss.studies.comparison.material import Material
        from fxbss.studies.comparison.report import write_report
        from fxbss.studies.comparison.scenarios import scenario
        from fxbss.studies.comparison.study import compare

    design = Design.load(design_file)
    told: tuple[str, ...] = ()
    if inputs:
        recording = open_inputs(design, inputs, selection)
        title, told = ", ".join(path.name for path in inputs), recording.notes
        material = Material.from_recording(recording, references, title=title)
    else:
        material = scenario(design, scenario_name)
    with open_executor(scheduler, jobs) if scheduler or jobs else nullcontext() as executor:
        result = compare(design, material, passes=passes, executor=executor)
    with waiting("Drawing the report"):
        page, figures = write_report(result, output, inputs=[design_file, *inputs, *references])

    for note in result.notes[len(told) :]:
        say(f"Note: {note}")
    lines = [
        result.verdict.headline,
        result.verdict.detail,
        *(f"- {finding.message}" for finding in result.findings),
        f"Wrote {page} and {figures}.",
    ]
    finish(result.figures() | {"report": page}, "\n".join(filter(None, lines)), as_json=as_json)
