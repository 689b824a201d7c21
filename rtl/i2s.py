"""I2S, as the side that drives the clocks.

A frame is 64 slots of one bit clock each. Lines change as SCK falls and are read as it rises.

    slot   0    1    2   ...  31   32   33   34  ...  63
    WS     low ................... high ..................
    SD          left, MSB first ...     right, MSB first ...
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

SLOTS = 64
WORD_SLOTS = SLOTS // 2
# From here up, each half of SCK is at least 40% of its period.
MIN_CYCLES_PER_BIT = 4

# `rising` and `falling` mark the cycle at whose end SCK does so; `slot` advances as it falls.
Beat = wiring.Signature({"slot": Out(range(SLOTS)), "rising": Out(1), "falling": Out(1)})


def stereo(bits: int) -> stream.Signature:
    """A stream of frames: left, then right."""
    return stream.Signature(data.ArrayLayout(signed(bits), 2))


class I2sClock(wiring.Component):
    """SCK and WS, each straight from a register."""

    def __init__(self, *, cycles_per_bit: int) -> None:
        if cycles_per_bit < MIN_CYCLES_PER_BIT:
            raise ValueError(f"a bit needs {MIN_CYCLES_PER_BIT} cycles, not {cycles_per_bit}")
        self._cycles_per_bit = cycles_per_bit
        super().__init__({"sck": Out(1), "ws": Out(1), "beat": Out(Beat)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        phase = Signal(range(self._cycles_per_bit))
        # Starting in the last slot gives the first frame its edge of WS.
        slot = Signal(range(SLOTS), init=SLOTS - 1)
        m.d.comb += [
            self.beat.slot.eq(slot),
            self.beat.rising.eq(phase == self._cycles_per_bit // 2 - 1),
            self.beat.falling.eq(phase == self._cycles_per_bit - 1),
            self.ws.eq(slot[-1]),
        ]
        m.d.sync += phase.eq(phase + 1)
        with m.If(self.beat.rising):
            m.d.sync += self.sck.eq(1)
        with m.If(self.beat.falling):
            m.d.sync += [self.sck.eq(0), phase.eq(0), slot.eq(slot + 1)]
        return m


class I2sReceiver(wiring.Component):
    """The leading `bits` bits of both words, offered as soon as the right one is in.

    The payload stays until the next frame replaces it. A frame that finds the last one still
    untaken is dropped.
    """

    def __init__(self, *, bits: int) -> None:
        if not 1 <= bits <= WORD_SLOTS - 2:
            raise ValueError(f"cannot receive words of {bits} bits")
        self._bits = bits
        super().__init__({"beat": In(Beat), "sd": In(1), "o": Out(stereo(bits))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits, beat = self._bits, self.beat
        shifter = Signal(2 * bits, reset_less=True)
        place = beat.slot[:-1]
        # SD follows our own SCK and has had half a bit to settle, so it needs no synchroniser.
        with m.If(beat.rising & (place >= 1) & (place <= bits)):
            m.d.sync += shifter.eq(Cat(self.sd, shifter))

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        complete = beat.falling & (beat.slot == WORD_SLOTS + bits)
        with m.If(complete & (self.o.ready | ~self.o.valid)):
            m.d.sync += [
                self.o.payload.eq(Cat(shifter[bits:], shifter[:bits])),
                self.o.valid.eq(1),
            ]
        return m


class I2sTransmitter(wiring.Component):
    """Takes a frame as WS falls, or sends silence if none is there. Zeros follow each word."""

    def __init__(self, *, bits: int) -> None:
        if not 1 <= bits <= WORD_SLOTS:
            raise ValueError(f"cannot send words of {bits} bits")
        self._bits = bits
        super().__init__({"beat": In(Beat), "i": In(stereo(bits)), "sd": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits, beat = self._bits, self.beat
        shifter = Signal(2 * bits)
        with m.If(beat.falling):
            m.d.sync += self.sd.eq(0)
            with m.If(beat.slot[:-1] < bits):
                m.d.sync += Cat(shifter, self.sd).eq(shifter << 1)

        left, right = self.i.payload
        m.d.comb += self.i.ready.eq(beat.falling & (beat.slot == SLOTS - 1))
        with m.If(self.i.ready):
            m.d.sync += shifter.eq(Mux(self.i.valid, Cat(right, left), 0))
        return m
