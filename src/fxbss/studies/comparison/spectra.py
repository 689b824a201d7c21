"""Measures that come from cross-spectra. Each array of spectra is indexed by frequency first."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from fxbss.golden.metrics import Floats, performance_index

Spectra = NDArray[np.complex128]

_TINY = 1e-300


def frame_length(samples: int, channels: int) -> int:
    """Long enough for a room, while many more frames than channels are averaged."""
    longest = min(2048, samples // (8 * max(channels, 4)), (1 << 19) // channels**2)
    return 1 << max(longest.bit_length() - 1, 1)


def cross_spectra(signals: Floats, length: int) -> Spectra:
    """S[f, i, j], the mean of Xᵢ·Xⱼ* over half-overlapping frames."""
    centred = signals - signals.mean(axis=0)
    frames = sliding_window_view(centred, length, axis=0)[:: length // 2]
    window = np.hanning(length + 2)[1:-1]
    spectra = np.ascontiguousarray(fft.rfft(frames * window).transpose(2, 1, 0))
    return spectra @ spectra.conj().transpose(0, 2, 1) / len(frames)


def coherence(signals: Floats) -> Floats:
    """For each pair, the share of their common band that a filter of one predicts in the other."""
    cross = cross_spectra(signals, frame_length(len(signals), 2))
    power = _power(cross)
    level = np.sqrt(power / (power.sum(axis=0) + _TINY))
    squared = np.abs(cross) ** 2 / (power[:, :, None] * power[:, None, :] + _TINY)
    shares = np.einsum("fi,fj,fij->ij", level, level, squared)
    np.fill_diagonal(shares, 0)
    return shares


def delayed_share(inputs: Floats) -> float:
    """How much of the channels' common signal is out of phase; no matrix mixture has any."""
    values, vectors = np.linalg.eigh(np.cov(inputs.T))
    # Whitened first, or a strong common part would hide the rest.
    strong = values > 1e-6 * values.max()
    if strong.sum() < 2:
        return 0.0
    white = inputs @ (vectors[:, strong] / np.sqrt(values[strong]))
    cross = cross_spectra(white, frame_length(len(inputs), inputs.shape[1]))
    power = _power(cross)
    scale = np.sqrt(power[:, :, None] * power[:, None, :]) + _TINY
    weights = np.sqrt(scale) * (1 - np.eye(len(power.T)))
    shares = np.sum(weights * (cross.imag / scale) ** 2, axis=(0, 2)) / weights.sum(axis=(0, 2))
    return float(shares.mean())


class Fit:
    """The fixed filters that best turn `causes` into `effects`."""

    def __init__(self, causes: Floats, effects: Floats) -> None:
        count = causes.shape[1]
        self._length = frame_length(len(causes), count)
        both = np.hstack([causes / (causes.std(axis=0) + _TINY), effects])
        cross = cross_spectra(both, self._length)
        own, shared = cross[:, :count, :count], cross[:, :count, count:]
        self._cause_power = _power(own)
        ridge = (1e-9 * self._cause_power.mean() + _TINY) * np.eye(count)
        solved = np.linalg.solve(own + ridge, shared)
        self._response = solved.conj().transpose(0, 2, 1)
        explained = np.einsum("fce,fce->e", shared.conj(), solved).real
        total = _power(cross)[:, count:].sum(axis=0)
        self.unexplained = float(np.mean((total - explained) / (total + _TINY)))
        """The share of the effects' power that no fixed filter accounts for."""

    def index_after(self, weights: Floats) -> float:
        """The performance index, with g², of these filters followed by `weights`."""
        frames = -(-weights.shape[2] // self._length)
        unmixing = fft.rfft(weights, frames * self._length)[:, :, ::frames].transpose(2, 0, 1)
        power = np.einsum("fij,fj->ij", np.abs(unmixing @ self._response) ** 2, self._cause_power)
        return float(performance_index(power))


def _power(cross: Spectra) -> Floats:
    return np.einsum("fii->fi", cross).real
