"""`fxbss reproduce`: the experiments of both papers."""

from pathlib import Path

import click

from fxbss.cli.common import EXISTING_FILE, FOLDER, finish, json_option
from fxbss.studies.executor import executor_options, open_executor
from fxbss.support.files import whole_folder
from fxbss.support.progress import say

_QUICK_SPEECH_SECONDS = 2


@click.command("reproduce")
@click.option("-o", "--output", required=True, type=FOLDER, help="For the plots and the results.")
@click.option("--quick", is_flag=True, help="Small experiments that only show that all runs.")
@click.option(
    "--speech",
    "speech_files",
    nargs=2,
    type=EXISTING_FILE,
    metavar="FILE FILE",
    help="Two speakers for Park's Fig. 2.  [default: synthetic sources]",
)
@executor_options
@json_option
def command(
    output: Path,
    quick: bool,
    speech_files: tuple[Path, Path] | None,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Run the experiments of both papers, in float and fixed point.

    Park's Figs. 1 and 2, and Yuan's Figs. 2 and 3 and Table I, at full size in a few minutes.
    """
    from fxbss.studies.papers import speech, study
    from fxbss.studies.papers.tables import tables

    inputs = speech_files or ()
    sources = speech.load_speech(inputs, _QUICK_SPEECH_SECONDS if quick else speech.SECONDS)
    if not inputs:
        say(f"Note: Park's Fig. 2 uses {sources.label}; give --speech for real speakers")
    with whole_folder(output, inputs=inputs) as draft:
        with open_executor(scheduler, jobs) as executor:
            figures = study.reproduce(executor, sources, quick=quick)
        study.write(figures, draft)
        files = [output / path.name for path in sorted(draft.iterdir())]
    text = f"{tables(figures)}\n\nWrote {', '.join(path.name for path in files)} in {output}."
    finish(study.without_series(figures) | {"files": files}, text, as_json=as_json)
