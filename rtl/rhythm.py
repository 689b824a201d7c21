"""How the channels of a sample reach a block: side by side, or one after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fxbss.rtl.dataflow.graph import State
from fxbss.rtl.dataflow.wire import FLAG, Operand, Span, Wire, any_of, total


@dataclass(frozen=True)
class Rhythm:
    """Tokens with `beat` carry the values in rounds of `length`; `end` marks a round's last."""

    length: int = 1
    beat: Operand = 1
    end: Operand = 1

    def each(self, name: str, span: Span, update: Callable[[Wire], Wire], near: Wire) -> State:
        """State kept apart for each place in the round."""
        return near.graph.state(name, span, update, when=self.beat, slots=self.length, after=[near])

    def earlier(self, name: str, wire: Wire) -> Wire:
        """The wire's value one round ago; zero in the first round."""
        span = Span(min(wire.low, 0), max(wire.high, 0), wire.fraction)
        return self.each(name, span, lambda _: wire, wire).old

    def sum(self, name: str, wires: Sequence[Wire], *, slots: int = 1) -> Wire:
        """Over a round, valid at its end. With `slots`, that many sums are interleaved."""
        part = total(wires)
        span = Span(min(part.low, 0) * self.length, max(part.high, 0) * self.length, part.fraction)
        return self._running(name, part, span, lambda old: (old + part).within(*span[:2]), slots)

    def any(self, name: str, flags: Sequence[Wire]) -> Wire:
        part = any_of(flags)
        return self._running(name, part, FLAG, lambda old: old | part, 1)

    def _running(
        self, name: str, part: Wire, span: Span, include: Callable[[Wire], Wire], slots: int
    ) -> Wire:
        if self.length == 1 or part.equals_constant(0):
            return part
        state = part.graph.state(
            name, span, include, when=self.beat, slots=slots, preset=(self.end, 0)
        )
        return state.updated
