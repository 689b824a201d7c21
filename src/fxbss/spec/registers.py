"""The control bus's registers: the one description behind the RTL, the C header and the docs."""

from dataclasses import dataclass
from typing import Literal

from fxbss.spec.specification import STEP_OCTAVES_DOWN, STEP_OCTAVES_UP

ADDRESS_BITS = 6
Access = Literal["read", "write", "read/write", "read, write 1 to clear"]


@dataclass(frozen=True)
class Field:
    name: str
    shift: int
    bits: int
    meaning: str

    @property
    def mask(self) -> int:
        return (1 << self.bits) - 1 << self.shift


@dataclass(frozen=True)
class Register:
    name: str
    address: int
    access: Access
    meaning: str
    fields: tuple[Field, ...] = ()

    def field(self, name: str) -> Field:
        return next(field for field in self.fields if field.name == name)

    def pack(self, **values: int) -> int:
        return sum(int(value) << self.field(name).shift for name, value in values.items())

    def unpack(self, word: int) -> dict[str, int]:
        return {field.name: (word & field.mask) >> field.shift for field in self.fields}


HASH = Register("hash", 0x00, "read", "Identifies the resolved design.")
MODE = Register(
    "mode",
    0x04,
    "read/write",
    "Applies from the next sample that the core starts.",
    (
        Field("freeze", 0, 1, "The weights keep their values; updates that fall due are dropped."),
        Field("bypass", 1, 1, "Each output is its own input, at the core's gain, less any DC."),
    ),
)
STEP = Register(
    "step",
    0x08,
    "read/write",
    "Applies to updates that fall due from the next sample that the core starts.",
    (
        Field(
            "exponent",
            0,
            6,
            f"The step is 2^-exponent, clamped to between {2**STEP_OCTAVES_UP} times and "
            f"1/{2**STEP_OCTAVES_DOWN} of the design's. A variable step, or a warm-up's, "
            "is scaled by that ratio.",
        ),
    ),
)
COMMAND = Register(
    "command",
    0x0C,
    "write",
    "Acts between two samples, holding back the input until it is done; the write is answered "
    "then. If several bits are set, the lowest one acts.",
    (
        Field("restart", 0, 1, "Return the weights and all learning state to their reset values."),
        Field("snapshot", 1, 1, "Copy all weights to the staging memory."),
        Field("load", 2, 1, "Copy the staging memory to the weights."),
    ),
)
SATURATED = Register(
    "saturated",
    0x10,
    "read, write 1 to clear",
    "Sticky flags.",
    (
        Field("sample", 0, 1, "An input sample saturated."),
        Field("output", 1, 1, "An output sample saturated."),
        Field("weight", 2, 1, "A weight reached its limit."),
    ),
)
SAMPLES = Register("samples", 0x14, "read", "Samples started since reset, modulo 2^32.")
APPLIED_AT = Register(
    "applied_at",
    0x18,
    "read",
    "The first sample, counting from 0, that the latest write to mode, step or command affected.",
)
WEIGHT_INDEX = Register(
    "weight_index",
    0x1C,
    "read/write",
    "Selects a word of the staging memory.",
    (
        Field("tap", 0, 12, "The tap."),
        Field("column", 16, 5, "The input channel."),
        Field("row", 24, 5, "The output channel."),
    ),
)
WEIGHT_DATA = Register(
    "weight_data",
    0x20,
    "read/write",
    "The selected word, in the accumulator's format, sign-extended. It is undefined until a "
    "snapshot or a write, and for a weight that the design does not have.",
)

REGISTERS = (HASH, MODE, STEP, COMMAND, SATURATED, SAMPLES, APPLIED_AT, WEIGHT_INDEX, WEIGHT_DATA)
