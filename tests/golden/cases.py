"""Designs and inputs that the model's tests share."""

import random

import numpy as np

from fxbss import Design
from fxbss.errors import DesignError
from fxbss.golden import signals
from fxbss.spec.rules import RULES

HARDWARE_PAIRS = [
    (name, score) for name, rule in RULES.items() if name != "ordinary" for score in rule.scores
]


def mixture(samples, channels=2, *, sources=signals.laplace, level=0.04, seed=0):
    mixed = signals.mix(
        sources(samples, channels, seed=seed), signals.well_conditioned_matrix(channels)
    )
    return signals.to_codes(level * mixed, 16)


def rough_input(design, samples, seed=0):
    """Stretches of noise at several levels, silence, and both ends of the range."""
    form, generator = design.spec.input_format, np.random.default_rng(seed)
    noise = generator.integers(form.lowest, form.highest + 1, (samples, design.channels))
    ends = np.where(noise < 0, form.lowest, form.highest)
    kinds = np.stack([noise >> 5, noise, 0 * noise, ends, noise >> 2])
    return kinds[np.arange(samples) * len(kinds) // samples, np.arange(samples)]


def odd_designs(count, *, seed, channels=(2, 3), taps=(1, 1, 3), delays=(0, 1, 5)):
    """Legal fixed-point designs, with word lengths as far from the defaults as they may go."""
    draw = random.Random(seed)
    while count:
        rule, score = draw.choice(HARDWARE_PAIRS)
        design = Design(
            rule=rule,
            score=score,
            channels=draw.choice(channels),
            taps=1 if RULES[rule].times_weights else draw.choice(taps),
            direct_filters=draw.choice(["scalar", "full"]),
            conditioning=draw.random() < 0.5,
            input_bits=draw.randint(8, 24),
            update_delay=draw.choice(delays),
        )
        for _ in range(20):
            try:
                design = design.replace(**_change(design, draw))
            except DesignError:
                continue
        count -= 1
        yield design


def _change(design, draw):
    if draw.random() < 0.25:
        key, value = draw.choice(
            [
                ("step", 2.0 ** -draw.randint(1, 24)),
                ("step_rate", 2.0 ** -draw.randint(1, 60)),
                ("step_form", "product"),
                ("control", True),
            ]
        )
        return {key: value}
    point = draw.choice(list(design.spec.formats))
    integer_bits = draw.choice([1, 2, 3, draw.randint(1, 16), draw.randint(12, 16)])
    bits = draw.choice(
        [integer_bits + draw.randint(0, 3), draw.randint(2, 48), draw.randint(36, 48)]
    )
    keys = {
        "bits": design.bits | {point: bits},
        "rounding": design.rounding | {point: draw.choice(["floor", "nearest", "even"])},
    }
    if point not in ("accumulator", "step", "step_factor"):
        keys["integer_bits"] = design.integer_bits | {point: integer_bits}
    return keys
