"""The primitives, exhaustively at small widths, against exact fractions and against APyTypes."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from apytypes import APyFixedArray, OverflowMode, QuantizationMode
from numba import njit

from fxbss import Design
from fxbss.golden import arithmetic, weights
from fxbss.golden.state import reset_state
from fxbss.spec.formats import Format
from tests.golden import exact_model

MODES = {
    "floor": QuantizationMode.TRN,
    "nearest": QuantizationMode.TIES_POS,
    "even": QuantizationMode.TIES_EVEN,
}
CODES = np.arange(-128, 128)


@njit
def quantise_all(codes, quantisers):
    return [arithmetic.quantise(code, quantisers[0], True) for code in codes]


@njit
def small_primitives(code):
    return (
        arithmetic.sign(code),
        arithmetic.magnitude(code),
        arithmetic.shift_down(code, 3),
        arithmetic.bit_length(abs(code)),
        arithmetic.leading_one(abs(code) + 1),
    )


@njit
def update_and_filter(cores, accumulators, gradients, rounded):
    weights.update_run(cores[0], accumulators, gradients, 1, len(gradients), False)
    return weights.filter_run(cores[0], accumulators, gradients, rounded, len(gradients), False)


def quantised(codes, form, fraction_bits):
    quantisers = np.zeros(1, arithmetic.quantiser_type(np.int64))
    arithmetic.configure(quantisers[0], form, fraction_bits)
    return quantise_all(codes, quantisers), quantisers[0]


def formats(rounding):
    return [Format(bits, integer, rounding) for bits, integer in product([2, 3, 5], range(-1, 6))]


@pytest.mark.parametrize("rounding", MODES)
def test_quantising_against_exact_fractions(rounding):
    for form in formats(rounding):
        exact = [Fraction(code, 16) / exact_model.unit(form) for code in CODES.tolist()]
        rounded = np.array([exact_model.ROUNDINGS[rounding](value) for value in exact])
        codes, counts = quantised(CODES, form, 4)
        assert codes == rounded.clip(form.lowest, form.highest).tolist()
        assert counts["clipped_low"] == np.sum(rounded < form.lowest)
        assert counts["clipped_high"] == np.sum(rounded > form.highest)
        assert counts["ties"] == sum(value.denominator == 2 for value in exact)
        assert counts["peak"] == np.abs(rounded).max()


@pytest.mark.parametrize("rounding", MODES)
def test_quantising_against_apytypes(rounding):
    values = APyFixedArray.from_float(CODES / 16, int_bits=4, frac_bits=4)
    for form in formats(rounding):
        cast = values.cast(form.integer_bits, form.fraction_bits, MODES[rounding], OverflowMode.SAT)
        assert quantised(CODES, form, 4)[0] == (cast.to_numpy() * 2.0**form.fraction_bits).tolist()


@pytest.mark.parametrize("rounding", MODES)
@pytest.mark.parametrize("dropped", [60, 61, 62, 63, 90])
def test_the_widest_values_round_correctly(rounding, dropped):
    codes, form = np.array([-(2**61), 1 - 2**61, -1, 0, 1, 2**61 - 1]), Format(8, 8, rounding)
    exact = [exact_model.to_code(Fraction(code, 2**dropped), form) for code in codes.tolist()]
    assert quantised(codes, form, dropped)[0] == exact


def test_signs_magnitudes_and_shifts():
    for code in [*CODES.tolist(), -(2**61), 2**61]:
        assert small_primitives(code) == (
            (code > 0) - (code < 0),
            code if code >= 0 else -code - 1,
            code // 8,
            abs(code).bit_length(),
            2 ** ((abs(code) + 1).bit_length() - 1),
        )


@pytest.mark.parametrize("rounding", MODES)
def test_every_accumulator_with_every_increment(rounding):
    spec = Design(
        rule="modified",
        channels=2,
        conditioning=False,
        step=0.25,
        bits={"weight": 4, "accumulator": 6, "learning": 6},
        integer_bits={"weight": 2, "learning": 2},
        rounding={"weight": rounding, "accumulator": rounding},
    ).spec
    before, gradients = np.array(list(product(range(-32, 32), range(-24, 25)))).T.copy()
    after, rounded = before.copy(), np.zeros_like(before)
    total, largest = update_and_filter(reset_state(spec, np.int64).core, after, gradients, rounded)

    to_code = np.vectorize(
        lambda top, bottom, form: exact_model.to_code(Fraction(top, bottom), form)
    )
    increments = to_code(gradients, 64, spec.increment_format)
    blocked = ((before >= 28) & (increments > 0)) | ((before < -28) & (increments < 0))
    np.testing.assert_array_equal(after, before + increments * ~blocked)
    assert (after.min(), after.max(), largest) == (-32, 31, 31)
    np.testing.assert_array_equal(rounded, to_code(after, 16, spec.formats["weight"]))
    assert total == rounded @ gradients
