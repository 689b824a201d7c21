"""What an engine is told to do, and what it saw. Simulators import this, so it stays light."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SCRIPT, INPUTS, BEATS, MARKS, WAVES = "script", "inputs", "beats", "marks", "waves.vcd"
NEVER = 2**64 - 1
WHOLE_WORD = 0b1111


class Access(NamedTuple):
    """A write to the control bus or, with no strobes, a read.

    It starts when the access before it is answered and `after` of the phase's samples are taken.
    The delays, in cycles, hold back the address, the data and readiness for the answer.
    """

    address: int
    data: int = 0
    strobes: int = 0
    after: int = 0
    address_delay: int = 0
    data_delay: int = 0
    answer_delay: int = 0


@dataclass(frozen=True, kw_only=True)
class Phase:
    """Samples and accesses, which run side by side after `reset_cycles` of reset.

    `gaps` and `stalls` are cycles of going and of pausing in turn, repeated, for the input and the
    output. A phase ends with the core drained, settled and probed; or, with `cut`, that many
    cycles after its last input, and then the next one must reset.
    """

    name: str
    codes: NDArray[np.int32]
    lasts: NDArray[np.bool_]
    reset_cycles: int = 0
    gaps: Sequence[int] = ()
    stalls: Sequence[int] = ()
    wary: bool = False
    accesses: Sequence[Access] = ()
    cut: int | None = None

    @property
    def is_unhindered(self) -> bool:
        return not (self.gaps or self.stalls or self.wary or self.accesses)


@dataclass(frozen=True, kw_only=True)
class Script:
    """With `waves_from`, the engine records a waveform from that cycle."""

    phases: Sequence[Phase]
    stop_at: int = NEVER
    waves_from: int | None = None
    variant: int = 0


class Answer(NamedTuple):
    """The counts since reset bound the sample at which the access took effect."""

    data: int
    response: int
    given_before: int
    taken_after: int
    cycle: int


@dataclass(frozen=True, kw_only=True)
class Seen:
    """One phase as it went, with the bench's counters at its end. A probe that was X is None."""

    beats: NDArray[Any]
    cycle: int
    taken_at: int
    answers: Sequence[Answer] = field(default=())
    probes: Sequence[int | None] = field(default=())


@dataclass(frozen=True, kw_only=True)
class Trace:
    """If a rule was `broken`, the run stopped there, in the last of `phases`."""

    phases: Sequence[Seen]
    broken: int
    seconds: float

    @property
    def cycles(self) -> int:
        return self.phases[-1].cycle


def input_words(phase: Phase, lane_bytes: int) -> NDArray[np.uint8]:
    """A row for each sample: its lanes, then tlast, little-endian in whole 32-bit words."""
    samples, channels = phase.codes.shape
    octets = np.ascontiguousarray(phase.codes, "<i4").view(np.uint8).reshape(samples, channels, 4)
    used = channels * lane_bytes
    words = np.zeros((samples, used // 4 * 4 + 4), np.uint8)
    words[:, :used] = octets[..., :lane_bytes].reshape(samples, used)
    words[:, used] = phase.lasts
    return words


def beat_type(channels: int, lane_bytes: int) -> np.dtype:
    """The bench's `sink_tdata`. `flags` is tlast, under the cycles for which the beat waited."""
    lanes = ("lanes", np.uint8, (channels, lane_bytes))
    padding = ("padding", np.uint8, (-channels * lane_bytes % 4,))
    return np.dtype([("cycle", "<i8"), ("flags", "<u4"), ("unknown", "<u4"), lanes, padding])


def lane_values(beats: NDArray[Any]) -> NDArray[np.int64]:
    """Whole lanes as signed numbers, so that a wrong sign extension is a wrong value."""
    lanes = beats["lanes"]
    octets = np.zeros((*lanes.shape[:2], 8), np.uint8)
    octets[..., -lanes.shape[2] :] = lanes
    return octets.view("<i8")[..., 0] >> 8 * (8 - lanes.shape[2])


def read_trace(folder: Path, beat: np.dtype) -> Trace:
    """MARKS has a line of JSON for each phase, and then one for the run."""
    *marks, ending = map(json.loads, (folder / MARKS).read_text(encoding="ascii").splitlines())
    with (folder / BEATS).open("rb") as beats:
        phases = [
            Seen(
                beats=np.fromfile(beats, beat, mark["beats"]),
                cycle=mark["cycle"],
                taken_at=mark["taken_at"],
                answers=[Answer(*answer) for answer in mark["answers"]],
                probes=mark["probes"],
            )
            for mark in marks
        ]
    return Trace(phases=phases, **ending)
