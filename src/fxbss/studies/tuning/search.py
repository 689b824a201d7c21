"""The descent from a design that is good enough to the cheapest one that still is.

Each round scores every small cut, then takes as many as the budget allows, best value first.
Rounds depend only on scores, so the number of workers never changes the result.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fxbss.errors import DesignError
from fxbss.golden.metrics import Floats
from fxbss.spec.design import Design
from fxbss.spec.formats import Format, Point, Rounding
from fxbss.studies.comparison.variants import CUT_FROM, Formats, one_length, with_formats
from fxbss.studies.tuning.cost import Cost, estimate
from fxbss.studies.tuning.trials import Trial, score

# Cuts that save little come last, so that they cannot use up the budget. A stage is the bits
# that one cut takes, and the share of the cost that it must save.
_STAGES = ((2, 0.008), (1, 0.008), (1, 0.0))
_ONE_LENGTHS = range(6, 33)
_TRADES, _DRAWS = 18, 45
# How far a mean over the runs, and one run, can be off by luck alone.
_NOISE_DB, _LUCK_DB = 0.3, 2.5
# These set the core's gain or follow from another point.
_RANGE_IS_FIXED: tuple[Point, ...] = ("sample", "output", "accumulator", "step", "step_factor")


@dataclass(frozen=True)
class Candidate:
    design: Design
    cost: Cost
    loss_db: float


class Cut(NamedTuple):
    point: Point
    fraction_bits: int = 0
    integer_bits: int = 0
    rounding: Rounding | None = None

    def applied(self, formats: Formats) -> Formats:
        form = formats[self.point]
        bits = form.bits - self.fraction_bits - self.integer_bits
        cut = Format(bits, form.integer_bits - self.integer_bits, self.rounding or form.rounding)
        changed = {**formats, self.point: cut}
        if self.point == "weight":
            stored = formats["accumulator"]
            changed["accumulator"] = replace(stored, bits=stored.bits - self.integer_bits)
        for short, long in CUT_FROM.items():
            if self.point == long and changed[short].bits > bits:
                changed[short] = replace(changed[short], bits=bits)
        return changed


class Search:
    def __init__(
        self,
        design: Design,
        trials: Sequence[Trial],
        *,
        recordings: int,
        budget_db: float,
        least_weight_range: int,
        executor: Executor,
    ) -> None:
        self._design, self._trials, self._recordings = design, trials, recordings
        self.budget_db, self._least_weight_range = budget_db, least_weight_range
        self._executor = executor
        self._float_scores: dict[tuple[int, int] | None, Floats] = {}
        self.tried: dict[Design, Candidate] = {}

    def evaluate(self, designs: Iterable[Design | None]) -> list[Candidate]:
        """Those of the designs that can be built, in order."""
        costs = {design: cost for design in designs if design and (cost := _cost(design))}
        new = [design for design in costs if design not in self.tried]
        for design, scores in zip(new, score(self._executor, new, self._trials), strict=True):
            self.tried[design] = Candidate(design, costs[design], self._loss_db(design, scores))
        return [self.tried[design] for design in costs]

    def _loss_db(self, design: Design, scores: Floats) -> float:
        """The worst mean loss of SIR or SDR in a recording, or a run's loss beyond bad luck."""
        losses = []
        for ideal in (self._design, design):
            lost = (self._in_float(ideal) - scores).reshape(self._recordings, -1, 2)
            losses += [lost.mean(axis=1).max(), lost.max() - _LUCK_DB]
        return float(max(losses))

    def _in_float(self, design: Design) -> Floats:
        """Of the formats, only the clip at the normalised point matters much to the float model."""
        form = design.spec.formats.get("normalised")
        clip = (form.integer_bits, min(form.fraction_bits, 3)) if form else None
        if clip not in self._float_scores:
            [self._float_scores[clip]] = score(
                self._executor, [design], self._trials, floating=True
            )
        return self._float_scores[clip]

    def one_length_designs(self) -> list[Candidate]:
        """One word length at every point, from the shortest up to a few that are good enough."""
        found: list[Candidate] = []
        for first in _ONE_LENGTHS[::3]:
            if len([each for each in found if each.loss_db <= self.budget_db]) >= 3:
                break
            found += self.evaluate(
                with_formats(self._design, one_length(self._design, bits))
                for bits in range(first, first + 3)
            )
        return found

    def start(self) -> Candidate | None:
        """The design itself or, if that loses too much, a longer or better rounded one."""
        formats, options = self._design.spec.formats, []
        for extra in (0, 2, 4, 6, 8, 12):
            longer = {
                point: replace(form, bits=form.bits + extra, rounding="even") if extra else form
                for point, form in formats.items()
            }
            options += self.evaluate([with_formats(self._design, longer)])
            if options and options[-1].loss_db <= self.budget_db / 2:
                return options[-1]
        return min(options, key=lambda each: each.loss_db, default=None)

    def descend(self, start: Candidate, *, keeps_clip: bool) -> list[Candidate]:
        """Every design on the way, each cheaper than the one before."""
        path = [start]
        failed = {Cut("normalised", integer_bits=1)} if keeps_clip else set()
        for stride, least_share in _STAGES:
            while taken := self._round(path[-1], stride, least_share, failed):
                path += taken
        return path

    def trade(self, path: list[Candidate], random: np.random.Generator) -> list[Candidate]:
        """Try lengthening one word to cut others, which no single cut can find."""
        present, designs = path[-1], []
        formats = present.design.spec.formats
        cuts = list(self._cuts(formats, 1))
        for _ in range(_DRAWS):
            changed = Cut(list(formats)[random.integers(len(formats))], -1).applied(formats)
            for index in random.choice(len(cuts), random.integers(2, 4), replace=False):
                changed = cuts[index].applied(changed)
            design = with_formats(self._design, changed)
            is_new = design not in self.tried and design not in designs
            if is_new and self._saving(present, design) >= _STAGES[0][1]:
                designs.append(design)
            if len(designs) == _TRADES:
                break
        good = [each for each in self.evaluate(designs) if each.loss_db <= self.budget_db]
        return path + sorted(good, key=lambda each: each.cost.total)[:1]

    def _round(
        self, present: Candidate, stride: int, least_share: float, failed: set[Cut]
    ) -> list[Candidate]:
        """The designs that this round moves through. Cuts that lose far too much join `failed`."""
        formats = present.design.spec.formats
        options = {
            cut: design
            for cut in self._cuts(formats, stride)
            if cut not in failed
            and (design := with_formats(self._design, cut.applied(formats)))
            and self._saving(present, design) > least_share
        }
        self.evaluate(options.values())
        values = {}
        for cut, design in options.items():
            loss_db = self.tried[design].loss_db
            if loss_db <= self.budget_db:
                price = max(loss_db - present.loss_db, 0) + _NOISE_DB
                values[cut] = self._saving(present, design) / price
            elif loss_db > self.budget_db + 2 * _NOISE_DB:
                failed.add(cut)

        best_cuts: dict[tuple[Point, bool], Cut] = {}
        for cut in sorted(values, key=values.__getitem__, reverse=True):
            best_cuts.setdefault((cut.point, bool(cut.integer_bits)), cut)
        together = []
        for cut in best_cuts.values():
            formats = cut.applied(formats)
            together.append(with_formats(self._design, formats))
        taken = [present]
        for trial in self.evaluate(together):
            if trial.loss_db <= self.budget_db and trial.cost.total < taken[-1].cost.total:
                taken.append(trial)
        return taken[1:]

    def _saving(self, present: Candidate, design: Design | None) -> float:
        """As a share of the present cost; 0 for a design that is not allowed."""
        if not design or not (cost := _cost(design)):
            return 0
        ranges = [each.spec.formats["weight"].integer_bits for each in (design, present.design)]
        if ranges[0] < min(self._least_weight_range, ranges[1]):
            return 0
        return 1 - cost.total / present.cost.total

    def _cuts(self, formats: Formats, stride: int) -> Iterator[Cut]:
        for point, form in formats.items():
            yield Cut(point, stride)
            if form.rounding == "floor":
                # Better rounding costs an adder, which pays if it frees enough bits.
                yield Cut(point, stride + 1, rounding="nearest")
            else:
                yield Cut(point, rounding="floor" if form.rounding == "nearest" else "nearest")
                yield Cut(point, -1, rounding="floor")
            if point not in _RANGE_IS_FIXED and form.integer_bits > 1:
                yield Cut(point, integer_bits=1)


def least_weight_range(weights: Sequence[Floats]) -> int:
    """Integer bits that hold twice the largest weight seen, since other mixtures need others."""
    return int(np.ceil(np.log2(2 * max(np.abs(weights).max(), 1.01)))) + 1


def _cost(design: Design) -> Cost | None:
    try:
        return estimate(design)
    except DesignError:
        return None
