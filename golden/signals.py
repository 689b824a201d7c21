"""Seeded test sources and the systems that mix them.

Signals are shaped (samples, channels), and sources have zero mean and unit variance. A system
is a matrix (outputs, sources) or a bank of FIR filters (outputs, sources, taps).
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, signal

from fxbss.errors import InputError

Floats = NDArray[np.float64]
Seed = int | np.random.Generator

# Steps of this size modulo 1 never repeat and spread evenly, however many are taken.
_GOLDEN_STEP = (5**0.5 - 1) / 2
_MATRIX_DRAWS = 100_000


def laplace(samples: int, channels: int, *, seed: Seed = 0) -> Floats:
    return np.random.default_rng(seed).laplace(scale=0.5**0.5, size=(samples, channels))


def uniform(samples: int, channels: int, *, seed: Seed = 0) -> Floats:
    return np.random.default_rng(seed).uniform(-(3**0.5), 3**0.5, size=(samples, channels))


def binary(samples: int, channels: int, *, seed: Seed = 0) -> Floats:
    return np.random.default_rng(seed).choice([-1.0, 1.0], size=(samples, channels))


def tones(
    samples: int, channels: int, *, seed: Seed = 0, frequencies: Sequence[float] | None = None
) -> Floats:
    """Sines of random phase. Frequencies are in radians a sample; the first default is 0.31."""
    if frequencies is None:
        # Square roots of primes: no tone is a harmonic of another, or a sum of others.
        primes = [n for n in range(2, 20 * channels) if all(n % d for d in range(2, n))]
        frequencies = [0.31 * (prime / 2) ** 0.5 for prime in primes[:channels]]
    if len(frequencies) != channels:
        raise InputError(f"{channels} tones need {channels} frequencies, not {len(frequencies)}")
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, channels)
    return 2**0.5 * np.sin(np.outer(np.arange(samples), frequencies) + phases)


def speech_like(samples: int, channels: int, *, seed: Seed = 0, rate_hz: float = 16_000) -> Floats:
    """Low-pass, bursty, super-Gaussian babble; each channel has its own pitch and vocal tract."""
    speakers = np.random.default_rng(seed).spawn(channels)
    voices = np.column_stack(
        [
            _voice(samples, rate_hz, height=index * _GOLDEN_STEP % 1, random=random)
            for index, random in enumerate(speakers)
        ]
    )
    voices -= voices.mean(axis=0)
    return voices / np.maximum(voices.std(axis=0), np.finfo(np.float64).tiny)


def _voice(samples: int, rate_hz: float, *, height: float, random: np.random.Generator) -> Floats:
    """Syllables with gaps, and now and then a pause, over faint room noise."""
    voice = 0.003 * random.standard_normal(samples)
    start = int(random.uniform(0, 0.05) * rate_hz)
    while start < samples:
        syllable = random.lognormal(sigma=0.4) * _syllable(rate_hz, height, random)
        voice[start : start + len(syllable)] += syllable[: samples - start]
        gap_seconds = (
            random.uniform(0.2, 0.5) if random.random() < 0.15 else random.uniform(0, 0.06)
        )
        start += len(syllable) + int(gap_seconds * rate_hz)
    return voice


def _syllable(rate_hz: float, height: float, random: np.random.Generator) -> Floats:
    """Gliding pitch pulses and breath through three formants; `height` runs from bass to treble."""
    length = max(int(random.uniform(0.1, 0.3) * rate_hz), 8)
    first, last = random.uniform(0.85, 1.15, 2)
    pitch_hz = (95 + 150 * height) * np.linspace(first, last, length)
    pulses = np.diff(np.floor(np.cumsum(pitch_hz) / rate_hz), prepend=0)
    sound = pulses - pulses.mean() + 0.04 * random.standard_normal(length)
    formants_hz = (1 + 0.2 * height) * random.uniform([300, 900, 2300], [750, 2000, 3000])
    radius = np.exp(-np.pi * 150 / rate_hz)
    voiced = np.zeros(length)
    for formant_hz, gain in zip(formants_hz, (1.0, 0.6, 0.3), strict=True):
        cosine = np.cos(2 * np.pi * formant_hz / rate_hz)
        voiced += signal.lfilter([gain], [1, -2 * radius * cosine, radius**2], sound)
    return voiced / voiced.std() * signal.windows.tukey(length, 0.7)


def mix(sources: ArrayLike, system: ArrayLike) -> Floats:
    """Pass sources through a matrix, or through FIR filters that start from rest."""
    signals = np.asarray(sources, dtype=np.float64)
    gains = np.asarray(system, dtype=np.float64)
    if signals.ndim != 2 or gains.ndim not in (2, 3) or gains.shape[1] != signals.shape[1]:
        raise InputError(f"a system shaped {gains.shape} cannot mix sources shaped {signals.shape}")
    if gains.ndim == 2:
        return signals @ gains.T
    return np.column_stack(
        [signal.oaconvolve(signals, row.T, axes=0)[: len(signals)].sum(axis=1) for row in gains]
    )


def park_19() -> Floats:
    """Park's 2×2 system (19), which the paper unmixes with 40 taps."""
    return _sparse_filters(
        [{0: 0.9, 1: 0.5, 2: 0.3}, {5: -0.7, 6: -0.3, 7: -0.2}],
        [{5: 0.5, 6: 0.3, 7: 0.2}, {0: 0.8, 1: -0.1}],
    )


