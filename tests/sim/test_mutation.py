import pytest

from benchmarks.mutation import DESIGNS, measure


@pytest.mark.full
@pytest.mark.parametrize("core", DESIGNS)
def test_mutations_of_the_netlist_are_caught(core):
    tally = measure(DESIGNS[core], count=16, longer=2)
    assert tally.caught >= 8
    assert len(tally.missed) <= 1, tally.missed
