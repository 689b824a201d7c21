"""A paper's rule, exactly as printed, run on real-valued signals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fxbss.errors import DivergenceError
from fxbss.golden.model import Model
from fxbss.golden.signals import Floats, to_codes
from fxbss.spec.design import Design

Figures = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """Independent jobs, and how their results, in order, become figures."""

    jobs: Sequence[Callable[[], Any]]
    summarise: Callable[[list[Any]], Figures]


def paper_design(rule: str, **keys: Any) -> Design:
    return Design(rule=rule, channels=2, conditioning=False, update_delay=0, **keys)


def arithmetics(design: Design) -> tuple[str, ...]:
    return ("float",) if design.spec.is_baseline else ("float", "fixed")


def weight_history(
    design: Design, arithmetic: str, mixture: Floats, *, interval: int, passes: int = 1
) -> Floats:
    """The weights after each interval; NaN from where a float model diverged."""
    form, floating = design.spec.input_format, arithmetic == "float"
    fractions = mixture * 2.0 ** (1 - form.integer_bits)
    codes = (
        np.clip(fractions * -form.lowest, form.lowest, form.highest)
        if floating
        else to_codes(fractions, form.bits)
    )
    model = Model(design, floating=floating)
    blocks = [codes[start : start + interval] for start in range(0, len(codes), interval)] * passes
    history = np.full((len(blocks), *model.weights.shape), np.nan)
    for index, block in enumerate(blocks):
        try:
            model.process(block)
        except DivergenceError:
            break
        history[index] = model.weights
    return history


def listed(values: Floats) -> list[float | None]:
    """For JSON: five significant figures, and null for NaN."""
    return [float(f"{value:.5g}") if np.isfinite(value) else None for value in values]
