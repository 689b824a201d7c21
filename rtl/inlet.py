"""The register in which a folded core keeps a sample while the first row shifts it out."""

from amaranth import Cat, Mux, Signal, Value

from fxbss.rtl.dataflow.circuit import Circuit
from fxbss.rtl.dataflow.wire import resized
from fxbss.rtl.datapath import Intake, SharedRegister
from fxbss.spec.specification import Specification


def hold_sample(
    circuit: Circuit, intake: Intake, full: Value, accepts: Value, shifts: Value, lanes: int
) -> Signal:
    """The next sample can enter as soon as the first row is done."""
    offered = Cat(intake.samples)
    step = lanes * len(intake.samples[0])
    held = circuit.register("held_sample", len(offered), init=None)
    # Taking rubbish spares the top lanes a multiplexer, unless an idle lane would multiply it.
    rubbish = offered[len(offered) - step :] if len(offered) % step == 0 else Cat()
    shifted = Cat(held[step:], rubbish)
    circuit.load(held, Mux(full, shifted, offered), accepts | shifts)
    circuit.m.d.comb += intake.ready.eq(~full)
    return held


def hold_in_place(
    circuit: Circuit, spec: Specification, intake: Intake, accepts: Value, shifts: Value
) -> tuple[Signal, SharedRegister]:
    """The results shift in behind the sample, and the next one waits until they have left."""
    bits = spec.output_bits
    shared = SharedRegister(
        word=circuit.register("held_sample", bits * spec.channels, init=None),
        entering=circuit.signal("entering_result", bits),
        enters=circuit.signal("result_enters"),
        leaves=circuit.signal("result_leaves"),
    )
    occupied = circuit.register("occupied")
    circuit.load(occupied, accepts, accepts | shared.leaves)
    offered = Cat(resized(sample, bits) for sample in intake.samples)
    shifted = Cat(shared.word[bits:], shared.entering)
    circuit.load(shared.word, Mux(occupied, shifted, offered), accepts | shifts | shared.enters)
    circuit.m.d.comb += intake.ready.eq(~occupied)
    return shared.word, shared
