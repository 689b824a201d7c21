"""The order in which a folded core visits its weights, and the counters that follow it.

A sample is a frame of tokens, row by row. With taps, the lanes split each filter into stretches
and a token is one tap of every stretch. With one tap, the lanes take neighbouring columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from amaranth import Const, Mux, Signal, Value

from fxbss.rtl.arithmetic import span_of
from fxbss.rtl.dataflow.circuit import Circuit
from fxbss.rtl.dataflow.graph import Graph
from fxbss.rtl.dataflow.wire import LUT_DELAY, Span, Wire
from fxbss.rtl.datapath import Intake, SharedRegister
from fxbss.rtl.inlet import hold_in_place, hold_sample
from fxbss.spec.specification import Specification


@dataclass(frozen=True)
class Sweep:
    """With `in_place`, one register holds a sample and then its result, so frames never overlap."""

    spec: Specification
    lanes: int
    in_place: bool = False

    @property
    def stretch(self) -> int:
        """Taps of one filter in each lane."""
        return -(-self.spec.taps // self.lanes)

    @property
    def columns_at_once(self) -> int:
        return self.lanes if self.spec.taps == 1 else 1

    @property
    def groups(self) -> int:
        """Of columns, in a row."""
        return -(-self.spec.channels // self.columns_at_once)

    @property
    def skips_direct_taps(self) -> bool:
        return self.spec.filter_taps(0, 0) < self.spec.taps

    @property
    def row_ticks(self) -> int:
        return self.groups * self.stretch - self.skips_direct_taps * (self.stretch - 1)

    @property
    def ticks(self) -> int:
        return self.spec.channels * self.row_ticks

    def visits(self, lane: int) -> Iterator[tuple[int, int, int] | None]:
        """The (row, column, tap) in one lane for each token, or None where the lane is idle."""
        spec = self.spec
        for row in range(spec.channels):
            for group in range(self.groups):
                for offset in range(1 if row == group and self.skips_direct_taps else self.stretch):
                    column, tap = group, lane * self.stretch + offset
                    if spec.taps == 1:
                        column, tap = group * self.lanes + lane, 0
                    exists = column < spec.channels and tap < spec.filter_taps(row, column)
                    yield (row, column, tap) if exists else None


class Sequencer:
    """Offers the graph one token a tick, as wires.

    Frames that are not `live` carry no sample: they copy one lane's weights for the control bus.
    """

    def __init__(self, graph: Graph, sweep: Sweep) -> None:
        self._graph, self._sweep = graph, sweep
        self._signals: dict[Wire, Signal] = {}
        spec = sweep.spec
        self.row = self._source("row", Span(0, spec.channels - 1))
        self.group = self._source("group", Span(0, sweep.groups - 1))
        self.offset = self._source("offset", Span(0, sweep.stretch - 1))
        self.fresh = self._source("fresh")
        self.stretch_end, self.row_end, self.frame_end = (
            self._source(name, delay=2 * LUT_DELAY)
            for name in ("stretch_end", "row_end", "frame_end")
        )
        self.samples = [
            self._source("input", span_of(spec.input_format)) for _ in range(sweep.columns_at_once)
        ]
        self.saving, self.loading = (
            self._source(name, Span(0, spec.control)) for name in ("saving", "loading")
        )
        self.copied_lane = self._source("copied_lane", Span(0, sweep.lanes - 1))
        self.live = ~(self.saving | self.loading)
        self.shared: SharedRegister | None = None
        self.snapshot, self.load = Signal(name="start_saving"), Signal(name="start_loading")

    def _source(self, name: str, span: Span = Span(0, 1), delay: float = 0.0) -> Wire:  # noqa: B008
        signal = Signal(span.shape, name=f"{name}_s0")
        wire = self._graph.source(signal, span, delay=delay).named(name)
        self._signals[wire] = signal
        return wire

    def build(
        self, circuit: Circuit, intake: Intake, tags: Value, tick: Value, gap: int
    ) -> tuple[Value, Value]:
        """Returns whether a token enters, and whether more will."""
        sweep, spec = self._sweep, self._sweep.spec
        valid = circuit.signal("valid_s0")
        moves = circuit.wire("sweep_moves", tick & valid)
        stretch_end, row_end, frame_end = (
            self._signals[wire] for wire in (self.stretch_end, self.row_end, self.frame_end)
        )
        row = circuit.counter("sweep_row", spec.channels, moves & row_end)
        group = circuit.counter("sweep_group", sweep.groups, moves & stretch_end)
        offset = circuit.register("sweep_offset", range(max(2, sweep.stretch)))
        circuit.load(offset, Mux(stretch_end, 0, offset + 1), moves)
        # Registered, so that a long filter's count is not compared on the way to the enables.
        at_last_offset = Const(1) if sweep.stretch == 1 else circuit.register("at_last_offset")
        if sweep.stretch > 1:
            circuit.load(at_last_offset, ~stretch_end & (offset == sweep.stretch - 2), moves)
        frame_ends = circuit.wire("frame_ends", moves & frame_end)
        fresh = circuit.register("fresh", init=1)
        circuit.load(fresh, 0, frame_ends)
        under_way = circuit.register("under_way")
        circuit.load(under_way, ~frame_end, moves)
        saving, loading, lane = self._copying(circuit, frame_ends)
        copying = saving | loading

        takes_column = moves & stretch_end & (row == 0) & ~copying
        full = circuit.register("sample_waits")
        accepts = circuit.wire("accepts", tick & intake.ready & intake.valid)
        circuit.load(full, accepts, accepts | (takes_column & row_end))
        waiting = circuit.delayed("waiting_tags", intake.tags.as_value(), accepts)
        if sweep.in_place:
            held, self.shared = hold_in_place(circuit, spec, intake, accepts, takes_column)
            circuit.m.d.comb += tags.eq(waiting)
        else:
            held = hold_sample(circuit, intake, full, accepts, takes_column, sweep.columns_at_once)
            current = circuit.delayed("current_tags", waiting, ~under_way)
            circuit.m.d.comb += tags.eq(Mux(under_way, current, waiting))
        samples = [held.word_select(lane, spec.input_bits) for lane in range(len(self.samples))]
        rested = self._rest(circuit, tick, frame_ends, gap)
        driven = {
            self.row: row,
            self.group: group,
            self.offset: offset,
            self.fresh: fresh,
            self.stretch_end: at_last_offset | ((row == group) & sweep.skips_direct_taps),
            self.row_end: stretch_end & (group == sweep.groups - 1),
            self.frame_end: row_end & (row == spec.channels - 1),
            self.saving: saving,
            self.loading: loading,
            self.copied_lane: lane,
            **dict(zip(self.samples, samples, strict=False)),
        }
        circuit.m.d.comb += [self._signals[wire].eq(value) for wire, value in driven.items()]
        circuit.m.d.comb += valid.eq(under_way | ((full | copying) & rested))
        self.copying = copying
        return valid, under_way | copying | ~intake.ready

    def _copying(self, circuit: Circuit, frame_ends: Value) -> tuple[Value, Value, Value]:
        if not self._sweep.spec.control:
            return Const(0), Const(0), Const(0)
        saving, loading = circuit.register("saving"), circuit.register("loading")
        lane = circuit.counter("copied_lane", self._sweep.lanes, frame_ends & (saving | loading))
        done = frame_ends & (lane == self._sweep.lanes - 1)
        circuit.load(saving, self.snapshot, self.snapshot | done)
        circuit.load(loading, self.load, self.load | done)
        return saving, loading, lane

    @staticmethod
    def _rest(circuit: Circuit, tick: Value, frame_ends: Value, gap: int) -> Value:
        """Whether `gap` ticks have passed since the last frame."""
        if not gap:
            return Const(1)
        remaining = circuit.register("rest", range(gap + 1))
        rested = circuit.wire("rested", remaining == 0)
        circuit.load(remaining, Mux(frame_ends, gap, remaining - 1), frame_ends | (tick & ~rested))
        return rested
