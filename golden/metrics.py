"""How well a mixture was separated. Signals are arrays shaped (samples, channels)."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import fft, linalg
from scipy.optimize import linear_sum_assignment

from fxbss.errors import InputError

Floats = NDArray[np.float64]

# Ratios stop here, so that silence and perfection both have finite scores.
LIMIT_DB = 100.0
# Keeps the Gram matrix of tones or repeated references positive definite; well below the limit.
_RIDGE = 1e-11


@dataclass(frozen=True)
class Scores:
    """BSS Eval ratios: entry k scores output `outputs[k]` against reference `sources[k]`.

    Outputs are in order. All are present, unless there are fewer references than outputs.
    """

    sir_db: Floats
    sdr_db: Floats
    outputs: tuple[int, ...]
    sources: tuple[int, ...]

    @property
    def mean_sir_db(self) -> float:
        return float(self.sir_db.mean())

    @property
    def mean_sdr_db(self) -> float:
        return float(self.sdr_db.mean())


class Scorer:
    """BSS Eval (Vincent, Gribonval and Févotte, 2006) of many outputs against one set of sources.

    The ratios need only the energy of each projection, never the projection itself, so a score
    costs one correlation and a few triangular solves. The factor that is kept between scores
    takes 8 · (references · filter_taps)² bytes: use fewer taps for many channels.
    """

    def __init__(self, references: ArrayLike, *, filter_taps: int = 512) -> None:
        if filter_taps < 1:
            raise InputError(f"filter_taps must be at least 1, not {filter_taps}")
        sources = _unit_energy(_signals(references, "references"))
        self._samples = len(sources)
        self._correlate = _Correlator(sources, filter_taps)
        lagged = self._correlate(sources)
        self._own_factors = [
            _cholesky(linalg.toeplitz(lagged[source, source])) for source in range(len(lagged))
        ]
        self._joint_factor = _cholesky(_gram_matrix(lagged))

    def score(self, outputs: ArrayLike) -> Scores:
        """Score under the pairing with the best mean SIR. A silent output gets −LIMIT_DB."""
        estimates = _unit_energy(_signals(outputs, "outputs"))
        if len(estimates) != self._samples:
            raise InputError(
                f"the outputs have {len(estimates)} samples and the references {self._samples}"
            )
        lagged = self._correlate(estimates).transpose(0, 2, 1)
        explained = _projected_energy(self._joint_factor, np.concatenate(list(lagged)))
        target = np.stack(list(map(_projected_energy, self._own_factors, lagged)), axis=1)
        sir = _ratio_db(target, explained[:, None] - target)
        sdr = _ratio_db(target, 1 - target)
        rows, columns = linear_sum_assignment(sir, maximize=True)
        return Scores(
            sir[rows, columns], sdr[rows, columns], tuple(rows.tolist()), tuple(columns.tolist())
        )


def bss_eval(references: ArrayLike, outputs: ArrayLike, *, filter_taps: int = 512) -> Scores:
    """SIR and SDR as mir_eval's `bss_eval_sources` defines them, listed by output."""
    return Scorer(references, filter_taps=filter_taps).score(outputs)


def performance_index(system: ArrayLike, *, squared: bool = False) -> Floats:
    """Yuan's (25) of G = WA, over the last two axes, with |g| or g². Zero is full separation.

    A row or column of zeros counts as fully mixed.
    """
    gains = np.abs(np.asarray(system, dtype=np.float64)) ** (2 if squared else 1)

    def crosstalk(axis: int) -> Floats:
        largest = gains.max(axis=axis, keepdims=True)
        relative = np.divide(gains, largest, out=np.ones_like(gains), where=largest != 0)
        return relative.sum(axis=axis).mean(axis=-1) - 1

    return crosstalk(-1) + crosstalk(-2)


def park_sir_db(first_alone: ArrayLike, second_alone: ArrayLike) -> float:
    """Park's (21), from the two outputs with each source active alone.

    As in the paper, output 1 is to carry source 1: swapped outputs give the negative.
    """
    first, second = (
        np.mean(_signals(outputs, "outputs") ** 2, axis=0)
        for outputs in (first_alone, second_alone)
    )
    if len(first) != 2 or len(second) != 2:
        raise InputError("Park's SIR is defined for two outputs only")
    return float(np.mean(_ratio_db(np.r_[first[0], second[1]], np.r_[second[0], first[1]])))


