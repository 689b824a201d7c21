"""Park's Fig. 2: interference reduction on the convolutive mixtures (19) and (20)."""

from functools import partial

import numpy as np
from scipy import linalg, signal

from fxbss.golden import signals
from fxbss.golden.metrics import park_sir_db
from fxbss.golden.signals import Floats
from fxbss.studies.papers.running import (
    Experiment,
    Figures,
    arithmetics,
    listed,
    paper_design,
    weight_history,
)
from fxbss.studies.papers.speech import RATE_HZ, Speech

SYSTEMS = {"19": (signals.park_19, 40), "20": (signals.park_20, 100)}
RULES = ("ordinary", "nga", "modified")
INTERVALS = 8
# The paper gives no level. This one leaves the fixed-point input 6 dB of headroom.
PEAK_DBFS = -6.0


def experiment(speech: Speech, *, quick: bool) -> Experiment:
    passes, exponents = (2, range(14, 18, 2)) if quick else (10, range(12, 25))
    jobs = [
        partial(_best_run, speech.sources, system, rule, arithmetic, passes, exponents)
        for system, (_, taps) in SYSTEMS.items()
        for rule in RULES
        for arithmetic in arithmetics(paper_design(rule, taps=taps))
    ]
    seconds = len(speech.sources) / RATE_HZ
    setting = {"speech": speech.label, "seconds": seconds, "passes": passes}
    return Experiment(jobs, lambda runs: setting | {"runs": runs})


def _best_run(
    sources: Floats, system: str, rule: str, arithmetic: str, passes: int, exponents: range
) -> Figures:
    """As in the paper, several steps are tried and the best is shown: here, on the last pass."""
    make_filters, taps = SYSTEMS[system]
    filters, design = make_filters(), paper_design(rule, score="sign", taps=taps)
    mixture = signals.scale_to_peak(signals.mix(sources, filters), PEAK_DBFS)
    mixture *= 2.0 ** (design.spec.input_format.integer_bits - 1)
    sir_db = SirMeter(sources, filters, taps)
    unprocessed = sir_db(np.eye(2)[..., None] * signal.unit_impulse(taps))
    interval = -(-len(mixture) // INTERVALS)
    curves = {}
    for exponent in exponents:
        stepped = design.replace(step=2.0**-exponent)
        history = weight_history(stepped, arithmetic, mixture, interval=interval, passes=passes)
        curves[exponent] = np.array([sir_db(weights) for weights in history]) - unprocessed
    last_pass = np.array([curve[-INTERVALS:].mean() for curve in curves.values()])
    best = int(np.argmax(np.nan_to_num(last_pass, nan=-np.inf)))
    reductions = listed(last_pass)
    return {
        "system": system,
        "taps": taps,
        "rule": rule,
        "arithmetic": arithmetic,
        "step": 2.0 ** -exponents[best],
        "reduction_db": reductions[best],
        "reduction_db_by_step": {
            f"2^-{e}": db for e, db in zip(exponents, reductions, strict=True)
        },
        "series": listed(curves[exponents[best]]),
    }


class SirMeter:
    """Park's (21) for given weights, over the whole of the sources."""

    def __init__(self, sources: Floats, filters: Floats, taps: int) -> None:
        self._filters = filters
        # With R = UᵀU, the short vector U·h has the energy of the source filtered by h.
        lags = taps + filters.shape[2] - 1
        self._factors = [
            linalg.cholesky(linalg.toeplitz(signal.correlate(x, x)[len(x) - 1 :][:lags]))
            for x in sources.T
        ]

    def __call__(self, weights: Floats) -> float:
        if np.isnan(weights).any():
            return np.nan
        alone = []
        for source, factor in enumerate(self._factors):
            responses = [sum(map(np.convolve, row, self._filters[:, source])) for row in weights]
            alone.append(factor @ np.column_stack(responses))
        return park_sir_db(*alone)
