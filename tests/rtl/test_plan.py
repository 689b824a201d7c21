import re

import pytest

from fxbss import Design
from fxbss.errors import DesignError
from fxbss.rtl.dataflow.schedule import SHORTEST_PERIOD, gap_needed, schedule
from fxbss.rtl.plan import plan
from fxbss.spec.rules import RULES

HARDWARE = [
    (name, score)
    for name, rule in RULES.items()
    for score in rule.scores
    if not rule.inverts_weights
]


def planned(**keys):
    return plan(Design(**{"rule": "modified", "channels": 2} | keys))


@pytest.mark.parametrize("conditioning", [False, True])
@pytest.mark.parametrize("channels", [2, 3, 8])
def test_the_modified_rule_takes_one_multiplier_a_weight(channels, conditioning):
    core = planned(channels=channels, conditioning=conditioning)
    assert (core.multipliers, core.cycles_per_sample) == (channels**2, 1)


@pytest.mark.parametrize(("rule", "score"), HARDWARE)
def test_conditioning_adds_no_multiplier(rule, score):
    bare = planned(rule=rule, score=score, conditioning=False)
    assert planned(rule=rule, score=score).multipliers <= bare.multipliers


@pytest.mark.parametrize(("score", "most"), [("linear", 8), ("cubic", 18)])
def test_the_sign_natural_gradient_uses_its_rank_one_structure(score, most):
    assert planned(rule="s-nga", score=score, conditioning=False).multipliers == most


@pytest.mark.parametrize("conditioning", [False, True])
@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize(("rule", "score"), HARDWARE)
def test_the_default_delay_leaves_room_for_every_stage(rule, score, channels, conditioning):
    keys = {"rule": rule, "score": score, "channels": channels, "conditioning": conditioning}
    graph = planned(**keys).graph
    schedule(graph, SHORTEST_PERIOD)
    assert gap_needed(graph) == 0


def test_a_shorter_delay_leaves_fewer_stages():
    stages = [planned(update_delay=delay).last_stage for delay in range(14)]
    assert stages[0] == 0
    assert stages[-1] == 13
    assert all(count <= delay for delay, count in enumerate(stages))


@pytest.mark.parametrize(
    ("keys", "multipliers"),
    [
        ({"cycles_per_sample": 2}, 2),
        ({"cycles_per_sample": 3}, 2),
        ({"cycles_per_sample": 4}, 1),
        ({"channels": 4, "cycles_per_sample": 4}, 4),
        ({"channels": 8, "cycles_per_sample": 16}, 4),
        ({"channels": 32, "cycles_per_sample": 1024}, 1),
        ({"taps": 512, "clock_hz": 24e6, "sample_rate_hz": 16e3}, 1),
        ({"taps": 512, "cycles_per_sample": 300}, 4),
        ({"rule": "vs-s-nga", "channels": 8, "cycles_per_sample": 1000}, 1),
        ({"rule": "nga", "update_delay": 0, "cycles_per_sample": 50}, 1),
    ],
)
def test_the_fewest_multipliers_meet_the_budget(keys, multipliers):
    core = planned(**keys)
    assert core.multipliers == multipliers
    assert core.cycles_per_sample <= keys.get("cycles_per_sample", 1500)


@pytest.mark.parametrize("channels", [2, 3])
@pytest.mark.parametrize("taps", [64, 100, 512, 4096])
@pytest.mark.parametrize("share", [1, 2, 4])
def test_lanes_are_busy_nine_clocks_in_ten(channels, taps, share):
    weights = channels * (channels - 1) * taps + channels
    core = planned(channels=channels, taps=taps, cycles_per_sample=weights // share + channels)
    assert weights / (core.lanes * core.cycles_per_sample) >= 0.9


def test_the_fold_is_no_part_of_the_specification():
    design = Design(rule="modified", channels=2, taps=16)
    assert design.replace(cycles_per_sample=40, dsp_blocks=False).spec == design.spec


def test_an_impossible_budget_is_refused_with_the_nearest_that_works():
    with pytest.raises(DesignError, match="cycles_per_sample") as refusal:
        planned(taps=4096, cycles_per_sample=1)
    nearest = int(re.search(r"can be met is (\d+)", str(refusal.value))[1])
    assert planned(taps=4096, cycles_per_sample=nearest).cycles_per_sample == nearest
    with pytest.raises(DesignError):
        planned(taps=4096, cycles_per_sample=nearest - 1)


def test_too_many_weights_are_refused():
    with pytest.raises(DesignError, match="at most 262,144"):
        planned(channels=32, taps=4096, cycles_per_sample=10**7)


def test_the_ordinary_gradient_has_no_hardware():
    with pytest.raises(DesignError, match="matrix inverse"):
        planned(rule="ordinary")
