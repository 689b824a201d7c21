"""`fxbss regress`: co-simulate a folder of designs, or random ones."""

import textwrap
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fxbss.cli.common import NEW_FILE, finish, json_option
from fxbss.cli.cosim import ENGINE, seed_option
from fxbss.errors import InputError
from fxbss.studies.executor import executor_options, open_executor
from fxbss.support.files import whole_file
from fxbss.support.progress import say

if TYPE_CHECKING:
    from fxbss.sim.regress import Outcome

MOST_DESIGNS = 100_000


@click.command("regress")
@click.argument(
    "folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option(
    "--random",
    "count",
    metavar="N",
    type=click.IntRange(1, MOST_DESIGNS),
    help="Check N random designs.",
)
@click.option(
    "--first", metavar="I", type=click.IntRange(min=0), default=0, help="Start at random design I."
)
@seed_option
@click.option("--engine", type=ENGINE, help="[default: icarus, or compiled if it is missing]")
@click.option("--samples", metavar="N", type=click.IntRange(min=1), help="Samples for each design.")
@click.option("--junit", "junit_file", type=NEW_FILE, help="Write the results as JUnit XML.")
@executor_options
@json_option
def command(
    folder: Path | None,
    count: int | None,
    first: int,
    seed: int,
    engine: str | None,
    samples: int | None,
    junit_file: Path | None,
    scheduler: str | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Co-simulate each .toml design in FOLDER, or random designs, or both.

    Each failure comes with a command that repeats it.
    """
    from fxbss.sim import regress
    from fxbss.sim.cosim import check_samples
    from fxbss.sim.engines import find_engine

    if folder is None and count is None:
        raise InputError("give a FOLDER of design files, or --random N")
    check_samples(samples)
    designs = regress.designs_in(folder) if folder else []
    # A cluster's workers have their own tools.
    if not (scheduler and engine):
        simulator, notes = find_engine(engine)
        engine = simulator.name
        for note in notes:
            say(f"Note: {note}")
    sources: list[Any] = [*designs, *range(first, first + (count or 0))]
    cases = [regress.Case(source=s, engine=engine, seed=seed, samples=samples) for s in sources]
    with ExitStack() as stack:
        inputs = [path for _, path in designs]
        draft = junit_file and stack.enter_context(whole_file(junit_file, inputs=inputs))
        outcomes = regress.regress(cases, stack.enter_context(open_executor(scheduler, jobs)))
        if draft:
            draft.write_bytes(regress.junit(outcomes))

    failed = [outcome for outcome in outcomes if not outcome.passed]
    reports = [outcome.report for outcome in outcomes if outcome.report]
    figures = {
        "engine": engine,
        "seed": seed,
        "designs": len(outcomes),
        "failed": len(failed),
        "samples": sum(report.samples for report in reports),
        "cycles": sum(report.cycles for report in reports),
        "mismatches": sum(report.mismatches for report in reports),
        "designs_by_corner": regress.designs_by_corner(outcomes),
        "failures": [_failure(outcome) for outcome in failed],
    }
    finish(figures, _summary(figures, failed), as_json=as_json, passed=not failed)


def _failure(outcome: "Outcome") -> dict[str, Any]:
    return {
        "name": outcome.case.name,
        "command": outcome.case.command,
        "design": outcome.design,
        "error": outcome.error,
        "report": outcome.report and outcome.report.figures(),
    }


def _summary(figures: dict[str, Any], failed: list["Outcome"]) -> str:
    corners = ", ".join(f"{name} {count}" for name, count in figures["designs_by_corner"].items())
    return "\n".join(
        [
            *(f"FAILED: {o.case.name}\n{textwrap.indent(o.explanation, '  ')}" for o in failed),
            textwrap.fill(f"Designs that hit each corner: {corners}.", 100, subsequent_indent="  "),
            "{passed:,} of {designs:,} designs equal the model: {samples:,} samples and "
            "{cycles:,} cycles on the {engine} engine, {mismatches:,} mismatches.".format(
                passed=figures["designs"] - len(failed), **figures
            ),
        ]
    )
