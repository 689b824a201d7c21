"""Default settings separate: the cases of the benchmarks, on fewer speakers and matrices."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks import cases
from benchmarks.endurance import MOST_LOSS_DB, endure
from fxbss import Design
from fxbss.golden import signals
from fxbss.spec.defaults import OPERAND_BITS

EXAMPLES = Path(__file__).parents[2] / "examples"
RECORDINGS = cases.DEFAULT_RECORDINGS


@pytest.fixture(scope="module")
def voices():
    recorded = cases.recorded_voices(RECORDINGS)
    return cases.synthetic_voices() if recorded is None else recorded


@pytest.fixture(scope="module")
def pair(voices):
    return voices[:, [0, 2]]


@pytest.mark.parametrize(("peak_dbfs", "sir_db"), [(-1, 40), (-20, 40), (-40, 35)])
def test_speech_separates_at_any_level(pair, peak_dbfs, sir_db):
    score = cases.mixed(pair, peak_dbfs=peak_dbfs).separate()
    assert score.mean_sir_db >= sir_db
    assert score.mean_sdr_db >= 25


def test_the_mixture_itself_does_not_pass_for_separated(pair):
    case = cases.mixed(pair)
    assert case.score(case.mixture).mean_sir_db < 10


def test_offsets_do_no_harm(pair):
    assert cases.with_offsets(pair).separate().mean_sir_db >= 35


@pytest.mark.parametrize("rms_codes", [0, 1])
def test_separation_outlasts_a_minute_of_pause(pair, rms_codes):
    case = cases.after_pause(pair, rms_codes)
    outputs = case.outputs()
    assert case.score(outputs).mean_sir_db >= 35
    assert not cases.is_clipped(outputs)


def test_four_speakers_separate(voices):
    assert cases.mixed(voices).separate().mean_sir_db >= 30


@pytest.mark.parametrize("channel", [0, 1])
@pytest.mark.parametrize("fault", cases.FAULTS)
def test_recovery_from_a_faulty_channel_needs_no_reset(pair, fault, channel):
    assert cases.after_fault(pair, fault, channel=channel).separate().mean_sir_db >= 25


def test_a_new_matrix_is_learnt_within_three_seconds(pair):
    assert cases.after_change(pair).separate().mean_sir_db >= 20


@pytest.mark.parametrize("count", [40, pytest.param(200, marks=pytest.mark.full)])
def test_nearly_all_random_matrices_separate(voices, count):
    mixtures = cases.random_mixtures(
        cases.pairs(voices), count, filter_taps=cases.SHORT_FILTER_TAPS
    )
    assert np.mean([case.separate().mean_sir_db >= 20 for case in mixtures]) >= 0.95


@pytest.mark.parametrize("peak_dbfs", [-1, -40])
def test_the_gain_is_steady_and_the_same_at_any_level(pair, peak_dbfs):
    gain_db, outputs = cases.gain_track_db(pair, peak_dbfs)
    crosstalk = signals.well_conditioned_matrix(2)
    assert gain_db.mean() == pytest.approx(20 * np.log10(np.linalg.det(crosstalk) / 2), abs=0.3)
    assert np.ptp(gain_db) < 1.5
    assert not cases.is_clipped(outputs)


@pytest.mark.parametrize("rule", ["modified", "s-nga"])
@pytest.mark.parametrize("kind", cases.SUB_GAUSSIAN)
def test_sub_gaussian_sources_separate(kind, rule):
    score = cases.sub_gaussian(kind).separate(rule=rule, sources="sub-gaussian", instrumented=True)
    assert score.mean_sir_db >= 30


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("conditioning", [True, False])
@pytest.mark.parametrize(("rule", "score"), cases.rules_and_scores())
def test_each_rule_separates_sources_of_its_kind(rule, score, conditioning, channels):
    keys = {"rule": rule, "score": score, "conditioning": conditioning}
    assert cases.suited_to(score, channels).separate(instrumented=True, **keys).mean_sir_db >= 30


@pytest.mark.parametrize("input_bits", [8, 12, 24])
def test_other_input_widths_separate_speech(pair, input_bits):
    assert cases.mixed(pair, peak_dbfs=-1).separate(input_bits=input_bits).mean_sir_db >= 35


@pytest.mark.full
@pytest.mark.parametrize("channels", [8, 32])
@pytest.mark.parametrize(("rule", "score"), [("modified", "sign"), ("s-nga", "cubic")])
def test_many_channels_separate(rule, score, channels):
    case = cases.suited_to(score, channels)
    assert case.separate(rule=rule, score=score, instrumented=True).mean_sir_db >= 25


def test_the_bare_rule_separates_speech_at_its_default_step(pair):
    assert cases.mixed(pair).separate(conditioning=False, instrumented=True).mean_sir_db >= 20


@pytest.mark.parametrize(("system", "taps"), [(signals.park_19(), 40), (signals.park_20(), 100)])
def test_parks_filters_are_undone_as_well_as_in_float(voices, system, taps):
    # Over several pairs, because any change at all moves one run's SIR by up to a decibel.
    mixtures = [cases.mixed(pair, system) for pair in cases.pairs(voices)]
    fixed, floating = (
        cases.mean_sir_db([case.separate(taps=taps, floating=twin) for case in mixtures])
        for twin in (False, True)
    )
    assert fixed >= 27
    assert fixed >= floating - 0.5


@pytest.mark.parametrize("taps", [512, pytest.param(4096, marks=pytest.mark.full)])
def test_spare_taps_do_not_wreck_the_result(pair, taps):
    assert cases.mixed(pair, signals.park_20()).separate(taps=taps).mean_sir_db >= 20


@pytest.mark.parametrize(("room", "taps", "sir_db"), [("anechoic", 100, 24), ("roomA", 512, 13)])
def test_measured_rooms_separate(pair, room, taps, sir_db):
    system = cases.measured_room(RECORDINGS, room)
    if system is None:
        pytest.skip("needs the measured responses")
    assert cases.mixed(pair, system).separate(taps=taps).mean_sir_db >= sir_db


@pytest.mark.parametrize("samples", [3 * 10**6, pytest.param(10**8, marks=pytest.mark.full)])
def test_quality_does_not_drift(voices, samples):
    first, _, last = endure(voices, samples)
    assert cases.mean_sir_db(last) >= max(cases.mean_sir_db(first) - MOST_LOSS_DB, 35)


@pytest.mark.parametrize(("rule", "score"), cases.rules_and_scores())
def test_default_operands_fit_one_16_bit_multiplier(rule, score):
    for conditioning in (True, False):
        formats = Design(
            rule=rule, score=score, channels=32, conditioning=conditioning
        ).spec.formats
        operands = ["sample", "weight", "normalised" if conditioning else "learning"]
        operands += [point for point in ("score", "feedback", "step_factor") if point in formats]
        assert max(formats[point].bits for point in operands) <= OPERAND_BITS


def example_keys(name):
    return Design.load(EXAMPLES / f"{name}.toml").model_dump(exclude_unset=True)


def test_the_examples_separate_their_signals(pair):
    mixtures = {
        "speech": (cases.mixed(pair), 40),
        "communications": (cases.sub_gaussian("binary"), 40),
        "two_mics": (cases.mixed(pair, signals.park_20()), 20),
    }
    for name, (case, sir_db) in mixtures.items():
        assert case.separate(instrumented=True, **example_keys(name)).mean_sir_db >= sir_db, name


def test_the_ecg_example_finds_weak_sources_among_unequal_leads():
    lead_gains = np.repeat([1, 20], [5, 3])[:, None]
    system = lead_gains * signals.well_conditioned_matrix(8)
    case = cases.mixed(signals.laplace(cases.SAMPLES, 8), system, filter_taps=1)
    assert case.separate(instrumented=True, **example_keys("foetal_ecg")).sir_db.min() >= 20


def test_the_ecg_example_finds_and_keeps_the_foetus():
    daisy = RECORDINGS / "daisy" / "foetal_ecg.dat"
    if not daisy.exists():
        pytest.skip("needs the DaISy recording")
    pytest.importorskip("sklearn")
    pytest.importorskip("pyroomacoustics")
    from benchmarks import ecg

    leads = np.loadtxt(daisy)[:, 1:]
    foetus = ecg.foetal_component(leads, 250)
    assert min(ecg.correlations(Design.load(ecg.EXAMPLE), leads, foetus, -6)) >= ecg.TARGET
