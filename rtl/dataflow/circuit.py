"""Small helpers for building registers and RAMs in one flat module."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib.memory import Memory

from fxbss.rtl.dataflow.wire import resized

# Ends the name of a wire that the emitted Verilog may fold away.
TEMPORARY = "_part"
# Marks a register that synthesis must not merge with its copies.
UNSHARED = "_copy"


class Circuit:
    """A module whose signals have unique names, so that a bench can find them in the Verilog."""

    def __init__(self) -> None:
        self.m = Module()
        self.resettable: list[Signal] = []
        self._uses: dict[str, int] = {}

    def _unique(self, name: str) -> str:
        self._uses[name] = uses = self._uses.get(name, 0) + 1
        return name if uses == 1 else f"{name}_n{uses}"

    def signal(self, name: str, shape: Any = 1) -> Signal:
        return Signal(shape, name=self._unique(name))

    def wire(self, name: str, value: Value, shape: Any = None) -> Signal:
        signal = self.signal(name, value.shape() if shape is None else shape)
        self.m.d.comb += signal.eq(value)
        return signal

    def register(self, name: str, shape: Any = 1, *, init: int | None = 0) -> Signal:
        """With `init=None` it has no reset, which suits data that travels with a valid flag."""
        signal = Signal(shape, name=self._unique(name), init=init or 0, reset_less=init is None)
        if init is not None:
            self.resettable.append(signal)
        return signal

    def load(self, register: Signal, value: Any, enable: Any) -> None:
        self.m.d.sync += register.eq(held_unless(enable, value, register))

    def delayed(self, name: str, value: Value, enable: Value, *, init: int | None = None) -> Signal:
        register = self.register(name, value.shape(), init=init)
        self.load(register, value, enable)
        return register

    def counter(self, name: str, count: int, enable: Value, *, init: int = 0) -> Signal:
        register = self.register(name, max(1, (count - 1).bit_length()), init=init % count)
        wraps_alone = count == 1 << len(register)
        following = register + 1 if wraps_alone else Mux(register == count - 1, 0, register + 1)
        self.load(register, following, enable)
        return register

    def memory(
        self, name: str, shape: Any, depth: int, contents: Sequence[int] = ()
    ) -> tuple[str, Memory]:
        # No word is used in the cycle that writes it, so synthesis need not add bypass logic.
        memory = Memory(shape=shape, depth=depth, init=contents, attrs={"no_rw_check": 1})
        name = self._unique(name)
        self.m.submodules[name] = memory
        return name, memory


def held_unless(enable: Any, value: Any, held: Value) -> Value:
    """A multiplexer no wider than `held`, which reads as an `if` in the Verilog."""
    if isinstance(enable, int):
        return resized(Value.cast(value), len(held)) if enable else held
    return Mux(enable, resized(Value.cast(value), len(held)), held.as_unsigned())


def choose(index: Value, values: Sequence[Any]) -> Any:
    """values[index], as a tree of two-way multiplexers."""
    if len(values) == 1:
        return values[0]
    bit = (len(values) - 1).bit_length() - 1
    return Mux(index[bit], choose(index, values[1 << bit :]), choose(index, values[: 1 << bit]))
