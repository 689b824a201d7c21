"""What a design gets for each key that it leaves out."""

from dataclasses import dataclass
from math import ceil, floor, log2

from fxbss.spec.formats import Format, Point, lane_bits
from fxbss.spec.rules import SEPARATES, Rule, ScoreName, is_baseline
from fxbss.spec.specification import Conditioning

# No default multiplier operand is wider, so one 16×16 or 18×18 DSP holds each product.
OPERAND_BITS = 16
REGISTER_BITS = 32


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The keys from which the defaults of all others follow."""

    rule: Rule
    score: ScoreName
    channels: int
    taps: int
    full_direct_filters: bool
    conditioned: bool
    input_bits: int

    @property
    def is_super_gaussian(self) -> bool:
        return SEPARATES[self.score] == "super-gaussian"

    @property
    def multiplies_score(self) -> bool:
        return self.score in ("tanh", "cubic")

    @property
    def warms_up(self) -> bool:
        """Whether a fast start and a smaller step beat one step. With more rows, it upsets them."""
        is_pair = self.channels == 2 and self.taps == 1
        return is_pair and self.conditioned and self.score == "sign" and not self.rule.times_weights

    @property
    def channel_octaves(self) -> int:
        return ceil(log2(self.channels))


def conditioning(problem: Problem) -> Conditioning:
    if not problem.is_super_gaussian:
        # These sources are not low-pass, and data signals carry energy almost down to DC.
        return Conditioning(dc_shift=12, emphasis_shift=None)
    if problem.taps > 1:
        # Close microphones hear the lowest frequencies alike, which unsettles the filters. These
        # converge slowly, so rows give up samples only to a gross imbalance.
        # More easing than this starves a row whose microphone is always the louder.
        ease = int(problem.channels == 2)
        return Conditioning(dc_shift=7, emphasis_shift=4, balance_threshold=0.25, ease_octaves=ease)
    if problem.channels > 2:
        return Conditioning(dc_shift=10, emphasis_shift=5)
    # Two rows can be steered harder than many, and then solve more ill-conditioned matrices.
    return Conditioning(
        dc_shift=10,
        emphasis_shift=5,
        balance_threshold=0.75,
        scale_shift=1,
        diagonal_floor=2**-6,
        warm_up_octaves=3 * problem.warms_up,
        # The smaller step is slow to undo what idle noise teaches, so it holds more readily.
        gate_margin=1 if problem.warms_up else Conditioning.gate_margin,
    )


def step(problem: Problem) -> float:
    if problem.taps > 1:
        exponent = (13 if problem.conditioned else 14) + problem.channel_octaves - 1
        # Every tap adds noise, and a direct filter that whitens speech is barely stable.
        exponent += (problem.taps > 512) + 3 * problem.full_direct_filters
    elif problem.warms_up:
        exponent = 12
    elif problem.conditioned:
        # Every other output disturbs a row, so more channels need a smaller step.
        exponent = (11 if problem.score == "sign" else 10) + (problem.channel_octaves - 1) // 2
    elif not problem.is_super_gaussian:
        exponent = 10 + (problem.channel_octaves - 1) // 2
    elif problem.rule.adapts_diagonal:
        # A bare diagonal chases each syllable unless it is slow; tanh pulls about half as hard.
        exponent = 12 if problem.score == "tanh" and not problem.rule.times_weights else 13
    else:
        exponent = 11
    return 2.0**-exponent


def step_rate(problem: Problem, step: float) -> float:
    return min(2.0 ** round(log2(step * step) + 4 - problem.channel_octaves), 0.5)


def step_bounds(step: float) -> tuple[float, float]:
    return step / 8, min(step * 4, 0.5)


def update_delay(problem: Problem) -> int:
    """Long enough to pipeline the one-sample-a-clock core fully, and the same at every fold."""
    rule = problem.rule
    if is_baseline(rule, problem.taps):
        return 0
    stages = 8 + 5 * problem.conditioned + {"tanh": 4, "cubic": 6}.get(problem.score, 0)
    stages += 2 * rule.times_weights + 8 * rule.variable_step
    stages += problem.conditioned and problem.taps > 1
    # Each doubling of a row deepens its adder tree, and those of the columns and of the step.
    doublings = ceil(log2(problem.channels * min(problem.taps, 64))) - 1
    # Two stages are spare, for the control bus or for a register more on each side of the
    # multipliers. A large core is too slow without those, so it has room for both.
    stages += 2 * (problem.channels**2 * problem.taps > 40 and not rule.times_weights)
    return stages + doublings * (1 + 2 * rule.times_weights + 2 * rule.variable_step)


def operand_formats(problem: Problem, step_ceiling: float) -> dict[Point, Format]:
    """The format at each point that the design has, except the accumulator."""
    rule, octaves = problem.rule, problem.channel_octaves
    output_bits = max(OPERAND_BITS, lane_bits(problem.input_bits))
    if problem.conditioned:
        scale, reach = 1, 2
        # A matrix row is scaled to about 1, and the sooner a runaway one restarts, the better.
        weights = 3 if rule.adapts_diagonal and problem.taps == 1 else 4
        learning = Format(problem.input_bits + 2, reach)
    else:
        # The bare rules drive their outputs to about unit size, and full scale is set so that
        # the peaks of such a source fit.
        scale = 5 if problem.is_super_gaussian else 3
        weights = 6 if problem.is_super_gaussian and rule.times_weights else 5
        reach = scale + 1
        learning = Format(OPERAND_BITS, reach)
    formats: dict[Point, Format] = {
        "sample": Format(problem.input_bits, scale, "nearest"),
        "weight": Format(OPERAND_BITS, weights),
        "output": Format(output_bits, reach, "nearest"),
        "learning": learning,
    }
    if problem.conditioned:
        # The bias of rounding down adds up over a filter's taps.
        is_finer = problem.multiplies_score or problem.taps > 1
        formats["normalised"] = Format(12 if is_finer else 10, 4)
    if problem.score == "tanh":
        formats["score"] = Format(12, 2)
    if problem.score == "cubic":
        formats["score"] = Format(OPERAND_BITS, 6)
        if rule.signs_partner and not problem.conditioned:
            formats["diagonal"] = Format(OPERAND_BITS, 8)
    if rule.times_weights:
        feedback = (3 if problem.conditioned else weights) + octaves // 2 + 1
        formats["feedback"] = Format(OPERAND_BITS, feedback + (0 if rule.signs_partner else 1))
    if rule.times_weights or problem.multiplies_score:
        bits = OPERAND_BITS if rule.variable_step else OPERAND_BITS + 2
        formats["gradient"] = Format(bits, 5 if problem.conditioned else 7, "nearest")
    if rule.variable_step:
        integer_bits = floor(log2(step_ceiling)) + 2
        formats["step"] = Format(24, integer_bits, "nearest")
        formats["step_factor"] = Format(12, integer_bits)
    return formats


def accumulator_format(formats: dict[Point, Format], smallest_step: float) -> Format:
    """Wide enough to add each increment exactly, as far as one bus register holds it."""
    gradient = formats.get("gradient") or formats.get("normalised") or formats["learning"]
    weight = formats["weight"]
    exact = weight.integer_bits + gradient.fraction_bits + ceil(-log2(smallest_step))
    return Format(max(min(exact, REGISTER_BITS), weight.bits, 8), weight.integer_bits, "even")
