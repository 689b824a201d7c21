"""The fixed-point kernel against the same arithmetic in exact fractions."""

from dataclasses import replace

import numpy as np
import pytest

from fxbss import Design, Model
from fxbss.spec import defaults
from tests.golden.cases import HARDWARE_PAIRS, mixture, odd_designs, rough_input
from tests.golden.exact_model import ExactModel

STRUCTURES = [
    {"rule": "modified"},
    {"rule": "modified", "conditioning": False},
    {"rule": "modified", "taps": 70, "direct_filters": "full", "score": "tanh"},
    {"rule": "ling", "taps": 9, "conditioning": False, "score": "linear", "channels": 3},
    {"rule": "nga", "channels": 9},
    {"rule": "vs-s-nga", "conditioning": False, "step_form": "product"},
]


@pytest.fixture
def hasty_conditioning(monkeypatch):
    """Short time constants, so that the gate, the balance and the taper all act in a short run."""
    usual = defaults.conditioning
    short = {"envelope_shift": 2, "gate_shift": 2, "balance_shift": 2, "taper": (1, 2)}
    monkeypatch.setattr(defaults, "conditioning", lambda problem: replace(usual(problem), **short))


def assert_exact(design, codes):
    model, exact = Model(design, instrumented=True), ExactModel(design.spec)
    np.testing.assert_array_equal(model.process(codes), exact.process(codes), design.to_toml())
    accumulators = model.accumulators
    assert {place: accumulators[place] for place in exact.places} == exact.accumulators
    if design.spec.variable_step:
        assert model.step_code == exact.step_code
    return model


@pytest.mark.parametrize("conditioning", [False, True])
@pytest.mark.parametrize(("rule", "score"), HARDWARE_PAIRS)
def test_each_rule_at_default_word_lengths(rule, score, conditioning):
    design = Design(rule=rule, score=score, channels=2, conditioning=conditioning)
    model = assert_exact(design, rough_input(design, 150))
    assert not np.array_equal(model.weights[..., 0], np.eye(2))


@pytest.mark.parametrize("count", [60, pytest.param(600, marks=pytest.mark.full)])
def test_odd_designs(count, hasty_conditioning):
    designs = odd_designs(count, seed=count)
    models = [assert_exact(design, rough_input(design, 80)) for design in designs]
    for event in ("held", "at_limit", "step_at_floor", "step_at_ceiling", "zero_signs"):
        assert any(model.events[event] for model in models), event


def test_a_row_that_reaches_its_limit_restarts(hasty_conditioning):
    design = Design(rule="modified", channels=2, step=0.5, integer_bits={"weight": 2})
    assert assert_exact(design, rough_input(design, 200)).events["restarts"]


@pytest.mark.parametrize("keys", STRUCTURES, ids=str)
def test_the_specialised_kernel_gives_the_instrumented_ones_bits(keys):
    design = Design(**{"channels": 2, "step": 2.0**-4} | keys)
    codes = rough_input(design, 5000)
    fast, general = Model(design), Model(design, instrumented=True)
    np.testing.assert_array_equal(fast.process(codes), general.process(codes))
    np.testing.assert_array_equal(fast.accumulators, general.accumulators)
    assert fast.saturations_by_side == general.saturations_by_side
    assert any(fast.saturations.values())


@pytest.mark.parametrize(
    "keys",
    [
        {"rule": "modified"},
        {"rule": "modified", "conditioning": False, "channels": 3},
        {"rule": "vs-s-nga", "channels": 4},
    ],
    ids=str,
)
def test_a_default_design_in_registers_keeps_all_its_state_between_calls(keys):
    design = Design(**{"channels": 2} | keys)
    codes = rough_input(design, 5000) if design.spec.conditioning else mixture(5000, 3)
    # Naming the step that it has anyway takes the design out of registers.
    fast, plain = Model(design), Model(design.replace(step=design.spec.step))
    assert fast._variant.layouts and not plain._variant.layouts
    outputs = np.concatenate([fast.process(block) for block in np.array_split(codes, 7)])
    np.testing.assert_array_equal(outputs, plain.process(codes))
    assert (fast.saturations_by_side, fast.events) == (plain.saturations_by_side, plain.events)


@pytest.mark.parametrize(
    ("keys", "floating"),
    [
        *((keys, False) for keys in STRUCTURES),
        ({"rule": "modified"}, True),
        ({"rule": "ordinary"}, True),
        ({"rule": "nga", "taps": 5}, True),
    ],
    ids=str,
)
def test_any_split_into_blocks_gives_the_same_bits(keys, floating):
    design = Design(**{"channels": 2} | keys)
    codes = mixture(3000, design.channels)
    cuts = sorted([0, 1, 2, 2, *np.random.default_rng(0).integers(0, 3000, 200)])
    whole, split = Model(design, floating=floating), Model(design, floating=floating)
    blocks = [split.process(block) for block in np.split(codes, cuts)]
    np.testing.assert_array_equal(np.concatenate(blocks), whole.process(codes))
    np.testing.assert_array_equal(split.weights, whole.weights)
    assert (split.saturations, split.events) == (whole.saturations, whole.events)
