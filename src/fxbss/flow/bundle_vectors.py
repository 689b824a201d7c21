"""The samples that a bundle's testbench sends, and those that it expects back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fxbss.errors import InputError
from fxbss.golden.model import Model
from fxbss.spec.design import Design
from fxbss.spec.rules import SEPARATES
from fxbss.spec.specification import Specification

if TYPE_CHECKING:
    from fxbss.recordings.reader import Recording

Codes = NDArray[np.integer]

BUILT_IN_SAMPLES = 4096
RECORDED_SAMPLES = 32_768
# Samples times channels; the testbench holds them all in memory.
MOST_VALUES = 1 << 22
CHECKSUM_FACTOR = 69069
# Samples times weights (or cycles, if those are more), which is what a simulator's time goes on.
_SIMULATION_WORK = 1 << 18
_LEAST_UPDATES = 64
# Multiplications in one block: few enough that Ctrl-C is heard.
_BLOCK_WORK = 1 << 24


@dataclass(frozen=True)
class Vectors:
    """`needs_length` says that the same input gives these vectors only if their length is named."""

    inputs: Codes
    expected: Codes
    recorded: bool
    needs_length: bool
    notes: tuple[str, ...]

    @property
    def checksum(self) -> int:
        """What the testbench works out as it reads the two files."""
        total = 0
        for value in np.stack([self.inputs, self.expected], axis=-1).ravel().tolist():
            total = (total * CHECKSUM_FACTOR + value) % 2**32
        return total


def make_vectors(
    design: Design, recording: "Recording | None", *, samples: int | None, cycles_per_sample: int
) -> Vectors:
    spec, notes = design.spec, []
    if samples and samples * spec.channels > MOST_VALUES:
        raise InputError(
            f"--samples: vectors of {spec.channels} channels hold at most "
            f"{MOST_VALUES // spec.channels} samples; `fxbss cosim` takes longer recordings"
        )
    longest = RECORDED_SAMPLES if recording else BUILT_IN_SAMPLES
    usual = min(_affordable_samples(spec, cycles_per_sample), longest)
    if recording:
        inputs = _start_of(recording, samples or usual)
        if len(inputs) < recording.samples:
            notes.append(
                f"the test vectors are cut to the first {len(inputs)} of the recording's "
                f"{recording.samples} samples; --samples takes more"
            )
    else:
        inputs = _built_in_mixture(spec, samples or usual)

    model = Model(design, instrumented=True)
    initial = model.accumulators
    blocks = -(-len(inputs) * spec.weight_count // _BLOCK_WORK)
    expected = np.concatenate([model.process(block) for block in np.array_split(inputs, blocks)])
    if np.array_equal(model.accumulators, initial):
        notes.append("no weight moves during the test vectors, so they do not test the learning")
    needs_length = len(inputs) > usual if recording else len(inputs) != usual
    return Vectors(inputs, expected, recording is not None, needs_length, tuple(notes))


def as_text(codes: Codes) -> str:
    """A line for each sample, which both `$fscanf` and fxbss's own reader take."""
    return "".join(" ".join(map(str, sample)) + "\n" for sample in codes.tolist())


def _affordable_samples(spec: Specification, cycles_per_sample: int) -> int:
    quick = _SIMULATION_WORK // max(spec.weight_count, cycles_per_sample)
    learning = spec.update_delay + _LEAST_UPDATES
    # Reaching the last tap is worth a simulation four times as long.
    return max(quick, learning, min(learning + spec.taps, 4 * quick))


def _start_of(recording: "Recording", samples: int) -> Codes:
    blocks = []
    for block in recording.blocks():
        blocks.append(block[:samples])
        samples -= len(block)
        if samples <= 0:
            break
    return np.concatenate(blocks)


def _built_in_mixture(spec: Specification, samples: int) -> Codes:
    """Mixed noise of the kind that the design separates, with a silence and a full-scale burst."""
    # Integers from the one generator that NumPy has frozen, so every machine makes the same bits.
    random = np.random.RandomState(0)
    shape = (samples, spec.channels)
    lowest, highest = spec.input_format.lowest, spec.input_format.highest
    sources = random.randint(lowest // 2, highest // 2, shape, dtype=np.int64)
    if SEPARATES[spec.score] == "super-gaussian":
        sources >>= random.randint(0, 4, shape, dtype=np.int64)
    codes = sources + np.roll(sources, 1, axis=1) // 2
    stretch = samples // 32
    codes[20 * stretch : 21 * stretch] = 0
    burst = codes[24 * stretch : 25 * stretch]
    burst[...] = np.where(burst < 0, lowest, highest)
    return codes
