import re
from dataclasses import replace

import pytest

from fxbss import Design
from fxbss.rtl.verilog import emit
from fxbss.sim.proofs import PROPERTIES, prove
from fxbss.spec.specification import Specification

SMALL = {
    "name": "tiny",
    "rule": "modified",
    "channels": 2,
    "input_bits": 8,
    "step": "2^-4",
    "update_delay": 3,
    "bits": {"weight": 6, "accumulator": 10, "output": 8},
}
ARCHITECTURES = {
    "parallel": {},
    "shared multipliers": {"cycles_per_sample": 2},
    "folded": {"taps": 3, "cycles_per_sample": 8},
    "folded in place": {"channels": 3, "cycles_per_sample": 100},
}
QUICK = ("parallel", "folded")
EACH = [
    pytest.param(name, marks=() if name in QUICK else pytest.mark.full) for name in ARCHITECTURES
]


def small(architecture):
    return Design(**SMALL | ARCHITECTURES[architecture])


def rewired(verilog, port, value):
    """`value` drives the port, and `sound` is what drove it before."""
    head, body = verilog.text.split(");\n", 1)
    declared = re.search(rf"output (\w+ (?:\[.*\] )?){port}( = [^,\n]*)?", head)
    head = head.replace(declared[0], f"output {declared[1].replace('reg', 'wire')}{port}")
    fault = f"{declared[1]}sound{declared[2] or ''};\nassign {port} = {value};\n"
    return replace(verilog, text=f"{head});\n{fault}{body.replace(port, 'sound')}")


def test_the_cases_cover_each_architecture():
    plans = [emit(small(name)).plan for name in ARCHITECTURES]
    assert [plan.architecture for plan in plans] == ["parallel", "parallel", "folded", "folded"]
    assert [plan.multipliers for plan in plans] == [4, 2, 1, 1]
    assert [plan.datapath.sweep.in_place for plan in plans[2:]] == [False, True]


@pytest.mark.parametrize("claim", PROPERTIES)
@pytest.mark.parametrize("architecture", EACH)
def test_property_holds(architecture, claim):
    design = small(architecture)
    assert prove(design, emit(design), claim)


@pytest.mark.parametrize("architecture", EACH)
def test_data_that_changes_during_a_stall_breaks_the_stream_rules(architecture):
    design = small(architecture)
    faulty = rewired(emit(design), "m_axis_tdata", "sound ^ s_axis_tvalid")
    assert not prove(design, faulty, "stream_rules")


@pytest.mark.parametrize("architecture", EACH)
def test_a_core_that_is_always_ready_loses_samples(architecture):
    design = small(architecture)
    assert not prove(design, rewired(emit(design), "s_axis_tready", "1"), "nothing_lost")


@pytest.mark.parametrize("architecture", EACH)
def test_a_guard_band_one_code_too_narrow_wraps(architecture, monkeypatch):
    design = small(architecture)
    monkeypatch.setattr(Specification, "weight_limit", design.spec.weight_limit + 1)
    assert not prove(design, emit(design), "no_wrap")
