"""Designs that differ from a given one only in their number formats."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fxbss.errors import DesignError
from fxbss.spec.design import Design
from fxbss.spec.formats import Format, Point
from fxbss.spec.limits import LEAST_FRACTION_BITS
from fxbss.spec.resolve import SHARES_INTEGER_BITS

Formats = Mapping[Point, Format]

# Each of these is cut from the longer word that it names.
CUT_FROM: dict[Point, Point] = {"weight": "accumulator", "step_factor": "step"}
# At these points, saturation is an error and no part of the algorithm.
FREE_RANGE: tuple[Point, ...] = ("output", "learning", "score", "diagonal", "feedback", "gradient")
_MOST_EXTRA_BITS = 12
_LONGEST_WORD = 48


def with_formats(design: Design, formats: Formats, **keys: Any) -> Design | None:
    """The design with every format written out, or None if no design can have these."""
    follows = (*SHARES_INTEGER_BITS, "step")
    try:
        return design.replace(
            bits={point: form.bits for point, form in formats.items()},
            integer_bits={p: form.integer_bits for p, form in formats.items() if p not in follows},
            rounding={point: form.rounding for point, form in formats.items()},
            **keys,
        )
    except DesignError:
        return None


def one_length(design: Design, bits: int, *, kept: tuple[Point, ...] = ()) -> Formats:
    """The design's formats, with every word `bits` long except at the `kept` points."""
    return {
        point: form if point in kept else replace(form, bits=bits)
        for point, form in design.spec.formats.items()
    }


def least_bits(point: Point, form: Format) -> int:
    return max(form.integer_bits + LEAST_FRACTION_BITS.get(point, 0), 2)


def widened(design: Design) -> Formats | None:
    """Formats whose own errors are negligible, as far as exact 62-bit arithmetic allows."""
    for extra in range(_MOST_EXTRA_BITS, 1, -1):
        formats = {}
        for point, form in design.spec.formats.items():
            above = extra // 4 if point in FREE_RANGE else 0
            bits = min(form.bits + extra + above, _LONGEST_WORD)
            if point == "sample":
                bits = max(form.bits, design.input_bits)
            formats[point] = Format(bits, min(form.integer_bits + above, 16), "even")
        if with_formats(design, formats, control=False):
            return formats
    return None


def only_narrow(design: Design, wide: Formats, point: Point) -> Design | None:
    """The `wide` design, but for one point, which keeps its own format."""
    formats = {**wide, point: design.spec.formats[point]}
    for short, long in CUT_FROM.items():
        if point == long:
            formats[short] = replace(wide[short], bits=min(wide[short].bits, formats[long].bits))
    return with_formats(design, formats, control=False)
