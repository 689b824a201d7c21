"""Default word lengths cost the rules less than a tenth of their speed of convergence."""

import pytest

from fxbss import Design, Model
from fxbss.golden import signals
from fxbss.golden.metrics import performance_index
from fxbss.spec.rules import SEPARATES
from tests.golden.cases import HARDWARE_PAIRS, mixture

MIXING = signals.well_conditioned_matrix(2)
BLOCK = 25


def samples_to_converge(design, codes, *, floating):
    model = Model(design, floating=floating, instrumented=True)
    for start in range(0, len(codes), BLOCK):
        model.process(codes[start : start + BLOCK])
        if performance_index(model.weights[..., 0] @ MIXING, squared=True) <= 0.02:
            return start + BLOCK
    pytest.fail("it did not converge")


@pytest.mark.parametrize("conditioning", [False, True])
@pytest.mark.parametrize(("rule", "score"), HARDWARE_PAIRS)
def test_fixed_point_converges_as_fast_as_float(rule, score, conditioning):
    spiky = SEPARATES[score] == "super-gaussian"
    sources, level = (signals.laplace, 0.06) if spiky else (signals.uniform, 0.2)
    codes = mixture(200_000, sources=sources, level=level)
    design = Design(rule=rule, score=score, channels=2, conditioning=conditioning)
    # One run's count is partly luck, the more so the larger the step.
    runs = [
        codes[start:]
        for start in range(0, 60_000, 10_000 if design.spec.warm_up_octaves else 60_000)
    ]
    fixed, floating = (
        sum(samples_to_converge(design, run, floating=f) for run in runs) for f in (False, True)
    )
    assert fixed == pytest.approx(floating, rel=0.1)
