"""Where the fixed-point error comes from, and what other word lengths would give."""

from dataclasses import dataclass

import numpy as np

from fxbss.golden.metrics import Floats
from fxbss.golden.model import Model
from fxbss.spec.design import Design
from fxbss.spec.formats import POINTS, Point
from fxbss.studies.comparison.excerpt import Excerpt
from fxbss.studies.comparison.scoring import error_db
from fxbss.studies.comparison.variants import one_length, only_narrow, widened, with_formats

WORD_LENGTHS = (6, 8, 10, 12, 14, 16, 18, 20, 24)
# An error this close to that of the widest design is not the doing of any point.
NEAR_FLOOR_DB = 6.0
# Their range cannot be widened without changing the algorithm.
_FIXED_RANGE: tuple[Point, ...] = ("sample", "accumulator", "weight")


@dataclass(frozen=True, kw_only=True)
class PointUse:
    point: Point
    meaning: str
    format: str
    bits: int
    rounding: str
    limit: float
    peak: float
    range_used: float
    spare_bits: int | None
    """Integer bits that no value needed; negative where more were needed."""
    saturations: int
    error_share: float | None


@dataclass(frozen=True, kw_only=True)
class Length:
    """`bits` at every point, or at every point but the accumulator."""

    bits: int
    includes_accumulator: bool
    sir_db: float | None
    sdr_db: float | None
    error_db: float | None


def point_uses(
    fixed: Model, peaks: dict[Point, float], shares: dict[Point, float]
) -> list[PointUse]:
    uses = []
    for point in (point for point in POINTS if point in fixed.spec.formats):
        form, peak = fixed.spec.formats[point], peaks[point]
        limit = 2.0 ** (form.integer_bits - 1)
        uses.append(
            PointUse(
                point=point,
                meaning=POINTS[point],
                format=str(form),
                bits=form.bits,
                rounding=form.rounding,
                limit=limit,
                peak=peak,
                range_used=peak / limit,
                spare_bits=int(np.floor(np.log2(limit / peak))) if peak else None,
                saturations=int(fixed.saturations[point]),
                error_share=shares.get(point),
            )
        )
    return uses


def error_shares(
    fixed: Model, excerpt: Excerpt, floating: Floats | None
) -> tuple[dict[Point, float], float | None]:
    """Each point's error power when it alone is narrow, as a share of the sum over the points.

    Also the error, in decibels, that remains when no point is narrow.
    """
    design = fixed.design
    if (wide := widened(design)) is None:
        return {}, None
    designs = {point: only_narrow(design, wide, point) for point in wide}
    narrow = {point: variant for point, variant in designs.items() if variant}
    all_wide = with_formats(design, wide, control=False)
    assert all_wide
    ideal, *outputs = excerpt.outputs([all_wide, *narrow.values()], "Tracing the error")
    assert ideal is not None
    powers = {
        point: float(np.mean((each - ideal) ** 2))
        for point, each in zip(narrow, outputs, strict=True)
        if each is not None
    }
    saturated = [point for point in _FIXED_RANGE if fixed.saturations[point] and point in powers]
    if saturated and floating is not None:
        powers[saturated[0]] += float(np.mean((ideal - floating) ** 2))
    total = sum(powers.values())
    shares = {point: power / (total or 1) for point, power in powers.items()}
    return shares, error_db(ideal, floating)


def length_curve(design: Design, excerpt: Excerpt, floating: Floats | None) -> list[Length]:
    designs = {
        (bits, includes): with_formats(
            design, one_length(design, bits, kept=() if includes else ("accumulator", "step"))
        )
        for includes in (False, True)
        for bits in WORD_LENGTHS
    }
    possible = {key: variant for key, variant in designs.items() if variant}
    curve = []
    all_outputs = excerpt.outputs(list(possible.values()), "Trying other word lengths")
    for (bits, includes), outputs in zip(possible, all_outputs, strict=True):
        sir_db, sdr_db = excerpt.judge.ratios(outputs)
        curve.append(
            Length(
                bits=bits,
                includes_accumulator=includes,
                sir_db=sir_db,
                sdr_db=sdr_db,
                error_db=error_db(outputs, floating),
            )
        )
    return curve
