"""No design that the specification accepts can wrap an int64 in the kernel."""

import numpy as np
import pytest

from fxbss import Design
from fxbss.errors import DesignError
from fxbss.golden.state import reset_state
from fxbss.spec.specification import STEP_OCTAVES_UP
from tests.golden.cases import odd_designs


def largest_intermediates(spec):
    """Worst-case magnitudes, from the kernel's own constants and in unbounded integers."""
    core = reset_state(spec, np.int64).core[0]
    reach = {point: -form.lowest for point, form in spec.formats.items()}
    found = {}

    def into(point, largest):
        found[point] = largest * int(core[point]["scale"])

    into("sample", 2**spec.input_bits)
    for point in ("output", "learning"):
        into(point, spec.channels * spec.taps * reach["sample"] * reach["weight"])
    signal = reach["learning"]
    if constants := spec.conditioning:
        found["envelope"] = 2 * signal * spec.channels << constants.envelope_shift
        into("normalised", 2 * signal << spec.top_level - spec.gate_levels[0])
        signal = reach["normalised"]
        found["boost"] = signal << 2**constants.boost_bits - 1
    score = reach.get("score", signal if spec.score == "linear" else 1)
    if spec.score == "cubic":
        into("square", signal * signal)
        into("score", score * signal)
    if spec.score == "tanh":
        found["slopes"] = 2 * signal
        into("score", 8 * int(core["signal_one"]))
    diagonal, partner = reach.get("diagonal", 1), 1 if spec.signs_partner else signal
    if "diagonal" in reach:
        into("diagonal", int(core["one"]) + score * signal)
    if spec.rule.times_weights:
        into("feedback", spec.channels * partner * reach["weight"])
        diagonal, partner = diagonal * reach["weight"], reach["feedback"]
    gradient = diagonal * int(core["diagonal_scale"]) + score * partner * int(core["product_scale"])
    into("gradient", gradient)
    gradient = reach.get("gradient", gradient)
    if spec.variable_step:
        into("step", spec.channels**2 * gradient**2)
    gain = int(core["step_gain"]) << len(spec.taper) + STEP_OCTAVES_UP * spec.control
    into("accumulator", gradient * gain * reach.get("step_factor", 1))
    return found


@pytest.mark.parametrize("count", [500, pytest.param(8000, marks=pytest.mark.full)])
def test_every_intermediate_leaves_room_to_round(count):
    widest = 0
    for design in odd_designs(count, seed=count, channels=(2, 3, 32), taps=(1, 1, 40)):
        for point, largest in largest_intermediates(design.spec).items():
            assert largest <= 2**61, f"{point}\n{design.to_toml()}"
            widest = max(widest, largest)
    assert widest >= 2**60, "the designs should come close to the limit"


def test_the_longest_rows_count():
    keys = {"rule": "modified", "bits": {"sample": 24, "weight": 26}, "channels": 32}
    Design(**keys, taps=128)
    with pytest.raises(DesignError, match="sample and weight could need 63 bits"):
        Design(**keys, taps=129)


def test_the_square_on_the_way_to_a_cube_counts():
    formats = {"bits": {"learning": 20, "score": 41}, "integer_bits": {"learning": 15, "score": 2}}
    with pytest.raises(DesignError, match="intermediate of score could need 69 bits"):
        Design(rule="modified", channels=2, score="cubic", conditioning=False, **formats)
