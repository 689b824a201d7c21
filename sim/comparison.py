"""A trace held against the golden model and against what the core declares."""

from dataclasses import dataclass, field
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fxbss.sim.accesses import TIMED
from fxbss.sim.reference import Reference
from fxbss.sim.script import WHOLE_WORD, Access, Answer, Phase, Script, Seen, Trace, lane_values
from fxbss.sim.subject import BUS_RULES, Subject
from fxbss.spec.registers import REGISTERS, SAMPLES

LISTED_MISMATCHES = 10
_OKAY, _SLVERR = 0, 2
_REGISTER_AT = {register.address: register for register in REGISTERS}


@dataclass(frozen=True, kw_only=True)
class Mismatch:
    """`sample` counts from 0 at the start of the run. An unknown value is "X"."""

    what: str
    sample: int
    channel: int | None = None
    model: int | str | None = None
    core: int | str | None = None
    cycle: int
    stimulus: str

    def __str__(self) -> str:
        channel = "" if self.channel is None else f", channel {self.channel}"
        values = "" if self.model is None else f": expected {self.model}, the core gave {self.core}"
        return (
            f"sample {self.sample}{channel}: {self.what}{values} "
            f"(cycle {self.cycle}, stimulus: {self.stimulus})"
        )


@dataclass(kw_only=True)
class Comparison:
    """`first` lists the earliest mismatches. `samples`, `probes` and `accesses` were compared."""

    samples: int = 0
    probes: int = 0
    accesses: int = 0
    mismatches: int = 0
    first: list[Mismatch] = field(default_factory=list)
    latency_cycles: int | None = None
    cycles_per_sample: int | None = None
    corners: dict[str, int] = field(default_factory=dict)


def compare(subject: Subject, script: Script, trace: Trace) -> Comparison:
    return _Comparer(subject).compare(script, trace)


class _Comparer:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._reference = subject, Reference(subject)
        self._result = Comparison()
        self._start, self._stimulus = 0, ""

    def compare(self, script: Script, trace: Trace) -> Comparison:
        for phase, seen in zip(script.phases, trace.phases, strict=False):
            if phase.reset_cycles:
                self._reference.reset()
            self._stimulus = phase.name
            self._check_outputs(phase, seen, self._replay(phase, seen))
            if seen is trace.phases[-1] and trace.broken:
                self._start += len(seen.beats)
                break
            if phase.cut is None:
                self._check_timing(phase, seen)
                self._check_probes(seen, last=self._start + len(phase.codes) - 1)
            self._start += len(phase.codes)
        for bit, (rule, meaning) in enumerate(BUS_RULES.items()):
            if trace.broken >> bit & 1:
                since = self._subject.patience_cycles if rule == "hung" else 0
                self._differs(meaning, sample=self._start, cycle=trace.cycles - since - 1)
        due = sum(len(phase.codes) for phase in script.phases if phase.cut is None)
        if self._result.samples < max(due, 1) and not trace.broken:
            counts = {"model": due, "core": self._result.samples}
            self._differs("number of outputs", sample=self._start, cycle=trace.cycles, **counts)
        self._result.corners = self._reference.corners
        return self._result

    def _differs(self, what: str, **details: Any) -> None:
        self._result.mismatches += 1
        if len(self._result.first) < LISTED_MISMATCHES:
            self._result.first.append(Mismatch(what=what, stimulus=self._stimulus, **details))

    def _replay(self, phase: Phase, seen: Seen) -> NDArray[np.int64]:
        """The model's outputs, with each write made at the sample that the core named for it."""
        reference, earlier, outputs = self._reference, self._reference.samples, []
        for index, (access, answer) in enumerate(zip(phase.accesses, seen.answers, strict=False)):
            register = _REGISTER_AT[access.address & ~3]
            is_timed = access.strobes == WHOLE_WORD and register in TIMED
            if is_timed and index + 1 == len(seen.answers):
                break
            if is_timed or (register == SAMPLES and not access.strobes):
                # A timed write is always followed by a read of applied_at.
                named = seen.answers[index + is_timed].data
                spot = min(max(named, answer.given_before, reference.samples), answer.taken_after)
                codes = phase.codes[reference.samples - earlier : spot - earlier]
                outputs.append(reference.process(codes))
            self._check_access(access, answer, self._start + reference.samples - earlier)
        outputs.append(reference.process(phase.codes[reference.samples - earlier :]))
        return np.concatenate(outputs)

    def _check_access(self, access: Access, answer: Answer, sample: int) -> None:
        register, where = (
            _REGISTER_AT[access.address & ~3],
            {"sample": sample, "cycle": answer.cycle},
        )
        self._result.accesses += 1
        response = _OKAY if access.strobes in (0, WHOLE_WORD) else _SLVERR
        if answer.response != response and not (access.strobes and register.access == "read"):
            what = f"response to a {'write' if access.strobes else 'read'} of {register.name}"
            self._differs(what, model=response, core=answer.response, **where)
        if access.strobes == WHOLE_WORD:
            self._reference.write(register, access.data)
        elif not access.strobes and answer.data != (word := self._reference.read(register)):
            self._differs(f"register {register.name}", model=word, core=answer.data, **where)

    def _check_outputs(self, phase: Phase, seen: Seen, expected: NDArray[np.int64]) -> None:
        # A surplus beat breaks a rule of the bus, and is reported as that.
        beats = seen.beats[: len(expected)]
        values, lasts = lane_values(beats), beats["flags"] & 1
        unknown = beats["unknown"][:, None] >> np.arange(values.shape[1]) & 1 == 1
        wrong_values = unknown | (values != expected[: len(beats)])
        wrong = np.argwhere(np.column_stack([wrong_values, lasts != phase.lasts[: len(beats)]]))
        for row, lane in wrong[:LISTED_MISMATCHES].tolist():
            where = {"sample": self._start + row, "cycle": int(beats["cycle"][row])}
            if lane == values.shape[1]:
                self._differs("tlast", model=int(phase.lasts[row]), core=int(lasts[row]), **where)
            else:
                core = "X" if unknown[row, lane] else int(values[row, lane])
                model = int(expected[row, lane])
                self._differs("output", channel=lane, model=model, core=core, **where)
        self._result.mismatches += len(wrong[LISTED_MISMATCHES:])
        self._result.samples += len(beats)

    def _check_timing(self, phase: Phase, seen: Seen) -> None:
        cycles = seen.beats["cycle"]
        if not phase.is_unhindered:
            return
        if len(cycles) == 1:
            self._measured("latency_cycles", int(cycles[0]) - seen.taken_at, seen)
        elif len(cycles) >= 4:
            steady = np.diff(cycles[len(cycles) // 2 :])
            self._measured("cycles_per_sample", ceil(steady.mean()), seen)

    def _measured(self, name: str, value: int, seen: Seen) -> None:
        setattr(self._result, name, max(value, getattr(self._result, name) or 0))
        if value != (declared := getattr(self._subject, name)):
            self._differs(name, model=declared, core=value, sample=self._start, cycle=seen.cycle)

    def _check_probes(self, seen: Seen, *, last: int) -> None:
        if not self._reference.is_probed:
            return
        expected = self._reference.probes()
        self._result.probes += len(expected)
        for probe, model, core in zip(self._subject.probes, expected, seen.probes, strict=True):
            if core != model:
                self._differs(
                    "weight from input {1}, tap {2}".format(*probe.weight)
                    if probe.weight
                    else "variable step",
                    channel=probe.weight[0] if probe.weight else None,
                    model=model,
                    core="X" if core is None else core,
                    sample=last,
                    cycle=seen.cycle,
                )
