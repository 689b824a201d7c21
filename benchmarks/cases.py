"""The mixtures on which separation is scored, for the benchmarks and the tests."""

import argparse
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from fxbss import Design, Model
from fxbss.golden import signals
from fxbss.golden.metrics import Scorer
from fxbss.spec.rules import RULES, SEPARATES

RATE_HZ = 16_000
SAMPLES = 10 * RATE_HZ
SCORED = 5 * RATE_HZ
SHORT_FILTER_TAPS = 16
DEFAULT_RECORDINGS = Path(__file__).resolve().parents[2] / "shared" / "data"
FAULTS = ("dead", "stuck", "duplicated")
SUB_GAUSSIAN = {"binary": signals.binary, "uniform": signals.uniform, "tones": signals.tones}


@dataclass(frozen=True)
class Case:
    """A mixture in fractions of full scale, and the sources of its last, scored, samples."""

    mixture: np.ndarray
    references: np.ndarray
    filter_taps: int = 512

    @cached_property
    def scorer(self):
        return Scorer(self.references, filter_taps=self.filter_taps)

    @property
    def channels(self):
        return self.mixture.shape[1]

    def codes(self, bits=16):
        return signals.to_codes(self.mixture, bits)

    def outputs(self, *, floating=False, instrumented=False, **keys):
        """One pass from reset, by default through the modified rule."""
        design = Design(**{"rule": "modified", "channels": self.channels} | keys)
        model = Model(design, floating=floating, instrumented=instrumented)
        return model.process(self.codes(design.input_bits))

    def score(self, outputs):
        return self.scorer.score(outputs[-len(self.references) :])

    def separate(self, **keys):
        return self.score(self.outputs(**keys))

    def after(self, *earlier):
        return replace(self, mixture=np.concatenate([*earlier, self.mixture]))


def mean_sir_db(scores):
    return float(np.mean([score.mean_sir_db for score in scores]))


def worst_sir_db(scores):
    return min(score.mean_sir_db for score in scores)


def mean_ratios(scores):
    return f"{mean_sir_db(scores):.1f} / {np.mean([score.mean_sdr_db for score in scores]):.1f}"


def is_clipped(outputs):
    """Whether any 16-bit output code is at full scale."""
    return np.abs(outputs).max() >= 2**15 - 1


def recordings_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "recordings",
        nargs="?",
        type=Path,
        default=DEFAULT_RECORDINGS,
        help="a folder laid out as docs/separation.md says",
    )
    return parser.parse_args().recordings


def read_audio(path):
    samples, rate_hz = soundfile.read(path)
    return signal.resample_poly(samples, RATE_HZ, rate_hz, axis=0)


def synthetic_voices():
    return signals.speech_like(SAMPLES, 4, seed=3)


def recorded_voices(recordings):
    """The first 10 s of four speakers, at unit variance; None if the folder has fewer."""
    paths = sorted(recordings.glob("speech/*.wav"))[:4]
    if len(paths) < 4:
        return None
    voices = np.column_stack([np.resize(read_audio(path), SAMPLES) for path in paths])
    return (voices - voices.mean(axis=0)) / voices.std(axis=0)


def announced_voices(recordings):
    voices = recorded_voices(recordings)
    print(
        f"\nSpeech: {'synthetic, as no recordings were found' if voices is None else 'recorded'}."
    )
    return synthetic_voices() if voices is None else voices


def pairs(voices):
    return [voices[:, list(pair)] for pair in combinations(range(voices.shape[1]), 2)]


def mixed(sources, system=None, *, peak_dbfs=-6, filter_taps=512):
    if system is None:
        system = signals.well_conditioned_matrix(sources.shape[1])
    mixture = signals.scale_to_peak(signals.mix(sources, system), peak_dbfs)
    return Case(mixture, sources[-SCORED:], filter_taps)


def with_offsets(sources):
    case = mixed(sources)
    return replace(case, mixture=case.mixture + np.array([0.3, -0.3]))


def idle_noise(samples, rms_codes, seed=0):
    return np.random.default_rng(seed).normal(0, rms_codes / 2**15, (samples, 2))


