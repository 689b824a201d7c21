"""A board's top level, less its pads and PLL.

mic_sd -> receiver -+-> core -> holding register -+-> transmitter -> dac_sd
                    +---------- bypass -----------+
"""

from typing import Any

from amaranth import (
    Cat,
    ClockSignal,
    Instance,
    Module,
    Mux,
    ResetInserter,
    ResetSignal,
    Signal,
    Value,
    signed,
)
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from fxbss.rtl.button import ToggleButton
from fxbss.rtl.i2s import WORD_SLOTS, I2sClock, I2sReceiver, I2sTransmitter


class I2sSeparator(wiring.Component):
    """Two microphones in and the separated pair out, around the Verilog module `core_module`.

    The core is instantiated from its emitted file, so that a bitstream holds the very text that
    co-simulation checks. It goes on learning while it is bypassed.
    """

    def __init__(
        self,
        *,
        core_module: str,
        input_bits: int,
        output_bits: int,
        cycles_per_bit: int,
        settle_cycles: int,
    ) -> None:
        self._core_module = core_module
        self._input_bits = input_bits
        self._output_bits = output_bits
        self._cycles_per_bit = cycles_per_bit
        self._settle_cycles = settle_cycles
        super().__init__(
            {
                "mic_sck": Out(1),
                "mic_ws": Out(1),
                "mic_sd": In(1),
                "dac_sck": Out(1),
                "dac_ws": Out(1),
                "dac_sd": Out(1),
                "button": In(1),
                "bypassed": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        word_bits = min(max(self._input_bits, self._output_bits), WORD_SLOTS)
        started = Signal()
        clock = I2sClock(cycles_per_bit=self._cycles_per_bit)
        m.submodules.clock = ResetInserter(~started)(clock)
        m.submodules.receiver = receiver = I2sReceiver(bits=self._input_bits)
        m.submodules.transmitter = transmitter = I2sTransmitter(bits=word_bits)
        m.submodules.switch = switch = ToggleButton(settle_cycles=self._settle_cycles)
        # A result waits here for its frame, so that the core is free for the next sample.
        m.submodules.held = held = SyncFIFOBuffered(width=2 * word_bits, depth=1)
        wiring.connect(m, clock.beat, receiver.beat, transmitter.beat)
        # The microphones cannot wait, so their clock starts once the core has cleared its RAM.
        with m.If(receiver.o.ready):
            m.d.sync += started.eq(1)

        input_lanes = [Signal(signed(_lane(self._input_bits)), name=f"x{n}") for n in range(2)]
        output_lanes = [Signal(_lane(self._output_bits), name=f"y{n}") for n in range(2)]
        m.submodules.core = Instance(
            self._core_module,
            i_aclk=ClockSignal(),
            i_aresetn=~ResetSignal(),
            i_s_axis_tdata=Cat(input_lanes),
            i_s_axis_tvalid=receiver.o.valid,
            o_s_axis_tready=receiver.o.ready,
            i_s_axis_tlast=0,
            o_m_axis_tdata=Cat(output_lanes),
            o_m_axis_tvalid=held.w_en,
            i_m_axis_tready=held.w_rdy,
        )
        heard = list(receiver.o.payload)
        m.d.comb += [lane.eq(sample) for lane, sample in zip(input_lanes, heard, strict=True)]

        separated = Cat(_left_justified(y[: self._output_bits], word_bits) for y in output_lanes)
        unchanged = Cat(_left_justified(x, word_bits) for x in heard)
        m.d.comb += [
            held.w_data.eq(separated),
            held.r_en.eq(transmitter.i.ready),
            transmitter.i.valid.eq(switch.on | held.r_rdy),
            transmitter.i.payload.eq(Mux(switch.on, unchanged, held.r_data)),
            switch.pressed.eq(self.button),
            self.bypassed.eq(switch.on),
            receiver.sd.eq(self.mic_sd),
            self.mic_sck.eq(clock.sck),
            self.mic_ws.eq(clock.ws),
            self.dac_sck.eq(clock.sck),
            self.dac_ws.eq(clock.ws),
            self.dac_sd.eq(transmitter.sd),
        ]
        return m


def _lane(bits: int) -> int:
    return (bits + 7) // 8 * 8


def _left_justified(sample: Value, bits: int) -> Value:
    """I2S fixes the place of the MSB, so full scale stays full scale at any word length."""
    return sample.shift_left(bits - len(sample))[:bits]
