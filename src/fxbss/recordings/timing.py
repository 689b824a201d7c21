"""Recognising a time column, and the sample rate that it implies."""

import re
from dataclasses import replace

import numpy as np

from fxbss.errors import InputError
from fxbss.recordings.names import find_column
from fxbss.recordings.source import BLOCK_SAMPLES, Column, Floats, Request, Source, Track

_TIME = re.compile(
    r"(t|(elapsed[ _]?)?times?|time[ _]?stamps?|secs?|seconds)([ _/(\[]+(?P<unit>[a-zµμ]+)[)\]]?)?",
    re.IGNORECASE,
)
_COUNTER = re.compile(r"n|index|(sample|frame)s?[ _]?(#|no\.?|number|index)?", re.IGNORECASE)
_SECONDS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
# Fewer rising values than this could be a signal's.
_LEAST_RISING = 5


def is_time_name(name: str) -> bool:
    return _TIME.fullmatch(name) is not None


def without_time_column(source: Source, request: Request) -> Source:
    """Drop the time column, if there is one, and pass on its rate."""
    index = _time_column(source, request)
    if index is None:
        return source
    column = source.columns[index]
    if column.fault:
        raise InputError(column.fault)
    rate_hz, finding = _rate(_head(source, [index])[:, 0], column)
    which = repr(column.name) if column.name else f"column {index}" if index else "the first column"
    note = f"{source.path}: took {which} as time, {finding} (--time-column changes this)"
    kept = [other for other in range(len(source.columns)) if other != index]

    def take(indices: list[int]) -> Track:
        track = source.take([kept[chosen] for chosen in indices])
        return replace(track, rate_hz=track.rate_hz or rate_hz)

    return Source(source.path, [source.columns[i] for i in kept], take, [*source.notes, note])


def _time_column(source: Source, request: Request) -> int | None:
    asked = request.selection.time_column
    if asked is not None:
        names = [column.name for column in source.columns]
        return None if asked == "none" else find_column(asked, names, str(source.path))
    if len(source.columns) < 2 or not source.may_hold_time:
        return None
    for index, column in enumerate(source.columns):
        if is_time_name(column.name) or _COUNTER.fullmatch(column.name):
            # "T" may be a temperature, and "sample" a signal.
            values = _head(source, [index])[:, 0]
            if column.fault or (np.diff(values) >= 0).all():
                return index
    first, second = _head(source, [0, 1]).T
    if len(first) < _LEAST_RISING or not _rises(first) or _rises(second):
        return None
    # A ramp of codes is a fair test signal, so it stays if the design has a channel for it.
    is_wanted_ramp = len(source.columns) == request.channels and (first == np.rint(first)).all()
    return None if is_wanted_ramp else 0


def _head(source: Source, indices: list[int]) -> Floats:
    return next(source.take(indices).blocks(BLOCK_SAMPLES))


def _rises(values: Floats) -> bool:
    return bool((values[1:] > values[:-1]).all())


def _rate(times: Floats, column: Column) -> tuple[float | None, str]:
    if len(times) < 2 or not np.isfinite(times).all() or times[-1] <= times[0]:
        return None, "which gives no rate"
    steps = np.diff(times)
    # Rounded times waver by a part of a step; a lost row moves them by a whole one.
    regular = steps[np.abs(steps - np.median(steps)) <= 0.5 * np.median(steps)]
    if len(regular) < 0.9 * len(steps) or not regular.any():
        return None, "whose steps are uneven; the rows were still taken as evenly spaced"
    gaps = ", but not every step is even" if len(regular) < len(steps) else ""
    step = float(regular.mean())
    named = _TIME.fullmatch(column.name)
    unit = (column.unit.strip("()[]") or (named and named["unit"]) or "").lower().replace("μ", "µ")
    if unit not in _SECONDS and step > 0.99:
        return None, f"which has no unit and so gives no rate{gaps}"
    rate_hz = 1 / (step * _SECONDS.get(unit, 1))
    uncertainty = np.ptp(regular) / regular.sum() + 1e-9
    if abs(rate_hz - round(rate_hz)) <= rate_hz * uncertainty:
        rate_hz = float(round(rate_hz))
    return rate_hz, f"in {unit if unit in _SECONDS else 'seconds'}: {rate_hz:g} Hz{gaps}"
