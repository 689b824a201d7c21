"""A dataflow graph: wires, the state that they keep between tokens, and tables in RAM.

One token enters on each tick and flows through untimed; `schedule` decides the stages later.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from amaranth import Mux, Value

from fxbss.rtl.dataflow.wire import FLAG, LUT_DELAY, Kind, Operand, Span, Wire


@dataclass(eq=False, kw_only=True)
class State:
    """`old` is what the token finds and `new` is what it leaves.

    With several slots, tokens take turns: each finds what the one `slots` before it left.
    """

    name: str
    old: Wire
    new: Wire
    body: list[Wire]  # from `old` to `new`; a recurrence cannot be pipelined
    init: int | None  # None if the first round of tokens never uses `old`
    slots: int

    @property
    def updated(self) -> Wire:
        """The result of the update, before any preset."""
        return self.new.inputs[2]


@dataclass(eq=False, kw_only=True)
class Table:
    """A RAM with one port of each kind."""

    name: str
    depth: int
    width: int
    contents: Sequence[int] = ()
    registered: bool = True
    read: Wire = field(init=False)
    write: Wire | None = field(default=None, init=False)


class Hazard(NamedTuple):
    """A token reads what an earlier one wrote, `ticks` and `gaps` pauses between frames later."""

    table: Table
    ticks: int
    gaps: int


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Wire] = []
        self.states: dict[Wire, State] = {}
        self.tables: dict[Wire, Table] = {}
        self.hazards: list[Hazard] = []
        self.spaced = False  # set by `schedule`
        self.built: dict[Any, Wire] = {}

    def add(self, wire: Wire) -> Wire:
        self.nodes.append(wire)
        return wire

    def constant(self, code: int, fraction: int = 0) -> Wire:
        return Wire(self, "constant", Span(int(code), int(code), fraction))

    def wire(self, operand: Operand) -> Wire:
        return operand if isinstance(operand, Wire) else self.constant(operand)

    def source(self, value: Value, span: Span = FLAG, *, delay: float = 0.0) -> Wire:
        """A value from outside, which goes with the token in stage 0."""
        return self.operation("source", lambda: value, [], span, delay)

    def operation(
        self, kind: Kind, build: Any, inputs: Sequence[Wire], span: Span, delay: float = 0.0
    ) -> Wire:
        if span.low == span.high:
            return self.constant(span.low, span.fraction)
        return self.add(Wire(self, kind, span, inputs, build, delay))

    def logic(self, build: Any, inputs: Sequence[Wire], span: Span) -> Wire:
        return self.operation("logic", build, inputs, span, LUT_DELAY)

    def state(
        self,
        name: str,
        span: Span,
        update: Callable[[Wire], Wire],
        *,
        init: int | None = 0,
        when: Operand = 1,
        slots: int = 1,
        after: Sequence[Wire] = (),
        preset: tuple[Operand, Operand] = (0, 0),
    ) -> State:
        """Memory that `update` advances for each token for which `when` is set.

        `preset` is a flag and a code that overrides the update; a constant costs no logic.
        """
        first = len(self.nodes)
        old = self.add(Wire(self, "state", span, after=after, name=name))
        updated = update(old).floored(span.fraction)
        if updated is self.nodes[-1]:
            updated.named(f"{name}_next")
        inputs = [self.wire(preset[0]), self.wire(preset[1]), updated, self.wire(when), old]

        def build(flag: Value, code: Value, updated: Value, *_: Value) -> Value:
            return updated if inputs[0].equals_constant(0) else Mux(flag, code, updated)

        # A plain register has a preset and an enable for free; a word of RAM does not.
        delay = LUT_DELAY * (slots > 1 and not inputs[0].is_constant)
        new = self.add(Wire(self, "update", span, inputs, build, delay))
        state = State(name=name, old=old, new=new, body=self.nodes[first:], init=init, slots=slots)
        self.states[old] = self.states[new] = state
        return state

    def counter(
        self, name: str, count: int, *, when: Operand = 1, init: int = 0, after: Sequence[Wire] = ()
    ) -> Wire:
        """How many earlier tokens had `when` set, modulo `count`."""
        if count == 1:
            return self.constant(0)
        span = Span(0, count - 1)

        def advance(old: Wire) -> Wire:
            following = (old + 1).bits(0, span.shape.width)
            return following if count.bit_count() == 1 else (old >= count - 1).select(0, following)

        return self.state(name, span, advance, init=init, when=when, after=after).old

    def read(self, table: Table, address: Wire, *, after: Sequence[Wire] = ()) -> Wire:
        span = Span(0, (1 << table.width) - 1)
        delay = LUT_DELAY * (table.depth > 1)
        table.read = self.add(Wire(self, "read", span, [address], None, delay, after))
        self.tables[table.read] = table
        return table.read

    def write(
        self, table: Table, address: Wire, word: Wire, when: Operand, *, after: Sequence[Wire] = ()
    ) -> Wire:
        inputs = [address, word, self.wire(when)]
        delay = LUT_DELAY / 2 * (table.depth > 1)
        table.write = self.add(Wire(self, "write", FLAG, inputs, None, delay, after))
        self.tables[table.write] = table
        return table.write

    def prune(self, results: Sequence[Wire]) -> None:
        """Drop every node on which none of the results depends."""
        needed, waiting = set(), list(results)
        while waiting:
            wire = waiting.pop()
            if wire in needed:
                continue
            needed.add(wire)
            waiting += [*wire.inputs, *wire.after]
            if wire.kind == "state":
                waiting.append(self.states[wire].new)
            elif wire.kind == "read" and (write := self.tables[wire].write):
                waiting.append(write)
        self.nodes = [wire for wire in self.nodes if wire in needed]
        for wire in reversed(self.nodes):
            owner = self.states.get(wire) or self.tables.get(wire) or wire
            wire.serves = owner.name or wire.serves
            for each in wire.inputs:
                each.serves = wire.serves
        self.hazards = [hazard for hazard in self.hazards if hazard.table.read in needed]
        for state in set(self.states.values()):
            state.body = [wire for wire in state.body if wire in needed]
