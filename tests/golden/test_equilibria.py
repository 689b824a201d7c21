"""Park's §3: the 16 equilibria of the modified gradient for two Laplace sources."""

from itertools import product

import numpy as np
import pytest

from fxbss import Design, Model
from fxbss.errors import DivergenceError
from fxbss.golden import signals

RATES = np.array([1.5, 2.5])  # The l₁ and l₂ of the sources' densities.
SIGNS = list(product([1, -1], repeat=2))
STRAIGHT = [np.diag(signs) * RATES for signs in SIGNS]  # (6)
CROSSED = [np.diag(signs)[::-1] * RATES for signs in SIGNS]  # (7)
MIXED = [  # (8)
    2 / 3 * np.array(signs) * RATES for signs in product(SIGNS, repeat=2) if np.prod(signs) < 0
]
MIXING = signals.yuan_a0()
MATRICES = np.random.default_rng(0).uniform(-1, 1, (100, 2, 2))


def drift(weights, mixing):
    """E[I − sgn(u)uᵀ], by differentiating E|a·s₁ + b·s₂| = (a² + |ab| + b²) / (|a| + |b|)."""
    overall = weights @ mixing / RATES
    sizes = np.abs(overall)
    slopes = np.sign(overall) * (1 - (sizes[:, ::-1] / sizes.sum(axis=1, keepdims=True)) ** 2)
    return np.eye(2) - slopes @ overall.T


def is_stable(weights, mixing):
    nudges = 1e-7 * np.eye(4).reshape(4, 2, 2)
    jacobian = [(drift(weights + d, mixing) - drift(weights - d, mixing)).ravel() for d in nudges]
    return np.linalg.eigvals(jacobian).real.max() < 0


def meets_condition(weights, mixing, *, crossed):
    """(11), or with `crossed` (12)."""
    ratio = mixing[0, 1] * mixing[1, 0] / (mixing[0, 0] * mixing[1, 1])
    return (1 / ratio if crossed else ratio) < 1 and (np.diag(weights) > 0).all()


@pytest.fixture(scope="module")
def moved():
    """How far the float model moves from given weights in 200,000 samples."""
    sources = np.random.default_rng(1).laplace(size=(200_000, 2)) / RATES

    def run(weights, step):
        design = Design(
            rule="modified",
            channels=2,
            conditioning=False,
            update_delay=0,
            step=step,
            initial_weights=weights,
        )
        model = Model(design, floating=True, instrumented=True)
        model.process(sources @ MIXING.T * 2.0**design.spec.input_format.fraction_bits)
        return model.weights[..., 0] - weights

    return run


def test_the_model_follows_the_mean_drift(moved):
    for weights in 2 * MATRICES[:4]:
        measured = moved(weights, 2.0**-24) / (200_000 * 2.0**-24)
        np.testing.assert_allclose(measured, drift(weights, MIXING), atol=0.02)


def test_all_sixteen_points_are_equilibria():
    points = STRAIGHT + CROSSED + MIXED
    assert len({point.tobytes() for point in points}) == 16
    for overall in points:
        np.testing.assert_allclose(drift(overall @ np.linalg.inv(MIXING), MIXING), 0, atol=1e-12)


def test_every_matrix_has_a_separating_point_that_meets_a_condition_and_is_stable():
    for mixing in MATRICES:
        chosen = [
            weights
            for crossed, points in enumerate([STRAIGHT, CROSSED])
            for weights in points @ np.linalg.inv(mixing)
            if meets_condition(weights, mixing, crossed=crossed)
        ]
        assert chosen
        assert all(is_stable(weights, mixing) for weights in chosen)


def test_no_mixed_point_is_stable():
    for mixing in MATRICES:
        assert not any(is_stable(weights, mixing) for weights in MIXED @ np.linalg.inv(mixing))


def test_the_conditions_are_not_necessary():
    weights = np.array([[2.0, 2.0], [-2.0, -0.2]])
    mixing = np.linalg.inv(weights) @ STRAIGHT[0]
    assert not meets_condition(weights, mixing, crossed=False)
    assert is_stable(weights, mixing)


def test_the_model_stays_at_the_stable_points_and_leaves_the_others(moved):
    for weights in (STRAIGHT + CROSSED + MIXED) @ np.linalg.inv(MIXING):
        try:
            stays = np.abs(moved(weights, 2.0**-10)).max() < 0.3
        except DivergenceError:
            stays = False
        assert stays == is_stable(weights, MIXING)
