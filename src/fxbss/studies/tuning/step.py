"""Choosing the step, in float."""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from math import log2

from fxbss.errors import DesignError
from fxbss.spec.design import Design
from fxbss.studies.tuning.trials import Trial, score

_OCTAVES = 4


@dataclass(frozen=True, kw_only=True)
class StepScore:
    step: float
    sir_db: float
    sdr_db: float


def score_steps(design: Design, trials: list[Trial], executor: Executor) -> list[StepScore]:
    """The given step, and the powers of two around both it and the default; smallest first."""
    default = design.replace(step=None, step_floor=None, step_ceiling=None).spec.step
    low, high = sorted(round(log2(step)) for step in (design.spec.step, default))
    steps = {2.0**exponent for exponent in range(low - _OCTAVES, high + _OCTAVES + 1)}
    designs = []
    for step in sorted(steps | {design.spec.step}):
        with suppress(DesignError):
            designs.append(design.replace(step=step))
    means = score(executor, designs, trials, floating=True).mean(axis=1).tolist()
    return [
        StepScore(step=each.spec.step, sir_db=sir, sdr_db=sdr)
        for each, (sir, sdr) in zip(designs, means, strict=True)
    ]


def choose_step(
    scores: list[StepScore], given: float, *, enough_db: float, slack_db: float
) -> float:
    """The largest step that does as well as the given one, and reaches `enough_db` if any can.

    Among steps that are good enough, the largest learns fastest and needs the fewest bits.
    """
    present = next(each for each in scores if each.step == given)
    clean = [each for each in scores if each.sdr_db >= present.sdr_db - slack_db]
    goal = max(present.sir_db, min(max(each.sir_db for each in clean), enough_db))
    return max(each.step for each in clean if each.sir_db >= goal - slack_db)
