"""What each file format hands to the reader: columns to choose from, then their samples."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fxbss.errors import InputError
from fxbss.recordings.selection import Selection

Floats = NDArray[np.float64]

BLOCK_SAMPLES = 1 << 16


class Units(Enum):
    PCM = auto()  # fractions of full scale that cannot exceed it
    FLOAT_AUDIO = auto()  # fractions of full scale that can
    PHYSICAL = auto()
    UNSTATED = auto()  # bare numbers, whose values must tell


@dataclass(frozen=True)
class Request:
    """The user's options, and what the design expects of this file when there is a design."""

    selection: Selection
    channels: int | None = None
    input_bits: int | None = None


@dataclass(frozen=True)
class Column:
    name: str = ""
    unit: str = ""
    fault: str = ""  # the error to raise if this column is used
    is_signal: bool = True  # other columns are used only when asked for


@dataclass(frozen=True)
class Track:
    """The chosen columns of one file."""

    path: Path
    samples: int
    units: Units
    blocks: Callable[[int], Iterator[Floats]]
    rate_hz: float | None = None
    unit_name: str = ""
    notes: Sequence[str] = ()

    @property
    def is_audio(self) -> bool:
        return self.units in (Units.PCM, Units.FLOAT_AUDIO)


@dataclass(frozen=True)
class Source:
    path: Path
    columns: Sequence[Column]
    take: Callable[[list[int]], Track]
    notes: Sequence[str] = ()
    may_hold_time: bool = True


def blocks_of(values: NDArray) -> Callable[[int], Iterator[Floats]]:
    return lambda size: (
        values[start : start + size].astype(np.float64) for start in range(0, len(values), size)
    )


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Guard a library's parser, which can answer a damaged file with any exception at all."""
    try:
        yield
    except Exception as error:
        raise InputError(f"cannot read {path} as {form}: {error}") from error
