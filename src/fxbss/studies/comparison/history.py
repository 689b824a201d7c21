"""Quality and weights over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fxbss.golden.metrics import Floats, Scorer
from fxbss.studies.comparison.material import Material, cut
from fxbss.studies.comparison.runs import Run
from fxbss.studies.comparison.scoring import (
    LEAST_SAMPLES,
    Judge,
    blind_dependence,
    error_db,
    filter_taps,
)
from fxbss.studies.comparison.spectra import Fit

_MOST_WINDOWS = 16
_MOST_VALUES = 1 << 21
_MOST_UNKNOWNS = 1024
_MOST_INDICES = 100

Curves = dict[str, list[float | None]]


@dataclass(frozen=True, kw_only=True)
class History:
    """Curves are keyed by "unprocessed", "float" and "fixed"; positions count samples."""

    window_samples: int
    window_centres: list[int]
    sir_db: Curves
    sdr_db: Curves
    dependence: Curves
    error_db: list[float | None]
    index_positions: list[int]
    performance_index: Curves


def windows(samples: int, scored: range, channels: int) -> list[range]:
    """Evenly spread, and short enough that all of them fit in memory."""
    length = min(max(len(scored) // 5, LEAST_SAMPLES), _MOST_VALUES // (_MOST_WINDOWS * channels))
    if samples < 2 * length:
        return []
    starts = np.linspace(0, samples - length, min(_MOST_WINDOWS, 2 * samples // length - 1))
    return [range(int(start), int(start) + length) for start in starts]


def history(
    material: Material, spans: Sequence[range], runs: Mapping[str, Run], judge: Judge
) -> History | None:
    """Each run holds the scored span and then `spans`."""
    if not spans or not judge.can_tell:
        return None
    pieces = {"unprocessed": [codes.astype(np.float64) for codes in cut(material.inputs, spans)]}
    pieces |= {name: run.pieces[1:] for name, run in runs.items() if run.pieces}
    sir: Curves = {}
    sdr: Curves = {}
    dependence: Curves = {}
    if material.references is None:
        dependence = {name: list(map(blind_dependence, each)) for name, each in pieces.items()}
    else:
        for index, sources in enumerate(cut(material.references, spans)):
            scorer = Scorer(sources, filter_taps=filter_taps(sources, _MOST_UNKNOWNS))
            for name, each in pieces.items():
                scores = scorer.score(each[index]) if sources.any(axis=0).all() else None
                sir.setdefault(name, []).append(scores.mean_sir_db if scores else None)
                sdr.setdefault(name, []).append(scores.mean_sdr_db if scores else None)
    positions, indices = _indices(runs, judge)
    return History(
        window_samples=len(spans[0]),
        window_centres=[(span.start + span.stop) // 2 for span in spans],
        sir_db=sir,
        sdr_db=sdr,
        dependence=dependence,
        error_db=list(map(error_db, pieces.get("fixed", []), pieces.get("float", []))),
        index_positions=positions,
        performance_index=indices,
    )


def _indices(runs: Mapping[str, Run], judge: Judge) -> tuple[list[int], Curves]:
    """The mixing system is estimated from the references, so a recording has an index too."""
    finished = {name: run for name, run in runs.items() if run.pieces}
    if judge.references is None or not finished:
        return [], {}
    mixing = Fit(judge.references, judge.inputs)
    marks = next(iter(finished.values())).marks
    stride = -(-(len(marks) - 1) // _MOST_INDICES)
    identity: Floats = np.eye(judge.inputs.shape[1])[:, :, None]
    curves: Curves = {"unprocessed": [mixing.index_after(identity)] * len(marks[::stride])}
    for name, run in finished.items():
        curves[name] = [mixing.index_after(weights) for weights in run.weights[::stride]]
    return marks[::stride], curves
