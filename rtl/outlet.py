"""The output register, and the back-pressure that it passes to the pipeline."""

from typing import Any, NamedTuple

from amaranth import Cat, Mux, Value

from fxbss.rtl.dataflow.circuit import Circuit
from fxbss.rtl.datapath import SharedRegister


def skid_outlet(circuit: Circuit, stream: Any, word: Value, valid: Value) -> Value:
    """For a result on every clock. Returns the pipeline's enable, straight from a register.

    A spare register catches the result that is under way when the receiver stops.
    """
    running = circuit.register("running")
    spare_valid = circuit.register("spare_valid")
    spare = circuit.delayed("spare", word, running)
    held = circuit.register("output_word", len(word), init=None)
    held_valid = circuit.register("output_valid")
    free = circuit.wire("output_free", stream.ready | ~held_valid)
    offered = spare_valid | valid
    circuit.load(held, Mux(spare_valid, spare, word), free)
    circuit.load(held_valid, offered, free)
    stalls = offered & ~free
    circuit.m.d.sync += [spare_valid.eq(stalls), running.eq(~stalls)]
    circuit.m.d.comb += [stream.payload.eq(held), stream.valid.eq(held_valid)]
    return running


class Delivery(NamedTuple):
    """What the pipeline offers the outlet in this tick."""

    results: Value
    last: Value
    valid: Value
    completes: Value


def collecting_outlet(
    circuit: Circuit, stream: Any, delivery: Delivery, tick: Value, shared: SharedRegister | None
) -> Value:
    """For results that come slowly or a channel at a time. Returns whether the pipeline may go."""
    m, part = circuit.m, delivery.results
    takes = circuit.wire("output_takes", tick & delivery.valid)
    if shared:
        held = shared.word
        m.d.comb += [
            shared.entering.eq(part),
            shared.enters.eq(takes),
            shared.leaves.eq(stream.valid & stream.ready),
        ]
    else:
        held = circuit.register("output_data", len(stream.payload.data.as_value()), init=None)
        circuit.load(held, Cat(held, part)[len(part) :], takes)
    held_valid = circuit.register("output_valid")
    circuit.load(held_valid, takes & delivery.completes, takes | stream.ready)
    m.d.comb += [
        stream.payload.eq(Cat(held, circuit.delayed("output_last", delivery.last, takes))),
        stream.valid.eq(held_valid),
    ]
    # Low for a clock after reset, so that no sample is accepted and then lost to it.
    awake = circuit.delayed("awake", Value.cast(1), 1, init=0)
    return awake & ~(held_valid & delivery.valid)
