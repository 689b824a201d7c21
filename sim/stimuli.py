"""The scripts that all engines play: the standard stimuli, and a user's recording."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fxbss.sim.accesses import Accesses
from fxbss.sim.reference import Reference
from fxbss.sim.samples import Codes, Samples
from fxbss.sim.script import Phase, Script
from fxbss.sim.subject import Subject

# Between phases the core drains and its weights are compared.
_STANDARD_PHASE, _RECORDING_PHASE = 1024, 8192
_PATTERN_LENGTH = 2048
# About how long a row takes to run away at the default step.
_RUNAWAY_SAMPLES = 12_000
_MOST_STRAINS, _TRIALS = 4, 24
_PACES = ("gaps", "stalls", "both", "wary", "bursts", "full")


def thorough_samples(subject: Subject) -> int:
    """Enough for the slowest state to cross its range: the gate, or a weight in silence."""
    spec = subject.design.spec
    needed = 100_000 if spec.conditioning else 60_000
    return needed + 16 * (spec.update_delay + spec.taps)


def gate_walk_samples(subject: Subject) -> int:
    """Further samples, for a fast engine: the gate has many cases and takes one in each period."""
    return 300_000 if subject.design.spec.conditioning else 0


def fewest_samples(subject: Subject) -> int:
    """Enough for updates to reach the weights."""
    return 4 * (subject.design.spec.update_delay + 8)


def standard(subject: Subject, samples: int, seed: int) -> Script:
    """So many samples, and a few more that a reset cuts off."""
    return Script(phases=list(_Writer(subject, seed).standard(samples)))


def recording(subject: Subject, codes: Codes, seed: int) -> Script:
    """These samples and no others, from reset, as `Model.process` would take them."""
    return Script(phases=list(_Writer(subject, seed).recording(codes)))


class _Writer:
    def __init__(self, subject: Subject, seed: int) -> None:
        self._subject, self._spec = subject, subject.design.spec
        self._random = np.random.default_rng(seed)
        self._samples = Samples(self._spec, self._random)
        self._paces = itertools.cycle(_PACES)
        self._accesses = Accesses(self._spec, self._random)
        self._reset_cycles = 2

    def recording(self, codes: Codes) -> Iterator[Phase]:
        yield from self._timing("recording", codes[:33])
        codes = codes[33:]
        size = min(max(len(codes) // 8, 16), _RECORDING_PHASE)
        for start in range(0, len(codes), size):
            # Pauses cost cycles, so most of a long recording goes at full rate.
            piece = codes[start : start + size]
            paused = max(len(piece) // 16, 64)
            yield self._phase("recording", piece[:paused], next(self._paces))
            if len(piece) > paused:
                yield self._phase("recording", piece[paused:], "full")

    def standard(self, samples: int) -> Iterator[Phase]:
        spare = max(samples - thorough_samples(self._subject), 0)
        walk = min(spare, gate_walk_samples(self._subject))
        yield from self._essentials(samples - walk)
        if walk:
            yield self._cut(0)
            codes = self._samples.random_levels(walk)
            yield from self._stretch("random levels", codes, controlled=False)

    def _essentials(self, samples: int) -> Iterator[Phase]:
        """Long stretches come first, so that each reset has a rich state to clear."""
        restarts = self._restarts(samples)
        samples -= len(restarts) * self._proving_samples
        # Fewer samples than this cannot move the gate, or a weight to its limit.
        slow = samples // 4 if samples >= 8192 else 0
        learning = max(samples // 16, min(samples, 2 * self._spec.update_delay + 12))
        strained = (samples - slow - learning) * (3 if slow else 1) // 4
        mixture = self._samples.mixture(learning)
        timed = min(33, learning * 2 // 3 + 1)
        yield from self._timing("mixture", mixture[:timed])
        yield from self._stretch("mixture", mixture[timed:])
        yield from self._corners(samples - slow - learning - strained)
        for codes in self._strains(strained):
            yield self._cut(int(self._random.integers(self._subject.busy_cycles)))
            yield from self._stretch("inseparable", codes, controlled=False)
        if slow:
            yield self._cut(int(self._random.integers(self._subject.busy_cycles)))
            kind = self._samples.onsets if self._spec.conditioning else self._samples.silence
            yield from self._stretch(kind.__name__, kind(slow * 7 // 8), controlled=False)
            yield from self._corners(slow - slow * 7 // 8)
        for cycles in restarts:
            yield self._cut(cycles)
            kind = self._pick([self._samples.noise, self._pick(self._samples.corners)])
            yield from self._stretch(f"{kind.__name__} after a reset", kind(self._proving_samples))

    @property
    def _proving_samples(self) -> int:
        """After so many, anything that a reset left behind has had its chance to reach a weight."""
        return self._spec.update_delay + 4

    def _strains(self, samples: int) -> Iterator[Codes]:
        """Which input drives a design to its limits is hard to foresee, so the model tries some."""
        if not samples:
            return
        runs = min(max(samples // _RUNAWAY_SAMPLES, 1), _MOST_STRAINS)
        reached: set[str] = set()
        for run in range(runs):
            trials = (self._trial((samples + run) // runs) for _ in range(_TRIALS))
            codes, corners = max(trials, key=lambda trial: (len(trial[1] - reached), len(trial[1])))
            reached.update(corners)
            yield codes

    def _trial(self, samples: int) -> tuple[Codes, set[str]]:
        codes, reference = self._samples.inseparable(samples), Reference(self._subject)
        reference.process(codes)
        return codes, {corner for corner, count in reference.corners.items() if count}

    def _restarts(self, samples: int) -> list[int]:
        """How many cycles after an input each reset comes: every number, if `samples` allow."""
        every = self._random.permutation(self._subject.busy_cycles + 1).tolist()
        affordable = samples // self._proving_samples
        count = min(affordable // 5 or int(affordable >= 3), max(len(every), 48))
        return list(itertools.islice(itertools.cycle(every), count))

    def _timing(self, name: str, codes: Codes) -> Iterator[Phase]:
        """A lone sample shows the latency, and a burst the cycles per sample."""
        yield replace(self._phase(name, codes[:1], "full"), lasts=np.zeros(1, bool))
        if len(codes) > 1:
            yield self._phase(name, codes[1:], "full")

    def _corners(self, samples: int) -> Iterator[Phase]:
        kinds = self._samples.corners * (2 if samples > 2048 else 1)
        shares = np.array_split(np.arange(samples), len(kinds))
        for index, share in zip(self._random.permutation(len(kinds)), shares, strict=True):
            yield from self._stretch(kinds[index].__name__, kinds[index](len(share)))

    def _stretch(self, name: str, codes: Codes, *, controlled: bool = True) -> Iterator[Phase]:
        controlled = controlled and self._spec.control
        for start in range(0, len(codes), _STANDARD_PHASE):
            phase = self._phase(name, codes[start : start + _STANDARD_PHASE], next(self._paces))
            if controlled and self._random.random() < 0.7:
                phase = replace(phase, accesses=self._accesses.flowing(len(phase.codes)))
            yield phase
            if controlled and self._random.random() < 0.5:
                idle = self._phase("registers", codes[:0], "full")
                yield replace(idle, accesses=self._accesses.idle())

    def _cut(self, cycles: int) -> Phase:
        """Samples that are still on their way when a reset comes, `cycles` after the last."""
        in_flight = self._subject.latency_cycles // self._subject.cycles_per_sample
        codes = self._samples.noise(int(self._random.integers(1, in_flight + 4)))
        phase = self._phase("before a reset", codes, self._pick(["full", "full", "bursts"]))
        self._reset_cycles = self._pick([1, 1, 3])
        self._accesses = Accesses(self._spec, self._random)
        return replace(phase, cut=cycles)

    def _phase(self, name: str, codes: Codes, pace: str) -> Phase:
        reset_cycles, self._reset_cycles = self._reset_cycles, 0
        sweep, busy = self._subject.cycles_per_sample, self._subject.busy_cycles
        going, pausing = (2 * busy, busy + sweep) if pace == "bursts" else (3, 2 * sweep)
        has_gaps, has_stalls = pace in ("gaps", "both", "bursts"), pace not in ("gaps", "full")
        return Phase(
            name=name.replace("_", " "),
            codes=codes,
            lasts=self._random.random(len(codes)) < 0.25,
            reset_cycles=reset_cycles,
            gaps=self._pattern(len(codes), going, pausing) if has_gaps else (),
            stalls=self._pattern(len(codes), going, pausing) if has_stalls else (),
            wary=pace == "wary",
        )

    def _pattern(self, samples: int, going: int, pausing: int) -> list[int]:
        pairs = min(samples + 1, _PATTERN_LENGTH // 2)
        return self._random.integers(1, [going + 1, pausing + 2], (pairs, 2)).ravel().tolist()

    def _pick(self, choices: list[Any]) -> Any:
        return choices[self._random.integers(len(choices))]
