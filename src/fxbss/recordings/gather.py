"""Joining the chosen channels of one or more files into one signal."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fxbss.errors import InputError
from fxbss.recordings.formats import open_source
from fxbss.recordings.names import find_columns, listed
from fxbss.recordings.selection import Selection
from fxbss.recordings.source import Floats, Request, Source, Track
from fxbss.recordings.timing import without_time_column

# Wide enough for a rate worked out from rounded times.
_RATE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Gathered:
    tracks: list[Track]
    track_of_channel: list[int]
    names: tuple[str, ...]
    rate_hz: float | None
    notes: list[str]

    @property
    def samples(self) -> int:
        return self.tracks[0].samples

    def blocks(self, size: int) -> Iterator[Floats]:
        if len(self.tracks) == 1:
            yield from self.tracks[0].blocks(size)
            return
        # The tracks hold the channels file by file; this restores the order that was asked for.
        order = np.argsort(np.argsort(self.track_of_channel, kind="stable"))
        for parts in zip(*(track.blocks(size) for track in self.tracks), strict=True):
            yield np.hstack(parts).take(order, axis=1)


def gather(
    paths: Sequence[Path], selection: Selection, *, channels: int | None, input_bits: int | None
) -> Gathered:
    if not paths:
        raise InputError("no recording was given")
    request = Request(selection, channels if len(paths) == 1 else 1, input_bits)
    sources = [without_time_column(open_source(path, request), request) for path in paths]
    notes = [note for source in sources for note in source.notes]
    places = [
        (file, index) for file, source in enumerate(sources) for index in range(len(source.columns))
    ]
    names = [_name(sources[file], index, is_only_file=len(paths) == 1) for file, index in places]
    columns = [sources[file].columns[index] for file, index in places]
    where = str(paths[0]) if len(paths) == 1 else f"the input of {len(paths)} files"

    if selection.channels:
        chosen = find_columns(selection.channels, names, where)
    else:
        chosen = [index for index, column in enumerate(columns) if column.is_signal]
        notes += [f"left out the {col.name} channel" for col in columns if not col.is_signal]
    if faults := [columns[index].fault for index in chosen if columns[index].fault]:
        raise InputError(faults[0])
    if not chosen:
        raise InputError(f"{where} holds no signals")
    if channels not in (None, len(chosen)):
        raise InputError(_count_mismatch(len(chosen), channels, where, names, selection, notes))

    picks = [places[index] for index in chosen]
    files = sorted({file for file, _ in picks})
    tracks = [sources[file].take([i for owner, i in picks if owner == file]) for file in files]
    notes += [note for track in tracks for note in track.notes]
    _check_lengths(tracks)
    return Gathered(
        tracks,
        track_of_channel=[files.index(file) for file, _ in picks],
        names=tuple(names[index] or f"channel {index}" for index in chosen),
        rate_hz=_common_rate(tracks, selection, notes),
        notes=notes,
    )


def same_rate(first_hz: float, second_hz: float) -> bool:
    return math.isclose(first_hz, second_hz, rel_tol=_RATE_TOLERANCE)


def _name(source: Source, index: int, *, is_only_file: bool) -> str:
    is_named_by_file = not is_only_file and len(source.columns) == 1
    return source.path.stem if is_named_by_file else source.columns[index].name


def _count_mismatch(
    found: int,
    wanted: int | None,
    where: str,
    names: list[str],
    selection: Selection,
    notes: list[str],
) -> str:
    count = f"{found} channel{'s' * (found != 1)}"
    if selection.channels:
        return f"--channels chooses {count} but the design has {wanted}"
    if wanted is not None and found > wanted:
        cure = f"choose {wanted} with --channels, from {listed(names)}"
    else:
        cure = "give one file for each channel"
    message = f"{where} has {count} but the design has {wanted}; {cure}, or change the design"
    return "\n  ".join([message, *notes])


def _check_lengths(tracks: list[Track]) -> None:
    first = tracks[0]
    for track in tracks:
        if track.samples == 0:
            raise InputError(f"{track.path} holds no samples")
        if track.samples != first.samples:
            raise InputError(
                f"{first.path} has {first.samples} samples and {track.path} has {track.samples}; "
                "cut them to one length"
            )


def _common_rate(tracks: list[Track], selection: Selection, notes: list[str]) -> float | None:
    stated = [(track.path, track.rate_hz) for track in tracks if track.rate_hz]
    if not stated:
        return selection.rate_hz
    first, rate_hz = stated[0]
    for path, other_hz in stated:
        if not same_rate(rate_hz, other_hz):
            raise InputError(
                f"{first} is sampled at {rate_hz:g} Hz and {path} at {other_hz:g} Hz; "
                "resample them to one rate"
            )
    if selection.rate_hz and not same_rate(rate_hz, selection.rate_hz):
        notes.append(f"took the rate as {selection.rate_hz:g} Hz, not {rate_hz:g}; no resampling")
    return selection.rate_hz or rate_hz
