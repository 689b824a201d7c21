"""Streaming a core's output into .wav, .npy or .csv, whole or not at all."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.format import dtype_to_descr, write_array_header_1_0
from numpy.typing import NDArray

from fxbss.errors import InputError
from fxbss.support.files import whole_file

Write = Callable[[NDArray], object]

# WAV counts its bytes, header included, in 32 bits. Longer files are RF64.
_MOST_WAV_BYTES = 2**32 - 2**16


@dataclass(frozen=True)
class _Shape:
    samples: int
    channels: int
    bits: int
    rate_hz: float | None
    floating: bool


@contextmanager
def write_recording(
    path: Path,
    *,
    samples: int,
    channels: int,
    bits: int,
    rate_hz: float | None,
    floating: bool = False,
    inputs: Iterable[Path] = (),
) -> Iterator[Write]:
    """Yield a function to call with each block of `bits`-bit codes, (samples, channels).

    With `floating`, the blocks hold floats in the same units. `path` appears once all `samples`
    are written, and is never one of `inputs`.
    """
    open_format = _FORMATS.get(path.suffix.lower())
    if open_format is None:
        raise InputError(f"cannot write {path}: its name must end in {', '.join(_FORMATS)}")
    shape = _Shape(samples, channels, bits, rate_hz, floating)
    written = 0
    with whole_file(path, inputs=inputs) as draft, open_format(draft, shape) as write_block:

        def write(block: NDArray) -> None:
            nonlocal written
            _check_block(block, shape)
            write_block(np.ascontiguousarray(block, np.float64 if floating else np.int32))
            written += len(block)

        yield write
        if written != samples:
            raise ValueError(f"{written} samples were written to {path}, not {samples}")


def _check_block(block: NDArray, shape: _Shape) -> None:
    if block.shape[1:] != (shape.channels,):
        raise ValueError(f"a block of {shape.channels} channels cannot be shaped {block.shape}")
    limit = 2 ** (shape.bits - 1)
    if not shape.floating and (
        block.dtype.kind not in "iu"
        or block.min(initial=0) < -limit
        or block.max(initial=0) >= limit
    ):
        raise ValueError(f"the block does not hold {shape.bits}-bit codes")


@contextmanager
def _wav(path: Path, shape: _Shape) -> Iterator[Write]:
    import soundfile

    if shape.rate_hz is None:
        raise InputError(
            f"cannot write {path.name}: WAV needs a sample rate and the input states none; "
            "give --rate, or write .npy or .csv"
        )
    if not 1 <= round(shape.rate_hz) < 2**31:
        raise InputError(f"WAV cannot hold a rate of {shape.rate_hz:g} Hz; write .npy or .csv")
    width = 32 if shape.floating else next(size for size in (16, 24, 32) if size >= shape.bits)
    is_long = shape.samples * shape.channels * width // 8 > _MOST_WAV_BYTES
    try:
        with soundfile.SoundFile(
            path,
            "w",
            round(shape.rate_hz),
            shape.channels,
            subtype="FLOAT" if shape.floating else f"PCM_{width}",
            format="RF64" if is_long else "WAV",
        ) as file:
            if shape.floating:
                yield lambda block: file.write(block / 2 ** (shape.bits - 1))
            else:
                # libsndfile keeps the top bits of a 32-bit sample.
                yield lambda block: file.write(block << (32 - shape.bits))
    except soundfile.LibsndfileError as error:
        raise InputError(f"cannot write {path.name}: {error.error_string}") from error


@contextmanager
def _npy(path: Path, shape: _Shape) -> Iterator[Write]:
    header = {
        "descr": dtype_to_descr(np.dtype(np.float64 if shape.floating else np.int32)),
        "fortran_order": False,
        "shape": (int(shape.samples), int(shape.channels)),
    }
    with path.open("wb") as file:
        write_array_header_1_0(file, header)
        yield lambda block: file.write(block.tobytes())


@contextmanager
def _csv(path: Path, shape: _Shape) -> Iterator[Write]:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        yield lambda block: rows.writerows(block.tolist())


_FORMATS = {".wav": _wav, ".npy": _npy, ".csv": _csv}
