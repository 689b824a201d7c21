"""The golden model behind the control bus's registers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fxbss.errors import DesignError
from fxbss.golden.model import Model
from fxbss.spec import registers
from fxbss.spec.design import Design
from fxbss.spec.specification import STEP_OCTAVES_DOWN, STEP_OCTAVES_UP


class ControlledModel(Model):
    """A write between two calls of `process` acts as on a core whose `applied_at` is there."""

    def __init__(self, design: Design, *, instrumented: bool = False):
        if not design.control:
            raise DesignError("control: this design has no control bus; set control = true")
        super().__init__(design, instrumented=instrumented)

    def reset(self) -> None:
        super().reset()
        self._words = dict.fromkeys(registers.REGISTERS, 0)
        self._words[registers.HASH] = self.design.digest
        self._words[registers.STEP] = self.spec.step_exponent
        self._staging = np.zeros_like(self.accumulators)

    def process(self, codes: ArrayLike) -> NDArray[Any]:
        mode = registers.MODE.unpack(self._words[registers.MODE])
        self._core["frozen"], self._core["bypassed"] = mode["freeze"], mode["bypass"]
        lowered = self._words[registers.STEP] - self.spec.step_exponent
        self._core["step_gain"] = 1 << STEP_OCTAVES_DOWN - lowered
        before = self._saturation_counts()
        outputs = super().process(codes)
        flags = {name: count > before[name] for name, count in self._saturation_counts().items()}
        self._words[registers.SATURATED] |= registers.SATURATED.pack(**flags)
        self._words[registers.SAMPLES] = (self._words[registers.SAMPLES] + len(outputs)) % 2**32
        return outputs

    def read(self, register: registers.Register) -> int:
        if register == registers.WEIGHT_DATA:
            return int(self._selected().sum()) % 2**32
        return self._words[register]

    def write(self, register: registers.Register, word: int) -> None:
        known = word & sum(field.mask for field in register.fields)
        if register in (registers.MODE, registers.STEP, registers.COMMAND):
            self._words[registers.APPLIED_AT] = self._words[registers.SAMPLES]
        if register in (registers.MODE, registers.WEIGHT_INDEX):
            self._words[register] = known
        elif register == registers.STEP:
            own = self.spec.step_exponent
            self._words[register] = min(max(known, own - STEP_OCTAVES_UP), own + STEP_OCTAVES_DOWN)
        elif register == registers.SATURATED:
            self._words[register] &= ~known
        elif register == registers.WEIGHT_DATA:
            stored = self.spec.formats["accumulator"]
            value = word - (word >> 31 << 32)
            self._selected()[...] = min(max(value, stored.lowest), stored.highest)
        elif register == registers.COMMAND:
            self._command(**register.unpack(word))

    def _command(self, restart: int, snapshot: int, load: int) -> None:
        if restart:
            super().reset()
        elif snapshot:
            self._staging = self.accumulators
        elif load:
            self._state.accumulators[...] = self._staging.reshape(self.spec.channels, -1)

    def _selected(self) -> NDArray[Any]:
        """A view of the selected word, empty if the design has no such weight."""
        index = registers.WEIGHT_INDEX.unpack(self._words[registers.WEIGHT_INDEX])
        row, column, tap = index["row"], index["column"], index["tap"]
        taps = self._staging[
            row : row + 1, column : column + 1, : self.spec.filter_taps(row, column)
        ]
        return taps[..., tap : tap + 1]

    def _saturation_counts(self) -> dict[str, int]:
        counts = self.saturations
        return {
            "sample": counts["sample"],
            "output": counts["output"],
            "weight": self.events["at_limit"],
        }
