import pickle

import numpy as np
import pytest

from fxbss import Design, Model
from fxbss.errors import DesignError, DivergenceError, InputError
from tests.golden.cases import mixture

PAIR = Design(rule="modified", channels=2)
CODES = mixture(2000)


@pytest.mark.parametrize("keys", [{}, {"conditioning": False}, {"taps": 40}], ids=str)
def test_fixed_point_follows_float(keys):
    design = PAIR.replace(**keys)
    fixed = Model(design, instrumented=True).process(CODES)
    floating = Model(design, floating=True, instrumented=True).process(CODES)
    assert 0 < np.std(fixed - floating) < 0.02 * np.std(floating)


@pytest.mark.parametrize(
    ("codes", "cause"),
    [
        (np.zeros(4, int), r"shaped \(samples, 2\)"),
        (np.zeros((4, 3), int), r"shaped \(samples, 2\)"),
        (np.zeros((4, 2)), "integer codes"),
        ([[0, 32768]], "from -32768 to 32767"),
        ([[-32769, 0]], "from -32768 to 32767"),
        ([[2**32, 0]], "from -32768 to 32767"),
    ],
)
def test_refused_input_leaves_the_state_alone(codes, cause):
    model = Model(PAIR)
    with pytest.raises(InputError, match=cause):
        model.process(codes)
    np.testing.assert_array_equal(model.process(CODES), Model(PAIR).process(CODES))


def test_the_float_model_refuses_nan():
    with pytest.raises(InputError, match="nan"):
        Model(PAIR, floating=True).process([[np.nan, 0]])


def test_any_layout_of_integers_is_taken():
    expected, read_only = Model(PAIR).process(CODES), CODES.copy()
    read_only.flags.writeable = False
    strided = np.repeat(CODES, 2, axis=1)[:, ::2]
    for codes in (CODES.tolist(), CODES.astype(">i2"), CODES.copy("F"), strided, read_only):
        np.testing.assert_array_equal(Model(PAIR).process(codes), expected)


@pytest.mark.parametrize("rule", ["modified", "ordinary"])
def test_reset_and_pickling(rule):
    model = Model(PAIR.replace(rule=rule), floating=rule == "ordinary")
    first = model.process(CODES)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.process(CODES), model.process(CODES))
    assert copy.events == model.events
    model.reset()
    np.testing.assert_array_equal(model.process(CODES), first)


def test_saved_weights_start_another_design_exactly(tmp_path):
    design = PAIR.replace(taps=5)
    model = Model(design, instrumented=True)
    model.process(CODES)
    model.save_weights(tmp_path / "weights.json")
    resumed = Model(design.replace(initial_weights=tmp_path / "weights.json"))
    np.testing.assert_array_equal(resumed.accumulators, model.accumulators)
    assert model.accumulators[0, 1].all()


def test_saturations_are_counted_by_side():
    model = Model(PAIR.replace(initial_weights=[[3, 3], [0, 1]]), instrumented=True)
    outputs = model.process([[32767, 32767], [-32768, -32768], [32767, 32767]])
    assert outputs[:, 0].tolist() == [32767, -32768, 32767]
    assert model.saturations_by_side["output"] == (1, 2)
    assert model.peaks["output"] == pytest.approx(6, rel=0.01)


def test_peaks_need_instruments():
    with pytest.raises(AttributeError, match="instrumented=True"):
        _ = Model(PAIR).peaks


@pytest.mark.parametrize("keys", [{}, {"taps": 5}], ids=str)
def test_a_float_model_that_runs_away_says_so(keys):
    design = Design(rule="nga", channels=2, conditioning=False, step=0.5, **keys)
    with pytest.raises(DivergenceError, match="lower the step"):
        Model(design, floating=True, instrumented=True).process(mixture(2000, level=0.5))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"rule": "ordinary"}, "matrix inverse"),
        ({"rule": "nga", "taps": 2}, "float-only"),
        ({"step": 0.004}, r'nearest to 0.004 is "2\^-8"'),
        ({"rule": "vs-nga", "step_rate": 1e-5}, "step_rate: .* power of two"),
    ],
)
def test_what_only_the_float_model_runs(keys, cause):
    Model(PAIR.replace(**keys), floating=True)
    with pytest.raises(DesignError, match=cause):
        Model(PAIR.replace(**keys))
