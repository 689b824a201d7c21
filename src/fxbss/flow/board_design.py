"""A design made ready for a board: its core's Verilog, its clocks and its top level."""

from dataclasses import dataclass

from fxbss.constraints.boards import Board, find_board
from fxbss.errors import DesignError
from fxbss.flow.clocking import Clocking, choose_clocking
from fxbss.rtl.i2s_separator import I2sSeparator
from fxbss.rtl.verilog import emit
from fxbss.spec.design import Design

DEFAULT_SAMPLE_RATE_HZ = 16_000
BUTTON_SETTLE_SECONDS = 0.01
CORE_MODULE = "separation_core"


@dataclass(frozen=True)
class BoardDesign:
    design: Design
    board: Board
    clocking: Clocking
    core_verilog: str

    def top_level(self, *, settle_seconds: float = BUTTON_SETTLE_SECONDS) -> I2sSeparator:
        return I2sSeparator(
            core_module=CORE_MODULE,
            input_bits=self.design.input_bits,
            output_bits=self.design.spec.output_bits,
            cycles_per_bit=self.clocking.cycles_per_bit,
            settle_cycles=round(settle_seconds * self.clocking.clock_hz),
        )


def for_board(design: Design, board: Board | str) -> BoardDesign:
    board = find_board(board)
    if design.channels != 2:
        raise DesignError(f"channels: a board has two microphones, not {design.channels}")
    # Nothing on the board would drive a control bus, and a fixed name cannot clash with the top.
    core = emit(design.replace(name=CORE_MODULE, control=False))
    clocking = choose_clocking(
        board,
        sample_rate_hz=design.sample_rate_hz or DEFAULT_SAMPLE_RATE_HZ,
        cycles_per_sample=core.cycles_per_sample,
        max_clock_hz=design.clock_hz,
    )
    return BoardDesign(design, board, clocking, core.text)
