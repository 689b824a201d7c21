"""Rounding, saturation, signs and shifters."""

from amaranth import Cat, Mux, Value

from fxbss.rtl.dataflow.wire import (
    FLAG,
    LUT_DELAY,
    SIGN,
    Operand,
    Span,
    Wire,
    any_of,
    built_once,
    reduction_delay,
    resized,
)
from fxbss.spec.formats import Format


def span_of(form: Format) -> Span:
    return Span(form.lowest, form.highest, form.fraction_bits)


def code_of(wire: Wire, code: int) -> Wire:
    """A constant with the wire's binary point."""
    return wire.graph.constant(code, wire.fraction)


def is_negative(wire: Wire) -> Wire:
    return wire < 0


def is_nonzero(wire: Wire) -> Wire:
    return ~wire.equals(0)


def shifted_down(wire: Wire, bits: int) -> Wire:
    """The code shifted right, at the same binary point."""
    return wire.floored(wire.fraction - bits).scaled(-bits)


@built_once
def rounded(wire: Wire, form: Format) -> Wire:
    excess = wire.fraction - form.fraction_bits
    down = wire.floored(form.fraction_bits)
    if excess <= 0 or form.rounding == "floor":
        return down
    up = wire.bits(excess - 1, 1)
    if form.rounding == "even":
        up &= is_nonzero(wire.bits(0, excess - 1)) | wire.bits(excess, 1)
    return down + up.scaled(-form.fraction_bits)


@built_once
def overflows(wire: Wire, bits: int) -> Wire:
    """Whether the code needs more than `bits`."""
    if wire.low >= 0 or wire.is_constant:
        return (wire >= code_of(wire, 1 << bits - 1)) | (wire < code_of(wire, -1 << bits - 1))
    if wire.width <= bits:
        return wire.graph.constant(0)
    return wire.graph.operation(
        "logic",
        lambda value: value[bits - 1 :].any() & ~value[bits - 1 :].all(),
        [wire],
        FLAG,
        reduction_delay(wire.width - bits + 1),
    )


def _limited(wire: Wire, bits: int, overflow: Wire, negative: Wire) -> Wire:
    """The low `bits` of the code or, on overflow, the end of their range."""
    if overflow.equals_constant(0):
        return wire
    lowest, highest = -1 << bits - 1, (1 << bits - 1) - 1
    span = Span(lowest * negative.high, highest, wire.fraction)

    def build(value: Value, overflow: Value, negative: Value) -> Value:
        return Cat(
            Mux(overflow, (~negative).replicate(bits - 1), resized(value, bits - 1)), negative
        )

    return wire.graph.operation("logic", build, [wire, overflow, negative], span, 0.8 * LUT_DELAY)


def saturated(wire: Wire, bits: int) -> Wire:
    return _limited(wire, bits, overflows(wire, bits), is_negative(wire))


@built_once
def quantised(wire: Wire, form: Format) -> Wire:
    """Round, then saturate."""
    return saturated(rounded(wire, form), form.bits)


def saturates(wire: Wire, form: Format) -> Wire:
    return overflows(rounded(wire, form), form.bits)


def clipped(wire: Wire, low: int, high: int) -> Wire:
    """Between two codes."""
    bottom, top = code_of(wire, low), code_of(wire, high)
    above, below = wire >= top, wire < bottom
    return (above | below).select(above.select(top, bottom), wire).within(low, high)


@built_once
def sign(wire: Wire) -> Wire:
    def build(nonzero: Value, negative: Value) -> Value:
        return Cat(nonzero, negative)

    return wire.graph.operation("wiring", build, [is_nonzero(wire), is_negative(wire)], SIGN)


@built_once
def magnitude(wire: Wire) -> Wire:
    """The ones' complement of a negative code, which needs no carry chain."""
    if wire.low >= 0:
        return wire
    span = Span(0, max(wire.high, ~wire.low), wire.fraction)
    return wire.graph.operation(
        "logic", lambda value: Mux(value[-1], ~value, value), [wire], span, LUT_DELAY / 2
    )


def bit_length(wire: Wire) -> Wire:
    """Of an unsigned code."""
    span = Span(wire.low.bit_length(), wire.high.bit_length())

    def search(value: Value, first: int) -> Value:
        if len(value) == 1:
            return Mux(value, first + 1, first)
        half = (len(value) + 1) // 2
        return Mux(
            value[half:].any(), search(value[half:], first + half), search(value[:half], first)
        )

    delay = reduction_delay(wire.width) + LUT_DELAY
    return wire.graph.operation("logic", lambda value: search(value, 0), [wire], span, delay)


def _octave_steps(octaves: Wire) -> list[tuple[Wire, int]]:
    return [(octaves.bits(bit, 1), 1 << bit) for bit in reversed(range(octaves.width))]


def raised(wire: Wire, octaves: Operand) -> Wire:
    """Times 2^octaves, exactly."""
    octaves = wire.graph.wire(octaves)
    if octaves.is_constant:
        return wire.scaled(octaves.low)
    result = wire
    for flag, step in reversed(_octave_steps(octaves)):
        result = flag.select(result.scaled(step), result)
    result = result.floored(wire.fraction)
    return result.within(min(wire.low << octaves.high, 0), max(wire.high << octaves.high, 0))


def raised_and_quantised(wire: Wire, octaves: Wire, form: Format) -> Wire:
    """quantised(raised(wire, octaves), form), without building the bits that only overflow."""
    wire = wire.floored(max(wire.fraction, form.fraction_bits))
    bits = form.integer_bits + wire.fraction
    lost = [overflows(wire, bits)]
    result = wire
    for flag, step in _octave_steps(octaves):
        lost.append(flag & (overflows(result, bits - step) if step < bits else is_nonzero(result)))
        result = flag.select(result.scaled(step), result).floored(wire.fraction)
        result = _wrapped(result, bits)
    return quantised(_limited(result, bits, any_of(lost), is_negative(wire)), form)


def _wrapped(wire: Wire, bits: int) -> Wire:
    if wire.width + (wire.low >= 0) <= bits:
        return wire
    span = Span(-1 << bits - 1, (1 << bits - 1) - 1, wire.fraction)
    return wire.graph.operation("wiring", lambda value: value, [wire], span)
