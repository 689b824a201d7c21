"""Seeded mixtures with known sources, for trying a design without a recording."""

from dataclasses import replace

import numpy as np

from fxbss.errors import InputError
from fxbss.golden import signals
from fxbss.golden.signals import Floats
from fxbss.spec.design import Design
from fxbss.spec.rules import SEPARATES
from fxbss.studies.comparison.material import Material

RATE_HZ = 16_000
PEAK_DBFS = -6.0
_SOURCES = {
    "speech": signals.speech_like,
    "laplace": signals.laplace,
    "uniform": signals.uniform,
    "binary": signals.binary,
    "tones": signals.tones,
}
_SYSTEMS = {"park-19": signals.park_19, "park-20": signals.park_20}
NAMES = (*_SOURCES, *_SYSTEMS)


def scenario(design: Design, name: str | None = None, *, seed: int = 0) -> Material:
    """Without a name: sources of the design's kind, mixed as far as its taps can undo."""
    name = name or _suited(design)
    if name not in NAMES:
        raise InputError(f"there is no scenario {name!r}; choose from {', '.join(NAMES)}")
    if name in _SYSTEMS and design.channels != 2:
        raise InputError(f"the {name} scenario has 2 channels and the design {design.channels}")
    # More channels take longer to learn.
    samples = RATE_HZ * (10 if design.channels <= 4 else 20)
    sources = _SOURCES[name if name in _SOURCES else _suited(design)](
        samples, design.channels, seed=seed
    )
    system = _SYSTEMS[name]() if name in _SYSTEMS else _system(design, seed)
    mixture = signals.scale_to_peak(signals.mix(sources, system), PEAK_DBFS)
    material = Material.from_arrays(
        signals.to_codes(mixture, design.input_bits), sources, rate_hz=RATE_HZ
    )
    return replace(
        material,
        title=f"the built-in {name} scenario",
        is_audio=name == "speech" or (name in _SYSTEMS and _suited(design) == "speech"),
    )


def _suited(design: Design) -> str:
    if SEPARATES[design.spec.score] == "sub-gaussian":
        return "uniform"
    # The bare rules assume sources of a steady level.
    return "speech" if design.spec.conditioning else "laplace"


def _system(design: Design, seed: int) -> Floats:
    """With taps, the crosstalk arrives late and smeared, so that no matrix can undo it."""
    matrix = signals.well_conditioned_matrix(design.channels)
    if design.taps == 1:
        return matrix
    latest = min(max(design.taps // 4, 1), 24)
    smear = np.array([0.8, 0.3, 0.1])[: design.taps - latest]
    delays = np.random.default_rng(seed).integers(1, latest + 1, matrix.shape)
    filters = np.zeros((*matrix.shape, latest + len(smear)))
    for (row, column), delay in np.ndenumerate(delays):
        if row == column:
            filters[row, column, 0] = 1
        else:
            filters[row, column, delay : delay + len(smear)] = matrix[row, column] * smear
    return filters
