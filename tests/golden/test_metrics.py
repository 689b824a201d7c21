import numpy as np
import pytest

from fxbss.errors import InputError
from fxbss.golden import metrics, signals

ROTATION = np.array([[1, 1], [-1, 1]]) / 2**0.5


@pytest.mark.filterwarnings("ignore:mir_eval.separation:FutureWarning")
@pytest.mark.parametrize(
    ("source", "system"),
    [
        (signals.speech_like, signals.park_20()[::-1]),
        (signals.tones, np.array([[1, 0.01], [0.1, 1]])),
        pytest.param(
            signals.laplace, signals.well_conditioned_matrix(3)[[1, 2, 0]], marks=pytest.mark.full
        ),
    ],
)
def test_bss_eval_equals_mir_eval(source, system):
    from mir_eval.separation import bss_eval_sources

    references = source(9000, len(system), seed=1)
    outputs = signals.mix(references, system) + 0.03 * signals.uniform(9000, len(system), seed=2)
    sdr, sir, _, output_of_source = bss_eval_sources(references.T, outputs.T)
    scores = metrics.bss_eval(references, outputs)
    assert scores.sources == tuple(np.argsort(output_of_source))
    np.testing.assert_allclose(scores.sir_db[output_of_source], sir, atol=1e-3)
    np.testing.assert_allclose(scores.sdr_db[output_of_source], sdr, atol=1e-3)


def test_one_scorer_measures_known_crosstalk_at_any_level():
    references = signals.laplace(20_000, 2)
    scorer = metrics.Scorer(references * [1e-6, 1e6], filter_taps=16)
    for crosstalk_db in (20, 50, 80):
        leak = 10 ** (-crosstalk_db / 20)
        scores = scorer.score(signals.mix(references, [[leak, -1], [1, leak]]) * 3e4)
        assert scores.sources == (1, 0)
        assert scores.mean_sir_db == pytest.approx(crosstalk_db, abs=0.1)
        assert scores.mean_sdr_db == pytest.approx(crosstalk_db, abs=0.1)


def test_thirty_two_channels_are_paired():
    references = signals.laplace(4000, 32)
    order = np.random.default_rng(0).permutation(32)
    scores = metrics.bss_eval(references, references[:, order], filter_taps=4)
    assert scores.sources == tuple(order)
    assert scores.mean_sir_db == pytest.approx(metrics.LIMIT_DB)


def test_spare_outputs_are_left_out():
    sources = signals.laplace(4000, 3)
    scores = metrics.bss_eval(sources[:, [2, 0]], sources, filter_taps=4)
    assert (scores.outputs, scores.sources) == ((0, 2), (1, 0))


def test_a_silent_output_gets_the_lowest_score():
    references = signals.laplace(4000, 2)
    scores = metrics.bss_eval(references, references * [1, 0], filter_taps=8)
    np.testing.assert_allclose([scores.sir_db, scores.sdr_db], [[100, -100]] * 2)


def test_rank_deficient_references_score_sanely():
    faded_tones = signals.tones(8000, 2) * np.hanning(8000)[:, None] ** 2
    outputs = signals.mix(faded_tones, [[1, 0.01], [0.01, 1]])
    assert metrics.bss_eval(faded_tones, outputs).mean_sir_db == pytest.approx(40, abs=0.1)
    repeated = metrics.bss_eval(faded_tones[:, [0, 0]], outputs)
    np.testing.assert_allclose(repeated.sdr_db, [40, -40], atol=0.1)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [(np.ones((9, 2)), "9 samples"), (np.ones(10), "shaped"), (np.full((10, 2), np.nan), "NaN")],
)
def test_unusable_outputs_are_refused(outputs, cause):
    with pytest.raises(InputError, match=cause):
        metrics.bss_eval(signals.laplace(10, 2), outputs, filter_taps=2)


def test_performance_index_in_both_forms():
    systems = np.array([[[0, -3], [2, 0]], [[1, -0.5], [0.2, 2]], [[0, 0], [0, 0]]])
    np.testing.assert_allclose(metrics.performance_index(systems), [0, 0.525, 2])
    np.testing.assert_allclose(metrics.performance_index(systems, squared=True), [0, 0.18125, 2])


def test_park_sir_is_the_mean_of_both_outputs():
    first, second = np.full((5, 2), [1, 0.01]), np.full((5, 2), [0.1, 1])
    assert metrics.park_sir_db(first, second) == pytest.approx(30)
    assert metrics.park_sir_db(second, first) == pytest.approx(-30)


@pytest.mark.parametrize(
    "source", [signals.laplace, signals.uniform, signals.binary, signals.tones, signals.speech_like]
)
def test_dependence_tells_mixed_from_separated(source):
    sources = source(80_000, 2, seed=3)
    separated = metrics.dependence(signals.mix(sources, [[1, 0.005], [0.005, 1]]))
    assert separated < 0.12
    for system in (signals.well_conditioned_matrix(2), ROTATION, signals.park_20()):
        assert metrics.dependence(signals.mix(sources, system)) > max(0.18, 3 * separated)


def test_dependence_of_copies_and_of_silence():
    source = signals.laplace(4000, 1)
    assert metrics.dependence(np.c_[source, -np.roll(source, 7)]) == pytest.approx(1, abs=0.01)
    assert metrics.dependence(np.c_[source, 0 * source]) == 0


def test_excess_kurtosis():
    kinds = (signals.laplace, signals.uniform, signals.binary, signals.tones)
    columns = np.hstack([*(kind(200_000, 1) for kind in kinds), np.full((200_000, 1), 0.1)])
    np.testing.assert_allclose(metrics.excess_kurtosis(columns), [3, -1.2, -2, -1.5, 0], rtol=0.07)
