"""docs/arithmetic.md in exact fractions. It shares only the specification with the model."""

from fractions import Fraction
from math import floor

import numpy as np

HALF, TWO = Fraction(1, 2), Fraction(2)
ROUNDINGS = {"floor": floor, "nearest": lambda value: floor(value + HALF), "even": round}


def clip(value, lowest, highest):
    return min(max(value, lowest), highest)


def sign(value):
    return (value > 0) - (value < 0)


def magnitude(code):
    return code if code >= 0 else -code - 1


def to_code(value, form):
    return clip(ROUNDINGS[form.rounding](value / unit(form)), form.lowest, form.highest)


def unit(form):
    return TWO**-form.fraction_bits


class ExactModel:
    def __init__(self, spec):
        self.spec, self.constants, self.rows = spec, spec.conditioning, range(spec.channels)
        self.places = [
            (i, j, k) for i in self.rows for j in self.rows for k in range(spec.filter_taps(i, j))
        ]
        self.accumulators = {place: spec.initial_code(*place) for place in self.places}
        self.samples, self.partners, self.updates = [], [], []
        self.offsets, self.earlier, self.balance = ([0] * spec.channels for _ in range(3))
        self.envelope = self.earlier_level = 0
        self.lead = 0
        self.gate = spec.gate_levels[0] if spec.conditioning else None
        self.step_code = spec.step_code(spec.step) if spec.variable_step else None
        self.gradients = dict.fromkeys(self.places, 0)

    def process(self, codes):
        return np.array([self.advance(sample) for sample in codes.tolist()])

    def code(self, point, value):
        return to_code(value, self.spec.formats[point])

    def rounded(self, point, value):
        return self.code(point, value) * unit(self.spec.formats[point])

    def advance(self, codes):
        spec, n = self.spec, len(self.samples)
        if self.constants:
            codes = [
                c - (o >> self.constants.dc_shift) for c, o in zip(codes, self.offsets, strict=True)
            ]
            self.offsets = [o + c for c, o in zip(codes, self.offsets, strict=True)]
        self.samples.append([self.rounded("sample", c * unit(spec.input_format)) for c in codes])
        if n > spec.update_delay:
            self.update(*self.updates[n - 1 - spec.update_delay])
        stored = unit(spec.formats["accumulator"])
        weights = {at: self.rounded("weight", a * stored) for at, a in self.accumulators.items()}
        sums = [0] * spec.channels
        for (i, j, k), weight in weights.items():
            sums[i] += weight * self.samples[n - k][j] if k <= n else 0
        self.learn(n, [self.code("learning", total) for total in sums], weights)
        return [self.code("output", total) for total in sums]

    def update(self, moves, restarts):
        for place, move in moves.items():
            stored, increment = self.accumulators[place], to_code(move, self.spec.increment_format)
            if restarts[place[0]]:
                self.accumulators[place] = self.spec.initial_code(*place)
            elif magnitude(stored) < self.spec.weight_limit or (stored < 0) != (increment < 0):
                self.accumulators[place] += increment

    def learn(self, n, codes, weights):
        spec = self.spec
        if self.constants:
            codes, signals, learns, diagonals, restarts = self.condition(n, codes)
        else:
            signals = [code * unit(spec.formats["learning"]) for code in codes]
            learns, restarts = [True] * spec.channels, [False] * spec.channels
            diagonals = [int(spec.rule.adapts_diagonal)] * spec.channels
        scores = [self.score(codes[i], signals[i]) * learns[i] for i in self.rows]
        if "diagonal" in spec.formats:
            diagonals = [self.rounded("diagonal", 1 - scores[i] * signals[i]) for i in self.rows]
        self.partners.append([sign(code) for code in codes] if spec.signs_partner else signals)
        gradients = {at: self.gradient(n, *at, scores, diagonals, weights) for at in self.places}
        if "gradient" in spec.formats:
            gradients = {at: self.rounded("gradient", value) for at, value in gradients.items()}
        step = self.adapt_step(gradients) if spec.variable_step else Fraction(spec.step)
        if n + 1 + spec.update_delay < spec.warm_up_samples:
            step *= 2**spec.warm_up_octaves
        eased = self.ease(signals)
        moves = {
            at: step * value / 2 ** (sum(at[2] >= edge for edge in spec.taper) + eased[at[0]])
            for at, value in gradients.items()
        }
        self.updates.append((moves, restarts))

    def score(self, code, signal):
        match self.spec.score:
            case "sign":
                return sign(code)
            case "linear":
                return signal
            case "cubic":
                return self.rounded("score", self.rounded("score", signal**2) * signal)
        slopes = clip(2 * signal, -1, 1) + clip(signal, -1, 1) + clip(signal, -2, 2)
        return self.rounded("score", Fraction(slopes) / 4)

    def gradient(self, n, i, j, k, scores, diagonals, weights):
        own = self.spec.has_own_diagonal
        if self.spec.rule.times_weights:
            rows = (row for row in self.rows if not (own and row == i))
            feedback = sum(self.partners[n][row] * weights[row, j, 0] for row in rows)
            return diagonals[i] * weights[i, j, 0] - scores[i] * self.rounded("feedback", feedback)
        product = scores[i] * self.partners[n - k][j] if k <= n else Fraction(0)
        if i == j and k == 0:
            return Fraction(diagonals[i] - (0 if own else product))
        return -product

    def adapt_step(self, gradients):
        spec, bounds = self.spec, self.spec.variable_step
        agreement = sum(gradients[at] * self.gradients[at] for at in self.places)
        self.gradients = gradients
        moved = self.step_code + self.code("step", Fraction(bounds.rate) * agreement)
        self.step_code = clip(moved, spec.step_code(bounds.floor), spec.step_code(bounds.ceiling))
        factor = self.code("step_factor", self.step_code * unit(spec.formats["step"]))
        if bounds.as_shift:
            factor = 1 << factor.bit_length() - 1
        return factor * unit(spec.formats["step_factor"])

    def condition(self, n, codes):
        spec, constants = self.spec, self.constants
        if shift := constants.emphasis_shift:
            earlier, self.earlier = self.earlier, codes
            codes = [codes[i] - earlier[i] + (earlier[i] >> shift) for i in self.rows]
        level, held = self.follow_level(n, sum(map(magnitude, codes)))
        gain = TWO ** (spec.channel_octaves - max(level, spec.gate_levels[0]))
        form, signals, learns = spec.formats["normalised"], [], []
        for i in self.rows:
            common = self.code("normalised", codes[i] * gain)
            boost = 2 ** (self.balance[i] >> constants.balance_shift)
            if not held:
                weak = magnitude(common) * boost < form.code(constants.balance_threshold)
                top = 2 ** (constants.balance_shift + constants.boost_bits) - 1
                self.balance[i] = clip(self.balance[i] + (1 if weak else -1), 0, top)
            signals.append(clip(common * boost, form.lowest, form.highest) * unit(form))
            learns.append(not held and n % boost == 0)
        largest = [
            max(magnitude(code) for at, code in self.accumulators.items() if at[0] == i)
            for i in self.rows
        ]
        size = TWO**-constants.scale_shift * (spec.rule.adapts_diagonal and not held)
        diagonals = [size * self.push(i, largest[i]) for i in self.rows]
        return codes, signals, learns, diagonals, [code >= spec.weight_limit for code in largest]

    def ease(self, signals):
        eased = [0] * self.spec.channels
        if self.spec.ease_octaves:
            eased[self.lead < 0] = self.spec.ease_octaves
            size = unit(self.spec.formats["normalised"])
            first, second = (magnitude(int(signal / size)) for signal in signals)
            self.lead += first - second - (self.lead >> self.constants.envelope_shift)
        return eased

    def follow_level(self, n, total):
        constants, mean = self.constants, self.envelope >> self.constants.envelope_shift
        self.envelope += total - mean
        level = min(mean.bit_length(), self.spec.top_level)
        held = level < self.gate
        if n % 2**constants.gate_shift == 0:
            if level >= self.earlier_level + constants.onset_octaves:
                move = 1 if level > self.gate + constants.gate_margin else -1
                self.gate = clip(self.gate + move, *self.spec.gate_levels)
            self.earlier_level = level
        return level, held

    def push(self, i, largest):
        constants, code = self.constants, self.spec.formats["accumulator"].code
        if largest < code(constants.row_low):
            return 1
        direct_is_large = self.accumulators[i, i, 0] >= code(constants.diagonal_floor)
        may_shrink = self.spec.rule.times_weights or direct_is_large
        return -1 if largest >= code(constants.row_high) and may_shrink else 0
