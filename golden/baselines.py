"""Park's float-only baselines: the ordinary gradient (3), (15) and the natural gradient (17)."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fxbss.golden.state import CUBIC, SCORES, SIGN, initial_accumulators
from fxbss.spec.specification import Specification


class Baseline:
    """Works in real values; `process` takes input codes and returns output codes."""

    def __init__(self, spec: Specification) -> None:
        self._spec = spec
        unit = 2.0 ** -spec.formats["accumulator"].fraction_bits
        shape = (spec.channels, spec.channels, spec.taps)
        self.weights = (initial_accumulators(spec, np.float64) * unit).reshape(shape)
        self._histories = np.zeros((3, spec.channels, 2 * spec.taps))
        self._position = 0

    def process(self, codes: NDArray[Any]) -> NDArray[np.float64]:
        spec = self._spec
        signals = codes * 2.0**-spec.input_format.fraction_bits
        self._position = _run(
            signals,
            self.weights,
            self._histories,
            self._position,
            spec.step,
            SCORES[spec.score],
            spec.rule.times_weights,
            spec.filter_taps(0, 0),
        )
        return signals * 2.0 ** spec.formats["output"].fraction_bits


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
def _run(
    signals: Any,
    weights: Any,
    histories: Any,
    position: int,
    step: float,
    score_kind: int,
    natural: bool,
    direct_taps: int,
) -> int:
    """Replace each row of `signals` by its outputs, and return the histories' new position."""
    channels, _, taps = weights.shape
    inputs, outputs, feedback = histories[0], histories[1], histories[2]
    inverse = np.empty((channels, 2 * channels))
    for n in range(len(signals)):
        position = (position or taps) - 1
        for j in range(channels):
            inputs[j, position] = inputs[j, position + taps] = signals[n, j]
        for i in range(channels):
            total = 0.0
            for j in range(channels):
                for k in range(taps):
                    total += weights[i, j, k] * inputs[j, np.uint64(position + k)]
            signals[n, i] = outputs[i, position] = outputs[i, position + taps] = total
        if natural:
            for j in range(channels):
                total = 0.0
                for i in range(channels):
                    for k in range(taps):
                        total += weights[i, j, taps - 1 - k] * outputs[i, np.uint64(position + k)]
                feedback[j, position] = feedback[j, position + taps] = total
        else:
            _invert_first_tap(weights, inverse)
        regressors = feedback if natural else inputs
        growth = 1 + step if natural else 1.0
        for i in range(channels):
            scored = step * _score(outputs[i, position + (taps - 1 if natural else 0)], score_kind)
            for j in range(channels):
                for k in range(direct_taps if i == j else taps):
                    moved = scored * regressors[j, np.uint64(position + k)]
                    weights[i, j, k] = growth * weights[i, j, k] - moved
                if not natural:
                    weights[i, j, 0] += step * inverse[j, channels + i]
    return position


@njit(cache=True)
def _score(output: float, kind: int) -> float:
    if kind == SIGN:
        return np.sign(output)
    return output**3 if kind == CUBIC else np.tanh(output)


@njit(cache=True, error_model="numpy", _nrt=False)
def _invert_first_tap(weights: Any, work: Any) -> None:
    """Gauss–Jordan into the right half of `work`: a LAPACK call for each sample is far slower."""
    size = len(weights)
    for i in range(size):
        for j in range(size):
            work[i, j], work[i, size + j] = weights[i, j, 0], i == j
    for column in range(size):
        pivot = column
        for i in range(column + 1, size):
            if abs(work[i, column]) > abs(work[pivot, column]):
                pivot = i
        scale = 1 / work[pivot, column]
        for j in range(2 * size):
            work[pivot, j], work[column, j] = work[column, j], work[pivot, j] * scale
        for i in range(size):
            factor = work[i, column] * (i != column)
            for j in range(2 * size):
                work[i, j] -= factor * work[column, j]
