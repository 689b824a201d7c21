"""What a study plays to a design: a mixture and, if they are known, its sources."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fxbss.errors import InputError
from fxbss.recordings.gather import gather, same_rate
from fxbss.recordings.reader import Recording
from fxbss.recordings.scaling import check_finite
from fxbss.recordings.selection import Selection
from fxbss.recordings.source import BLOCK_SAMPLES

Blocks = Callable[[int], Iterator[NDArray[Any]]]

# A mixture may outlast its sources by this share of its length: the tail of a convolution.
_LONGEST_TAIL = 0.1
MOST_REFERENCES = 64


@dataclass(frozen=True, kw_only=True)
class Material:
    """`inputs` and `references` each yield blocks of a given size, as often as they are called."""

    title: str
    samples: int
    inputs: Blocks
    references: Blocks | None = None
    rate_hz: float | None = None
    is_audio: bool = False
    names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def from_arrays(
        cls,
        codes: ArrayLike,
        references: ArrayLike | None = None,
        *,
        rate_hz: float | None = None,
        is_audio: bool = False,
        title: str = "an array",
    ) -> Self:
        """Integer codes shaped (samples, channels), and sources of that length in any units."""
        inputs = np.asarray(codes)
        if inputs.ndim != 2 or not inputs.size:
            raise InputError(f"the input must be shaped (samples, channels), not {inputs.shape}")
        sources = None if references is None else np.asarray(references, dtype=np.float64)
        if sources is not None:
            if sources.ndim != 2 or len(sources) != len(inputs):
                raise InputError(
                    f"the references must be shaped ({len(inputs)}, sources), not {sources.shape}"
                )
            _check_count(sources.shape[1])
        return cls(
            title=title,
            samples=len(inputs),
            inputs=_blocks_of(inputs),
            references=None if sources is None else _blocks_of(sources),
            rate_hz=rate_hz,
            is_audio=is_audio,
        )

    @classmethod
    def from_recording(
        cls, recording: Recording, references: Sequence[str | Path] = (), *, title: str = "a file"
    ) -> Self:
        """`references` is one file with a channel for each source, or one file for each."""
        sources, notes = None, list(recording.notes)
        if references:
            sources = _open_references([Path(path) for path in references], recording, notes)
        return cls(
            title=title,
            samples=recording.samples,
            inputs=recording.blocks,
            references=sources,
            rate_hz=recording.rate_hz,
            is_audio=recording.is_audio,
            names=recording.names,
            notes=tuple(notes),
        )

    def read(self, span: range) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """The inputs and the references over one span of samples."""
        sources = None if self.references is None else cut(self.references, [span])[0]
        return cut(self.inputs, [span])[0], sources

    def head(self, samples: int) -> Self:
        """At most this many samples from the start, held in memory."""
        codes, sources = self.read(range(min(samples, self.samples)))
        references = None if sources is None else _blocks_of(sources)
        return replace(self, samples=len(codes), inputs=_blocks_of(codes), references=references)

    def duration(self, samples: int) -> str:
        return f"{samples / self.rate_hz:.4g} s" if self.rate_hz else f"{samples:,} samples"


class Cutter:
    """Keeps some spans of a signal that passes by in blocks."""

    def __init__(self, spans: Sequence[range]) -> None:
        self._spans = spans
        self._parts: list[list[NDArray[Any]]] = [[] for _ in spans]
        self.position = 0

    def take(self, block: NDArray[Any]) -> None:
        for span, parts in zip(self._spans, self._parts, strict=True):
            first, end = max(span.start - self.position, 0), span.stop - self.position
            if first < len(block) and end > 0:
                parts.append(block[first:end].copy())
        self.position += len(block)

    def pieces(self) -> list[NDArray[Any]]:
        return [np.concatenate(parts) for parts in self._parts]


def cut(blocks: Blocks, spans: Sequence[range]) -> list[NDArray[Any]]:
    cutter, end = Cutter(spans), max(span.stop for span in spans)
    for block in blocks(BLOCK_SAMPLES):
        cutter.take(block)
        if cutter.position >= end:
            break
    return cutter.pieces()


def _blocks_of(values: NDArray[Any]) -> Blocks:
    return lambda size: (values[start : start + size] for start in range(0, len(values), size))


def _check_count(sources: int) -> None:
    if not 2 <= sources <= MOST_REFERENCES:
        raise InputError(
            f"interference is measured against the other sources, so give 2 to {MOST_REFERENCES} "
            f"reference sources, not {sources}; or give none, for a blind measure"
        )


def _open_references(paths: list[Path], recording: Recording, notes: list[str]) -> Blocks:
    files = [gather([path], Selection(), channels=None, input_bits=None) for path in paths]
    kept = slice(None) if len(files) == 1 else slice(1)
    _check_count(sum(len(file.names[kept]) for file in files))
    for path, file in zip(paths, files, strict=True):
        if file.rate_hz and recording.rate_hz and not same_rate(file.rate_hz, recording.rate_hz):
            raise InputError(
                f"the reference {path} is sampled at {file.rate_hz:g} Hz and the input at "
                f"{recording.rate_hz:g} Hz; resample it"
            )
        lengths = f"{file.samples} samples and the input has {recording.samples}"
        if file.samples < (1 - _LONGEST_TAIL) * recording.samples:
            raise InputError(f"the reference {path} has {lengths}; cut them to one length")
        if file.samples != recording.samples:
            notes.append(f"{path.name} has {lengths}; took them to start together")
        if len(file.names[kept]) < len(file.names):
            notes.append(f"took the first channel of {path.name} as one reference source")

    def blocks(size: int) -> Iterator[NDArray[Any]]:
        streams = [file.blocks(size) for file in files]
        for start in range(0, recording.samples, size):
            length, parts = min(size, recording.samples - start), []
            for path, file, stream in zip(paths, files, streams, strict=True):
                part = next(stream, np.empty((0, len(file.names))))[:length, kept]
                check_finite(part, path, start)
                parts.append(np.pad(part, ((0, length - len(part)), (0, 0))))
            yield np.hstack(parts)

    return blocks
