import numpy as np
import pytest

from fxbss import Design, Model
from fxbss.errors import DesignError
from fxbss.golden.control import ControlledModel
from fxbss.spec.registers import (
    APPLIED_AT,
    COMMAND,
    HASH,
    MODE,
    SAMPLES,
    SATURATED,
    STEP,
    WEIGHT_DATA,
    WEIGHT_INDEX,
)
from fxbss.spec.specification import STEP_OCTAVES_DOWN, STEP_OCTAVES_UP
from tests.golden.cases import mixture

DESIGN = Design(
    rule="modified", channels=2, taps=3, step=2.0**-10, bits={"accumulator": 28}, control=True
)
CODES = mixture(1000)


@pytest.fixture
def model():
    return ControlledModel(DESIGN, instrumented=True)


def uncontrolled(**keys):
    return Model(DESIGN.replace(control=False, **keys), instrumented=True).process(CODES)


def select(model, row, column, tap):
    model.write(WEIGHT_INDEX, WEIGHT_INDEX.pack(row=row, column=column, tap=tap))


def test_a_design_without_the_bus_is_refused():
    with pytest.raises(DesignError, match="control = true"):
        ControlledModel(DESIGN.replace(control=False))


def test_an_untouched_bus_changes_no_bit(model):
    np.testing.assert_array_equal(model.process(CODES), uncontrolled())
    assert [model.read(register) for register in (HASH, STEP, SAMPLES)] == [DESIGN.digest, 10, 1000]


@pytest.mark.parametrize(
    ("written", "exponent"), [(13, 13), (0, 10 - STEP_OCTAVES_UP), (63, 10 + STEP_OCTAVES_DOWN)]
)
def test_the_step_register_acts_as_the_designs_step(model, written, exponent):
    model.write(STEP, written)
    assert model.read(STEP) == exponent
    np.testing.assert_array_equal(model.process(CODES), uncontrolled(step=2.0**-exponent))


def test_freezing_holds_the_weights_until_it_ends(model):
    model.process(CODES)
    before = model.accumulators
    model.write(MODE, MODE.pack(freeze=1))
    model.process(CODES)
    np.testing.assert_array_equal(model.accumulators, before)
    assert model.read(APPLIED_AT) == 1000
    model.write(MODE, 0)
    model.process(CODES)
    assert not np.array_equal(model.accumulators, before)


def test_bypass_passes_the_input_and_keeps_learning():
    design = DESIGN.replace(conditioning=False)
    model, plain = (ControlledModel(design, instrumented=True) for _ in range(2))
    model.write(MODE, MODE.pack(bypass=1))
    np.testing.assert_array_equal(model.process(CODES), np.floor(CODES * design.spec.gain + 0.5))
    plain.process(CODES)
    np.testing.assert_array_equal(model.accumulators, plain.accumulators)


def test_restart_forgets_the_learning_and_keeps_the_registers(model):
    model.write(STEP, 12)
    first = model.process(CODES)
    model.write(COMMAND, COMMAND.pack(restart=1, load=1))
    np.testing.assert_array_equal(model.process(CODES), first)
    assert (model.read(STEP), model.read(SAMPLES)) == (12, 2000)
    model.reset()
    assert (model.read(STEP), model.read(SAMPLES)) == (10, 0)


def test_weights_pass_through_the_staging_memory(model):
    model.process(CODES)
    expected = model.accumulators
    model.write(COMMAND, COMMAND.pack(snapshot=1))
    select(model, 0, 1, 0)
    assert model.read(WEIGHT_DATA) == expected[0, 1, 0] + 2**32
    for place, word in {
        (1, 0, 2): 2**32 - 5,
        (0, 1, 1): 2**31 - 1,
        (0, 0, 1): 7,
        (2, 0, 0): 7,
    }.items():
        select(model, *place)
        model.write(WEIGHT_DATA, word)
    np.testing.assert_array_equal(model.accumulators, expected)
    model.write(COMMAND, COMMAND.pack(load=1))
    expected[1, 0, 2], expected[0, 1, 1] = -5, 2**27 - 1
    np.testing.assert_array_equal(model.accumulators, expected)


def test_saturation_flags_stick_until_cleared():
    model = ControlledModel(DESIGN.replace(initial_weights=[[3, 0], [0, 1]]), instrumented=True)
    model.process([[-32768, 0]] * 8 + [[32767, 0]])
    model.process([[0, 0]])
    assert SATURATED.unpack(model.read(SATURATED)) == {"sample": 1, "output": 1, "weight": 0}
    model.write(SATURATED, SATURATED.pack(output=1))
    assert model.read(SATURATED) == SATURATED.pack(sample=1)
