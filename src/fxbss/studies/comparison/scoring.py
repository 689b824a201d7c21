"""Where and how outputs are scored, and what the scores are taken to mean."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fxbss.golden import metrics
from fxbss.golden.metrics import LIMIT_DB, Floats, Scorer
from fxbss.spec.rules import Sources
from fxbss.studies.comparison.spectra import Fit, coherence

Outcome = Literal["separated", "partly separated", "not separated", "diverged", "unknown"]

SCORED_SECONDS = 5.0
FILTER_TAPS = 512
LEAST_SAMPLES = 500
_MOST_SCORED_VALUES = 1 << 21

SEPARATED_SIR_DB = 15.0
WEAKEST_SIR_DB = 10.0
LEAST_GAIN_DB = 3.0
# On mixtures of known sources these blind limits fall near the limits in decibels above.
INDEPENDENT = 0.2
LEAST_DROP = 0.75
_MOST_CHANCE = 0.2
_UNSTEADY, _ERRATIC = 0.25, 0.5
GAUSSIAN_KURTOSIS = 0.15


@dataclass(frozen=True, kw_only=True)
class Quality:
    """Means over the outputs. SIR and SDR need reference sources."""

    outcome: Outcome
    sir_db: float | None = None
    sdr_db: float | None = None
    dependence: float | None = None
    sir_db_by_output: tuple[float, ...] | None = None


def scored_span(end: int, channels: int, rate_hz: float | None) -> range:
    """The last 5 s before `end`, or the last half where there is no more than that, or no rate."""
    wanted = round(SCORED_SECONDS * rate_hz) if rate_hz else end
    length = max(wanted, LEAST_SAMPLES) if end > max(wanted, LEAST_SAMPLES) else -(-end // 2)
    return range(end - min(length, _MOST_SCORED_VALUES // channels), end)


def filter_taps(references: Floats, most_unknowns: int = 4096) -> int:
    """BSS Eval's 512, unless so many would fit a short span by chance or take too long."""
    samples, sources = references.shape
    return max(min(FILTER_TAPS, samples // (16 * sources), most_unknowns // sources), 1)


def error_db(outputs: Floats | None, ideal: Floats | None) -> float | None:
    """The power of the difference against the power of `ideal`."""
    if outputs is None or ideal is None or not ideal.any():
        return None
    ratio = np.sum((outputs - ideal) ** 2) / np.sum(ideal**2)
    return float(10 * np.log10(max(ratio, 10 ** (-1.5 * LIMIT_DB / 10))))


def blind_dependence(signals: Floats) -> float:
    """From 0 to 1: the larger of peak correlation and coherence, each less its chance level.

    Correlation sees a rotation that leaves sources merely uncorrelated; coherence sees leakage
    that a room has spread over many lags. Chance is what remains with the channels out of step.
    """
    samples, channels = signals.shape
    # Uneven shifts, so that few pairs of periodic channels fall back into step.
    shifts = np.linspace(0, 1, channels, endpoint=False) ** 1.1 * samples
    apart = np.column_stack([np.roll(signals[:, k], int(shifts[k])) for k in range(channels)])
    lags = min(FILTER_TAPS, samples // 64)

    def squares(values: Floats) -> Floats:
        peak = metrics.dependence(values, max_lag=lags)
        return np.array([peak**2, coherence(values).max(axis=1).mean()])

    excess = squares(signals) - np.minimum(squares(apart), _MOST_CHANCE**2)
    return float(np.sqrt(max(excess.max(), 0)))


def kind_of(signals: Floats) -> Sources | None:
    """The kind that most channels clearly are."""
    kurtosis = metrics.excess_kurtosis(signals)
    if np.mean(kurtosis > GAUSSIAN_KURTOSIS) > 0.5:
        return "super-gaussian"
    return "sub-gaussian" if np.mean(kurtosis < -GAUSSIAN_KURTOSIS) > 0.5 else None


def looks_gaussian(signals: Floats) -> bool:
    return bool(np.mean(np.abs(metrics.excess_kurtosis(signals)) <= GAUSSIAN_KURTOSIS) > 0.5)


class Judge:
    """Scores outputs over one span, against the references or else against the inputs."""

    def __init__(self, inputs: NDArray[Any], references: Floats | None) -> None:
        self.inputs, self.references = inputs.astype(np.float64), references
        self.can_tell = len(inputs) >= LEAST_SAMPLES and bool(np.ptp(inputs, axis=0).any())
        self.filter_taps = self._scorer = None
        if references is not None and self.can_tell:
            self.filter_taps = filter_taps(references)
            self._scorer = Scorer(references, filter_taps=self.filter_taps)
        self.unprocessed = self.figures(self.inputs)
        varying = np.ptp(self.inputs, axis=0) > 0
        self._has_enough_channels = varying.all() and not (self.can_tell and copies(self.inputs))

    def ratios(self, outputs: Floats | None) -> tuple[float | None, float | None]:
        """SIR and SDR alone, where they can be had."""
        if outputs is None or self._scorer is None:
            return None, None
        scores = self._scorer.score(outputs)
        return scores.mean_sir_db, scores.mean_sdr_db

    def figures(self, outputs: Floats | None) -> Quality:
        """The scores without an outcome."""
        if outputs is None:
            return Quality(outcome="diverged")
        if not self.can_tell:
            return Quality(outcome="unknown")
        dependence = blind_dependence(outputs)
        if not self._scorer:
            return Quality(outcome="unknown", dependence=dependence)
        scores = self._scorer.score(outputs)
        return Quality(
            outcome="unknown",
            sir_db=scores.mean_sir_db,
            sdr_db=scores.mean_sdr_db,
            dependence=dependence,
            sir_db_by_output=tuple(scores.sir_db.tolist()),
        )

    def quality(self, outputs: Floats | None, kind: Sources) -> Quality:
        """`kind` is what the design that made these outputs can separate."""
        figures = self.figures(outputs)
        if outputs is None or not self.can_tell:
            return figures
        outcome = self._by_sir(figures) if self._scorer else self._blindly(figures, outputs, kind)
        return replace(figures, outcome=outcome)

    def _by_sir(self, figures: Quality) -> Outcome:
        sir, sdr, before = figures.sir_db, figures.sdr_db, self.unprocessed.sir_db
        assert sir is not None and sdr is not None and before is not None
        assert figures.sir_db_by_output and self.unprocessed.sdr_db is not None
        # SIR overlooks noise, and outputs can be nothing else.
        if sdr < min(0, self.unprocessed.sdr_db - LEAST_GAIN_DB):
            return "not separated"
        if sir >= SEPARATED_SIR_DB and min(figures.sir_db_by_output) >= WEAKEST_SIR_DB:
            return "separated"
        return "partly separated" if sir >= before + LEAST_GAIN_DB else "not separated"

    def _blindly(self, figures: Quality, outputs: Floats, kind: Sources) -> Outcome:
        after, before = figures.dependence, self.unprocessed.dependence
        assert after is not None and before is not None
        # Noise, silence and thrashing weights all make outputs look independent.
        unsteady = Fit(self.inputs, outputs).unexplained
        if not self._has_enough_channels or unsteady > _ERRATIC or not np.ptp(outputs, 0).all():
            return "not separated"
        if after > max(LEAST_DROP * before, INDEPENDENT):
            return "not separated"
        if after > LEAST_DROP * before or before < INDEPENDENT / 2 or looks_gaussian(outputs):
            return "unknown"
        if kind_of(outputs) not in (kind, None):
            return "not separated"
        return "separated" if after <= INDEPENDENT and unsteady < _UNSTEADY else "partly separated"


def copies(inputs: Floats) -> list[int]:
    """Channels of which one is a weighted sum of the others, to within the rounding of codes."""
    varying = np.flatnonzero(np.ptp(inputs, axis=0) > 0)
    if len(varying) < 2:
        return []
    values, vectors = np.linalg.eigh(np.cov(inputs[:, varying].T))
    # Rounding to codes adds a power of 1/12.
    if values[0] > max(0.25, 1e-8 * values[-1]) or values[0] > 1e-3 * values[-1]:
        return []
    shares = np.abs(vectors[:, 0]) * inputs[:, varying].std(axis=0)
    involved = varying[shares > 0.05 * shares.max()].tolist()
    return involved if len(involved) > 1 else []
