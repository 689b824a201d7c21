"""Which axis of a bare array is time."""

from pathlib import Path

from numpy.typing import NDArray

from fxbss.errors import InputError
from fxbss.recordings.source import Request


def as_matrix(array: NDArray, path: Path) -> NDArray:
    if array.dtype.kind == "c":
        raise InputError(f"{path} holds complex numbers; save I and Q as separate channels")
    if array.dtype.kind not in "iuf":
        raise InputError(f"{path} holds values of type {array.dtype}, not plain numbers")
    if array.size == 0:
        raise InputError(f"{path} holds no samples")
    matrix = array.squeeze() if array.ndim > 2 else array
    if matrix.ndim > 2:
        raise InputError(f"{path} is shaped {array.shape}; save it as (samples, channels)")
    return matrix if matrix.ndim == 2 else matrix.reshape(-1, 1)


def is_channels_first(
    shape: tuple[int, ...], path: Path, request: Request, notes: list[str]
) -> bool:
    """The axis that matches the design holds the channels; failing that, the shorter one."""
    if request.selection.layout:
        return request.selection.layout == "channels-first"
    rows, columns = shape
    if rows == columns > 1:
        notes.append(f"{path} is square: took each row as a sample (--layout changes this)")
    if rows >= columns or (columns == request.channels and not request.selection.channels):
        return False
    notes.append(f"{path} is {rows}×{columns}: took each row as a channel (--layout changes this)")
    return True
