"""A push button as an on-off switch."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out


class ToggleButton(wiring.Component):
    """Each press flips `on`. A press or a release counts once it has lasted `settle_cycles`."""

    def __init__(self, *, settle_cycles: int) -> None:
        self._settle_cycles = settle_cycles
        super().__init__({"pressed": In(1), "on": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        contact, settled = Signal(), Signal()
        lasted = Signal(range(self._settle_cycles))
        m.submodules.synchroniser = FFSynchronizer(self.pressed, contact)
        m.d.sync += lasted.eq(0)
        with m.If(contact != settled):
            with m.If(lasted == self._settle_cycles - 1):
                m.d.sync += [settled.eq(contact), self.on.eq(self.on ^ contact)]
            with m.Else():
                m.d.sync += lasted.eq(lasted + 1)
        return m
