import numpy as np
import pytest

from fxbss.errors import InputError
from fxbss.golden import metrics, signals


@pytest.mark.parametrize(
    "source", [signals.laplace, signals.uniform, signals.binary, signals.tones, signals.speech_like]
)
def test_sources_are_seeded_white_across_channels_and_of_unit_variance(source):
    sources = source(48_000, 4, seed=5)
    np.testing.assert_array_equal(sources, source(48_000, 4, seed=5))
    assert not np.array_equal(sources, source(48_000, 4, seed=6))
    np.testing.assert_allclose(sources.T @ sources / len(sources), np.eye(4), atol=0.05)


def test_speech_is_low_pass_bursty_and_super_gaussian():
    voices = signals.speech_like(80_000, 4)
    power = np.abs(np.fft.rfft(voices, axis=0)) ** 2
    assert (power[:10_000].sum(axis=0) > 0.9 * power.sum(axis=0)).all()
    quiet, loud = np.percentile(voices.reshape(-1, 320, 4).std(axis=1), [5, 90], axis=0)
    assert (loud > 30 * quiet).all()
    assert (metrics.excess_kurtosis(voices) > 3).all()


def test_mixing_an_impulse_gives_the_papers_filters():
    impulse = np.zeros((50, 2))
    impulse[0, 1] = 1
    expected = np.zeros((50, 2))
    expected[5:8, 0], expected[:2, 1] = [-0.7, -0.3, -0.2], [0.8, -0.1]
    np.testing.assert_allclose(signals.mix(impulse, signals.park_19()), expected, atol=1e-12)
    np.testing.assert_allclose(signals.mix(impulse, signals.yuan_a0())[0], [0.5, 0.8])
    assert signals.park_20().shape == (2, 2, 46)
    np.testing.assert_allclose(signals.park_20().sum(axis=2), [[0.8, 0.3], [0.9, 0.9]])


def test_matrices_keep_their_condition_numbers():
    conditions = [np.linalg.cond(signals.well_conditioned_matrix(n)) for n in range(2, 33)]
    assert conditions[0] == pytest.approx(3.0, abs=0.05)
    assert max(conditions) < 9
    for seed in range(20):
        matrix = signals.random_matrix(3, seed=seed, max_condition=4)
        assert np.linalg.cond(matrix) < 4
        assert np.abs(matrix).max() <= 1


def test_a_system_must_match_its_sources():
    with pytest.raises(InputError, match="cannot mix"):
        signals.mix(np.zeros((5, 3)), signals.yuan_a0())


def test_scaling_and_conversion_to_codes():
    scaled = signals.scale_to_peak([[2, -4], [1, 0]], -20)
    np.testing.assert_allclose(scaled, [[0.05, -0.1], [0.025, 0]])
    assert signals.to_codes(scaled, 8).tolist() == [[6, -13], [3, 0]]
    assert signals.to_codes([1.0, -1.0, 2.0], 16).tolist() == [32767, -32768, 32767]
    assert not signals.scale_to_peak(np.zeros((3, 2)), -1).any()