def park_20() -> Floats:
    """Park's 2×2 system (20), which the paper unmixes with 100 taps."""
    return _sparse_filters(
        [{0: 1.0, 25: -0.4, 45: 0.2}, {20: 0.4, 28: -0.2, 36: 0.1}],
        [{10: 0.5, 22: 0.3, 34: 0.1}, {0: 1.0, 20: -0.3, 38: 0.2}],
    )


def _sparse_filters(*rows: list[dict[int, float]]) -> Floats:
    taps = 1 + max(max(gains) for row in rows for gains in row)
    return np.array(
        [[[gains.get(delay, 0.0) for delay in range(taps)] for gains in row] for row in rows]
    )


def yuan_a0() -> Floats:
    """Yuan's mixing matrix (24)."""
    return np.array([[1.0, 0.5], [-0.3, 0.8]])


def well_conditioned_matrix(channels: int) -> Floats:
    """Sensors in a row: a unit diagonal, and crosstalk that halves with each step from it.

    It is stronger in one direction, so the matrix is not symmetric. The condition number is
    3 for two channels and under 9 for any number.
    """
    falloff = 0.5 ** np.arange(channels - 1)
    return linalg.toeplitz(np.r_[1, 0.4 * falloff], np.r_[1, 0.6 * falloff])


def random_matrix(channels: int, *, seed: Seed = 0, max_condition: float = 10.0) -> Floats:
    """Entries uniform in ±1, drawn again until the condition number is under `max_condition`."""
    random = np.random.default_rng(seed)
    for _ in range(_MATRIX_DRAWS):
        matrix = random.uniform(-1, 1, (channels, channels))
        if np.linalg.cond(matrix) < max_condition:
            return matrix
    raise InputError(
        f"random {channels}×{channels} matrices almost never have a condition number under "
        f"{max_condition:g}; raise max_condition"
    )


def scale_to_peak(signals: ArrayLike, peak_dbfs: float) -> Floats:
    """Apply one gain to all channels, so that the largest magnitude is `peak_dbfs` of 1.0."""
    values = np.asarray(signals, dtype=np.float64)
    return values * (10 ** (peak_dbfs / 20) / (np.abs(values).max(initial=0) or 1))


def to_codes(fractions: ArrayLike, bits: int) -> NDArray[np.int32]:
    """An ideal ADC: round fractions of full scale to the nearest code, then saturate."""
    full_scale = 2 ** (bits - 1)
    codes = np.rint(np.asarray(fractions, dtype=np.float64) * full_scale)
    return np.clip(codes, -full_scale, full_scale - 1).astype(np.int32)
