"""Updating a run of weights and filtering with it: the loop in which the model spends its time."""

from typing import Any

from fxbss.golden.arithmetic import clip, drop_bits, inlined, magnitude, observe, rescale


@inlined
def update_run(
    core: Any, accumulators: Any, gradients: Any, gain: Any, count: int, observing: bool
) -> None:
    """Add gain × gradient to each accumulator, unless that pushes it further into the guard band."""
    # Locals and sums in place of `quantise`, so that the loop has no branch and vectorises.
    point, limit = core.accumulator, core.limit
    scale, dropped, bias, even = gain * point.scale, point.dropped, point.bias, point.ties_to_even
    lowest, highest = point.lowest, point.highest
    clipped_low = clipped_high = 0
    for k in range(count):
        stored, exact = accumulators[k], gradients[k] * scale
        rounded = drop_bits(exact, dropped, bias, even)
        increment = clip(rounded, lowest, highest)
        blocked = (magnitude(stored) >= limit) & ((stored < 0) == (increment < 0))
        accumulators[k] = stored if blocked else stored + increment
        clipped = blocked | (increment != rounded)
        clipped_low += clipped & (rounded < 0)
        clipped_high += clipped & (rounded > 0)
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
        weights[k] = weight = min(rescale(rounded, scale), highest)
        total += weight * samples[k]
        largest = max(largest, magnitude(stored))
        clipped += rounded > highest
        if observing:
            observe(stored, weight, point)
    point.clipped_high += clipped
    return total, largest
