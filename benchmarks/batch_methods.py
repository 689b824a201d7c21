"""Separators that see a whole recording at once, in floating point, as baselines."""

import warnings

import numpy as np
import pyroomacoustics
from scipy import linalg, signal
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

from fxbss.golden import signals


def fast_ica(mixture):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return FastICA(random_state=0, max_iter=1000).fit_transform(mixture)


def auxiva(mixture):
    """2048-point frames that overlap by three quarters, and 30 iterations."""
    frames = {"nperseg": 2048, "noverlap": 1536}
    spectra = signal.stft(mixture.T, **frames)[2]
    separated = pyroomacoustics.bss.auxiva(spectra.T, n_iter=30)
    return signal.istft(separated.T, **frames)[1].T[: len(mixture)]


def trinicon(mixture):
    """1024 taps delay the outputs by 512 samples, past the scorer's reach, so 384 are taken out."""
    padded = np.pad(mixture, ((0, 8192), (0, 0)), mode="wrap")
    return pyroomacoustics.bss.trinicon(padded.T, filter_length=1024).T[384 : 384 + len(mixture)]


def informed_filters(sources, system, taps):
    """Not blind: each cross filter is the least-squares canceller of one source, heard alone."""
    mixture = signals.mix(sources, system)
    outputs = []
    for own, other in ((0, 1), (1, 0)):
        alone = signals.mix(sources[:, [other]], system[:, [other]])
        lagged = [
            signal.correlate(alone[:, microphone], alone[:, other])[len(alone) - 1 :][:taps]
            for microphone in (other, own)
        ]
        cancelled = signal.oaconvolve(mixture[:, other], linalg.solve_toeplitz(*lagged))
        outputs.append(mixture[:, own] - cancelled[: len(mixture)])
    return np.column_stack(outputs)
