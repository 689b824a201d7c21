"""Checks that a resolved specification holds together."""

from math import ceil, log2

from fxbss.errors import DesignError
from fxbss.spec.defaults import REGISTER_BITS
from fxbss.spec.formats import Point
from fxbss.spec.specification import (
    GUARD_BITS,
    STEP_OCTAVES_DOWN,
    STEP_OCTAVES_UP,
    Specification,
)

# The golden model computes in int64, which wraps silently; one bit is left for rounding.
EXACT_BITS = 62
# Constants such as 1, ½ and ⅛ must be codes of these formats.
LEAST_FRACTION_BITS: dict[Point, int] = {
    "weight": 1,
    "accumulator": 3,
    "learning": 1,
    "normalised": 1,
    "score": 1,
}


def check_formats(spec: Specification) -> None:
    formats = spec.formats
    for point, form in formats.items():
        least = form.integer_bits + LEAST_FRACTION_BITS.get(point, 0)
        if form.bits < least:
            raise DesignError(
                f"bits.{point}: {form.bits} is too few for {form.integer_bits} integer bits; "
                f"use at least {least}, or lower integer_bits.{point}"
            )
    if formats["weight"].integer_bits < 2:
        raise DesignError("integer_bits.weight: a weight of 1 needs at least 2")
    if formats["accumulator"].bits < max(formats["weight"].bits, GUARD_BITS + 2):
        raise DesignError("bits.accumulator: it cannot be shorter than bits.weight, or than 5")
    if spec.control and formats["accumulator"].bits > REGISTER_BITS:
        raise DesignError(f"bits.accumulator: the control bus carries at most {REGISTER_BITS}")
    if bounds := spec.variable_step:
        step, factor = formats["step"], formats["step_factor"]
        if factor.bits > step.bits:
            raise DesignError("bits.step_factor: it cannot be longer than bits.step")
        if bounds.floor < 2.0**-factor.fraction_bits:
            raise DesignError(
                f"bits.step_factor: {factor.bits} bits round step_floor = {bounds.floor:g} to "
                f"zero; use at least {factor.integer_bits + ceil(-log2(bounds.floor))}"
            )
    for points, bits in _intermediate_bits(spec):
        if bits > EXACT_BITS:
            raise DesignError(
                f"bits: an exact intermediate of {points} could need {bits} bits, "
                f"and the limit is {EXACT_BITS}; shorten one of them"
            )


def _intermediate_bits(spec: Specification) -> list[tuple[str, int]]:
    """Upper bounds on each exact value, as aligned for the point that rounds it."""
    formats = spec.formats
    sample, weight = formats["sample"], formats["weight"]
    signal = formats.get("normalised", formats["learning"])
    score = formats.get("score", signal)

    def aligned(integer_bits: int, fraction_bits: int, *targets: Point) -> int:
        kept = (formats[point].fraction_bits for point in targets if point in formats)
        return integer_bits + max([fraction_bits, *kept])

    def product(*points: Point, factors: tuple, terms: int = 1) -> int:
        integer_bits = sum(form.integer_bits for form in factors) + (terms - 1).bit_length()
        return aligned(integer_bits, sum(form.fraction_bits for form in factors), *points)

    row = spec.channels * spec.taps
    bounds = [
        ("sample and weight", product("output", "learning", factors=(sample, weight), terms=row))
    ]
    if spec.conditioning:
        growth = spec.top_level + 1 + max(0, signal.fraction_bits - formats["learning"].bits)
        bounds.append(("learning and normalised", formats["learning"].bits + growth))
    if spec.score == "cubic":
        bounds.append(("score", product("score", factors=(signal, signal))))
        bounds.append(("score", product("score", "diagonal", factors=(score, signal), terms=2)))
    if "feedback" in formats:
        feedback, diagonal = formats["feedback"], formats.get("diagonal", signal)
        factors = (signal, weight)
        bounds.append(("feedback", product("feedback", factors=factors, terms=spec.channels)))
        terms = ((score, feedback), (diagonal, weight))
        integer_bits = max(a.integer_bits + b.integer_bits for a, b in terms) + 1
        fraction_bits = max(a.fraction_bits + b.fraction_bits + 2 for a, b in terms)
        bounds.append(("feedback and score", aligned(integer_bits, fraction_bits, "gradient")))
    elif "gradient" in formats:
        bounds.append(("score", product("gradient", factors=(score, signal), terms=2)))

    gradient = formats.get("gradient", signal)
    integer_bits = gradient.integer_bits + 2 + spec.warm_up_octaves
    integer_bits += STEP_OCTAVES_UP if spec.control else 0
    fraction_bits = gradient.fraction_bits + 2 + spec.slowing_octaves
    fraction_bits += STEP_OCTAVES_DOWN if spec.control else 0
    if spec.variable_step:
        rate = round(log2(spec.variable_step.rate))
        trace = 2 * gradient.integer_bits + 2 * spec.channel_octaves + rate
        bounds.append(("gradient", aligned(trace, 2 * gradient.fraction_bits - rate, "step")))
        integer_bits += formats["step_factor"].integer_bits
        fraction_bits += formats["step_factor"].fraction_bits
    else:
        integer_bits -= spec.step_exponent
        fraction_bits += spec.step_exponent
    bounds.append(("gradient and step", aligned(integer_bits, fraction_bits, "accumulator")))
    return bounds


def check_weights(spec: Specification) -> None:
    weights = spec.initial_weights
    if weights is None:
        return
    count = spec.channels
    if len(weights) != count or any(len(row) != count for row in weights):
        raise DesignError(f"initial_weights: {count} channels need {count} rows of {count}")
    stored = spec.formats["accumulator"]
    for i, row in enumerate(weights):
        for j, taps in enumerate(row):
            if any(taps[spec.filter_taps(i, j) :]):
                raise DesignError(
                    f"initial_weights: the filter at row {i}, column {j} has {len(taps)} taps "
                    f"and the design has {spec.filter_taps(i, j)} there"
                )
            largest = max(taps, key=abs, default=0.0)
            if (
                abs(largest) >= 2.0**stored.integer_bits
                or abs(stored.code(largest)) > stored.highest
            ):
                raise DesignError(
                    f"initial_weights: {largest:g} at row {i}, column {j} is outside "
                    f"±{2 ** (stored.integer_bits - 1)}; raise integer_bits.weight"
                )
    if not all(any(any(taps) for taps in row) for row in weights):
        raise DesignError("initial_weights: a row of zeros gives no output and never learns")
