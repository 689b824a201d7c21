"""Files of named arrays: MAT and .npz."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fxbss.errors import InputError
from fxbss.recordings.layout import as_matrix, is_channels_first
from fxbss.recordings.source import Column, Request, Source, Track, Units, blocks_of, reading
from fxbss.recordings.timing import is_time_name

_RATE_NAMES = {"fs", "sr", "srate", "rate", "ratehz", "samplerate", "samplingrate", "sfreq"}


def open_source(path: Path, request: Request) -> Source:
    arrays = dict(_numeric(_load_npz(path) if path.suffix.lower() == ".npz" else _load_mat(path)))
    names = _choose(arrays, path, request.selection.variables)
    notes: list[str] = []
    if len(names) == 1:
        matrix = as_matrix(arrays[names[0]], path)
        matrix = matrix.T if is_channels_first(matrix.shape, path, request, notes) else matrix
        columns = [Column()] * matrix.shape[1]
    else:
        vectors = [as_matrix(arrays[name].squeeze(), path) for name in names]
        if any(vector.shape != (len(vectors[0]), 1) for vector in vectors):
            raise InputError(
                f"{path}: several variables must be vectors of one length, "
                f"unlike {_listed(arrays, names)}"
            )
        matrix, columns = np.hstack(vectors), [Column(name) for name in names]
    rate_hz = _stated_rate(arrays, path, notes)

    def take(indices: list[int]) -> Track:
        return Track(path, len(matrix), Units.UNSTATED, blocks_of(matrix[:, indices]), rate_hz)

    return Source(path, columns, take, notes)


def _load_npz(path: Path) -> Mapping[str, Any]:
    with reading(path, "a NumPy archive"), path.open("rb") as file:
        return dict(np.lib.npyio.NpzFile(file))


def _load_mat(path: Path) -> Mapping[str, Any]:
    from scipy.io import loadmat

    with reading(path, "a MAT file"), path.open("rb") as file:
        try:
            return loadmat(file, simplify_cells=True)
        except NotImplementedError:
            raise ValueError("it is version 7.3; save it again with save(..., '-v7')") from None


def _numeric(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray]]:
    """The arrays of numbers, with a structure's fields named as in `EEG.data`."""
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _numeric(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray | int | float | complex):
            array = np.asarray(value)
            if array.dtype.kind in "iufc" and not name.startswith("__"):
                yield prefix + name, array


def _choose(arrays: dict[str, NDArray], path: Path, wanted: tuple[str, ...]) -> list[str]:
    candidates = [name for name, array in arrays.items() if array.size > 1]
    if not candidates:
        raise InputError(f"{path} holds no array of samples")
    for name in wanted:
        if name not in candidates:
            raise InputError(f"{path} has no array {name!r}; it has {_listed(arrays, candidates)}")
    if wanted:
        return list(wanted)
    signals = [name for name in candidates if not is_time_name(name)] or candidates
    if len(signals) > 1:
        raise InputError(
            f"{path} holds several arrays: {_listed(arrays, signals)}; choose with --variable"
        )
    return signals


def _stated_rate(arrays: dict[str, NDArray], path: Path, notes: list[str]) -> float | None:
    for name, array in arrays.items():
        is_rate = name.rpartition(".")[2].replace("_", "").lower() in _RATE_NAMES
        if is_rate and array.size == 1 and 0 < (rate_hz := float(array.real.item())) < np.inf:
            notes.append(f"{path}: the variable {name} gives a rate of {rate_hz:g} Hz")
            return rate_hz
    return None


def _listed(arrays: dict[str, NDArray], names: list[str]) -> str:
    return ", ".join(f"{name} ({'×'.join(map(str, arrays[name].shape))})" for name in names)
