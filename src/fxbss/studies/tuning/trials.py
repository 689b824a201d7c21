"""The runs on which candidates are scored: some to search on, and others held out."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import cycle
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from fxbss.golden.metrics import LIMIT_DB, Floats, Scorer
from fxbss.spec.design import Design
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.runs import play
from fxbss.studies.comparison.scoring import filter_taps, scored_span
from fxbss.studies.executor import map_jobs

SEARCHED_SHARE = 2 / 3
_LOUD_PEAK = 0.9
_DESIGNS_A_JOB = 3
_MOST_UNKNOWNS = 2048
# Coarser than the differences between one machine's linear algebra and another's.
_DECIMALS = 3

Codes = NDArray[np.int32]


@dataclass(frozen=True, unsafe_hash=True)
class Trial:
    """One pass from reset over `codes`, whose end is scored against `sources`."""

    codes: Codes = field(compare=False)
    sources: Floats = field(compare=False)
    identity: str = field(default_factory=lambda: uuid4().hex)

    @cached_property
    def span(self) -> range:
        return range(len(self.codes) - len(self.sources), len(self.codes))


def search_trials(
    design: Design, codes: Codes, sources: Floats, rate_hz: float | None, count: int
) -> list[Trial]:
    """Runs as long as the recording, each looping over its first two thirds from another place.

    Floor rounding pushes one way, which can flatter one mixture, so the polarities differ. Every
    fourth run is near full scale, so that the search cannot spend the headroom.
    """
    samples, searched = len(codes), int(len(codes) * SEARCHED_SHARE)
    scored = len(scored_span(samples, design.channels, rate_hz))
    loud = _LOUD_PEAK * design.spec.input_format.highest / max(np.abs(codes[:searched]).max(), 1)
    # A bare rule's step is tied to the level, so that a louder input is another problem.
    loud = max(loud, 1) if design.spec.conditioning else 1
    gains = (1, _alternating(design), -_alternating(design), -loud)
    trials = []
    for index, gain in zip(range(count), cycle(gains)):
        order = (np.arange(samples) + index * searched // count) % searched
        trials.append(Trial(_scaled(design, codes[order], gain), sources[order[-scored:]]))
    return trials


def check_trials(
    design: Design, codes: Codes, sources: Floats, rate_hz: float | None
) -> list[Trial]:
    """The whole recording: scored on its last third in two polarities, then as `compare` does."""
    unseen = sources[int(len(codes) * SEARCHED_SHARE) :]
    usual = sources[scored_span(len(codes), design.channels, rate_hz).start :]
    mirrored = _scaled(design, codes, _alternating(design))
    return [Trial(codes, unseen), Trial(mirrored, unseen), Trial(codes, usual)]


def _alternating(design: Design) -> Floats:
    """Every other channel inverted: the same problem, unless the weights start from a guess."""
    return np.resize([1.0, 1.0 if design.initial_weights else -1.0], design.channels)


def _scaled(design: Design, codes: Codes, gain: float | Floats) -> Codes:
    form = design.spec.input_format
    return np.clip(np.rint(codes * gain), form.lowest, form.highest).astype(np.int32)


def score(
    executor: Executor,
    designs: Sequence[Design],
    trials: Sequence[Trial],
    *,
    floating: bool = False,
) -> Floats:
    """Decibels by design, by trial, and then SIR and SDR."""
    batches = [designs[k : k + _DESIGNS_A_JOB] for k in range(0, len(designs), _DESIGNS_A_JOB)]
    job = partial(_score_batch, trials=trials, floating=floating)
    scores = [row for batch in map_jobs(executor, job, batches) for row in batch]
    return np.round(scores, _DECIMALS).reshape(len(designs), len(trials), 2)


def _score_batch(
    designs: Sequence[Design], *, trials: Sequence[Trial], floating: bool
) -> list[list[tuple[float, float]]]:
    return [[_score(design, trial, floating) for trial in trials] for design in designs]


def _score(design: Design, trial: Trial, floating: bool) -> tuple[float, float]:
    outputs = play(
        design, Material.from_arrays(trial.codes), [trial.span], floating=floating
    ).outputs
    if outputs is None:
        return -LIMIT_DB, -LIMIT_DB
    scores = _scorer(trial).score(outputs)
    return scores.mean_sir_db, scores.mean_sdr_db


@lru_cache(maxsize=24)
def _scorer(trial: Trial) -> Scorer:
    return Scorer(trial.sources, filter_taps=filter_taps(trial.sources, _MOST_UNKNOWNS))
