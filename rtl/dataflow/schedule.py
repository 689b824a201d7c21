"""Placing each node of a graph in a pipeline stage."""

from collections.abc import Sequence
from math import ceil

from fxbss.rtl.dataflow.graph import Graph, Hazard, State, Table
from fxbss.rtl.dataflow.wire import LUT_DELAY, MULTIPLIER_DELAY, Wire

# Logic delay in a stage of the fastest pipeline: a multiplier can go no faster.
SHORTEST_PERIOD = MULTIPLIER_DELAY
# A table up to this deep is taken to be in LUTs; block RAM is as slow to read as a multiplier.
SHALLOW_TABLE = 64
# The factors' own registers, the product's, and one to carry it away.
SPACED_STAGES = 3


def schedule(graph: Graph, period: float, *, spaced: bool = False) -> int:
    """Put every node as early as `period` allows, and return the number of the last stage.

    `spaced` gives each multiplier registers of its own on both sides, for the placer to put beside
    it however far it lies from its logic.
    """
    graph.spaced = spaced
    position = 0
    while position < len(graph.nodes):
        wire = graph.nodes[position]
        if wire.kind == "state":
            state = graph.states[wire]
            _place_recurrence(state, period)
            position += len(state.body)
            continue
        wire.stage, start = _earliest(wire.inputs, wire.after, wire.delay, period)
        wire.ready = start + wire.delay
        if wire.kind == "read" and (table := graph.tables[wire]).registered:
            wire.stage += 1
            wire.ready = 0.0 if table.depth <= SHALLOW_TABLE else MULTIPLIER_DELAY - 1
        elif wire.kind == "multiply" and spaced:
            wire.stage, wire.ready = wire.stage + SPACED_STAGES, 0.0
        position += 1
    return max(wire.stage for wire in graph.nodes)


def _earliest(
    inputs: Sequence[Wire], after: Sequence[Wire], delay: float, period: float
) -> tuple[int, float]:
    """The stage for an operation, and when its inputs arrive in that stage."""
    # A read that follows a write has to wait for the clock edge.
    bounds = [wire.stage + (wire.kind == "write") for wire in after]
    stage = max([0, *bounds, *(wire.stage for wire in inputs)])
    start = max([0.0, *(wire.ready for wire in inputs if wire.stage == stage)])
    return (stage + 1, 0.0) if start and delay and start + delay > period else (stage, start)


def _place_recurrence(state: State, period: float) -> None:
    # Rotating state that is not in deep RAM is masked on its way out.
    finish = {state.old: LUT_DELAY * (1 < state.slots <= SHALLOW_TABLE)}
    for wire in state.body[1:]:
        finish[wire] = wire.delay + max([0.0, *(finish.get(each, 0.0) for each in wire.inputs)])
    outside = [each for wire in state.body for each in wire.inputs if each not in finish]
    stage, start = _earliest(outside, state.old.after, max(finish.values()), period)
    for wire in state.body:
        wire.stage, wire.ready = stage, start + finish[wire]
    state.old.ready = finish[state.old]


def address_stage(table: Table) -> int:
    return table.read.stage - table.registered


def shortfall(hazard: Hazard) -> int:
    """By how many ticks the read would come too early."""
    assert hazard.table.write
    return hazard.table.write.stage - address_stage(hazard.table) + 1 - hazard.ticks


def gap_needed(graph: Graph) -> int:
    """The idle ticks between frames with which every read follows its write."""
    return max([0, *(ceil(shortfall(hazard) / hazard.gaps) for hazard in graph.hazards)])
