"""NumPy's .npy, streamed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from fxbss.recordings.layout import as_matrix, is_channels_first
from fxbss.recordings.source import Column, Floats, Request, Source, Track, Units, reading


def open_source(path: Path, request: Request) -> Source:
    notes: list[str] = []
    shape = _mapped(path).shape
    transposed = is_channels_first(shape, path, request, notes)
    samples, channels = shape[::-1] if transposed else shape

    def take(indices: list[int]) -> Track:
        def blocks(size: int) -> Iterator[Floats]:
            for start in range(0, samples, size):
                # A new map for each block: one map would keep every page it had read resident.
                matrix = _mapped(path).T if transposed else _mapped(path)
                yield np.array(matrix[start : start + size, indices], np.float64, order="C")

        return Track(path, samples, Units.UNSTATED, blocks)

    return Source(path, [Column()] * channels, take, notes)


def _mapped(path: Path) -> NDArray:
    with reading(path, "a NumPy array"):
        array = open_memmap(path, mode="r")
    return as_matrix(array, path)