def after_pause(sources, rms_codes, *, seconds=60):
    """Ten seconds of speech, a pause, and the five seconds that are scored."""
    whole = mixed(sources)
    resumed = Case(whole.mixture[:SCORED], sources[:SCORED])
    return resumed.after(whole.mixture, idle_noise(seconds * RATE_HZ, rms_codes))


def after_fault(sources, fault, *, channel=1):
    case = mixed(sources)
    broken = case.mixture.copy()
    broken[:, channel] = {"dead": 0, "stuck": 0.5, "duplicated": broken[:, 1 - channel]}[fault]
    return case.after(broken)


def after_change(sources):
    """The matrix jumps after 10 s; the third second after that is scored."""
    end = 3 * RATE_HZ
    changed = Case(mixed(sources, signals.yuan_a0()).mixture[:end], sources[end - RATE_HZ : end])
    return changed.after(mixed(sources).mixture)


def gain_track_db(sources, peak_dbfs):
    """Source 0's gain from sensor 0 to output 0 every 50 ms of the scored part, and the outputs."""
    model = Model(Design(rule="modified", channels=2))
    paths = signals.well_conditioned_matrix(2)[:, 0]
    blocks = np.split(mixed(sources, peak_dbfs=peak_dbfs).codes(), 200)
    outputs, gains = [], []
    for block in blocks:
        outputs.append(model.process(block))
        gains.append(model.spec.gain * model.weights[0, :, 0] @ paths)
    return 20 * np.log10(np.abs(gains[100:])), np.concatenate(outputs)


def random_mixtures(source_sets, count, *, filter_taps=512):
    """Entries uniform in ±1 and a condition number under 10, over each set of sources in turn."""
    for seed in range(count):
        sources = source_sets[seed % len(source_sets)]
        matrix = signals.random_matrix(sources.shape[1], seed=seed)
        yield mixed(sources, matrix, filter_taps=filter_taps)


def sub_gaussian(kind, channels=2, *, seed=0, filter_taps=512):
    return mixed(SUB_GAUSSIAN[kind](SAMPLES, channels, seed=seed), filter_taps=filter_taps)


def rules_and_scores():
    """Every combination that has hardware."""
    return [
        (name, score)
        for name, rule in RULES.items()
        if not rule.inverts_weights
        for score in rule.scores
    ]


def suited_to(score, channels):
    """White sources of the kind that the score separates, scored with a short filter for speed."""
    kind = signals.laplace if SEPARATES[score] == "super-gaussian" else signals.uniform
    return mixed(kind(SAMPLES, channels), filter_taps=SHORT_FILTER_TAPS)


def measured_room(recordings, room, azimuths=(315, 45)):
    """Two-microphone responses as a system, or None if the folder does not have them."""
    paths = [recordings / "rir" / f"{room}_az{azimuth:03}.wav" for azimuth in azimuths]
    if not all(path.exists() for path in paths):
        return None
    return np.stack([read_audio(path).T for path in paths], axis=1)


def simulated_close_pair(rt60_s, azimuths, room_m=(4.5, 3.6, 2.5), distance_m=1.0):
    """Microphones 5 cm apart in a shoebox room. Azimuths are degrees from straight ahead."""
    import pyroomacoustics

    absorption, order = pyroomacoustics.inverse_sabine(rt60_s, room_m)
    room = pyroomacoustics.ShoeBox(
        room_m, fs=RATE_HZ, materials=pyroomacoustics.Material(absorption), max_order=order
    )
    centre = np.array([0.48 * room_m[0], 0.4 * room_m[1], 1.2])
    room.add_microphone_array(centre[:, None] + np.outer([0.025, 0, 0], [-1, 1]))
    for angle in np.radians(azimuths):
        room.add_source(centre + distance_m * np.array([np.sin(angle), np.cos(angle), 0.05]))
    room.compute_rir()
    length = min(len(response) for row in room.rir for response in row)
    return np.array([[response[:length] for response in row] for row in room.rir])
