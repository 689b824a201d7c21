"""Number formats, and the named points at which values are rounded into them."""

from dataclasses import dataclass
from typing import Literal

Rounding = Literal["floor", "nearest", "even"]
Point = Literal[
    "sample",
    "weight",
    "accumulator",
    "output",
    "learning",
    "normalised",
    "score",
    "diagonal",
    "feedback",
    "gradient",
    "step",
    "step_factor",
]

POINTS: dict[Point, str] = {
    "sample": "an input sample, after the DC blocker, as the multipliers see it",
    "weight": "a weight as the multipliers see it",
    "accumulator": "a stored weight, and each increment added to it",
    "output": "an output sample",
    "learning": "an output sample as the learning rule sees it",
    "normalised": "the learning signal divided by its envelope",
    "score": "the tanh or cubic score, and the square on the way to the cube",
    "diagonal": "the diagonal term 1 − f(u)·u of the cubic sign rules",
    "feedback": "the partners sent back through the weights, in the natural gradient",
    "gradient": "the direction in which a weight moves, before the step",
    "step": "the variable step, and each change to it",
    "step_factor": "the variable step as it scales the gradient",
}


@dataclass(frozen=True)
class Format:
    """Two's complement. `integer_bits` includes the sign: values lie in ±2^(integer_bits − 1)."""

    bits: int
    integer_bits: int
    rounding: Rounding = "floor"

    @property
    def fraction_bits(self) -> int:
        return self.bits - self.integer_bits

    @property
    def lowest(self) -> int:
        return -(1 << self.bits - 1)

    @property
    def highest(self) -> int:
        return (1 << self.bits - 1) - 1

    def code(self, value: float) -> int:
        """The code nearest to a constant of the design."""
        return round(value * 2.0**self.fraction_bits)

    def __str__(self) -> str:
        return f"Q{self.integer_bits}.{self.fraction_bits}"


def lane_bits(bits: int) -> int:
    """The width of one channel on the stream ports: whole bytes."""
    return -(-bits // 8) * 8
