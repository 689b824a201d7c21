"""Running every experiment, and writing what came of them."""

import json
import operator
from concurrent.futures import Executor
from itertools import islice
from pathlib import Path
from typing import Any

from fxbss.studies.executor import map_jobs
from fxbss.studies.papers import park_filters, park_matrices, plots, yuan_convergence, yuan_cost
from fxbss.studies.papers.running import Figures
from fxbss.studies.papers.speech import Speech
from fxbss.studies.papers.tables import tables
from fxbss.support.progress import waiting


def reproduce(executor: Executor, speech: Speech, *, quick: bool) -> Figures:
    # The longest jobs come first, so that no worker is left alone with one at the end.
    experiments = {
        "yuan_table_1": yuan_cost.experiment(quick=quick),
        "park_figure_2": park_filters.experiment(speech, quick=quick),
        "yuan_figure_2": yuan_convergence.experiment(drifting=False, quick=quick),
        "yuan_figure_3": yuan_convergence.experiment(drifting=True, quick=quick),
        "park_figure_1": park_matrices.experiment(quick=quick),
    }
    jobs = [job for experiment in experiments.values() for job in experiment.jobs]
    activity = "Running the experiments" + ("" if quick else ", which takes a few minutes")
    results = iter(map_jobs(executor, operator.call, jobs, activity))
    figures = {
        name: experiment.summarise(list(islice(results, len(experiment.jobs))))
        for name, experiment in experiments.items()
    }
    return {"quick": quick, **dict(sorted(figures.items()))}


def write(figures: Figures, folder: Path) -> None:
    (folder / "results.json").write_text(json.dumps(figures, allow_nan=False) + "\n")
    (folder / "results.md").write_text(tables(figures) + "\n", encoding="utf-8")
    with waiting("Drawing the figures"):
        plots.draw(figures, folder)


def without_series(figures: Any) -> Any:
    """The figures less the long lists of points that the plots show."""
    if isinstance(figures, dict):
        return {key: without_series(value) for key, value in figures.items() if key != "series"}
    return list(map(without_series, figures)) if isinstance(figures, list) else figures
