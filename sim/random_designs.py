"""Seeded random designs from the whole legal space, most of them small enough to be quick."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, get_args

import numpy as np

from fxbss.errors import DesignError
from fxbss.rtl.plan import plan
from fxbss.spec.design import Design
from fxbss.spec.formats import Point, Rounding
from fxbss.spec.resolve import require_fixed_point
from fxbss.spec.rules import RULES, is_baseline

_RULES = [name for name, rule in RULES.items() if not is_baseline(rule, taps=1)]
# One design in so many may be large.
_LARGE_ONE_IN = 40
# Beyond these, one core takes Icarus minutes. Work is operations × clocks a sample.
_MOST_OPERATIONS = 2500
_MOST_WORK = {False: 200_000, True: 3_000_000}


def random_design(seed: int, index: int) -> Design:
    """The same for the same two numbers, whatever other designs are drawn."""
    return _Draw(np.random.default_rng([seed, index])).design(f"random_{seed}_{index}"[:64])


class _Draw:
    """Keys are added one at a time and dropped if refused, so only the product knows the limits."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._is_large = self._chance(1 / _LARGE_ONE_IN)

    def design(self, name: str) -> Design:
        while True:
            with suppress(DesignError):
                core = plan(self._candidate(name))
                operations = len(core.graph.nodes)
                work = operations * core.cycles_per_sample
                if operations <= _MOST_OPERATIONS and work <= _MOST_WORK[self._is_large]:
                    return self._design

    def _candidate(self, name: str) -> Design:
        self._design = Design(name=name, rule="modified", channels=2)
        while not self._try(**self._structure()):
            pass
        self._step()
        if self._chance(0.7):
            self._formats()
        if self._chance(0.7):
            longest = 1024 if self._is_large and self._chance(0.3) else 24
            self._try(update_delay=self._pick([0, 1, self._up_to(longest), self._up_to(20)]))
        if self._chance(0.3):
            self._try(initial_weights=self._weights())
        if self._chance(0.3):
            # A slow clock merges pipeline stages.
            self._try(clock_hz=self._pick([1e6, 6e6, 12e6, 24e6]))
        return self._design

    def _try(self, **keys: Any) -> bool:
        with suppress(DesignError):
            design = self._design.replace(**keys)
            require_fixed_point(design.spec)
            self._design = design
            return True
        return False

    def _structure(self) -> dict[str, Any]:
        rule = self._pick(["modified", *_RULES])
        channels, taps = self._pick([2, 2, 2, 2, 3, 3, 4, 5]), 1
        if not is_baseline(RULES[rule], taps=2) and RULES[rule].takes_taps and self._chance(0.6):
            taps = 1 + self._up_to(40 // channels)
            if self._is_large and self._chance(0.5):
                channels, taps = 2, self._pick([4096, 1 + self._up_to(4095), 33 + self._up_to(600)])
        if self._is_large and taps < 32:
            channels = self._pick([32, 5 + self._up_to(27), 5 + self._up_to(6)])
            taps = min(taps, 3)
        products = channels * channels * taps
        dsp_blocks = self._chance(0.8)
        budgets = [None, 1, self._up_to(4 * products), self._up_to(products), 1 << 20]
        return {
            "rule": rule,
            "score": self._pick(RULES[rule].scores),
            "channels": channels,
            "taps": taps,
            "direct_filters": self._pick(["scalar", "full"]),
            "conditioning": self._chance(0.5),
            "input_bits": self._pick([8, 16, 24, *self._random.integers(8, 25, 3).tolist()]),
            "control": self._chance(0.3),
            "dsp_blocks": dsp_blocks,
            "cycles_per_sample": self._pick(budgets[2:] if products > 64 else budgets),
        }

    def _step(self) -> None:
        # Large steps take the weights to their limits within a short run.
        exponent = self._pick([self._random.integers(1, 25), *self._random.integers(2, 11, 3)])
        if not self._design.spec.variable_step:
            self._try(step=2.0**-exponent)
            return
        step = 2.0**-exponent * self._pick([1, self._random.uniform(0.5, 1)])
        self._try(step=step, step_form=self._pick(["shift", "product"]))
        step = self._design.spec.step
        if self._chance(0.7):
            below, above = self._random.uniform(0, 4, 2).round(self._pick([0, 3]))
            self._try(step_floor=step / 2**below, step_ceiling=min(step * 2**above, 0.5))
        if self._chance(0.7):
            self._try(step_rate=2.0 ** -self._random.integers(1, 2 * exponent + 8))

    def _formats(self) -> None:
        points = list(self._design.spec.formats)
        style = self._pick(["smallest", "near", "near", "any"])
        for index in self._random.permutation(len(points)):
            point = points[index]
            if self._chance(0.7):
                self._try_table("rounding", point, self._pick(get_args(Rounding)))
            form = self._design.spec.formats[point]
            if self._chance(0.4):
                fewer = max(form.integer_bits + self._random.integers(-3, 2), 1)
                self._try_table("integer_bits", point, self._pick([fewer] * 4 + [self._up_to(16)]))
            if self._chance(0.75):
                near, any_length = (
                    form.bits + int(self._random.integers(-7, 3)),
                    1 + self._up_to(47),
                )
                wanted = {"smallest": 2, "near": near, "any": any_length}[style]
                # The nearest length that is allowed, which is how the limits themselves are hit.
                for bits in range(wanted, form.bits, 1 if wanted < form.bits else -1):
                    if self._try_table("bits", point, bits):
                        break

    def _try_table(self, table: str, point: Point, value: Any) -> bool:
        value = value if isinstance(value, str) else int(value)
        return self._try(**{table: getattr(self._design, table) | {point: value}})

    def _weights(self) -> list[list[list[float]]]:
        spec = self._design.spec
        reach = self._pick([1.0, 1.0, 0.99 * 2.0 ** (spec.formats["weight"].integer_bits - 1)])
        return [
            [
                self._random.uniform(-reach, reach, self._up_to(spec.filter_taps(row, column)))
                .round(4)
                .tolist()
                for column in range(spec.channels)
            ]
            for row in range(spec.channels)
        ]

    def _chance(self, probability: float) -> bool:
        return bool(self._random.random() < probability)

    def _up_to(self, highest: int) -> int:
        """From 1, with each octave about as likely as another."""
        return min(int((highest + 1) ** self._random.random()), highest)

    def _pick(self, choices: Sequence[Any]) -> Any:
        return choices[int(self._random.integers(len(choices)))]
