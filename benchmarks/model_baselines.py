"""The bare modified rule at default formats, as a user would write it without fxbss's kernel.

Both give the model's bits while no accumulator reaches its guard band; the benchmark checks that.
"""

from collections import deque

import numpy as np
from apytypes import APyFixedArray, OverflowMode, QuantizationMode

MODES = {
    "floor": QuantizationMode.TRN,
    "nearest": QuantizationMode.TIES_POS,
    "even": QuantizationMode.TIES_EVEN,
}


def numpy_loop(spec, codes):
    def quantise(values, fraction_bits, form):
        dropped = fraction_bits - form.fraction_bits
        if dropped < 0:
            values = values << -dropped
        elif dropped > 0:
            if form.rounding == "nearest":
                values = values + (1 << dropped - 1)
            elif form.rounding == "even":
                values = values + ((1 << dropped - 1) - 1) + (values >> dropped & 1)
            values = values >> dropped
        # Several times faster than np.clip on arrays this small.
        return np.minimum(np.maximum(values, form.lowest), form.highest)

    weight, output, learning = (spec.formats[point] for point in ("weight", "output", "learning"))
    stored, increment = spec.formats["accumulator"].fraction_bits, spec.increment_format
    summed = spec.input_format.fraction_bits + weight.fraction_bits
    stepped = learning.fraction_bits + spec.step_exponent
    unit = np.eye(spec.channels, dtype=np.int64)
    accumulators, identity = unit << stored, unit << learning.fraction_bits
    waiting, outputs = deque([0 * unit] * (spec.update_delay + 1)), np.empty_like(codes)
    for n, sample in enumerate(codes):
        accumulators += waiting.popleft()
        total = quantise(accumulators, stored, weight) @ sample
        outputs[n] = quantise(total, summed, output)
        u = quantise(total, summed, learning)
        waiting.append(quantise(identity - np.sign(u)[:, None] * u, stepped, increment))
    return outputs


def apytypes_loop(spec, codes):
    def cast(values, form):
        mode = MODES[form.rounding]
        return values.cast(form.integer_bits, form.fraction_bits, mode, OverflowMode.SAT)

    def fixed(values, form):
        return APyFixedArray.from_float(values, form.integer_bits, form.fraction_bits)

    weight, output, learning = (spec.formats[point] for point in ("weight", "output", "learning"))
    stored, increment, unit = (
        spec.formats["accumulator"],
        spec.increment_format,
        np.eye(spec.channels),
    )
    samples = fixed(codes[..., None] * 2.0**-spec.input_format.fraction_bits, spec.input_format)
    accumulators, identity = fixed(unit, stored), fixed(unit, learning)
    waiting, outputs = deque([fixed(0 * unit, increment)] * (spec.update_delay + 1)), []
    octaves = spec.step_exponent
    for sample in samples:
        accumulators = cast(accumulators + waiting.popleft(), stored)
        total = cast(accumulators, weight) @ sample
        outputs.append(cast(total, output).to_numpy())
        u = cast(total, learning)
        signs = APyFixedArray.from_float(np.sign(u.to_numpy()), 2, 0)
        waiting.append(cast(identity - signs @ u.T >> octaves, increment))
    return np.array(outputs)[..., 0] * 2.0**output.fraction_bits
