"""Sharing multipliers between the products of a graph, and building them from logic.

A tick of the pipeline lasts `turns × steps` clocks. Each multiplier serves one product a turn,
and takes `steps` clocks over it.
"""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Mux, Signal, Value, signed

from fxbss.rtl.dataflow.circuit import Circuit, choose
from fxbss.rtl.dataflow.graph import Graph
from fxbss.rtl.dataflow.wire import Wire, reduce_tree, resized


@dataclass(frozen=True, kw_only=True)
class Sharing:
    turns: Sequence[Sequence[Wire]]  # the products of each turn, by multiplier
    steps: int
    dsp_blocks: bool

    @property
    def clocks(self) -> int:
        return len(self.turns) * self.steps

    @property
    def multipliers(self) -> int:
        return max(map(len, self.turns))


def share(graph: Graph, clocks: int, *, dsp_blocks: bool) -> Sharing:
    """The fewest multipliers for a tick of at most `clocks`, at the shortest tick they allow."""
    feeders = _feeders(graph)
    turns = [list(feeders)]
    if feeders:
        for multipliers in range(-(-len(feeders) // clocks), len(feeders)):
            if len(shared := _take_turns(feeders, multipliers)) <= clocks:
                turns = shared
                break
    steps = 1
    chained = len(turns) == 1 and any(feeders.values())
    if feeders and not dsp_blocks and not chained:
        bits = max(_signed_width(product.inputs[1]) for product in feeders)
        digit = -(-bits // (clocks // len(turns)))
        steps = -(-bits // digit)
    return Sharing(turns=turns, steps=steps, dsp_blocks=dsp_blocks)


def _feeders(graph: Graph) -> dict[Wire, frozenset[Wire]]:
    """For each product, those that reach it within its own stage and so need an earlier turn."""
    reaching: dict[Wire, frozenset[Wire]] = {}
    feeders = {}
    for wire in graph.nodes:
        paths = [
            reaching[each] for each in wire.inputs if each in reaching and each.stage == wire.stage
        ]
        found = paths[0] if len(paths) == 1 else frozenset().union(*paths)
        if wire.kind == "multiply":
            feeders[wire], found = found, frozenset([wire])
        if found:
            reaching[wire] = found
    return feeders


def _take_turns(feeders: dict[Wire, frozenset[Wire]], multipliers: int) -> list[list[Wire]]:
    turns: list[list[Wire]] = []
    turn_of: dict[Wire, int] = {}
    first_free = 0
    for product, earlier in feeders.items():
        turn = max([first_free, *(turn_of[each] + 1 for each in earlier)])
        while turn < len(turns) and len(turns[turn]) == multipliers:
            first_free += turn == first_free
            turn += 1
        if turn == len(turns):
            turns.append([])
        turns[turn].append(product)
        turn_of[product] = turn
    return turns


def _signed_width(wire: Wire) -> int:
    return wire.width + (wire.low >= 0)


class Multipliers:
    """The clocks within a tick, and the multipliers that use them.

    The last clock of a tick lasts until `restart`, so a stall or an idle spell just waits there.
    """

    def __init__(self, circuit: Circuit, sharing: Sharing) -> None:
        self._circuit, self._sharing = circuit, sharing
        self.restart = circuit.signal("next_tick")
        self.finished: Any = 1
        self._turn: Any = 0
        self._step: Any = 0
        self._last_step: Any = 1
        turns, steps = len(sharing.turns), sharing.steps
        if sharing.clocks == 1:
            return
        self.finished = circuit.register("tick_due")
        self._advance = circuit.wire("next_clock", ~self.finished | self.restart)
        if steps > 1:
            self._step = circuit.counter("multiplier_step", steps, self._advance)
            self._last_step = circuit.wire("last_step", self._step == steps - 1)
        if turns > 1:
            self._turn = circuit.counter("multiplier_turn", turns, self._advance & self._last_step)
        turn, step = divmod(sharing.clocks - 2, steps)
        circuit.load(self.finished, (self._turn == turn) & (self._step == step), self._advance)

    def connect(self, products: dict[Wire, tuple[Value, Value, Signal]]) -> None:
        """Drive each product's signal from its two factors."""
        circuit, turns = self._circuit, self._sharing.turns
        for index in range(self._sharing.multipliers):
            served = {turn: wires[index] for turn, wires in enumerate(turns) if index < len(wires)}
            factors = []
            for side in (0, 1):
                width = max(_signed_width(wire.inputs[side]) for wire in served.values())
                spare = next(iter(served.values()))
                choices = [
                    products[served.get(turn, spare)][side] for turn in range(max(served) + 1)
                ]
                factor = resized(choose(self._turn, choices), width).as_signed()
                factors.append(circuit.wire("factor", factor) if len(choices) > 1 else factor)
            result = circuit.wire("multiplier", self._multiply(*factors))
            for turn, wire in served.items():
                product = result
                if turn < len(turns) - 1:
                    product = circuit.register("kept_product", wire.span.shape, init=None)
                    circuit.load(product, result, (self._turn == turn) & self._last_step)
                circuit.m.d.comb += products[wire][2].eq(product)

    def _multiply(self, a: Value, b: Value) -> Value:
        if self._sharing.dsp_blocks:
            return a * b
        circuit, steps = self._circuit, self._sharing.steps
        bits = -(-len(b) // steps)
        digits = resized(b, bits * steps)
        choices = [digits.word_select(step, bits) for step in range(steps)]
        digit = circuit.wire("digit", choose(self._step, choices))
        rows = [Mux(bit, a, 0) for bit in digit]
        # The sign bit of b, which comes last, has negative weight.
        negative = digit[-1] & self._last_step
        rows[-1] = Mux(negative, ~a, rows[-1])
        partial = reduce_tree(operator.add, [row.shift_left(k) for k, row in enumerate(rows)])
        if steps == 1:
            return partial + negative.shift_left(bits - 1)
        upper = circuit.register("partial_product", signed(len(a)))
        summed = circuit.wire(
            "partial_sum", upper + partial + negative.shift_left(bits - 1), signed(len(a) + bits)
        )
        lower = circuit.register("low_product", bits * (steps - 1), init=None)
        circuit.load(upper, Mux(self._last_step, 0, summed.shift_right(bits)), self._advance)
        circuit.load(lower, Cat(lower, summed)[bits:], self._advance)
        return Cat(lower, summed).as_signed()
