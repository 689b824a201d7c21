import pytest

from fxbss.constraints.boards import BOARDS, find_board
from fxbss.errors import DesignError
from fxbss.flow.clocking import Clocking, Pll, choose_clocking


def choose(board, rate, cycles, ceiling):
    return choose_clocking(
        find_board(board), sample_rate_hz=rate, cycles_per_sample=cycles, max_clock_hz=ceiling
    )


def test_a_folded_core_gets_the_slowest_clock_that_keeps_up():
    clocking = choose("icebreaker", 16_000, 1030, 24e6)
    assert clocking == Clocking(18.375e6, Pll(49, 32), 18)
    assert clocking.sample_rate_hz == pytest.approx(15_950.5, abs=0.1)


def test_the_oscillator_serves_below_the_plls_range():
    clocking = choose("icebreaker", 16_000, 700, 12e6)
    assert (clocking.pll, clocking.sample_rate_hz) == (None, 15_625)


@pytest.mark.parametrize("board", BOARDS[:2], ids=lambda board: board.name)
@pytest.mark.parametrize("rate", [7_813, 8_000, 16_000, 44_100, 48_000, 50_000])
@pytest.mark.parametrize("cycles", [1, 64, 449])
def test_the_bit_clock_suits_the_core_and_the_microphone(board, rate, cycles):
    clocking = choose(board, rate, cycles, 30e6)
    assert clocking.clock_hz <= 30e6
    assert 64 * clocking.cycles_per_bit >= cycles
    assert clocking.sample_rate_hz == pytest.approx(rate, rel=0.01)
    assert 0.5e6 <= clocking.bit_clock_hz <= 3.2e6
    assert clocking.cycles_per_bit // 2 / clocking.clock_hz >= 50e-9


@pytest.mark.parametrize(
    ("rate", "cycles", "ceiling", "message"),
    [
        (1_000, 1, None, "7,812.5 to 50,000 Hz, not 1,000"),
        (16_000, 500, 8e6, "no clock up to clock_hz = 8,000,000 .* raise clock_hz"),
        (16_000, 100_000, None, "lower cycles_per_sample"),
    ],
)
def test_impossible_rates_are_refused(rate, cycles, ceiling, message):
    with pytest.raises(DesignError, match=message):
        choose("icebreaker", rate, cycles, ceiling)
