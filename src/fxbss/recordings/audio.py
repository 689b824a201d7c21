"""WAV, FLAC and the other formats of libsndfile, streamed."""

import re
from collections.abc import Iterator
from pathlib import Path

import soundfile

from fxbss.recordings.source import Column, Floats, Request, Source, Track, Units, reading


def open_source(path: Path, request: Request) -> Source:
    with reading(path, "audio"):
        info = soundfile.info(path)
    is_pcm = info.subtype.startswith("PCM")

    def take(indices: list[int]) -> Track:
        def blocks(size: int) -> Iterator[Floats]:
            with reading(path, "audio"), soundfile.SoundFile(path) as file:
                for start in range(0, info.frames, size):
                    block = file.read(size, always_2d=True)
                    if len(block) < min(size, info.frames - start):
                        raise EOFError(f"it ends at sample {start + len(block)} of {info.frames}")
                    yield block.take(indices, axis=1)

        units = Units.PCM if is_pcm else Units.FLOAT_AUDIO
        return Track(path, info.frames, units, blocks, rate_hz=float(info.samplerate))

    notes = []
    # libsndfile reads what is left of a cut file, and says so only in its log.
    if re.search(r"^data *: \d+ \(should be", info.extra_info, re.MULTILINE):
        notes.append(f"{path} is not as long as its header says; read {info.frames} samples")
    return Source(path, [Column()] * info.channels, take, notes, may_hold_time=False)
