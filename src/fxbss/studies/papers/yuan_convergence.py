"""Yuan's Figs. 2 and 3: convergence on a stationary and on a drifting mixture."""

from functools import partial

import numpy as np
from scipy.signal import lfilter

from fxbss.golden import signals
from fxbss.golden.metrics import performance_index
from fxbss.golden.signals import Floats
from fxbss.spec.design import Design
from fxbss.spec.rules import RULES, RuleName
from fxbss.studies.papers.running import (
    Experiment,
    Figures,
    arithmetics,
    listed,
    paper_design,
    weight_history,
)

PAPER_SAMPLES: dict[RuleName, int] = {"nga": 3250, "s-nga": 2000, "vs-nga": 1700, "vs-s-nga": 1050}
CONVERGED_INDEX = 0.02
SNR_DB = 20
INTERVAL = 10

# The paper's step has no bounds; these are the widest that a design can state.
_UNBOUNDED = {"step_floor": 2.0**-32, "step_ceiling": 0.5, "bits": {"step": 34, "step_factor": 34}}
# Each setting is a step, and the keys that the variable-step rules add. Fixed point needs powers
# of two, so it runs the nearest ones, beside a float twin.
SETTINGS: dict[str, tuple[float, dict[str, object]]] = {
    "paper": (0.004, {"step_rate": 1e-5, "step_form": "product", **_UNBOUNDED}),
    "product": (2.0**-8, {"step_rate": 2.0**-17, "step_form": "product"}),
    "shift": (2.0**-8, {"step_rate": 2.0**-17, "step_form": "shift"}),
}


def experiment(*, drifting: bool, quick: bool) -> Experiment:
    trials, samples = (4, 1000) if quick else (100, 5000)
    jobs = [
        partial(_run, rule, setting, arithmetic, drifting, trials, samples)
        for rule in PAPER_SAMPLES
        for setting in SETTINGS
        if setting != "shift" or RULES[rule].variable_step
        for arithmetic in (
            ("float",) if setting == "paper" else arithmetics(_design(rule, setting))
        )
    ]
    size = {"trials": trials, "samples": samples, "interval": INTERVAL}
    return Experiment(jobs, lambda runs: size | {"converged_index": CONVERGED_INDEX, "runs": runs})


def _design(rule: RuleName, setting: str) -> Design:
    step, variable = SETTINGS[setting]
    keys = variable if RULES[rule].variable_step else {}
    return paper_design(rule, score="cubic", step=step, **keys)


def mixture_of(seed: int, samples: int, *, drifting: bool) -> tuple[Floats, Floats]:
    """A sine and a uniform source through (24) or (26), with noise; and each sample's matrix."""
    random = np.random.default_rng(seed)
    sources = np.hstack(
        [kind(samples, 1, seed=random) for kind in (signals.tones, signals.uniform)]
    )
    noise = random.standard_normal((samples, 2))
    drift = lfilter([0.001], [1, -0.9], random.standard_normal((samples, 2, 2)), axis=0)
    matrices = signals.yuan_a0() + drifting * drift
    clean = np.einsum("nij,nj->ni", matrices, sources)
    return clean + noise * clean.std(axis=0) * 10 ** (-SNR_DB / 20), matrices


def _run(
    rule: RuleName, setting: str, arithmetic: str, drifting: bool, trials: int, samples: int
) -> Figures:
    design, systems = _design(rule, setting), []
    for seed in range(trials):
        mixture, matrices = mixture_of(seed, samples, drifting=drifting)
        history = weight_history(design, arithmetic, mixture, interval=INTERVAL)[..., 0]
        if np.isfinite(history).all():
            systems.append([matrices[0], *history @ matrices[INTERVAL - 1 :: INTERVAL]])
    squared = performance_index(systems, squared=True).mean(axis=0)
    plain = performance_index(systems).mean(axis=0)
    last_fifth = slice(-(len(squared) // 5), None)
    return {
        "rule": rule,
        "setting": setting,
        "arithmetic": arithmetic,
        "step": design.spec.step,
        "variable_step": vars(design.spec.variable_step) if design.spec.variable_step else None,
        "paper_samples": None if drifting else PAPER_SAMPLES[rule],
        "samples_to_converge": samples_to_converge(squared),
        "final_index": float(squared[last_fifth].mean()),
        "lowest_unsquared_index": float(plain.min()),
        "diverged": trials - len(systems),
        "series": listed(squared),
    }


def samples_to_converge(indices: Floats) -> int | None:
    """Where a curve with a point every INTERVAL samples first falls to CONVERGED_INDEX."""
    below = np.flatnonzero(indices <= CONVERGED_INDEX)
    if not below.size:
        return None
    around = [below[0], max(below[0] - 1, 0)]
    return round(INTERVAL * np.interp(CONVERGED_INDEX, indices[around], around))
