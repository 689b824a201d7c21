"""Park's float-only baselines: the ordinary gradient (3), (15) and the natural gradient (17)."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fxbss.golden.compilation import entry_point, inlined
from fxbss.golden.rules import four_tanh
from fxbss.golden.state import CUBIC, SCORES, SIGN, initial_accumulators
from fxbss.spec.specification import Specification


class Baseline:
    """Works in real values; `process` takes input codes and returns output codes.

    As in the kernel, a sample's update waits for the next sample, so `weights` are those that
    made the latest output.
    """

    def __init__(self, spec: Specification) -> None:
        self._spec = spec
        unit = 2.0 ** -spec.formats["accumulator"].fraction_bits
        shape = (spec.channels, spec.channels, spec.taps)
        self.weights = (initial_accumulators(spec, np.float64) * unit).reshape(shape)
        self._histories = np.zeros((3, spec.channels, 2 * spec.taps))
        self._count = 0

    def process(self, codes: NDArray[Any]) -> NDArray[np.float64]:
        spec = self._spec
        signals = codes * 2.0**-spec.input_format.fraction_bits
        run = _compiled(spec.channels, spec.taps > 1, spec.rule.times_weights, SCORES[spec.score])
        work = np.empty((spec.channels, 2 * spec.channels))
        direct_taps = spec.filter_taps(0, 0)
        run(signals, self.weights, self._histories, work, self._count, direct_taps, spec.step)
        self._count += len(signals)
        return signals * 2.0 ** spec.formats["output"].fraction_bits


@cache
def _compiled(channels: int, has_taps: bool, natural: bool, score_kind: int) -> Callable[..., None]:
    def run(
        signals: Any,
        weights: Any,
        histories: Any,
        work: Any,
        count: int,
        direct_taps: int,
        step: float,
    ) -> None:
        """Replace each row of `signals` by its outputs."""
        taps = weights.shape[2] if has_taps else 1
        inputs, outputs, feedback = histories[0], histories[1], histories[2]
        position = -count % taps
        for n in range(len(signals)):
            if count + n:
                if natural:
                    _send_back(weights, outputs, feedback, position, channels, taps)
                else:
                    _invert_first_tap(weights, work, channels)
                regressors, growth = (feedback, 1 + step) if natural else (inputs, 1.0)
                for i in range(channels):
                    output = outputs[i, position + (taps - 1 if natural else 0)]
                    scored = step * _score(output, score_kind)
                    for j in range(channels):
                        row, window = weights[i, j], regressors[j, position:]
                        for k in range(direct_taps if has_taps and i == j else taps):
                            row[k] = growth * row[k] - scored * window[k]
                        if not natural:
                            row[0] += step * work[j, channels + i]
            position = (position or taps) - 1
            for j in range(channels):
                inputs[j, position] = inputs[j, position + taps] = signals[n, j]
            for i in range(channels):
                total = 0.0
                for j in range(channels):
                    row, window = weights[i, j], inputs[j, position:]
                    for k in range(taps):
                        total += row[k] * window[k]
                signals[n, i] = outputs[i, position] = outputs[i, position + taps] = total

    matrix, cube = np.zeros((1, 1)), np.zeros((1, 1, 1))
    examples = (matrix, cube, cube, matrix, 0, 0, 0.0)
    return entry_point(run, examples, channels, has_taps, natural, score_kind)


@inlined
def _send_back(
    weights: Any, outputs: Any, feedback: Any, position: int, channels: int, taps: int
) -> None:
    """r(n) of (17): the outputs through the reversed, transposed filters."""
    for j in range(channels):
        total = 0.0
        for i in range(channels):
            row, window = weights[i, j], outputs[i, position:]
            for k in range(taps):
                total += row[np.uint64(taps - 1 - k)] * window[k]
        feedback[j, position] = feedback[j, position + taps] = total


@inlined
def _score(output: float, kind: int) -> float:
    if kind == SIGN:
        return np.sign(output)
    return output**3 if kind == CUBIC else four_tanh(output, 1.0) / 4


@inlined
def _invert_first_tap(weights: Any, work: Any, size: int) -> None:
    """Gauss–Jordan into the right half of `work`: a LAPACK call for each sample is far slower."""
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
