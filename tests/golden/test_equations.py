"""Each float rule against its paper's equation, transcribed without the catalogue of rules."""

import numpy as np
import pytest

from fxbss import Design, Model
from tests.golden.cases import mixture

STEP, RATE, SAMPLES = 0.003, 2e-5, 300
SCORES = {
    "sign": np.sign,
    "linear": lambda u: u,
    "cubic": lambda u: u**3,
    "tanh": lambda u: np.interp(u, [-2, -1, -0.5, 0.5, 1, 2], [-1, -0.75, -0.5, 0.5, 0.75, 1]),
}


def q_matrix(rule, score, u):
    f = SCORES[score](u)
    if score == "linear":
        return np.outer(f, np.sign(u))  # Yuan (8)
    if "s-nga" in rule.removeprefix("vs-"):
        return np.where(np.eye(len(u)), np.outer(f, u), np.outer(f, np.sign(u)))  # Yuan (10)
    return np.outer(f, u)  # Yuan (2)


def direction(rule, score, w, x):
    identity, u = np.eye(len(x)), w @ x
    if rule == "ordinary":
        return np.linalg.inv(w.T) - np.outer(SCORES[score](u), x)  # Park (3)
    error = identity - q_matrix(rule, score, u)
    if rule == "modified":
        return error  # Park (5)
    if rule == "ling":
        return error * (1 - identity)  # Park, Fig. 1(d)
    return error @ w  # Yuan (1) and (21)


def run_model(channels, **keys):
    """The float model, and its inputs and outputs as real values."""
    design = Design(channels=channels, conditioning=False, **{"step": STEP} | keys)
    formats, model = design.spec.formats, Model(design, floating=True, instrumented=True)
    codes = mixture(SAMPLES, channels, level=0.6 * 2.0 ** (1 - formats["sample"].integer_bits))
    inputs = codes * 2.0**-design.spec.input_format.fraction_bits
    return model, inputs, model.process(codes) * 2.0 ** -formats["output"].fraction_bits


def pairs(rules, scores):
    return [(rule, score) for rule in rules.split() for score in scores.split()]


@pytest.mark.parametrize(
    ("rule", "score", "delay"),
    [
        (rule, score, delay)
        for rule, score in [
            *pairs("modified ling", "sign tanh linear cubic"),
            *pairs("nga ordinary", "sign tanh cubic"),
            *pairs("s-nga", "linear cubic"),
        ]
        for delay in ([0] if rule == "ordinary" else [0, 7])
    ],
)
def test_fixed_steps(rule, score, delay):
    model, inputs, outputs = run_model(3, rule=rule, score=score, update_delay=delay)
    w, waiting = np.eye(3), [0] * (delay + 1)
    for x, output in zip(inputs, outputs, strict=True):
        w = w + STEP * waiting.pop(0)
        np.testing.assert_allclose(output, w @ x, atol=1e-11)
        waiting.append(direction(rule, score, w, x))
    np.testing.assert_allclose(model.weights[..., 0], w, atol=1e-11)


@pytest.mark.parametrize("form", ["product", "shift"])
@pytest.mark.parametrize("delay", [0, 7])
@pytest.mark.parametrize(
    ("rule", "score"), pairs("vs-nga", "sign tanh cubic") + pairs("vs-s-nga", "linear cubic")
)
def test_variable_steps(rule, score, delay, form):
    bounds = {"step_rate": RATE, "step_floor": 0.9 * STEP, "step_ceiling": 1.4 * STEP}
    model, inputs, outputs = run_model(
        3, rule=rule, score=score, update_delay=delay, step_form=form, **bounds
    )
    w, step, earlier, waiting = np.eye(3), STEP, np.zeros((3, 3)), [0] * (delay + 1)
    for x, output in zip(inputs, outputs, strict=True):
        w = w + waiting.pop(0)
        np.testing.assert_allclose(output, w @ x, atol=1e-11)
        gamma = direction(rule, score, w, x)
        step = np.clip(step + RATE * np.trace(gamma.T @ earlier), 0.9 * STEP, 1.4 * STEP)  # (23)
        waiting.append((step if form == "product" else 2 ** np.floor(np.log2(step))) * gamma)
        earlier = gamma
    assert model.step == pytest.approx(step)
    assert step != STEP


@pytest.mark.parametrize("direct", ["scalar", "full"])
@pytest.mark.parametrize(
    ("rule", "score", "delay"),
    [
        *((rule, score, 0) for rule, score in pairs("ordinary nga", "sign tanh cubic")),
        *((rule, score, 0) for rule, score in pairs("modified ling", "sign tanh linear cubic")),
        ("modified", "sign", 7),
    ],
)
def test_filters(rule, score, delay, direct):
    taps, f = 4, SCORES[score]
    model, inputs, outputs = run_model(
        2, rule=rule, score=score, update_delay=delay, taps=taps, direct_filters=direct
    )
    # Index k is the lag, of the filters and of each history.
    first = (np.arange(taps) == 0)[:, None, None]
    w, adapts = first * np.eye(2), 1 - ~first * np.eye(2) * (direct == "scalar")
    x, u, r = np.zeros((3, taps, 2))
    waiting = [0] * (delay + 1)
    for sample, output in zip(inputs, outputs, strict=True):
        w = w + STEP * adapts * waiting.pop(0)
        x = np.vstack([sample, x[:-1]])
        u = np.vstack([np.einsum("kij,kj->i", w, x), u[:-1]])  # Park (14)
        np.testing.assert_allclose(output, u[0], atol=1e-11)
        if rule == "ordinary":
            change = first * np.linalg.inv(w[0].T) - np.einsum("i,kj->kij", f(u[0]), x)  # (15)
        elif rule == "nga":
            r = np.vstack([np.einsum("kij,ki->j", w[::-1], u), r[:-1]])
            change = w - np.einsum("i,kj->kij", f(u[-1]), r)  # (17)
        else:
            partners = np.sign(u) if score == "linear" else u
            change = first * np.eye(2) - np.einsum("i,kj->kij", f(u[0]), partners)  # (18)
            change *= 1 - first * np.eye(2) * (rule == "ling")
        waiting.append(change)
    np.testing.assert_allclose(model.weights, w.transpose(1, 2, 0), atol=1e-11)


def test_the_three_slopes_stay_near_tanh():
    u = np.linspace(-8, 8, 1601)
    assert np.abs(SCORES["tanh"](u) - np.tanh(u)).max() < 0.04
