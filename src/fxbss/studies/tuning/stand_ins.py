"""Estimates of the sources, to score against when the true ones are not known."""

import numpy as np
from numpy.typing import NDArray

from fxbss.errors import DesignError, InputError
from fxbss.golden.metrics import Floats
from fxbss.golden.signals import mix
from fxbss.spec.design import Design
from fxbss.spec.rules import SEPARATES
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.runs import play

# Octaves from the default step, in turn.
_SCHEDULE = (1, 0, 0, -1, -2, -3, -4)
_STAGE_SAMPLES = 150_000
_AVERAGED = 16


def stand_in_sources(design: Design, codes: NDArray[np.int32]) -> Floats:
    """The input through the weights that many float passes with a shrinking step settle on.

    A core that runs once jitters around these weights, and rounding pushes it off them, so its
    SIR against the result moves as its true SIR does. Whatever these weights get wrong, the core
    gets wrong too; leaving that out makes a loss look larger, not smaller.
    """
    teacher = Design(
        rule="modified" if design.rule == "ling" else design.rule.removeprefix("vs-"),
        channels=design.channels,
        taps=design.taps,
        direct_filters=design.direct_filters,
        sources=SEPARATES[design.spec.score],
        input_bits=design.input_bits,
    )
    material, step = Material.from_arrays(codes), teacher.spec.step
    weights = None
    for octaves in _SCHEDULE:
        try:
            stage = teacher.replace(step=step * 2.0**octaves, initial_weights=weights)
        except DesignError:
            raise InputError(
                "the sources cannot be estimated from this recording; see what fxbss compare "
                "says of it, or give --reference"
            ) from None
        run = play(
            stage,
            material,
            [],
            floating=True,
            passes=-(-_STAGE_SAMPLES // len(codes)),
            snapshots=_AVERAGED,
        )
        weights = run.weights[-1]
    settled = np.mean(run.weights, axis=0)
    # The core removes the offset, or else cannot separate.
    return mix(codes - codes.mean(axis=0), settled if design.taps > 1 else settled[:, :, 0])
