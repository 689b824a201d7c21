"""Handing values from one sample to a later one, whatever the gaps between them."""

import operator
from collections.abc import Sequence

from fxbss.rtl.dataflow.graph import Graph, Hazard, Table
from fxbss.rtl.dataflow.wire import FLAG, Operand, Span, Wire, concatenate

# With a lag this short, a registered read would take too much of the loop.
SHORT_LAG = 4


def pack(wires: Sequence[Wire], spans: Sequence[Span]) -> Wire:
    fields = []
    for wire, span in zip(wires, spans, strict=True):
        aligned = wire.floored(span.fraction)
        assert wire.fraction <= span.fraction or wire.is_constant
        assert span.low <= aligned.low and aligned.high <= span.high
        fields.append((aligned, _width(span)))
    return concatenate(*fields)


def unpack(word: Wire, spans: Sequence[Span]) -> list[Wire]:
    wires, first = [], 0
    for span in spans:
        field = operator.itemgetter(slice(first, first + _width(span)))
        wires.append(word.graph.operation("wiring", field, [word], span))
        first += _width(span)
    return wires


def packed_width(spans: Sequence[Span]) -> int:
    return max(1, sum(map(_width, spans)))


def _width(span: Span) -> int:
    return span.shape.width * (span.low != span.high)


class Frames:
    """The tokens of one sample are a frame; `end` marks the last of its `ticks`."""

    def __init__(self, graph: Graph, *, ticks: int = 1, end: Operand = 1) -> None:
        self.graph, self.ticks, self.end = graph, ticks, graph.wire(end)
        self._thresholds: dict[int, Wire] = {}
        self._counters: dict[tuple[int, int], Wire] = {}

    def slot(self, count: int, *, ago: int = 0) -> Wire:
        """The number of the frame `ago` before this one, modulo `count`, in the first stage."""
        key = count, -ago % count
        if key not in self._counters:
            self._counters[key] = self.graph.counter("slot", count, when=self.end, init=key[1])
        return self._counters[key]

    def at_least(self, count: int) -> Wire:
        """Whether `count` frames have gone before this one."""
        if count not in self._thresholds:
            slots = 1 << (count - 1).bit_length()
            arrives = self.slot(slots, ago=count).equals(slots - 1)
            reached = self.graph.state("reached", FLAG, lambda old: old | arrives, when=self.end)
            self._thresholds[count] = reached.old
        return self._thresholds[count]


class Ring:
    """Gives each frame what the frame `lag` before it stored; until then it gives rubbish.

    A frame can store one record, or several under an index of `index_bits`.
    """

    def __init__(
        self, frames: Frames, name: str, spans: Sequence[Span], lag: int, index_bits: int = 0
    ) -> None:
        self._frames, self._spans, self._lag, self._index_bits = frames, spans, lag, index_bits
        # A frame of many tokens is still reading its slot when it begins to write.
        self._slot_bits = (lag - (frames.ticks == 1)).bit_length()
        self._table = Table(
            name=name,
            depth=1 << self._slot_bits + index_bits,
            width=packed_width(spans),
            registered=frames.ticks > 1 or lag > SHORT_LAG,
        )

    def _address(self, slot: Wire, index: Operand) -> Wire:
        return concatenate((slot, self._slot_bits), (slot.graph.wire(index), self._index_bits))

    def read(self, index: Operand = 0) -> list[Wire]:
        slot = self._frames.slot(1 << self._slot_bits, ago=self._lag)
        return unpack(slot.graph.read(self._table, self._address(slot, index)), self._spans)

    def write(self, wires: Sequence[Wire], index: Operand = 0, *, when: Operand = 1) -> None:
        frames, graph = self._frames, self._frames.graph
        word = pack(wires, self._spans)
        later = [word, self._table.read]
        slot = graph.counter("write_slot", 1 << self._slot_bits, when=frames.end, after=later)
        graph.write(self._table, self._address(slot, index), word, when, after=later)
        ticks = (self._lag - 1) * frames.ticks + 1
        graph.hazards.append(Hazard(self._table, ticks, gaps=self._lag))