def dependence(outputs: ArrayLike, *, max_lag: int = 512) -> float:
    """A blind measure from 0 (independent) to 1 (copies of each other, perhaps delayed).

    For each output, the largest correlation with any other output at any lag up to `max_lag`,
    of the waveforms or of their magnitudes; then the mean over the outputs. Magnitudes expose
    mixtures that are merely uncorrelated. Chance keeps short or bursty signals above 0, so
    compare the outputs' figure with the inputs'. A constant output depends on nothing.
    """
    signals = _signals(outputs, "outputs")
    waveforms = _unit_energy(signals - signals.mean(axis=0))
    magnitudes = np.abs(waveforms) - np.abs(waveforms).mean(axis=0)
    # A separated binary signal's magnitude is constant but for crosstalk, which must stay small.
    magnitudes /= np.maximum(np.linalg.norm(magnitudes, axis=0), 0.5)
    lags = min(max_lag + 1, len(signals))
    strongest = np.maximum(
        *(np.abs(_Correlator(part, lags)(part)).max(axis=2) for part in (waveforms, magnitudes))
    )
    np.fill_diagonal(strongest, 0)
    return float(np.minimum(np.maximum(strongest, strongest.T).max(axis=1), 1).mean())


def excess_kurtosis(signals: ArrayLike) -> Floats:
    """For each channel: above 0 is super-Gaussian, below is sub-Gaussian; 0 if it is constant."""
    values = _signals(signals, "signals")
    fourth = len(values) * np.sum(_unit_energy(values - values.mean(axis=0)) ** 4, axis=0)
    return np.where(np.ptp(values, axis=0) > 0, fourth - 3, 0.0)


class _Correlator:
    """c[i, j, k] = Σₜ fixed[t, i] · other[t + k, j], for 0 ≤ k < lags.

    Cross-spectra of short blocks are summed, so each pair of channels needs one short inverse
    transform in place of one as long as the signal.
    """

    def __init__(self, fixed: Floats, lags: int) -> None:
        self._lags = lags
        self._size = fft.next_fast_len(max(8 * lags, 256), real=True)
        self._hop = self._size - lags + 1
        self._spectra = self._block_spectra(fixed, self._hop).conj().transpose(2, 1, 0).copy()

    def __call__(self, other: Floats) -> Floats:
        cross = self._spectra @ self._block_spectra(other, self._size).transpose(2, 0, 1)
        return fft.irfft(cross, self._size, axis=0)[: self._lags].transpose(1, 2, 0)

    def _block_spectra(self, signals: Floats, length: int) -> NDArray[np.complex128]:
        padded = np.pad(signals, ((0, length - 1), (0, 0)))
        return fft.rfft(sliding_window_view(padded, length, axis=0)[:: self._hop], self._size)


def _gram_matrix(lagged: Floats) -> Floats:
    """Inner products of all delayed references; only the lower blocks, which Cholesky reads."""
    count, _, taps = lagged.shape
    gram = np.zeros((count * taps, count * taps), order="F")
    for row, column in product(range(count), repeat=2):
        if column <= row:
            block = linalg.toeplitz(lagged[row, column], lagged[column, row])
            gram[row * taps : (row + 1) * taps, column * taps : (column + 1) * taps] = block
    return gram


def _cholesky(gram: Floats) -> Floats:
    gram[np.diag_indices_from(gram)] += _RIDGE
    return linalg.cholesky(gram, lower=True, overwrite_a=True, check_finite=False)


def _projected_energy(factor: Floats, correlations: Floats) -> Floats:
    solved = linalg.solve_triangular(factor, correlations, lower=True, check_finite=False)
    return np.sum(solved**2, axis=0)


def _ratio_db(wanted: Floats, unwanted: Floats) -> Floats:
    least = 10 ** (-LIMIT_DB / 10)
    floor = np.maximum(wanted * least, np.finfo(np.float64).tiny)
    return 10 * np.log10(np.maximum(wanted / np.maximum(unwanted, floor), least))


def _unit_energy(signals: Floats) -> Floats:
    norms = np.sqrt(np.einsum("tc,tc->c", signals, signals))
    return signals / np.where(norms > 0, norms, 1)


def _signals(values: ArrayLike, role: str) -> Floats:
    signals = np.asarray(values, dtype=np.float64)
    if signals.ndim != 2 or signals.size == 0:
        raise InputError(f"the {role} must be shaped (samples, channels), not {signals.shape}")
    if not np.isfinite(signals).all():
        raise InputError(f"the {role} hold NaN or infinite values")
    return signals
