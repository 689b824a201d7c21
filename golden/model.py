"""The golden model, as users call it."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fxbss.errors import DivergenceError, InputError
from fxbss.golden import variants
from fxbss.golden.state import EVENTS, reset_state, structure_of
from fxbss.spec.design import Design
from fxbss.spec.formats import Point
from fxbss.spec.resolve import VARIABLE_STEP_KEYS, require_fixed_point
from fxbss.spec.weights_file import save_weights

# No output of a model that works comes near this, and single precision still holds it.
_DIVERGED = 2.0**64
# A sweep over these must not wait for a compilation at each value.
_TUNED_KEYS = {"bits", "integer_bits", "rounding", "step", *VARIABLE_STEP_KEYS}


class Model:
    """What the core computes, bit for bit. Any split of the input into blocks gives the same bits.

    With `floating`, the same algorithm runs without rounding, and returns floats in the units of
    the output codes; `process` raises `DivergenceError` if it runs away. With `instrumented`, it
    also records `peaks` and `ties`, in one slower kernel that serves every design.
    """

    def __init__(self, design: Design, *, floating: bool = False, instrumented: bool = False):
        self.design, self.spec, self.floating = design, design.spec, floating
        if not floating:
            require_fixed_point(self.spec)
        self._number = np.float64 if floating else np.int64
        self._structure = structure_of(self.spec, observing=instrumented)
        self._lowest, self._highest = self.spec.input_format.lowest, self.spec.input_format.highest
        self.reset()

    def reset(self) -> None:
        """Return to the state that the core has after reset."""
        self._state = reset_state(self.spec, self._number)
        resident = not (self.design.control or self.design.model_fields_set & _TUNED_KEYS)
        self._variant = variants.variant_for(self._structure, self._state, resident=resident)
        self._baseline = None
        if self.spec.is_baseline:
            from fxbss.golden.baselines import Baseline

            self._baseline = Baseline(self.spec)

    def process(self, codes: ArrayLike) -> NDArray[Any]:
        """Integer codes shaped (samples, channels) in; output codes of the same shape out."""
        inputs = self._checked(np.asarray(codes))
        if self._baseline:
            outputs = self._baseline.process(inputs)
        else:
            outputs = np.empty(inputs.shape, self._number)
            variants.run(self._variant, self._structure, self._state, inputs, outputs)
        if self.floating and outputs.size and not np.abs(outputs).max() < _DIVERGED:
            raise DivergenceError(
                f"the float model diverged at step = {self.spec.step:g}; lower the step or the "
                "input level" + ("" if self._baseline else ", or use conditioning = true")
            )
        return outputs

    def _checked(self, codes: NDArray[Any]) -> NDArray[Any]:
        if codes.ndim != 2 or codes.shape[1] != self.spec.channels:
            raise InputError(
                f"the input must be shaped (samples, {self.spec.channels}), not {codes.shape}"
            )
        if codes.dtype.kind not in ("iuf" if self.floating else "iu"):
            raise InputError(f"the input must hold integer codes, not {codes.dtype} values")
        if codes.size and not self._lowest <= codes.min() <= codes.max() <= self._highest:
            raise InputError(
                f"the input spans {codes.min()} to {codes.max()}, and codes of "
                f"{self.spec.input_bits} bits lie from {self._lowest} to {self._highest}"
            )
        return np.ascontiguousarray(codes, np.float64 if self.floating else np.int32)

    @property
    def weights(self) -> NDArray[np.float64]:
        """Those that made the latest output, as real values by output, input and tap."""
        if self._baseline:
            return self._baseline.weights.copy()
        return self.accumulators * 2.0 ** -self.spec.formats["accumulator"].fraction_bits

    @property
    def accumulators(self) -> NDArray[Any]:
        """The same weights, as the codes that the core stores."""
        return self._state.accumulators.reshape(self.spec.channels, -1, self.spec.taps).copy()

    @property
    def step_code(self) -> Any:
        """The variable step after the latest sample, as the code that the core stores."""
        return self._core["step_size"].item()

    @property
    def step(self) -> float:
        if not self.spec.variable_step:
            return self.spec.step
        return self.step_code * 2.0 ** -self.spec.formats["step"].fraction_bits

    @property
    def saturations(self) -> dict[Point, int]:
        """How many values saturated at each quantisation point."""
        return {point: sum(counts) for point, counts in self.saturations_by_side.items()}

    @property
    def saturations_by_side(self) -> dict[Point, tuple[int, int]]:
        """The same, as (downwards, upwards)."""
        return {
            point: (
                sum(self._tallies(point, "clipped_low")),
                sum(self._tallies(point, "clipped_high")),
            )
            for point in self.spec.formats
        }

    @property
    def peaks(self) -> dict[Point, float]:
        """The largest real magnitude that reached each point."""
        self._require_instruments()
        return {
            point: max(self._tallies(point, "peak")) * 2.0**-form.fraction_bits
            for point, form in self.spec.formats.items()
        }

    @property
    def ties(self) -> dict[Point, int]:
        """How many values fell exactly halfway between two codes at each point."""
        self._require_instruments()
        return {point: sum(self._tallies(point, "ties")) for point in self.spec.formats}

    @property
    def events(self) -> dict[str, int]:
        """Counts of samples held, rows restarted, rows at their limit, and the like."""
        return {name: int(self._core[name]) for name in EVENTS}

    def save_weights(self, path: str | PathLike[str]) -> None:
        """Write a file that a design can name as its `initial_weights`."""
        if not np.isfinite(self.weights).all():
            raise InputError("the weights diverged and cannot be saved; lower the step")
        save_weights(Path(path), self.weights.tolist())

    @property
    def _core(self) -> Any:
        return self._state.core[0]

    def _tallies(self, point: Point, name: str) -> list[Any]:
        quantisers = (point, "square") if point == "score" else (point,)
        return [self._core[quantiser][name].item() for quantiser in quantisers]

    def _require_instruments(self) -> None:
        if not self._structure.observing:
            raise AttributeError("only a Model made with instrumented=True records this")
