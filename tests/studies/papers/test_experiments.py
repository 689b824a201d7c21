import numpy as np
import pytest

from fxbss.errors import ToolError
from fxbss.golden import signals
from fxbss.golden.metrics import park_sir_db
from fxbss.studies.papers import park_filters, yuan_convergence, yuan_cost
from fxbss.studies.papers.running import listed, paper_design, weight_history
from fxbss.studies.papers.speech import load_speech


def test_the_sir_meter_agrees_with_filtering_each_source():
    sources, filters = signals.speech_like(8000, 2), signals.park_19()
    weights = np.random.default_rng(0).normal(size=(2, 2, 6))
    padded = np.pad(sources, ((0, 20), (0, 0)))
    alone = [signals.mix(signals.mix(padded * only, filters), weights) for only in np.eye(2)]
    assert park_filters.SirMeter(sources, filters, 6)(weights) == pytest.approx(park_sir_db(*alone))


def test_yuans_mixture_has_the_stated_noise_and_drift():
    mixture, matrices = yuan_convergence.mixture_of(0, 50_000, drifting=False)
    assert (matrices == signals.yuan_a0()).all()
    powers = 1.01 * np.sum(signals.yuan_a0() ** 2, axis=1)
    np.testing.assert_allclose(mixture.var(axis=0), powers, rtol=0.006)
    drift = yuan_convergence.mixture_of(0, 50_000, drifting=True)[1] - signals.yuan_a0()
    assert np.std(drift[1:] - 0.9 * drift[:-1]) == pytest.approx(0.001, rel=0.01)


def test_convergence_is_the_first_crossing():
    assert yuan_convergence.samples_to_converge(np.array([0.5, 0.03, 0.01, 0.04, 0.01])) == 15
    assert yuan_convergence.samples_to_converge(np.array([0.01, 0.5])) == 0
    assert yuan_convergence.samples_to_converge(np.array([0.5, 0.03])) is None


def test_a_run_that_diverges_is_a_result():
    mixture = np.vstack([np.zeros((1, 2)), 4 * signals.laplace(999, 2)])
    history = weight_history(paper_design("nga", step=0.5), "float", mixture, interval=1)
    assert listed(history[[0, -1], 0, 0, 0]) == [1, None]


def test_without_files_the_speech_is_labelled_synthetic():
    assert "synthetic" in load_speech([], seconds=1).label


def test_table_one_says_why_it_has_no_counts(monkeypatch):
    def missing(*arguments, **options):
        raise ToolError("install the synth extra")

    monkeypatch.setattr("fxbss.flow.synthesis.synthesise", missing)
    row = yuan_cost.experiment(quick=False).jobs[0]()
    assert (row["dsps"], row["not_synthesised"]) == (None, "install the synth extra")
    assert row["operations"][0]["paper"] == 2 * 8 + 3 * 4
