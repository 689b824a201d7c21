"""Trying changes to a design in float, so that advice comes with a measured gain."""

from typing import Any

from fxbss.errors import DesignError
from fxbss.spec.design import Design
from fxbss.spec.rules import SEPARATES
from fxbss.studies.comparison.excerpt import Excerpt, affordable_samples
from fxbss.studies.comparison.scoring import LEAST_GAIN_DB, Quality

_MORE_PASSES = 8
_ENOUGH_SAMPLES = 200_000
_CLEAR_DROP = 0.08
_DECISIVE = 0.65


class Cures:
    """Each method words the change that clearly helps, if one does."""

    def __init__(self, design: Design, excerpt: Excerpt, present: Quality) -> None:
        self._design, self._excerpt, self._present = design, excerpt, present

    def best(self, changes: list[dict[str, Any]], *, decisive: bool = False) -> str | None:
        """A `decisive` cure must remove much of the dependence, and not just some."""
        tried = [(keys, made) for keys in changes if (made := self._changed(keys))]
        outputs = self._excerpt.outputs([made for _, made in tried], "Trying cures", floating=True)
        chosen, quality = None, self._present
        for (keys, made), each in zip(tried, outputs, strict=True):
            trial = self._excerpt.judge.quality(each, SEPARATES[made.spec.score])
            if _is_clearly_better(trial, quality):
                chosen, quality = keys, trial
        left = _DECISIVE * (self._present.dependence or 1)
        if chosen is None or (decisive and (quality.dependence or 0) > left):
            return None
        lines = " and ".join(f"{key} = {_as_toml(value)}" for key, value in chosen.items())
        return f"With {lines}, {self._gain(quality)}."

    def repeated(self) -> str | None:
        played = self._excerpt.material.samples * self._excerpt.passes
        repeats = max(_MORE_PASSES, _ENOUGH_SAMPLES // played)
        passes = repeats * self._excerpt.passes
        if self._excerpt.material.samples > affordable_samples(self._design, passes):
            return None
        [outputs] = self._excerpt.outputs(
            [self._design], "Trying more passes", floating=True, repeats=repeats
        )
        trial = self._excerpt.judge.quality(outputs, SEPARATES[self._design.spec.score])
        if not _is_clearly_better(trial, self._present):
            return None
        return f"With --passes {passes}, {self._gain(trial)}."

    def _changed(self, keys: dict[str, Any]) -> Design | None:
        # A change of algorithm takes its own defaults for whatever follows from it.
        follows = ["step_rate", "step_floor", "step_ceiling", "step_form"]
        if "step" not in keys:
            follows += ["step", "bits", "integer_bits", "rounding"]
        if "sources" in keys:
            follows.append("score")
        try:
            design = self._design.replace(**dict.fromkeys(follows) | keys)
        except DesignError:
            return None
        played = self._excerpt.material.samples * self._excerpt.passes
        grew = design.spec.weight_count > self._design.spec.weight_count
        return None if grew and played > 4 * affordable_samples(design) else design

    def _gain(self, trial: Quality) -> str:
        present = self._present
        if trial.sir_db is not None:
            before = "" if present.sir_db is None else f" in place of {present.sir_db:.1f}"
            return f"float reaches {trial.sir_db:.1f} dB of SIR{before}"
        before = "" if present.dependence is None else f" from {present.dependence:.2f}"
        return f"the dependence in float falls{before} to {trial.dependence:.2f}"


def _is_clearly_better(trial: Quality, present: Quality) -> bool:
    if trial.outcome not in ("separated", "partly separated"):
        return False
    if present.outcome == "diverged":
        return True
    if trial.sir_db is not None and present.sir_db is not None:
        return trial.sir_db >= present.sir_db + LEAST_GAIN_DB
    assert trial.dependence is not None and present.dependence is not None
    is_cured = trial.outcome == "separated" and present.outcome == "not separated"
    return is_cured or trial.dependence <= present.dependence - _CLEAR_DROP


def _as_toml(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else str(value).lower()
