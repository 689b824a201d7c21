"""Park's Fig. 1: four rules on random 2×2 mixing matrices of Laplace sources."""

from functools import partial

import numpy as np

from fxbss.golden import signals
from fxbss.golden.metrics import performance_index
from fxbss.golden.signals import Floats
from fxbss.studies.papers.running import (
    Experiment,
    Figures,
    arithmetics,
    listed,
    paper_design,
    weight_history,
)

RULES = ("ordinary", "nga", "modified", "ling")
# The paper gives neither its step, nor its distribution of matrices, nor what counts as a success.
STEP = 2.0**-10
SEPARATED_INDEX = 0.4  # Crosstalk of a tenth in each row and column.
_MATRICES_PER_JOB = 20


def experiment(*, quick: bool) -> Experiment:
    matrices, samples = (20, 20_000) if quick else (2000, 160_000)
    jobs = [
        partial(_run, range(first, first + _MATRICES_PER_JOB), samples)
        for first in range(0, matrices, _MATRICES_PER_JOB)
    ]
    return Experiment(jobs, partial(_summarise, samples=samples))


def _run(seeds: range, samples: int) -> list[tuple[float, dict[tuple[str, str], float]]]:
    """For each matrix, its condition number and each rule's final index."""
    designs = [paper_design(rule, score="sign", step=STEP) for rule in RULES]
    trials = []
    for seed in seeds:
        random = np.random.default_rng(seed)
        mixing = random.uniform(-1, 1, (2, 2))
        mixture = signals.mix(signals.laplace(samples, 2, seed=random), mixing)
        indices: dict[tuple[str, str], float] = {}
        for design in designs:
            for arithmetic in arithmetics(design):
                history = weight_history(design, arithmetic, mixture, interval=samples)
                indices[design.rule, arithmetic] = _amari_index(history[-1, ..., 0] @ mixing)
        trials.append((float(np.linalg.cond(mixing)), indices))
    return trials


def _amari_index(system: Floats) -> float:
    """It sums over the rows and columns where Yuan's (25) takes their mean."""
    return len(system) * float(performance_index(system))


def _summarise(results: list[list], samples: int) -> Figures:
    conditions, trials = zip(*(trial for result in results for trial in result), strict=True)
    runs = []
    for rule, arithmetic in trials[0]:
        indices = np.array([trial[rule, arithmetic] for trial in trials])
        failed = ~(indices < SEPARATED_INDEX)
        of_failures = np.array(conditions)[failed]
        runs.append(
            {
                "rule": rule,
                "arithmetic": arithmetic,
                "separated_share": float(np.mean(~failed)),
                "diverged": int(np.isnan(indices).sum()),
                "failures_median_condition": float(np.median(of_failures)) if any(failed) else None,
                "series": listed(indices),
            }
        )
    return {
        "matrices": len(trials),
        "samples": samples,
        "step": STEP,
        "separated_index": SEPARATED_INDEX,
        "median_condition": float(np.median(conditions)),
        "runs": runs,
        "series": listed(np.array(conditions)),
    }
