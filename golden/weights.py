"""Updating a run of weights and filtering with it: the loop in which the model spends its time."""

from typing import Any

from fxbss.golden.arithmetic import clip, drop_bits, magnitude, observe, rescale
from fxbss.golden.compilation import inlined, rarely


@inlined
def update_run(
    core: Any, accumulators: Any, gradients: Any, gain: Any, count: int, observing: bool
) -> None:
    """Add gain × gradient to each accumulator, unless that takes it deeper into the guard band."""
    # Locals and sums in place of `quantise`, so that a long loop vectorises.
    point, limit = core.accumulator, core.limit
    scale, dropped, bias, even = gain * point.scale, point.dropped, point.bias, point.ties_to_even
    lowest, highest = point.lowest, point.highest
    clipped_low = clipped_high = 0
    for k in range(count):
        stored, exact = accumulators[k], gradients[k] * scale
        rounded = drop_bits(exact, dropped, bias, even)
        increment, at_limit = rounded, (stored >= limit) | (stored < -limit)
        if rarely(at_limit | (rounded < lowest) | (rounded > highest)):
            blocked = at_limit & ((stored < 0) == (rounded < 0))
            increment = 0 if blocked else clip(rounded, lowest, highest)
            clipped_low += increment > rounded
            clipped_high += increment < rounded
        accumulators[k] = stored + increment
        if observing:
            observe(exact, accumulators[k], point)
    point.clipped_low += clipped_low
    point.clipped_high += clipped_high


@inlined
def filter_run(
    core: Any, accumulators: Any, samples: Any, weights: Any, count: int, observing: bool
) -> tuple[Any, Any]:
    """Σ weight × sample and the largest accumulator magnitude; the weights go to `weights`."""
    point = core.weight
    scale, dropped, bias, even = point.scale, point.dropped, point.bias, point.ties_to_even
    highest = point.highest
    total = largest = 0 * scale
    clipped = 0
    for k in range(count):
        stored = accumulators[k]
        rounded = drop_bits(stored, dropped, bias, even)
        weight = rescale(rounded, scale)
        # Only rounding up can take a weight past the top.
        if (bias != 0 or even != 0) and rarely(weight > highest):
            weight, clipped = highest, clipped + 1
        weights[k] = weight
        total += weight * samples[k]
        largest = max(largest, magnitude(stored))
        if observing:
            observe(stored, weight, point)
    if rarely(clipped > 0):
        point.clipped_high += clipped
    return total, largest
