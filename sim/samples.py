"""Seeded input samples that aim at the corners of a design."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fxbss.golden import signals
from fxbss.spec.rules import SEPARATES
from fxbss.spec.specification import Specification

Codes = NDArray[np.int32]


class Samples:
    """Each public method gives `count` samples of one kind."""

    def __init__(self, spec: Specification, random: np.random.Generator) -> None:
        self._spec, self._random = spec, random
        self._lowest, self._highest = spec.input_format.lowest, spec.input_format.highest
        self._system = np.zeros((spec.channels, spec.channels, min(spec.taps, 8)))
        self._system[...] = random.uniform(-0.2, 0.2, self._system.shape)
        self._system[..., 0] = signals.well_conditioned_matrix(spec.channels)

    @property
    def corners(self) -> list[Callable[[int], Codes]]:
        return [
            *(self.zeros, self.silence, self.offsets, self.full_scale, self.most_negative),
            *(self.square_wave, self.noise, self.duplicated, self.level_changes, self.impulses),
            *(self.round_numbers, self.one_channel),
        ]

    def mixture(self, count: int) -> Codes:
        """Sources of the kind that the design separates, 6 dB under full scale."""
        return self._codes(self._mixed(count) / 2)

    def inseparable(self, count: int) -> Codes:
        """One source on all channels, which draws the weights out, with bursts at full scale."""
        random, channels = self._random, self._spec.channels
        if random.random() < 0.5:
            source = signals.uniform(count, 1, seed=random)
        else:
            source = signals.tones(count, 1, seed=random, frequencies=[random.uniform(0.1, 3)])
        values = source * random.choice([-1, 1], channels) / 2 ** random.uniform(1, 4)
        # Exact copies hold the rows in a symmetry in which they run away; near copies do not.
        if random.random() < 0.2:
            values += self._sources(count) / 64
        codes = self._codes(values)
        # A burst is too short to undo what was learned, and meets the weights where they are.
        bursts = np.arange(count)[::-1] % random.choice([1024, count + 1, count + 1]) < 16
        codes[bursts] = self.full_scale(int(bursts.sum()))
        return codes

    def onsets(self, count: int) -> Codes:
        """Quiet and loud in turn, so that the gate climbs to its ceiling and then comes down.

        The last channel is far weaker than the others, which raises its balance.
        """
        lowest, highest = self._spec.gate_levels
        period = self._gate_periods(count)
        climbing = period < 2 * (highest - lowest + 2)
        faint = 2.0 ** -self._random.integers(4, self._spec.input_bits, period.max(initial=0) + 1)
        gain = np.where(climbing, np.where(period % 2, 1, 2**-3), faint[period] * (period % 2))
        values = self._sources(count) * gain[:, None]
        values[:, -1] /= 512
        return self._codes(values)

    def random_levels(self, count: int) -> Codes:
        """Another level each time that the gate looks, so that it meets them all."""
        period, channels = self._gate_periods(count), self._spec.channels
        octaves = self._random.uniform(-3, self._spec.input_bits, (period.max(initial=0) + 1, 1))
        octaves = octaves + self._random.exponential(1, (len(octaves), channels))
        return self._codes(self._mixed(count) * 2 ** -octaves[period])

    def zeros(self, count: int) -> Codes:
        return np.zeros(self._shape(count), np.int32)

    def silence(self, count: int) -> Codes:
        return self._random.integers(-1, 2, self._shape(count), np.int32)

    def offsets(self, count: int) -> Codes:
        offsets = self._random.uniform(-0.9, 0.9, self._spec.channels)
        return self._codes(offsets + self._mixed(count) / 8)

    def full_scale(self, count: int) -> Codes:
        return self._rails(self._random.random(self._shape(count)) < 0.5)

    def most_negative(self, count: int) -> Codes:
        """With rare visits to the other rail, which overflow a DC blocker."""
        return self._rails(self._random.random(self._shape(count)) < 0.05)

    def square_wave(self, count: int) -> Codes:
        halves = 2 ** self._random.integers(0, max(count, 2).bit_length(), self._spec.channels)
        return self._rails(np.arange(count)[:, None] // halves % 2 == 0)

    def noise(self, count: int) -> Codes:
        return self._random.integers(self._lowest, self._highest + 1, self._shape(count), np.int32)

    def duplicated(self, count: int) -> Codes:
        """One source on all channels, some inverted, which no weights can separate."""
        signs = self._random.choice([-1, 1, 1], self._spec.channels)
        return self._codes(self._sources(count)[:, :1] * signs)

    def level_changes(self, count: int) -> Codes:
        octaves = self._random.integers(-2, self._spec.input_bits, 8)
        return self._codes(
            self._mixed(count) * 2.0 ** -octaves[np.arange(count)[:, None] * 8 // max(count, 1)]
        )

    def impulses(self, count: int) -> Codes:
        return self.full_scale(count) * (self._random.random(self._shape(count)) < 0.05)

    def round_numbers(self, count: int) -> Codes:
        """Few bits set, so that products fall on ties and on the edges of comparisons."""
        octaves = self._random.integers(0, self._spec.input_bits - 1, self._shape(count))
        codes = self._random.integers(-3, 4, self._shape(count)) << octaves
        return np.clip(codes, self._lowest, self._highest).astype(np.int32)

    def one_channel(self, count: int) -> Codes:
        live = self._random.integers(self._spec.channels)
        return self.noise(count) * (np.arange(self._spec.channels) == live)

    def _gate_periods(self, count: int) -> NDArray[np.int64]:
        """A number for each sample, which goes up soon after the gate has looked at the level."""
        assert self._spec.conditioning
        shift = self._spec.conditioning.gate_shift
        return np.arange(count) + (7 << shift - 3) >> shift

    def _shape(self, count: int) -> tuple[int, int]:
        return count, self._spec.channels

    def _sources(self, count: int) -> signals.Floats:
        spiky = SEPARATES[self._spec.score] == "super-gaussian"
        draw, peak = (signals.laplace, 6) if spiky else (signals.uniform, 2)
        return draw(*self._shape(count), seed=self._random) / peak

    def _mixed(self, count: int) -> signals.Floats:
        return signals.mix(self._sources(count + 1), self._system)[1:]

    def _codes(self, fractions: signals.Floats) -> Codes:
        return signals.to_codes(fractions, self._spec.input_bits)

    def _rails(self, high: NDArray[np.bool_]) -> Codes:
        return np.where(high, self._highest, self._lowest).astype(np.int32)
