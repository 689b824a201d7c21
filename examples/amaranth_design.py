"""A `Core` inside your own Amaranth design: two ADCs in, the chosen source out.

`python examples/amaranth_design.py` simulates it and checks it against the golden model.
"""

import numpy as np
from amaranth import Module, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from fxbss import Core, Design, Model


class Listener(wiring.Component):
    """`choice` picks the separated source that goes to `source`."""

    def __init__(self, design: Design):
        self.design = design
        pair = data.StructLayout(dict.fromkeys(("left", "right"), signed(design.input_bits)))
        super().__init__(
            {
                "adc": In(stream.Signature(pair)),
                "choice": In(1),
                "source": Out(stream.Signature(signed(design.spec.output_bits))),
            }
        )

    def elaborate(self, platform):
        m = Module()
        m.submodules.core = core = Core(self.design)
        m.d.comb += [
            core.i.payload.data[0].eq(self.adc.payload.left),
            core.i.payload.data[1].eq(self.adc.payload.right),
            # `last` only travels with its sample, and this stream has no packets.
            core.i.payload.last.eq(0),
            core.i.valid.eq(self.adc.valid),
            self.adc.ready.eq(core.i.ready),
            self.source.payload.eq(core.o.payload.data[self.choice]),
            self.source.valid.eq(core.o.valid),
            core.o.ready.eq(self.source.ready),
        ]
        return m


def simulate(listener: Listener, codes: np.ndarray, choice: int) -> list[int]:
    heard = []

    async def converters(ctx):
        ctx.set(listener.adc.valid, 1)
        for left, right in codes.tolist():
            ctx.set(listener.adc.payload, {"left": left, "right": right})
            await ctx.tick().until(listener.adc.ready)
        ctx.set(listener.adc.valid, 0)

    async def loudspeaker(ctx):
        ctx.set(listener.choice, choice)
        ctx.set(listener.source.ready, 1)
        for _ in codes:
            heard.extend(
                await ctx.tick().sample(listener.source.payload).until(listener.source.valid)
            )

    simulator = Simulator(listener)
    simulator.add_clock(1e-8)
    simulator.add_testbench(converters)
    simulator.add_testbench(loudspeaker)
    simulator.run_until(2e-8 * len(codes))
    return heard


if __name__ == "__main__":
    design = Design(rule="modified", channels=2)
    sources = np.random.default_rng(0).laplace(scale=1000, size=(400, 2))
    codes = np.rint(sources @ [[1, 0.4], [0.6, 1]]).astype(int)
    heard = simulate(Listener(design), codes, choice=1)
    np.testing.assert_array_equal(heard, Model(design).process(codes)[:, 1])
    print(f"{len(heard)} samples equal the golden model's.")
