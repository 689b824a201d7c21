from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import LocalCluster

from fxbss import Design, Model
from fxbss.errors import InputError
from fxbss.golden import metrics, signals
from fxbss.studies.comparison.material import Material
from fxbss.studies.executor import open_executor
from fxbss.studies.tuning.cost import estimate
from fxbss.studies.tuning.stand_ins import stand_in_sources
from fxbss.studies.tuning.step import StepScore, choose_step
from fxbss.studies.tuning.study import tune
from fxbss.studies.tuning.trials import search_trials

PAIR = Design(rule="modified", channels=2)
SAMPLES = 18_000
SOURCES = signals.laplace(SAMPLES, 2)
CODES = signals.to_codes(signals.scale_to_peak(signals.mix(SOURCES, signals.yuan_a0()), -6), 16)


def tuned(design, material, **options):
    with ThreadPoolExecutor(1) as executor:
        return tune(design, material, executor=executor, **options)


def true_scores(design, **options):
    last = slice(SAMPLES // 2, None)
    outputs = Model(design, **options).process(CODES)
    scores = metrics.bss_eval(SOURCES[last], outputs[last], filter_taps=281)
    return np.array([scores.mean_sir_db, scores.mean_sdr_db])


@pytest.mark.parametrize(
    "references", [pytest.param(SOURCES, marks=pytest.mark.full), None], ids=["known", "blind"]
)
def test_the_tuned_design_is_cheaper_and_truly_within_the_tolerance(references):
    tuning = tuned(PAIR, Material.from_arrays(CODES, references))
    design = tuning.best.design
    for ideal in (PAIR, design):
        assert (true_scores(ideal, floating=True) - true_scores(design)).max() <= 1
    assert estimate(design).luts < 0.9 * estimate(PAIR).luts
    assert tuning.saving > 0


def test_the_search_never_sees_the_last_third():
    marked, sources = CODES.copy(), SOURCES.copy()
    marked[2 * SAMPLES // 3 :], sources[2 * SAMPLES // 3 :] = 30_000, 99
    both = (search_trials(PAIR, *each, None, 4) for each in ((CODES, SOURCES), (marked, sources)))
    for plain, changed in zip(*both, strict=True):
        np.testing.assert_array_equal(plain.codes, changed.codes)
        np.testing.assert_array_equal(plain.sources, changed.sources)


def test_estimated_sources_are_cleaner_than_one_pass():
    estimated = metrics.bss_eval(SOURCES, stand_in_sources(PAIR, CODES), filter_taps=1)
    assert estimated.mean_sir_db > true_scores(PAIR, floating=True)[0]


@pytest.mark.parametrize(("given", "chosen"), [(-4, -10), (-16, -10), (-12, -12), (-14, -12)])
def test_a_poor_step_is_mended_and_a_good_one_keeps_its_quality(given, chosen):
    sirs = {-16: 12, -14: 44, -12: 45, -10: 37, -8: 25, -4: 3}
    scores = [StepScore(step=2.0**k, sir_db=sir, sdr_db=sir - 5) for k, sir in sirs.items()]
    assert choose_step(scores, 2.0**given, enough_db=35, slack_db=0.25) == 2.0**chosen


@pytest.mark.parametrize(
    ("codes", "options", "cause"),
    [
        (CODES[:900], {}, "at least 2,000"),
        (CODES * 0, {}, "silent or duplicated"),
        (CODES[:, [0, 0]], {}, "silent or duplicated"),
        (CODES[:, [0, 1, 1]], {}, "3 channels"),
        (CODES, {"tolerance_db": float("nan")}, "positive"),
    ],
)
def test_what_cannot_be_tuned_on_is_refused(codes, options, cause):
    with pytest.raises(InputError, match=cause):
        tuned(PAIR, Material.from_arrays(codes), **options)


def test_the_estimate_follows_the_architecture():
    assert estimate(PAIR).dsps == 4
    assert estimate(PAIR.replace(channels=4)).luts > 1.8 * estimate(PAIR).luts
    in_logic = estimate(PAIR.replace(dsp_blocks=False))
    assert in_logic.dsps == 0
    assert in_logic.luts > estimate(PAIR).luts + 1000


@pytest.mark.full
def test_the_estimate_is_within_15_percent_of_synthesis():
    from fxbss.flow.synthesis import synthesise

    for design in (PAIR, tuned(PAIR, Material.from_arrays(CODES, SOURCES)).best.design):
        real = synthesise(design, "ecp5-25k", counts_only=True).resources
        assert estimate(design).luts == pytest.approx(real.luts, rel=0.15)
        assert estimate(design).dsps == real.dsps


@pytest.mark.full
def test_a_cluster_gives_the_same_result_as_local_workers():
    material = Material.from_arrays(CODES)
    with (
        LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        open_executor(cluster.scheduler_address) as executor,
    ):
        remote = tune(PAIR, material, executor=executor)
    assert remote.figures() == tune(PAIR, material).figures()
