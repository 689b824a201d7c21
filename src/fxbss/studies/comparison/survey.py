"""One look through the whole input, before any model runs."""

from dataclasses import dataclass

import numpy as np

from fxbss.spec.formats import Format
from fxbss.studies.comparison.material import Material

_CHUNKS = 200
_LARGEST_CHUNK = 1 << 14
# A chunk this far (50 dB) under the loud ones is silence.
_SILENT_POWER = 1e-5
# One sample at full scale is a normalised file; flat tops that come again are clipping.
_LEAST_CLIPPED = 4


@dataclass(frozen=True)
class Survey:
    peak_dbfs: float | None
    clipped: int
    """Values on a channel's highest or lowest code, if it is full scale or a flat top."""
    at_full_scale: bool
    signal_end: int
    """Where the last stretch of signal ends."""


def survey(material: Material, form: Format) -> Survey:
    size = min(max(material.samples // _CHUNKS, 64), _LARGEST_CHUNK)
    powers, extremes, counts, near_counts = [], [], [], []
    for codes in material.inputs(size):
        sides = np.vstack([codes.T, -codes.T.astype(np.int64)])
        top = sides.max(axis=1, keepdims=True)
        powers.append(codes.var(axis=0).sum())
        extremes.append(top[:, 0])
        counts.append((sides == top).sum(axis=1))
        near_counts.append((sides >= 0.9 * top).sum(axis=1))

    tops = np.max(extremes, axis=0)
    reaches_top = np.array(extremes) == tops
    on_top, near_top = ((reaches_top * each).sum(axis=0) for each in (counts, near_counts))
    swings = np.tile(tops.reshape(2, -1).sum(axis=0), 2)
    is_full = tops >= form.highest
    # Data symbols dwell at their peaks far more of the time, a loop less, and a staircase once.
    share = on_top / material.samples
    recurs = (share > 1 / 2000) & (share < 1 / 16) & (reaches_top.mean(axis=0) > 0.1)
    is_flat = recurs & (on_top > near_top / 3) & (swings > 1024)
    clips = (is_full & (on_top >= _LEAST_CLIPPED)) | (is_flat & (on_top >= 8 * _LEAST_CLIPPED))
    active = np.flatnonzero(np.array(powers) >= _SILENT_POWER * np.quantile(powers, 0.95))
    if not np.quantile(powers, 0.95) and any(powers):
        active = np.flatnonzero(powers)
    return Survey(
        peak_dbfs=float(20 * np.log10(tops.max() / -form.lowest)) if tops.max() > 0 else None,
        clipped=int(on_top[clips].sum()),
        at_full_scale=bool((clips & is_full).any()),
        signal_end=min(int(active[-1] + 1) * size, material.samples),
    )
