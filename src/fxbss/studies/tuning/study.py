"""Tuning from end to end: choose the step, cut the formats, and check on held-out data."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from fxbss.errors import InputError
from fxbss.spec.design import Design
from fxbss.spec.resolve import require_fixed_point
from fxbss.spec.rules import SEPARATES
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.runs import is_light, play
from fxbss.studies.comparison.scoring import Judge, Outcome
from fxbss.studies.executor import map_jobs, open_executor
from fxbss.studies.tuning.check import Check, Checked
from fxbss.studies.tuning.cost import estimate
from fxbss.studies.tuning.preparation import prepare
from fxbss.studies.tuning.search import Candidate, Search, least_weight_range
from fxbss.studies.tuning.step import StepScore, choose_step, score_steps
from fxbss.studies.tuning.trials import Trial
from fxbss.support.progress import progress, waiting

MOST_RECORDINGS = 32
# The search spends this share of the tolerance; the rest is for data that it has not seen.
SEARCH_SHARE = 0.6
# Against estimated sources the check allows this share, since they are not quite the true ones.
BLIND_SHARE = 0.7
_STEP_SLACK_SHARE = 0.25
_TRADING_ROUNDS = 4


@dataclass(frozen=True, kw_only=True)
class Tuning:
    given: Design
    tolerance_db: float
    has_references: bool
    best: Checked | None
    """None if no fixed-point design is within the tolerance."""
    best_one_length: Checked | None
    float_outcomes: list[Outcome]
    steps: list[StepScore]
    tried: list[Candidate]
    path: list[Candidate]
    one_lengths: list[Candidate]
    notes: list[str]

    @property
    def separates(self) -> bool:
        return not {"not separated", "diverged"} & set(self.float_outcomes)

    @property
    def saving(self) -> float | None:
        """The share of the LUTs saved against the best design with one word length."""
        if not (self.best and self.best_one_length):
            return None
        return 1 - self.best.cost.luts / self.best_one_length.cost.luts

    def figures(self) -> dict[str, Any]:
        def described(checked: Checked | None) -> dict[str, Any] | None:
            if checked is None:
                return None
            keys = checked.design.resolved().model_dump(
                include={"step", "bits", "integer_bits", "rounding"}
            )
            held_out = {k: v for k, v in vars(checked).items() if k not in ("design", "cost")}
            return keys | asdict(checked.cost) | {"held_out": held_out}

        return {
            "within_tolerance": self.best is not None,
            "tolerance_db": self.tolerance_db,
            "scored_against": "references" if self.has_references else "estimated sources",
            "float_outcomes": self.float_outcomes,
            "given": {"step": self.given.spec.step} | asdict(estimate(self.given)),
            "tuned": described(self.best),
            "one_word_length": described(self.best_one_length),
            "lut_saving": self.saving,
            "steps": list(map(asdict, self.steps)),
            "designs_tried": len(self.tried),
            "path": [asdict(each.cost) | {"loss_db": each.loss_db} for each in self.path],
            "notes": self.notes,
        }


def tune(
    design: Design,
    materials: Material | Sequence[Material],
    *,
    tolerance_db: float = 1.0,
    enough_db: float = 35.0,
    executor: Executor | None = None,
) -> Tuning:
    """Find the cheapest design whose SIR and SDR are within `tolerance_db` of float's.

    A step that raises float's SIR is sought only up to `enough_db`, since more SIR takes more bits.
    """
    materials = [materials] if isinstance(materials, Material) else list(materials)
    if not (isfinite(tolerance_db) and tolerance_db > 0):
        raise InputError(f"the tolerance must be a positive number of dB, not {tolerance_db}")
    if np.isnan(enough_db):
        raise InputError("the SIR that is enough must be a number of dB")
    if not 1 <= len(materials) <= MOST_RECORDINGS:
        raise InputError(f"tuning takes 1 to {MOST_RECORDINGS} recordings, not {len(materials)}")
    require_fixed_point(design.spec)
    estimate(design)  # Refuses a design that cannot be built.
    with nullcontext(executor) if executor else open_executor() as workers:
        return _Tuner(design, materials, tolerance_db, workers).tuning(enough_db)


class _Tuner:
    def __init__(
        self, design: Design, materials: list[Material], tolerance_db: float, executor: Executor
    ) -> None:
        self.given, self.tolerance_db, self.executor = design, tolerance_db, executor
        with waiting("Preparing the recordings"):
            self.prepared = prepare(design, materials, executor)
        self.notes = [note for each in self.prepared for note in each.notes]
        self.has_references = all(each.has_references for each in self.prepared)
        self.searched = [trial for each in self.prepared for trial in each.searched]
        self.check = Check(
            [each.held_out for each in self.prepared],
            allowed_db=tolerance_db * (1 if self.has_references else BLIND_SHARE),
            executor=executor,
        )

    def tuning(self, enough_db: float) -> Tuning:
        with waiting("Searching the step"):
            steps = score_steps(self.given, self.searched, self.executor)
            design = self._with_step(steps, enough_db)
            jobs = [(each.held_out[-1], each.has_references) for each in self.prepared]
            outcomes, ranges = zip(
                *map_jobs(self.executor, partial(_float_run, design), jobs), strict=True
            )
        search = Search(
            design,
            self.searched,
            recordings=len(self.prepared),
            budget_db=SEARCH_SHARE * self.tolerance_db,
            least_weight_range=max(ranges),
            executor=self.executor,
        )
        one_lengths, path = _explore(search, thorough=is_light(design))
        with waiting("Checking on the data that was left out"):
            tried = list(search.tried.values())
            cheapest = partial(self.check.cheapest, ideals=[self.given, design])
            best = cheapest(tried, search.budget_db) or cheapest(tried, self.tolerance_db)
            best_one_length = cheapest(one_lengths, self.tolerance_db)
        winners = [each for each in (best, best_one_length) if each]
        return Tuning(
            given=self.given,
            tolerance_db=self.tolerance_db,
            has_references=self.has_references,
            best=min(winners, key=lambda each: each.cost.total, default=None),
            best_one_length=best_one_length,
            float_outcomes=list(outcomes),
            steps=steps,
            tried=tried,
            path=path,
            one_lengths=one_lengths,
            notes=self.notes,
        )

    def _with_step(self, steps: list[StepScore], enough_db: float) -> Design:
        slack_db = _STEP_SLACK_SHARE * self.tolerance_db
        step = choose_step(steps, self.given.spec.step, enough_db=enough_db, slack_db=slack_db)
        design = self.given.replace(step=step)
        before, after = self.check.scores([self.given, design], floating=True)
        if (before - after).max() <= 2 * slack_db:
            return design
        self.notes.append(f"kept the step, because {step:.3g} did worse on the data left out")
        return self.given.replace(step=self.given.spec.step)


def _explore(search: Search, *, thorough: bool) -> tuple[list[Candidate], list[Candidate]]:
    """The designs of one word length, and the way to the cheapest design found."""
    rounds = _TRADING_ROUNDS if thorough else 1
    with progress("Searching the word lengths", 3 + rounds) as advance:
        one_lengths, paths = search.one_length_designs(), []
        advance(1)
        # A tighter clip at the normalised point saves bits there, but can raise float's quality
        # and so cost bits elsewhere. Which way wins is known only at the end.
        shortest = next((each for each in one_lengths if each.loss_db <= search.budget_db), None)
        for start, keeps_clip in ((search.start(), False), (shortest if thorough else None, True)):
            if start:
                paths.append(search.descend(start, keeps_clip=keeps_clip))
            advance(1)
        if not paths:
            return one_lengths, []
        path = min(paths, key=lambda path: path[-1].cost.total)
        random = np.random.default_rng(0)
        for _ in range(rounds):
            path = search.trade(path, random)
            advance(1)
    return one_lengths, path


def _float_run(design: Design, job: tuple[Trial, bool]) -> tuple[Outcome, int]:
    """Whether float separates this recording, and the integer bits that its weights need."""
    trial, has_references = job
    material = Material.from_arrays(trial.codes)
    run = play(design, material, [trial.span], floating=True, snapshots=8)
    judge = Judge(trial.codes[trial.span.start :], trial.sources if has_references else None)
    quality = judge.quality(run.outputs, SEPARATES[design.spec.score])
    return quality.outcome, least_weight_range(run.weights)
