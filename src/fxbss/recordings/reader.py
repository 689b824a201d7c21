"""The one way into a recording, whatever its format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fxbss.errors import InputError
from fxbss.recordings.gather import Gathered, gather, same_rate
from fxbss.recordings.scaling import check_finite, full_scales
from fxbss.recordings.selection import Selection
from fxbss.recordings.source import BLOCK_SAMPLES, Floats

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


class Recording:
    """Checked input for one design, as converter codes. It can be read any number of times."""

    def __init__(
        self,
        gathered: Gathered,
        *,
        input_bits: int,
        full_scale: float | None,
        rate_hz: float | None,
    ) -> None:
        notes = list(gathered.notes)
        scales = full_scales(gathered.tracks, bits=input_bits, asked=full_scale, notes=notes)
        self._gathered = gathered
        self.samples = gathered.samples
        self.names = gathered.names
        self.channels = len(gathered.names)
        self.input_bits = input_bits
        self.rate_hz = rate_hz
        self.is_audio = all(track.is_audio for track in gathered.tracks)
        self.full_scales = tuple(scales[track] for track in gathered.track_of_channel)
        """For each channel, the value in its file that became the converter's full scale."""
        self.notes = tuple(notes)
        """What was assumed, in sentences for the user."""

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[NDArray[np.int32]]:
        """Codes shaped (samples, channels), `size` samples at a time."""
        limit = 2 ** (self.input_bits - 1)
        gains = limit / np.array(self.full_scales)
        for block in self._gathered.blocks(size):
            codes = np.rint(np.multiply(block, gains, order="C"))
            # No value is beyond full scale, but +1.0 is one code more than two's complement has.
            yield np.minimum(codes, limit - 1, out=codes).astype(np.int32)

    def read(self) -> NDArray[np.int32]:
        return np.concatenate(list(self.blocks()))


@dataclass(frozen=True)
class Signals:
    """Values in their file's own units, shaped (samples, channels)."""

    values: Floats
    rate_hz: float | None
    names: tuple[str, ...]
    is_audio: bool
    notes: tuple[str, ...]


def open_recording(
    paths: Paths,
    *,
    channels: int,
    input_bits: int,
    rate_hz: float | None = None,
    selection: Selection | None = None,
) -> Recording:
    """Open one file, or one for each channel, as the input of a design with these properties."""
    selection = selection or Selection()
    gathered = gather(_as_list(paths), selection, channels=channels, input_bits=input_bits)
    if rate_hz and gathered.rate_hz and not same_rate(rate_hz, gathered.rate_hz):
        raise InputError(
            f"{gathered.tracks[0].path} is sampled at {gathered.rate_hz:g} Hz but the design is "
            f"for {rate_hz:g} Hz; resample it, change sample_rate_hz, or overrule the file with "
            f"--rate {rate_hz:g}"
        )
    return Recording(
        gathered,
        input_bits=input_bits,
        full_scale=selection.full_scale,
        rate_hz=gathered.rate_hz or rate_hz,
    )


def read_signals(paths: Paths, *, selection: Selection | None = None) -> Signals:
    """Read any number of channels whole, unscaled and unquantised: reference sources, say."""
    gathered = gather(_as_list(paths), selection or Selection(), channels=None, input_bits=None)
    values = np.concatenate(list(gathered.blocks(BLOCK_SAMPLES)))
    for index, track in enumerate(gathered.tracks):
        check_finite(values[:, np.equal(gathered.track_of_channel, index)], track.path)
    is_audio = all(track.is_audio for track in gathered.tracks)
    return Signals(values, gathered.rate_hz, gathered.names, is_audio, tuple(gathered.notes))


def _as_list(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(path) for path in paths]
