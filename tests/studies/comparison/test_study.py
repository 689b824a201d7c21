import json

import numpy as np
import pytest

from fxbss import Design, Model
from fxbss.errors import DesignError
from fxbss.golden import metrics, signals
from fxbss.studies.comparison import excerpt
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.report import page
from fxbss.studies.comparison.scenarios import scenario
from fxbss.studies.comparison.study import compare

PAIR = Design(rule="modified", channels=2)
SAMPLES, RATE_HZ = 40_000, 4_000
SPIKY, FLAT = signals.laplace(SAMPLES, 2), signals.uniform(SAMPLES, 2)


def mixed(sources, system=None, peak_dbfs=-6):
    system = signals.well_conditioned_matrix(sources.shape[1]) if system is None else system
    return signals.to_codes(signals.scale_to_peak(signals.mix(sources, system), peak_dbfs), 16)


def compared(codes, references=None, design=PAIR, **options):
    result = compare(design, Material.from_arrays(codes, references, rate_hz=RATE_HZ), **options)
    json.dumps(result.figures(), allow_nan=False)
    return result


def codes_of(result):
    return [finding.code for finding in result.findings]


def test_scores_are_bss_evals_over_the_last_five_seconds_of_one_pass():
    codes, last = mixed(SPIKY), slice(-5 * RATE_HZ, None)
    result = compared(codes, SPIKY)
    outputs = {
        "unprocessed": codes,
        "fixed": Model(PAIR).process(codes),
        "undelayed": Model(PAIR.replace(update_delay=0), floating=True).process(codes),
    }
    sir = {
        name: metrics.bss_eval(SPIKY[last], each[last]).mean_sir_db
        for name, each in outputs.items()
    }
    assert result.qualities["unprocessed"].sir_db == pytest.approx(sir["unprocessed"])
    assert result.qualities["fixed"].sir_db == pytest.approx(sir["fixed"])
    in_float = result.qualities["float"].sir_db
    assert result.word_length_cost.sir_db == pytest.approx(in_float - sir["fixed"])
    assert result.update_delay_cost.sir_db == pytest.approx(sir["undelayed"] - in_float, abs=0.01)
    assert result.verdict.separated

    index = result.history.performance_index
    truth = metrics.performance_index(signals.well_conditioned_matrix(2), squared=True)
    assert index["fixed"][0] == pytest.approx(truth, rel=0.05)
    assert index["fixed"][-1] < 0.01


@pytest.mark.parametrize("known", [True, False])
@pytest.mark.parametrize(
    ("sources", "system", "outcome", "finding"),
    [
        (SPIKY, None, "separated", None),
        (FLAT, [[1, 0.8], [-0.7, 1]], "not separated", "wrong-source-kind"),
        (SPIKY, signals.park_19(), "not separated", "needs-taps"),
        (SPIKY, [[1, 0.7], [0.5, 0.35]], "not separated", "duplicated-channels"),
        (SPIKY, [[1, 0.7], [0, 0]], "not separated", "dead-channel"),
    ],
)
def test_the_verdict_is_the_same_with_and_without_references(
    sources, system, outcome, finding, known
):
    result = compared(mixed(sources, system), sources if known else None)
    assert result.verdict.outcome == outcome
    assert codes_of(result)[:1] == ([finding] if finding else [])
    assert result.verdict.headline.startswith("Both failed") == (outcome == "not separated")


@pytest.mark.parametrize("point", ["weight", "output", "sample"])
def test_a_starved_point_takes_the_blame(point):
    sources = signals.laplace(2 * SAMPLES, 2)  # Long enough to be scored after the warm-up.
    result = compared(mixed(sources), sources, PAIR.replace(bits={point: 6}))
    assert {use.point: use.error_share for use in result.points}[point] > 0.9
    assert f"bits.{point}" in result.findings[-1].message
    kept = {each.bits: each.sdr_db for each in result.word_lengths if not each.includes_accumulator}
    assert kept[16] > kept[8] + 3


def test_fixed_point_alone_can_fail():
    result = compared(mixed(SPIKY), design=PAIR.replace(bits={"weight": 8, "accumulator": 8}))
    assert result.verdict.headline.startswith("Float separated the sources, but fixed point did")


@pytest.mark.parametrize("gain", [1, 0.5])
def test_clipping_is_named_even_below_full_scale(gain):
    clipped = (mixed(SPIKY, peak_dbfs=8) * gain).astype(int)
    assert "clipping" in codes_of(compared(clipped))


def test_data_symbols_are_not_clipping():
    design = PAIR.replace(sources="sub-gaussian")
    assert codes_of(compared(mixed(signals.binary(SAMPLES, 2)), design=design)) == []


@pytest.mark.parametrize(
    ("codes", "finding"),
    [
        (np.zeros((SAMPLES, 2), int), "silence"),
        (mixed(SPIKY)[:1], "too-short"),
        (mixed(SPIKY)[:300], "too-short"),
        (mixed(SPIKY, np.eye(2)), "not-mixed"),
        (mixed(np.random.default_rng(0).normal(size=(SAMPLES, 2))), "gaussian"),
    ],
)
def test_some_inputs_cannot_show_anything(codes, finding):
    result = compared(codes)
    assert result.verdict.outcome == "unknown"
    assert finding in codes_of(result)
    assert result.verdict.headline in page(result)


def test_silence_at_the_end_is_not_scored():
    result = compared(np.vstack([mixed(SPIKY), np.zeros((SAMPLES, 2), int)]))
    assert result.scored.stop == SAMPLES
    assert result.verdict.separated


def test_a_diverging_float_model_is_reported_with_a_step_that_works():
    bare = Design(rule="nga", channels=2, score="cubic", conditioning=False, step=2**-4)
    result = compared(mixed(FLAT, peak_dbfs=0), FLAT, bare)
    assert result.qualities["float"].outcome == "diverged"
    assert {"diverged", "step"} <= set(codes_of(result))
    assert "diverged" in page(result)


def test_a_float_only_rule_has_no_fixed_column():
    result = compared(mixed(SPIKY[:8000]), SPIKY[:8000], Design(rule="ordinary", channels=2))
    assert result.figures()["fixed"] is None
    assert "no fixed-point model" in page(result)


def test_a_step_that_hardware_cannot_take_is_refused():
    with pytest.raises(DesignError, match="power of two"):
        compare(PAIR.replace(step=0.001))


def test_a_long_input_is_scored_at_its_end_and_varied_on_its_start(monkeypatch):
    monkeypatch.setattr(excerpt, "_MOST_VALUES", SAMPLES)
    result = compared(mixed(SPIKY), SPIKY)
    assert result.scored.stop == SAMPLES
    assert any("first 5 s only" in note for note in result.notes)


@pytest.mark.parametrize(
    "keys",
    [
        {"rule": "s-nga", "channels": 2},
        {"rule": "modified", "channels": 2, "taps": 16},
        pytest.param({"rule": "vs-nga", "channels": 3}, marks=pytest.mark.full),
        pytest.param({"rule": "modified", "channels": 8, "input_bits": 24}, marks=pytest.mark.full),
        pytest.param(
            {"rule": "ling", "channels": 2, "conditioning": False}, marks=pytest.mark.full
        ),
    ],
)
def test_the_built_in_scenario_suits_the_design(keys):
    design = Design(**keys)
    result = compare(design, scenario(design))
    assert result.verdict.separated
    assert sum(use.error_share for use in result.points) == pytest.approx(1)
