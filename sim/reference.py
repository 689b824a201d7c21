"""The golden model as the comparison uses it, with a record of the corners that it passes."""

from collections import Counter, deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fxbss.golden.control import ControlledModel
from fxbss.golden.model import Model
from fxbss.sim.subject import Subject
from fxbss.spec.registers import COMMAND, MODE, Register


class Reference:
    """`corners` has a count, perhaps zero, for each corner of the arithmetic in this design."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._spec = subject, subject.design.spec
        kind = ControlledModel if self._spec.control else Model
        self._model: Any = kind(subject.design, instrumented=True)
        self._corners: Counter[str] = Counter()
        self.reset()

    def reset(self) -> None:
        self._corners.update(self._tallies())
        self._model.reset()
        self.samples = 0
        self._forget_steps()

    def process(self, codes: NDArray[np.int32]) -> NDArray[np.int64]:
        gate = self._model._core["gate"]
        # The step's register lags, so the model's step is kept after each of the last samples.
        singly = range(max(len(codes) - self._subject.step_lag, 1), len(codes))
        outputs = []
        for piece in np.split(codes, singly):
            outputs.append(self._model.process(piece))
            if len(piece):
                self._steps.append(self._model.step_code)
                self.is_probed = True
        self.samples += len(codes)
        self._corners["most negative input"] += int((codes == self._spec.input_format.lowest).sum())
        if self._spec.conditioning:
            self._note_conditioning(gate)
        if self._spec.control:
            mode = MODE.unpack(self.read(MODE))
            self._corners.update(
                {f"samples in {name}": on * len(codes) for name, on in mode.items()}
            )
        return np.concatenate(outputs)

    def read(self, register: Register) -> int:
        return self._model.read(register)

    def write(self, register: Register, word: int) -> None:
        bits = COMMAND.unpack(word) if register == COMMAND else {}
        command = next((name for name, on in bits.items() if on), None)
        if command == "restart":
            self._corners.update(self._tallies())
        self._model.write(register, word)
        if command == "restart":
            self._forget_steps()
        if command == "load":
            self.is_probed = False
        if command:
            self._corners[f"{command} command"] += 1

    def probes(self) -> list[int]:
        """What the probes of an idle core hold, provided that `is_probed`."""
        stored = self._model.accumulators
        return [int(stored[p.weight]) if p.weight else self._steps[0] for p in self._subject.probes]

    @property
    def corners(self) -> dict[str, int]:
        counts = Counter(self._tallies())
        counts.update(self._corners)
        if self._spec.control:
            counts.update({f"{field.name} command": 0 for field in COMMAND.fields})
        return {name: int(count) for name, count in counts.items()}

    def _forget_steps(self) -> None:
        self._steps = deque([self._model.step_code], self._subject.step_lag + 1)
        self.is_probed = False

    def _tallies(self) -> dict[str, int]:
        model, tallies = self._model, {}
        ties = model.ties
        for point, (down, up) in model.saturations_by_side.items():
            rounds = self._spec.formats[point].rounding != "floor"
            # These are shorter copies of other points, which only rounding up can overflow.
            if point not in ("weight", "step_factor"):
                tallies[f"{point} saturates down"] = down
            if point not in ("weight", "step_factor") or rounds:
                tallies[f"{point} saturates up"] = up
            if rounds and model._core[point]["dropped"]:
                tallies[f"{point} tie"] = ties[point]
        events = {"zero sign": "zero_signs", "weight at its limit": "at_limit"}
        if self._spec.conditioning:
            events |= {"learning held": "held", "row restarts": "restarts"}
        if self._spec.variable_step:
            events |= {"step at floor": "step_at_floor", "step at ceiling": "step_at_ceiling"}
        counts = model.events
        return tallies | {corner: counts[event] for corner, event in events.items()}

    def _note_conditioning(self, earlier_gate: int) -> None:
        assert self._spec.conditioning
        gate, balance = self._model._core["gate"], self._model._state.channel["balance"].max()
        self._corners.update(
            {
                "gate rises": int(gate > earlier_gate),
                "gate falls": int(gate < earlier_gate),
                "gate at ceiling": int(gate == self._spec.gate_levels[1]),
                "balance boosts": int(balance >> self._spec.conditioning.balance_shift > 0),
                "balance at top": int(balance == self._model._core["balance_top"]),
            }
        )
