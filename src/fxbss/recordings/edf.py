"""EDF and BDF, the formats of EEG and ECG recorders."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import edfio
import numpy as np

from fxbss.errors import InputError
from fxbss.recordings.source import Column, Request, Source, Track, Units, blocks_of, reading

Signals = Sequence[edfio.EdfSignal | edfio.BdfSignal]

_MICROVOLTS = {"V": 1e6, "mV": 1e3, "uV": 1.0, "µV": 1.0, "nV": 1e-3}


def open_source(path: Path, request: Request) -> Source:
    read = edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf
    with reading(path, path.suffix[1:].upper()), warnings.catch_warnings(record=True) as repairs:
        warnings.simplefilter("always")
        file = read(path, header_encoding="latin-1")
        signals: Signals = file.signals
        columns = [
            Column(signal.label, is_signal=signal.label.lower() != "status") for signal in signals
        ]
        # The library mends its copy of the header; the file is not touched.
        notes = [f"{path}: {fix.message}".removesuffix(" Updating header.") for fix in repairs]
        if file.reserved.endswith("+D") and not file.is_continuous:
            notes.append(f"{path} has gaps in time; its parts were joined end to end")

    def take(indices: list[int]) -> Track:
        return _track(path, [signals[index] for index in indices], request)

    return Source(path, columns, take, notes, may_hold_time=False)


def _track(path: Path, signals: Signals, request: Request) -> Track:
    by_rate = {signal.sampling_frequency: signal.label for signal in reversed(signals)}
    if len(by_rate) > 1:
        examples = ", ".join(f"{label} at {rate:g} Hz" for rate, label in by_rate.items())
        raise InputError(f"{path} mixes rates ({examples}); choose one rate's with --channels")
    with reading(path, path.suffix[1:].upper()):
        track = partial(Track, path, len(signals[0].digital), rate_hz=next(iter(by_rate)))
        if request.selection.full_scale is None and _share_converter(signals, request.input_bits):
            first = signals[0]
            step = (first.physical_max - first.physical_min) / (
                first.digital_max - first.digital_min
            )
            note = f"{path}: used its own codes, each {step:.6g} {first.physical_dimension}"
            codes = np.column_stack([signal.digital for signal in signals])
            return track(Units.UNSTATED, blocks_of(codes), notes=[note.strip()])
        values = np.column_stack(
            [signal.data * _MICROVOLTS.get(signal.physical_dimension, 1) for signal in signals]
        )
    dimensions = (signal.physical_dimension for signal in signals)
    units = dict.fromkeys("µV" if unit in _MICROVOLTS else unit for unit in dimensions)
    return track(Units.PHYSICAL, blocks_of(values), unit_name=" or ".join(filter(None, units)))


def _share_converter(signals: Signals, bits: int | None) -> bool:
    """Whether the stored codes are those of one `bits`-bit converter, and so need no scale."""
    calibrations = {
        (signal.digital_range, signal.physical_range, signal.physical_dimension)
        for signal in signals
    }
    first = signals[0]
    return (
        bits is not None
        and len(calibrations) == 1
        and first.physical_max > first.physical_min
        and first.digital_max == 2 ** (bits - 1) - 1
        and first.digital_min in (-first.digital_max, -first.digital_max - 1)
    )
