"""The two speakers of Park's §5.2: the user's files, or a synthetic stand-in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from fxbss.errors import InputError
from fxbss.golden.signals import Floats, speech_like

RATE_HZ = 16_000
SECONDS = 10


@dataclass(frozen=True)
class Speech:
    """`sources` are shaped (samples, 2), at RATE_HZ, each of unit variance."""

    sources: Floats
    label: str


def load_speech(paths: Sequence[Path], seconds: int = SECONDS) -> Speech:
    if not paths:
        return Speech(speech_like(seconds * RATE_HZ, 2), "synthetic speech-like sources")
    voices = [_read(path, seconds) for path in paths]
    samples = min(map(len, voices))
    for path, voice in zip(paths, voices, strict=True):
        if not (np.isfinite(voice).all() and np.ptp(voice[:samples])):
            raise InputError(f"{path}: its first {samples / RATE_HZ:g} s are silent or not numbers")
    sources = np.column_stack([voice[:samples] for voice in voices])
    sources = (sources - sources.mean(axis=0)) / sources.std(axis=0)
    if abs(np.mean(sources[:, 0] * sources[:, 1])) > 0.9:
        raise InputError("--speech needs two different speakers, and these files sound the same")
    return Speech(sources, " and ".join(path.name for path in paths))


def _read(path: Path, seconds: int) -> Floats:
    try:
        with soundfile.SoundFile(path) as audio:
            rate_hz, channels = audio.samplerate, audio.channels
            voice = audio.read(seconds * rate_hz)
    except (soundfile.SoundFileError, TypeError) as error:
        raise InputError(f"{path}: not a sound file such as WAV or FLAC ({error})") from None
    if channels != 1:
        raise InputError(f"{path} has {channels} channels; --speech takes one speaker in each file")
    if len(voice) < rate_hz:
        raise InputError(f"{path} is shorter than a second; the paper used {SECONDS} s")
    return resample_poly(voice, RATE_HZ, rate_hz)
