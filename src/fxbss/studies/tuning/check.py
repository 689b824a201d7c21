"""Holding candidates against the data that the search never saw."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from fxbss.golden.metrics import Floats
from fxbss.spec.design import Design
from fxbss.studies.tuning.cost import Cost
from fxbss.studies.tuning.search import Candidate
from fxbss.studies.tuning.trials import Trial, score

_AT_ONCE = 6


@dataclass(frozen=True, kw_only=True)
class Checked:
    """A candidate on the held-out data. Ratios are means over the recordings' last thirds."""

    design: Design
    cost: Cost
    loss_db: float
    """The largest loss of SIR or SDR in any recording."""
    sir_db: float
    sdr_db: float
    float_sir_db: float
    float_sdr_db: float
    rejected: int
    """How many cheaper candidates failed this check."""


class Check:
    def __init__(self, trials: list[list[Trial]], *, allowed_db: float, executor: Executor) -> None:
        """`trials` holds the `check_trials` of each recording."""
        self._trials, self._allowed_db, self._executor = trials, allowed_db, executor

    def scores(self, designs: list[Design], *, floating: bool = False) -> Floats:
        """By design, by recording, for its last third and its usual span, and then SIR and SDR."""
        trials = [trial for each in self._trials for trial in each]
        scores = score(self._executor, designs, trials, floating=floating)
        scores = scores.reshape(len(designs), len(self._trials), -1, 2)
        return np.stack([scores[:, :, :-1].mean(axis=2), scores[:, :, -1]], axis=2)

    def cheapest(
        self, candidates: list[Candidate], searched_db: float, *, ideals: list[Design]
    ) -> Checked | None:
        """Of those that lost at most `searched_db` in the search, the cheapest that passes.

        It must keep up with the float model of each of the `ideals`, and with its own.
        """
        good = [each for each in candidates if each.loss_db <= searched_db]
        good.sort(key=lambda each: each.cost.total)
        ideal = self.scores(ideals, floating=True).max(axis=0)
        for first in range(0, len(good), _AT_ONCE):
            designs = [each.design for each in good[first : first + _AT_ONCE]]
            all_targets = np.maximum(ideal, self.scores(designs, floating=True))
            pairs = zip(self.scores(designs), all_targets, strict=True)
            for index, (scores, targets) in enumerate(pairs, start=first):
                if (lost := float((targets - scores).max())) <= self._allowed_db:
                    sir_db, sdr_db = scores[:, 0].mean(axis=0).tolist()
                    float_sir_db, float_sdr_db = targets[:, 0].mean(axis=0).tolist()
                    return Checked(
                        design=good[index].design,
                        cost=good[index].cost,
                        loss_db=lost,
                        sir_db=sir_db,
                        sdr_db=sdr_db,
                        float_sir_db=float_sir_db,
                        float_sdr_db=float_sdr_db,
                        rejected=index,
                    )
        return None
