"""The resolved specification: every decision that fixes a bit of the result, and no other.

Folding, the clock and the module's name are not here, because they never change the bits.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import log2

from fxbss.spec.formats import Format, Point
from fxbss.spec.rules import Rule, ScoreName, is_baseline

Weights = tuple[tuple[tuple[float, ...], ...], ...]

# An accumulator stops moving outwards in the outer eighth of its range, and no increment is
# larger than that eighth, so nothing wraps and no clamp sits behind the carry chain.
GUARD_BITS = 3

# The control bus can raise the step by this many octaves, and lower it by that many.
STEP_OCTAVES_UP = 4
STEP_OCTAVES_DOWN = 11


@dataclass(frozen=True, kw_only=True)
class Conditioning:
    """The constants of the conditioning. A `_shift` of k is a time constant of 2^k samples."""

    dc_shift: int
    emphasis_shift: int | None
    envelope_shift: int = 6
    # The gate under which learning is held moves once every 2^gate_shift samples, when the level
    # has risen by onset_octaves, towards gate_margin octaves under the new level.
    gate_shift: int = 10
    onset_octaves: int = 2
    gate_margin: int = 2
    gate_ceiling_octaves: int = 8
    # An output that is mostly under balance_threshold is raised by up to 2^boost_bits − 1 octaves.
    balance_shift: int = 12
    boost_bits: int = 2
    balance_threshold: float = 0.5
    # A row is pushed by ±2^−scale_shift steps when its largest weight leaves [row_low, row_high).
    scale_shift: int = 2
    row_low: float = 1.0
    row_high: float = 1.25
    diagonal_floor: float = 0.125
    # The step is warm_up_octaves larger for the first 2^warm_up_shift samples after reset.
    warm_up_octaves: int = 0
    warm_up_shift: int = 15
    # Of two rows, the one that has lately been louder gets a step this much smaller.
    ease_octaves: int = 0
    # The step halves at each of these taps, and twice at one that is given twice.
    taper: tuple[int, ...] = (16, 64, 512, 512, 1024, 2048)


@dataclass(frozen=True, kw_only=True)
class VariableStep:
    """μ ← clip(μ + rate·⟨Γ(n), Γ(n−1)⟩, floor, ceiling), applied as a product or as a shift."""

    rate: float
    floor: float
    ceiling: float
    as_shift: bool


@dataclass(frozen=True, kw_only=True)
class Specification:
    rule: Rule
    score: ScoreName
    channels: int
    taps: int
    full_direct_filters: bool
    input_bits: int
    step: float
    variable_step: VariableStep | None
    update_delay: int
    conditioning: Conditioning | None
    control: bool
    formats: Mapping[Point, Format]
    initial_weights: Weights | None

    @property
    def is_baseline(self) -> bool:
        return is_baseline(self.rule, self.taps)

    @property
    def signs_partner(self) -> bool:
        return self.rule.signs_partner or self.score == "linear"

    @property
    def has_own_diagonal(self) -> bool:
        """Whether E[i, i] is something other than 1 − score(uᵢ)·partner(uᵢ)."""
        return bool(self.conditioning or "diagonal" in self.formats) or not (
            self.rule.adapts_diagonal
        )

    @property
    def input_format(self) -> Format:
        return Format(self.input_bits, self.formats["sample"].integer_bits)

    @property
    def output_bits(self) -> int:
        return self.formats["output"].bits

    @property
    def gain(self) -> float:
        """Output over input, in fractions of full scale, through a weight of 1."""
        return 2.0 ** (self.formats["sample"].integer_bits - self.formats["output"].integer_bits)

    @property
    def increment_format(self) -> Format:
        stored = self.formats["accumulator"]
        return Format(stored.bits - GUARD_BITS, stored.integer_bits - GUARD_BITS, stored.rounding)

    @property
    def weight_limit(self) -> int:
        """The accumulator code at which the guard band starts."""
        return self.formats["accumulator"].highest - self.increment_format.highest

    @property
    def step_exponent(self) -> int:
        """s, for a step of 2^−s."""
        return round(-log2(self.step))

    def step_code(self, size: float) -> int:
        """A starting value or a bound of the variable step, in the step's format."""
        return min(self.formats["step"].code(size), self.formats["step"].highest)

    @property
    def taper(self) -> tuple[int, ...]:
        edges = self.conditioning.taper if self.conditioning else ()
        return tuple(edge for edge in edges if edge < self.taps)

    @property
    def ease_octaves(self) -> int:
        return self.conditioning.ease_octaves if self.conditioning else 0

    @property
    def slowing_octaves(self) -> int:
        """The most by which the taper and the easing together lower the step."""
        return len(self.taper) + self.ease_octaves

    @property
    def warm_up_octaves(self) -> int:
        return self.conditioning.warm_up_octaves if self.conditioning else 0

    @property
    def warm_up_samples(self) -> int:
        return 1 << self.conditioning.warm_up_shift if self.conditioning else 0

    @property
    def channel_octaves(self) -> int:
        return (self.channels - 1).bit_length()

    @property
    def top_level(self) -> int:
        """The highest level, a level being the bit length of the envelope of all outputs."""
        return self.formats["learning"].bits + self.channel_octaves

    @cached_property
    def gate_levels(self) -> tuple[int, int]:
        """The gate's range: from one input code a channel up to a fixed share of full scale."""
        assert self.conditioning
        unity = self.formats["learning"].fraction_bits + self.channel_octaves + 1
        lowest = min(max(unity - self.input_format.fraction_bits, 1), self.top_level)
        highest = max(unity - self.conditioning.gate_ceiling_octaves, lowest)
        return lowest, min(highest, self.top_level)

    def filter_taps(self, row: int, column: int) -> int:
        return self.taps if row != column or self.full_direct_filters else 1

    @property
    def weight_count(self) -> int:
        crossed = self.channels * (self.channels - 1) * self.taps
        return crossed + self.channels * self.filter_taps(0, 0)

    def initial_code(self, row: int, column: int, tap: int) -> int:
        """The accumulator of one weight after reset."""
        if self.initial_weights is None:
            value = float(row == column and tap == 0)
        else:
            given = self.initial_weights[row][column]
            value = given[tap] if tap < len(given) else 0.0
        return self.formats["accumulator"].code(value)
