"""What ties the portable top level to one board: pads, the PLL and the power-on reset."""

from importlib import import_module
from typing import Any

from amaranth import ClockDomain, ClockSignal, Elaboratable, Instance, Module, ResetSignal, Signal
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In

from fxbss.constraints.boards import Board
from fxbss.flow.clocking import Clocking, Pll
from fxbss.rtl.i2s_separator import I2sSeparator
from fxbss.support import tools

# iCE40 block RAM reads as zero for some microseconds after configuration.
RESET_SECONDS = 20e-6


def platform_of(board: Board) -> Any:
    tools.package_folder("amaranth_boards")
    module, name = board.platform.split(".")
    return getattr(import_module(f"amaranth_boards.{module}"), name)()


class BoardShell(Elaboratable):
    def __init__(self, separator: I2sSeparator, board: Board, clocking: Clocking) -> None:
        self._separator = separator
        self._board = board
        self._clocking = clocking

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = ClockDomain()
        m.submodules.separator = self._separator
        self._reset_until(m, self._drive_clock(m, platform))

        board = self._board
        for port, pin in board.pins.items():
            pins = Pins(pin, dir=self._direction(port), conn=board.connector)
            platform.add_resources([Resource(port, 0, pins, Attrs(**board.pin_attributes))])
            self._connect(m, port, platform.request(port, dir="-"))
        self._connect(m, "button", platform.request("button", 0, dir="-"))
        self._connect(m, "bypassed", platform.request("led", 0, dir="-"))
        return m

    def _direction(self, port: str) -> str:
        return "i" if self._separator.signature.members[port].flow == In else "o"

    def _connect(self, m: Module, port: str, pad: Any) -> None:
        signal, direction = getattr(self._separator, port), self._direction(port)
        m.submodules[f"{port}_pad"] = buffer = io.Buffer(direction, pad)
        m.d.comb += signal.eq(buffer.i) if direction == "i" else buffer.o.eq(signal)

    def _drive_clock(self, m: Module, platform: Any) -> Signal:
        """Returns the signal that says that the clock is steady."""
        oscillator, pll = platform.request(platform.default_clk, dir="-"), self._clocking.pll
        locked = Signal()
        if pll and self._board.device.family == "ice40":
            m.submodules.pll = _ice40_pll(oscillator.io, pll, locked)
            return locked
        m.submodules.oscillator_pad = pad = io.Buffer("i", oscillator)
        if pll:
            m.submodules.pll = _ecp5_pll(pad.i, pll, locked)
        else:
            m.d.comb += [ClockSignal().eq(pad.i), locked.eq(1)]
        return locked

    def _reset_until(self, m: Module, locked: Signal) -> None:
        m.domains.power_on = ClockDomain(reset_less=True, local=True)
        cycles = round(RESET_SECONDS * self._clocking.clock_hz)
        steady, running, waited = Signal(), Signal(), Signal(range(cycles + 1))
        m.submodules.lock_synchroniser = FFSynchronizer(locked, steady, o_domain="power_on")
        m.d.comb += [ClockSignal("power_on").eq(ClockSignal()), ResetSignal().eq(~running)]
        with m.If(~steady):
            m.d.power_on += [waited.eq(0), running.eq(0)]
        with m.Elif(waited == cycles):
            m.d.power_on += running.eq(1)
        with m.Else():
            m.d.power_on += waited.eq(waited + 1)


def _ice40_pll(pin: Any, pll: Pll, locked: Signal) -> Instance:
    # The iCEBreaker's oscillator is on the PLL's own pad, which cannot also be a plain input.
    return Instance(
        "SB_PLL40_PAD",
        p_FEEDBACK_PATH="SIMPLE",
        p_DIVR=0,
        p_DIVF=pll.multiplier - 1,
        p_DIVQ=pll.divider.bit_length() - 1,
        p_FILTER_RANGE=1,  # what icepll gives for a 12 MHz reference
        i_PACKAGEPIN=pin,
        i_RESETB=1,
        i_BYPASS=0,
        o_PLLOUTGLOBAL=ClockSignal(),
        o_LOCK=locked,
    )


def _ecp5_pll(reference: Signal, pll: Pll, locked: Signal) -> Instance:
    # CLKOP only closes the loop, which leaves CLKOS free to divide the VCO by any number.
    feedback = Signal()
    return Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",  # the loop filter's settings are ecppll's
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_FEEDBK_PATH="CLKOP",
        p_CLKI_DIV=1,
        p_CLKFB_DIV=1,
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOP_DIV=pll.multiplier,
        p_CLKOP_CPHASE=pll.multiplier - 1,
        p_CLKOS_ENABLE="ENABLED",
        p_CLKOS_DIV=pll.divider,
        p_CLKOS_CPHASE=pll.divider - 1,
        i_RST=0,
        i_STDBY=0,
        i_CLKI=reference,
        i_CLKFB=feedback,
        o_CLKOP=feedback,
        o_CLKOS=ClockSignal(),
        o_LOCK=locked,
    )
