"""The RTL's primitives at small widths, for every input, against exact fractions."""

import itertools
import math
from fractions import Fraction

import pytest
from amaranth import Signal
from amaranth.sim import Simulator

from fxbss.rtl import arithmetic
from fxbss.rtl.dataflow.circuit import Circuit
from fxbss.rtl.dataflow.graph import Graph
from fxbss.rtl.dataflow.multipliers import Multipliers, share
from fxbss.rtl.dataflow.pipeline import Pipeline
from fxbss.rtl.dataflow.schedule import schedule
from fxbss.rtl.dataflow.wire import SIGN, Span
from fxbss.spec.formats import Format

ROUND = {
    "floor": math.floor,
    "nearest": lambda value: math.floor(value + Fraction(1, 2)),
    "even": round,
}
SIGNED = Span(-32, 31, 3)


def real(code, span):
    return code * Fraction(2) ** -span.fraction


def exactly_quantised(value, form):
    code = ROUND[form.rounding](value * Fraction(2) ** form.fraction_bits)
    return real(min(max(code, form.lowest), form.highest), arithmetic.span_of(form))


def check_everywhere(spans, build, expected, *, clocks=1, dsp_blocks=True):
    """Compare each wire that `build` returns with `expected`, for all codes of the inputs."""
    graph, circuit = Graph(), Circuit()
    signals = [Signal(span.shape) for span in spans]
    wires = build(*map(graph.source, signals, spans))
    schedule(graph, math.inf)
    sharing = share(graph, clocks, dsp_blocks=dsp_blocks)
    multipliers = Multipliers(circuit, sharing)
    pipeline = Pipeline(circuit, graph, multipliers, Signal(init=1), Signal(init=1))
    circuit.m.d.comb += multipliers.restart.eq(1)
    circuit.m.d.sync += Signal().eq(0)
    results = [circuit.wire("result", pipeline.value(wire, 0)) for wire in wires]
    compared = []

    async def bench(context):
        for codes in itertools.product(*(range(span.low, span.high + 1) for span in spans)):
            for signal, code in zip(signals, codes, strict=True):
                context.set(signal, code)
            for _ in range(sharing.clocks - 1):
                await context.tick()
            found = [context.get(result) for result in results]
            assert all(w.low <= code <= w.high for w, code in zip(wires, found, strict=True))
            values = [real(code, wire.span) for code, wire in zip(found, wires, strict=True)]
            assert values == list(expected(*map(real, codes, spans))), codes
            compared.append(codes)
            if sharing.clocks > 1:
                await context.tick()

    simulator = Simulator(circuit.m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert len(compared) == math.prod(span.high - span.low + 1 for span in spans)
    return sharing


@pytest.mark.parametrize("rounding", ROUND)
@pytest.mark.parametrize("span", [SIGNED, Span(0, 47, 3), Span(-5, 20, 7), Span(-9, 9, -1)])
def test_quantising(span, rounding):
    forms = [Format(bits, whole, rounding) for bits in range(2, 9) for whole in (-2, 1, 2, 3, 4)]
    check_everywhere(
        [span],
        lambda wire: [arithmetic.quantised(wire, form) for form in forms],
        lambda value: [exactly_quantised(value, form) for form in forms],
    )


@pytest.mark.parametrize("rounding", ROUND)
def test_the_shifter_that_skips_overflowing_bits(rounding):
    forms = [Format(bits, whole, rounding) for bits in (2, 4, 7) for whole in (1, 2, 5)]
    check_everywhere(
        [SIGNED, Span(0, 9)],
        lambda wire, octaves: [
            arithmetic.raised(wire, octaves),
            *(arithmetic.raised_and_quantised(wire, octaves, form) for form in forms),
        ],
        lambda value, octaves: [
            value * 2**octaves,
            *(exactly_quantised(value * 2**octaves, form) for form in forms),
        ],
    )


def test_signs_magnitudes_and_clipping():
    unit = Fraction(1, 8)
    check_everywhere(
        [SIGNED],
        lambda wire: [
            arithmetic.sign(wire),
            arithmetic.magnitude(wire),
            arithmetic.bit_length(arithmetic.magnitude(wire)),
            arithmetic.clipped(wire, -4, 11),
            arithmetic.shifted_down(wire, 2),
        ],
        lambda value: [
            (value > 0) - (value < 0),
            max(value, -value - unit),
            int(max(value, -value - unit) / unit).bit_length(),
            min(max(value, -4 * unit), 11 * unit),
            math.floor(value / unit / 4) * unit,
        ],
    )


@pytest.mark.parametrize("span", [SIGNED, Span(0, 63, 3), Span(5, 40, 3)])
def test_comparing_with_every_constant(span):
    bounds = range(-34, 66)
    check_everywhere(
        [span],
        lambda wire: [wire >= arithmetic.code_of(wire, bound) for bound in bounds],
        lambda value: [value * 8 >= bound for bound in bounds],
    )


def test_exact_operators():
    check_everywhere(
        [Span(-8, 7, 2), Span(-3, 12, 1), SIGN],
        lambda a, b, sign: [a + b, a - b, a * b, -a, sign * a, -sign * b, a < b, a.equals(b)],
        lambda a, b, sign: [a + b, a - b, a * b, -a, sign * a, -sign * b, a < b, a == b],
    )


@pytest.mark.parametrize(
    ("clocks", "dsp_blocks", "multipliers", "steps"),
    [(1, False, 2, 1), (2, True, 1, 1), (2, False, 1, 1), (5, False, 1, 2), (99, False, 1, 4)],
)
def test_shared_and_serial_multipliers(clocks, dsp_blocks, multipliers, steps):
    sharing = check_everywhere(
        [Span(-16, 15, 2), Span(-8, 7, 1)],
        lambda a, b: [a * b * b],
        lambda a, b: [a * b * b],
        clocks=clocks,
        dsp_blocks=dsp_blocks,
    )
    assert (sharing.multipliers, sharing.steps) == (multipliers, steps)
