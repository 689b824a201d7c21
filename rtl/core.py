"""The separation core, as an Amaranth component."""

from typing import Any

from amaranth import Cat, Module, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from fxbss.rtl.control import AXI_LITE, Control
from fxbss.rtl.dataflow.circuit import Circuit
from fxbss.rtl.dataflow.multipliers import Multipliers
from fxbss.rtl.dataflow.pipeline import Pipeline
from fxbss.rtl.datapath import TAGS, Intake
from fxbss.rtl.outlet import Delivery, collecting_outlet, skid_outlet
from fxbss.rtl.plan import plan
from fxbss.spec.design import Design


def sample_layout(channels: int, bits: int) -> data.StructLayout:
    return data.StructLayout({"data": data.ArrayLayout(signed(bits), channels), "last": 1})


class Core(wiring.Component):
    """Separates the samples of stream `i` onto stream `o`, in the `sync` domain.

    A payload has `data`, one signed code for each channel, and `last`, which travels with its
    sample. With `control = true` there is also an AXI4-Lite slave, `bus`. A sample is accepted
    every `cycles_per_sample` clocks, and an idle core offers its result `latency_cycles` later.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.plan = design, plan(design)
        self.cycles_per_sample = self.plan.cycles_per_sample
        self.latency_cycles = self.plan.latency_cycles
        self.multipliers = self.plan.multipliers
        members = {
            "i": In(stream.Signature(sample_layout(design.channels, design.input_bits))),
            "o": Out(stream.Signature(sample_layout(design.channels, design.spec.output_bits))),
        }
        super().__init__(members | ({"bus": In(AXI_LITE)} if design.control else {}))

    def elaborate(self, platform: Any) -> Module:
        circuit = Circuit()
        self.build(circuit)
        return circuit.m

    def build(self, circuit: Circuit) -> Pipeline:
        """Add the core to a circuit, which keeps the emitted Verilog in one flat module."""
        m, datapath = circuit.m, self.plan.datapath
        control = None
        if self.design.control:
            control = Control(circuit, self.design.spec, self.design.digest, self.bus)
        registers_of_control = len(circuit.resettable)

        tick, tags = circuit.signal("tick"), Signal(TAGS, name="offered_tags")
        open_ = ~control.holds_input if control else 1
        intake = Intake(
            samples=list(self.i.payload.data),
            tags=tags,
            valid=self.i.valid & open_,
            ready=circuit.signal("has_room"),
        )
        valid, more_to_come = datapath.feed(circuit, intake, tick, self.plan.gap)
        multipliers = Multipliers(circuit, self.plan.sharing)
        pipeline = Pipeline(circuit, datapath.graph, multipliers, tick, valid)
        starts = self.i.valid & self.i.ready
        busy = circuit.wire("busy", Cat(more_to_come, *pipeline.valid).any())
        m.d.comb += [
            tick.eq(multipliers.finished & self._outlet(circuit, pipeline, tick)),
            # An idle core ticks on every clock, so it is always ready.
            multipliers.restart.eq(tick & (busy | starts)),
            self.i.ready.eq(tick & intake.ready & open_),
            tags.last.eq(self.i.payload.last),
        ]
        if control:
            datapath.stage_weights(circuit, pipeline, control.staging)
            stage = datapath.results.stage
            idle = circuit.delayed("was_idle", ~(busy | starts | self.o.valid), 1)
            m.d.comb += [
                control.starts.eq(starts),
                control.idle.eq(idle),
                tags.freeze.eq(control.freeze),
                tags.bypass.eq(control.bypass),
                tags.step_lift.eq(control.step_lift),
            ]
            for flag, wire in zip(control.saturated.values(), datapath.saturations, strict=True):
                m.d.comb += flag.eq(pipeline.strobe(wire, stage))
            with m.If(control.restart):
                m.d.sync += [
                    each.eq(each.init) for each in circuit.resettable[registers_of_control:]
                ]
        return pipeline

    def _outlet(self, circuit: Circuit, pipeline: Pipeline, tick: Signal) -> Any:
        datapath = self.plan.datapath
        stage = datapath.results.stage
        results, last, delivers, completes = (
            pipeline.value(wire, stage)
            for wire in (datapath.results, datapath.last, datapath.delivers, datapath.completes)
        )
        delivers &= pipeline.valid[stage]
        if self.cycles_per_sample == 1:
            return skid_outlet(circuit, self.o, Cat(results, last), delivers)
        delivery = Delivery(results, last, delivers, completes)
        return collecting_outlet(circuit, self.o, delivery, tick, datapath.shared_register)
