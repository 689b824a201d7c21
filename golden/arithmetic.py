"""Rounding, saturation and shifts, on integer codes or, by type, on their unrounded float twins.

The float model counts in the same units as the fixed one, so one kernel serves both: for a float,
a shift is an exact scaling and a quantiser only changes units.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import overload

from fxbss.golden.compilation import PART_OPTIONS, inlined, rarely
from fxbss.spec.formats import Format


def quantiser_type(number: type) -> np.dtype:
    """A record of how to bring exact values to one format, and of what happened to them."""
    fields = ("scale", "bias", "lowest", "highest", "peak")
    counts = ("dropped", "ties_to_even", "clipped_low", "clipped_high", "ties")
    return np.dtype([(name, number) for name in fields] + [(name, np.int64) for name in counts])


def configure(quantiser: Any, form: Format, fraction_bits: int) -> None:
    """Set a quantiser to take values that have `fraction_bits` to `form`."""
    excess = fraction_bits - form.fraction_bits
    if quantiser["scale"].dtype.kind == "f":
        quantiser["scale"] = 2.0**-excess
        quantiser["lowest"], quantiser["highest"] = -np.inf, np.inf
        return
    quantiser["scale"] = 1 << max(-excess, 0)
    quantiser["lowest"], quantiser["highest"] = form.lowest, form.highest
    if excess > 0:
        # Beyond 62 bits every value that the specification allows rounds the same way.
        quantiser["dropped"] = excess = min(excess, 62)
        half = 1 << excess - 1
        quantiser["bias"] = {"floor": 0, "nearest": half, "even": half - 1}[form.rounding]
        quantiser["ties_to_even"] = form.rounding == "even"


def _by_type(for_integers: Any, for_floats: Any) -> Any:
    """One name for two implementations, chosen at compile time by the first argument's type."""

    def operation(*arguments: Any) -> Any:
        raise NotImplementedError("only compiled code can call this")

    integers, floats = inlined(for_integers), inlined(for_floats)

    @overload(operation, jit_options=PART_OPTIONS, strict=False)
    def choose(*arguments):  # type: ignore[no-untyped-def]
        chosen = floats if isinstance(arguments[0], types.Float) else integers
        return lambda *arguments: chosen(*arguments)

    return operation


shift_down = _by_type(lambda value, bits: value >> bits, lambda value, bits: value / (1 << bits))

# In fixed point this is the ones' complement, −value − 1 for a negative value: no carry chain.
magnitude = _by_type(lambda value: value ^ (value >> 63), lambda value: abs(value))

bit_length = _by_type(
    lambda value: 64 - leading_zeros(value), lambda value: max(math.frexp(value)[1], 0)
)

leading_one = _by_type(
    lambda value: 1 << 63 - leading_zeros(value), lambda value: 2.0 ** (math.frexp(value)[1] - 1)
)

drop_bits = _by_type(
    lambda value, dropped, bias, even: (value + bias + (value >> dropped & even)) >> dropped,
    lambda value, dropped, bias, even: value,
)

# For a point that never gains fraction bits, where only the float model has to change units.
rescale = _by_type(lambda value, scale: value, lambda value, scale: value * scale)

is_tie = _by_type(
    lambda value, dropped: 2 * (value & (1 << dropped) - 1) == 1 << dropped,
    lambda value, dropped: False,
)


@inlined
def sign(value: Any) -> Any:
    return (value > 0) * 1 - (value < 0) * 1


@inlined
def clip(value: Any, lowest: Any, highest: Any) -> Any:
    return min(max(value, lowest), highest)


@inlined
def saturate(value: Any, quantiser: Any) -> Any:
    if rarely((value < quantiser.lowest) | (value > quantiser.highest)):
        quantiser.clipped_low += value < quantiser.lowest
        quantiser.clipped_high += value > quantiser.highest
        return clip(value, quantiser.lowest, quantiser.highest)
    return value


@inlined
def observe(exact: Any, rounded: Any, quantiser: Any) -> None:
    quantiser.peak = max(quantiser.peak, abs(rounded))
    quantiser.ties += is_tie(exact, quantiser.dropped)


@inlined
def quantise(value: Any, quantiser: Any, observing: bool) -> Any:
    """Round, then saturate."""
    exact = value * quantiser.scale
    rounded = drop_bits(exact, quantiser.dropped, quantiser.bias, quantiser.ties_to_even)
    if observing:
        observe(exact, rounded, quantiser)
    return saturate(rounded, quantiser)
