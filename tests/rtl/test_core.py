"""The emitted core against the model, where the standard stimuli are too short or too general."""

import pytest

from fxbss import Design
from fxbss.golden import signals
from fxbss.rtl.plan import plan
from fxbss.sim.cosim import cosimulate


def mixture(samples, channels):
    mixed = signals.mix(
        signals.laplace(samples, channels), signals.well_conditioned_matrix(channels)
    )
    return signals.to_codes(signals.scale_to_peak(mixed, -6), 16)


@pytest.mark.parametrize("budget", [1, pytest.param(4, marks=pytest.mark.full)])
def test_the_warm_up_ends_on_the_same_sample(budget):
    design = Design(rule="modified", channels=2, cycles_per_sample=budget)
    assert design.spec.warm_up_octaves
    codes = mixture(design.spec.warm_up_samples + 500, 2)
    assert cosimulate(design, codes, engine="compiled").passed


FOLDS = [
    ({"taps": 6}, 1, True, "parallel", 14),
    ({"taps": 6}, 2, True, "parallel", 7),
    ({"taps": 6}, 8, True, "folded", 2),
    ({"taps": 6}, 14, True, "folded", 1),
    ({"taps": 6}, 300, False, "folded", 1),
    ({"rule": "vs-s-nga", "channels": 3}, 1, True, "parallel", 33),
    ({"rule": "vs-s-nga", "channels": 3}, 200, True, "folded", 1),
]


@pytest.mark.parametrize(("keys", "budget", "dsp_blocks", "architecture", "multipliers"), FOLDS)
def test_every_fold_gives_the_bits_of_one_specification(
    keys, budget, dsp_blocks, architecture, multipliers
):
    unfolded = Design(**{"rule": "modified", "channels": 2} | keys)
    design = unfolded.replace(cycles_per_sample=budget, dsp_blocks=dsp_blocks)
    assert design.spec == unfolded.spec
    chosen = plan(design)
    assert (chosen.architecture, chosen.multipliers) == (architecture, multipliers)
    assert cosimulate(design, mixture(60, design.channels)).passed


def test_a_lane_for_every_column_keeps_its_sample_for_the_later_rows():
    design = Design(rule="modified", channels=3, cycles_per_sample=4, control=True)
    assert (plan(design).architecture, plan(design).lanes) == ("folded", 3)
    assert cosimulate(design, samples=600).passed
