"""Choosing a board's clock and the divider that makes the I2S bit clock from it."""

from collections.abc import Iterator
from dataclasses import dataclass

from fxbss.constraints.boards import Board
from fxbss.errors import DesignError
from fxbss.rtl.i2s import MIN_CYCLES_PER_BIT, SLOTS

# The INMP441 takes a bit clock of 0.5 to 3.2 MHz.
SLOWEST_RATE_HZ = 0.5e6 / SLOTS
FASTEST_RATE_HZ = 3.2e6 / SLOTS
CLOSE_ENOUGH = 0.005
FURTHEST_ALLOWED = 0.05


@dataclass(frozen=True)
class Pll:
    """The oscillator times `multiplier` is the VCO, and that over `divider` is the clock."""

    multiplier: int
    divider: int


@dataclass(frozen=True)
class Clocking:
    """Without a `pll`, the clock is the board's oscillator."""

    clock_hz: float
    pll: Pll | None
    cycles_per_bit: int

    @property
    def bit_clock_hz(self) -> float:
        return self.clock_hz / self.cycles_per_bit

    @property
    def sample_rate_hz(self) -> float:
        return self.bit_clock_hz / SLOTS


def choose_clocking(
    board: Board, *, sample_rate_hz: float, cycles_per_sample: int, max_clock_hz: float | None
) -> Clocking:
    """The slowest clock that keeps up at a rate close enough, or else the closest rate.

    The divider is whole, because a fractional one would put jitter on the microphones' clock.
    """
    if not SLOWEST_RATE_HZ <= sample_rate_hz <= FASTEST_RATE_HZ:
        raise DesignError(
            f"sample_rate_hz: the I2S microphones run at {SLOWEST_RATE_HZ:,g} to "
            f"{FASTEST_RATE_HZ:,g} Hz, not {sample_rate_hz:,g}"
        )
    fewest_cycles = max(MIN_CYCLES_PER_BIT, -(-cycles_per_sample // SLOTS))

    def error(clocking: Clocking) -> float:
        return abs(clocking.sample_rate_hz / sample_rate_hz - 1)

    candidates = [
        Clocking(clock_hz, pll, max(fewest_cycles, int(clock_hz / SLOTS / sample_rate_hz) + extra))
        for clock_hz, pll in _clocks(board)
        if max_clock_hz is None or clock_hz <= max_clock_hz
        for extra in (0, 1)
    ]
    usable = [
        clocking
        for clocking in candidates
        if error(clocking) <= FURTHEST_ALLOWED
        and SLOWEST_RATE_HZ <= clocking.sample_rate_hz <= FASTEST_RATE_HZ
    ]
    if not usable:
        limit = f" up to clock_hz = {max_clock_hz:,.0f}" if max_clock_hz else ""
        cure = "raise clock_hz" if max_clock_hz else "lower cycles_per_sample"
        raise DesignError(
            f"{board.name} has no clock{limit} that gives {fewest_cycles * SLOTS:,} cycles a "
            f"sample at about {sample_rate_hz:,g} Hz; {cure}"
        )
    return min(usable, key=lambda each: (max(error(each), CLOSE_ENOUGH), each.clock_hz))


def _clocks(board: Board) -> Iterator[tuple[float, Pll | None]]:
    """Every clock the board can make with its oscillator as the PLL's undivided reference."""
    yield board.oscillator_hz, None
    dividers: range | list[int]
    if board.device.family == "ice40":
        vco_mhz, output_mhz, dividers = (533, 1066), (16, 275), [2**n for n in range(1, 7)]
    else:
        vco_mhz, output_mhz, dividers = (400, 800), (10, 400), range(1, 129)
    for multiplier in range(1, 129):
        vco_hz = board.oscillator_hz * multiplier
        if vco_mhz[0] <= vco_hz / 1e6 <= vco_mhz[1]:
            for divider in dividers:
                if output_mhz[0] <= vco_hz / divider / 1e6 <= output_mhz[1]:
                    yield vco_hz / divider, Pll(multiplier, divider)
