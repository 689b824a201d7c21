"""A fixed-point value in a dataflow graph, and the exact operations on it.

Each wire knows its range, so widths are derived and never declared, and constants fold away.
Delays are rough nanoseconds on the reference ECP5; they only decide where registers go.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar, cast

from amaranth import Cat, Const, Mux, Shape, Value

if TYPE_CHECKING:
    from fxbss.rtl.dataflow.graph import Graph

Kind = Literal[
    "constant", "source", "wiring", "logic", "add", "multiply", "state", "update", "read", "write"
]
Operand: TypeAlias = "Wire | int"
Item = TypeVar("Item")
Operation = TypeVar("Operation", bound=Callable[..., "Wire"])

LUT_DELAY = 1.0
MULTIPLIER_DELAY = 5.0


def carry_delay(bits: int) -> float:
    return 1.6 + 0.04 * bits


def reduction_delay(inputs: int) -> float:
    """Through a tree of four-input LUTs."""
    return LUT_DELAY * max(1, ((inputs - 1).bit_length() + 1) // 2)


class Span(NamedTuple):
    """The codes from `low` to `high`, each worth 2^−fraction."""

    low: int
    high: int
    fraction: int = 0

    @property
    def shape(self) -> Shape:
        if self.low >= 0:
            return Shape(max(self.high.bit_length(), 1), signed=False)
        return Shape(max(~self.low, self.high).bit_length() + 1, signed=True)


FLAG = Span(0, 1)
SIGN = Span(-1, 1)


def built_once(operation: Operation) -> Operation:
    """Give every caller the same wire, so that the hardware and its registers are shared."""

    @wraps(operation)
    def shared(wire: "Wire", *arguments: Any) -> "Wire":
        key = (operation, wire, *arguments)
        if key not in wire.graph.built:
            wire.graph.built[key] = operation(wire, *arguments)
        return wire.graph.built[key]

    return cast(Operation, shared)


@dataclass(eq=False, slots=True, repr=False)
class Wire:
    graph: "Graph"
    kind: Kind
    span: Span
    inputs: Sequence["Wire"] = ()
    build: Any = None  # makes the Amaranth value from those of the inputs
    delay: float = 0.0
    after: Sequence["Wire"] = ()  # not read, but never in a later stage than this wire
    name: str | None = None
    serves: str = field(default="result", init=False)  # the nearest named wire downstream
    stage: int = field(default=0, init=False)
    ready: float = field(default=0.0, init=False)

    @property
    def low(self) -> int:
        return self.span.low

    @property
    def high(self) -> int:
        return self.span.high

    @property
    def fraction(self) -> int:
        return self.span.fraction

    @property
    def width(self) -> int:
        return self.span.shape.width

    @property
    def is_constant(self) -> bool:
        return self.kind == "constant"

    def equals_constant(self, code: int) -> bool:
        return self.is_constant and self.low == code

    def named(self, name: str) -> "Wire":
        self.name = self.name or name
        return self

    def _wiring(self, build: Callable[[Value], Value], span: Span) -> "Wire":
        return self.graph.operation("wiring", build, [self], span)

    def within(self, low: int, high: int) -> "Wire":
        """The same value, known to lie in a narrower range than its operands suggest."""
        span = Span(max(low, self.low), min(high, self.high), self.fraction)
        return self if span == self.span else self._wiring(lambda value: value, span)

    def scaled(self, octaves: int) -> "Wire":
        """Times 2^octaves, by moving the binary point."""
        span = Span(self.low, self.high, self.fraction - octaves)
        return self._wiring(lambda value: value, span) if octaves else self

    @built_once
    def floored(self, fraction: int) -> "Wire":
        """With exactly this many fraction bits: padded with zeros, or rounded down."""
        extra = fraction - self.fraction
        if extra > 0:
            span = Span(self.low << extra, self.high << extra, fraction)
            return self._wiring(lambda value: value.shift_left(extra), span)
        span = Span(self.low >> -extra, self.high >> -extra, fraction)
        return self._wiring(lambda value: value.shift_right(-extra), span) if extra else self

    def bits(self, first: int, count: int) -> "Wire":
        """A field of the two's complement code, as an unsigned integer."""
        mask = (1 << count) - 1
        if self.is_constant:
            return self.graph.constant(self.low >> first & mask)
        high = mask if self.low < 0 else min(mask, self.high >> first)
        return self._wiring(lambda value: value.shift_right(first), Span(0, high))

    def lookup(self, function: Callable[[int], int]) -> "Wire":
        """Any integer function of a few unsigned bits, as a truth table."""
        table = {code: int(function(code)) for code in range(self.low, self.high + 1)}
        span = Span(min(table.values()), max(table.values()))

        def build(value: Value) -> Value:
            columns = (
                sum((result >> bit & 1) << code for code, result in table.items())
                for bit in range(span.shape.width)
            )
            return Cat((Const(column, 1 << len(value)) >> value)[0] for column in columns)

        delay = LUT_DELAY * max(1, (self.width - 2) / 2)
        return self.graph.operation("logic", build, [self], span, delay)

    def _aligned(self, other: Operand) -> tuple["Wire", "Wire"]:
        other = self.graph.wire(other)
        fraction = max(self.fraction, other.fraction)
        return self.floored(fraction), other.floored(fraction)

    def _carry(self, build: Any, operands: Sequence["Wire"], span: Span) -> "Wire":
        return self.graph.operation("add", build, operands, span, carry_delay(span.shape.width))

    def __add__(self, other: Operand) -> "Wire":
        a, b = self._aligned(other)
        if a.equals_constant(0) or b.equals_constant(0):
            return b if a.equals_constant(0) else a
        return self._carry(operator.add, [a, b], Span(a.low + b.low, a.high + b.high, a.fraction))

    def __sub__(self, other: Operand) -> "Wire":
        a, b = self._aligned(other)
        if a.equals_constant(0) or b.equals_constant(0):
            return -b if a.equals_constant(0) else a
        return self._carry(operator.sub, [a, b], Span(a.low - b.high, a.high - b.low, a.fraction))

    @built_once
    def __neg__(self) -> "Wire":
        span = Span(-self.high, -self.low, self.fraction)
        if (self.low, self.high) == (-1, 1):
            return self.graph.logic(lambda sign: Cat(sign[0], sign[0] & ~sign[1]), [self], span)
        return self._carry(operator.neg, [self], span)

    def __mul__(self, other: Operand) -> "Wire":
        """Exact. It takes a multiplier unless a factor is a sign, a flag or a power of two."""
        other = self.graph.wire(other)
        for factor, value in ((self, other), (other, self)):
            if factor.equals_constant(0):
                return self.graph.constant(0, factor.fraction + value.fraction)
            if factor.is_constant and factor.low > 0 and factor.low.bit_count() == 1:
                return value.scaled(factor.low.bit_length() - 1 - factor.fraction)
            if factor.low >= -1 and factor.high <= 1:
                return value._signed_by(factor).scaled(-factor.fraction)
        wide, narrow = (self, other) if self.width >= other.width else (other, self)
        ends = [a * b for a in (wide.low, wide.high) for b in (narrow.low, narrow.high)]
        span = Span(min(ends), max(ends), wide.fraction + narrow.fraction)
        return self.graph.operation(
            "multiply", operator.mul, [wide, narrow], span, MULTIPLIER_DELAY
        )

    def _signed_by(self, sign: "Wire") -> "Wire":
        if sign.low >= 0:
            return sign.bits(0, 1).select(self, 0)
        flipped = -self
        span = Span(min(self.low, flipped.low, 0), max(self.high, flipped.high, 0), self.fraction)
        return self.graph.logic(
            lambda sign, plus, minus: Mux(sign[0], Mux(sign[-1], minus, plus), 0),
            [sign, self, flipped],
            span,
        )

    def __ge__(self, other: Operand) -> "Wire":
        a, b = self._aligned(other)
        if a.low >= b.high or a.high < b.low:
            return self.graph.constant(a.low >= b.high)
        if b.is_constant:
            return a._at_least(b.low)
        return self.graph.operation("add", operator.ge, [a, b], FLAG, carry_delay(a.width))

    def __lt__(self, other: Operand) -> "Wire":
        return ~(self >= other)

    @built_once
    def _at_least(self, bound: int) -> "Wire":
        """Against a constant, gates beat a carry chain, and trailing zeros need none."""
        offset = 1 << self.width - 1 if self.low < 0 else 0
        bound += offset
        first = (bound & -bound).bit_length() - 1

        def build(value: Value) -> Value:
            code = Cat(value[:-1], ~value[-1]) if offset else value
            result, start = code[first], first + 1
            while start < len(code):
                end = start + 1
                while end < len(code) and (bound >> end ^ bound >> start) & 1 == 0:
                    end += 1
                run = code[start:end]
                result = run.all() & result if bound >> start & 1 else run.any() | result
                start = end
            return result

        delay = reduction_delay(self.width - first) * (self.width - first > 1)
        return self.graph.operation("logic", build, [self], FLAG, delay)

    def equals(self, other: Operand) -> "Wire":
        a, b = self._aligned(other)
        if a.high < b.low or b.high < a.low or (a.is_constant and b.is_constant):
            return self.graph.constant(a.span == b.span)
        delay = reduction_delay(a.width * (1 if b.is_constant else 2))
        return self.graph.operation("logic", operator.eq, [a, b], FLAG, delay)

    @built_once
    def __invert__(self) -> "Wire":
        return self._wiring(operator.invert, Span(1 - self.high, 1 - self.low))

    def _gate(self, build: Any, other: Operand, neutral: int) -> "Wire":
        other = self.graph.wire(other)
        for known, rest in ((self, other), (other, self)):
            if known.is_constant:
                return rest if known.low == neutral else known
        return self.graph.operation("logic", build, [self, other], FLAG, LUT_DELAY / 2)

    def __and__(self, other: Operand) -> "Wire":
        return self._gate(operator.and_, other, neutral=1)

    def __or__(self, other: Operand) -> "Wire":
        return self._gate(operator.or_, other, neutral=0)

    def select(self, if_set: Operand, if_clear: Operand) -> "Wire":
        """Choose by this flag."""
        a, b = self.graph.wire(if_set)._aligned(if_clear)
        if self.is_constant or a is b:
            return a if self.low else b
        span = Span(min(a.low, b.low), max(a.high, b.high), a.fraction)
        return self.graph.operation("logic", Mux, [self, a, b], span, 0.8 * LUT_DELAY)

    def choose(self, options: Sequence["Wire"]) -> "Wire":
        """The option with this unsigned index."""
        if len(options) == 1:
            return options[0]
        bit = (len(options) - 1).bit_length() - 1
        upper, lower = self.choose(options[1 << bit :]), self.choose(options[: 1 << bit])
        return self.bits(bit, 1).select(upper, lower)


def reduce_tree(combine: Callable[[Item, Item], Item], items: Sequence[Item]) -> Item:
    """Combine in a balanced tree."""
    if len(items) == 1:
        return items[0]
    middle = (len(items) + 1) // 2
    return combine(reduce_tree(combine, items[:middle]), reduce_tree(combine, items[middle:]))


def total(wires: Sequence[Wire]) -> Wire:
    return reduce_tree(operator.add, wires)


def any_of(flags: Sequence[Wire]) -> Wire:
    return reduce_tree(operator.or_, flags)


def concatenate(*fields: tuple[Wire, int]) -> Wire:
    """An unsigned word from (wire, width) fields, lowest first."""
    graph, widths = fields[0][0].graph, [width for _, width in fields]

    def build(*values: Value) -> Value:
        return Cat(resized(value, width) for value, width in zip(values, widths, strict=True))

    span = Span(0, (1 << sum(widths)) - 1)
    return graph.operation("wiring", build, [wire for wire, _ in fields], span)


def resized(value: Value, width: int) -> Value:
    if width <= len(value):
        return value[:width]
    fill = value[-1] if value.shape().signed else Const(0, 1)
    return Cat(value, fill.replicate(width - len(value)))
