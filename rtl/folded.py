"""The folded core: a few lanes sweep over weights in RAM, each updating and using one a tick.

    sequencer ─▶ DC blocker ─▶ histories ─▶ lanes: update, multiply ─▶ row sum ─┬─▶ output
                                   ▲             ▲                             ▼
                                   └─────────────┴──── rings ◀────────────── terms

It is one straight pipeline, so a frame follows the last without a pause unless a ring needs one.
"""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Cat, Value

from fxbss.rtl import rules, stages
from fxbss.rtl.arithmetic import span_of
from fxbss.rtl.dataflow.circuit import Circuit
from fxbss.rtl.dataflow.graph import State, Table
from fxbss.rtl.dataflow.pipeline import Pipeline
from fxbss.rtl.dataflow.ring import Frames, Ring, pack, unpack
from fxbss.rtl.dataflow.wire import Span, Wire, any_of, concatenate
from fxbss.rtl.datapath import Datapath, Intake, Staging, WeightProbe
from fxbss.rtl.folded_natural import NaturalSweeps
from fxbss.rtl.histories import tap_histories
from fxbss.rtl.rhythm import Rhythm
from fxbss.rtl.sweep import Sequencer, Sweep
from fxbss.spec.specification import Specification


class Place(NamedTuple):
    """The weight in one lane."""

    column: Wire
    tap: Wire
    exists: Wire
    is_direct: Wire


class Folded(Datapath):
    architecture = "folded"

    def __init__(self, spec: Specification, lanes: int, *, in_place: bool = False) -> None:
        super().__init__(spec)
        self.sweep = sweep = Sweep(spec, lanes, in_place)
        self.lanes, self.ticks = lanes, sweep.ticks
        self._token = token = Sequencer(self.graph, sweep)
        self._row_end = token.row_end & token.live
        self._frames = Frames(self.graph, ticks=sweep.ticks, end=token.frame_end & token.live)
        self._lag = spec.update_delay + 1
        self._primed = self._frames.at_least(self._lag)
        self._places = [self._place(lane) for lane in range(lanes)]
        self._samples, sample_saturated = self._columns()
        row = self._natural_loop() if spec.rule.times_weights else self._modified_loop()
        results, output_saturated = stages.outputs(spec, self.settings, [row])
        self.deliver(
            results,
            [sample_saturated, output_saturated & self._row_end, row.at_limit & self._row_end],
            when=self._row_end,
            completes=self._frames.end,
        )

    def _modified_loop(self) -> stages.Row:
        spec, token, spans = self.spec, self._token, rules.term_spans(self.spec)
        rows = self._channel_ring("pending_rows", [spans.score, *spans[2:]])
        score, diagonal, restart, eased = rows.read(token.row)
        columns = [self._channel_ring("pending_partners", [spans.partner]) for _ in self._samples]
        partners = [
            ring.read(place.column)[0] for ring, place in zip(columns, self._places, strict=False)
        ]
        if spec.taps > 1:
            newest = [self._samples[0], self._primed.select(partners[0], 0)]
            self._samples, partners = tap_histories(self.sweep, token, self._frames, newest)
        gradients = [
            rules.modified_gradient(spec, score, partner, diagonal, place.is_direct)
            for partner, place in zip(partners, self._places, strict=True)
        ]
        row, terms, channel = self._separate(gradients, stages.Pace(eased=eased), restart)
        rows.write([terms.score, *terms[2:]], channel, when=self._row_end)
        for ring in columns:
            ring.write([terms.partner], channel, when=self._row_end)
        return row

    def _natural_loop(self) -> stages.Row:
        restarts = self._channel_ring("pending_restarts", [rules.term_spans(self.spec).restart])
        passes = NaturalSweeps(self.sweep, self._token, self._frames)
        gradients, step = passes.due()
        (restart,) = restarts.read(self._token.row)
        row, terms, channel = self._separate(gradients, stages.Pace(step=step), restart)
        restarts.write([terms.restart], channel, when=self._row_end)
        weights = [stages.weight_of(self.spec, state.new) for state in self._accumulators]
        self.step = passes.learn(terms, weights, channel, self._row_end)
        self.step_lag = 2 * passes.lag
        return row

    def _separate(
        self, gradients: Sequence[Wire], pace: stages.Pace, restart: Wire
    ) -> tuple[stages.Row, rules.Terms, Wire]:
        """Apply the update that is due, then filter. Returns a row, its terms and its number."""
        spec, row_end = self.spec, self._row_end
        self._accumulators = self._accumulate(gradients, pace, restart)
        lanes = zip(self._accumulators, self._samples, self._places, strict=True)
        taps = [
            stages.Tap(state.new, stages.weight_of(spec, state.new), sample, place.is_direct)
            for state, sample, place in lanes
        ]
        row = stages.sum_row(spec, Rhythm(self.sweep.row_ticks, self._token.live, row_end), taps)
        (terms,) = stages.update_terms(
            spec, Rhythm(spec.channels, row_end, self._frames.end), [row]
        )
        # Counted again here, since a counter is smaller than the pipeline of one.
        return row, terms, self.graph.counter("channel", spec.channels, when=row_end, after=terms)

    def _channel_ring(self, name: str, spans: Sequence[Span]) -> Ring:
        return Ring(self._frames, name, spans, self._lag, self.spec.channel_octaves)

    def _place(self, lane: int) -> Place:
        spec, sweep, token = self.spec, self.sweep, self._token
        if spec.taps == 1:
            column = (
                token.group.lookup(lambda group: group * sweep.lanes + lane)
                if sweep.lanes > 1
                else token.group
            )
            return Place(column, token.offset, column < spec.channels, column.equals(token.row))
        tap = token.offset + lane * sweep.stretch
        on_diagonal = token.group.equals(token.row)
        exists = token.offset < spec.taps - lane * sweep.stretch
        if lane:
            exists &= ~(on_diagonal & sweep.skips_direct_taps)
            return Place(token.group, tap, exists, self.graph.constant(0))
        first = sweep.skips_direct_taps or token.offset.equals(0)
        return Place(token.group, tap, exists, on_diagonal & first)

    def _columns(self) -> tuple[list[Wire], Wire]:
        """This sample in each lane's column, and whether it saturated.

        With taps, it is valid only for the token that first meets the column.
        """
        spec, token = self.spec, self._token
        arrives = token.row.equals(0) & token.offset.equals(0) & token.live
        samples, saturations = [], []
        for code, place in zip(token.samples, self._places, strict=False):
            sample, saturated = stages.take_sample(spec, Rhythm(self.sweep.groups, arrives), code)
            saturations.append(saturated & arrives & place.exists)
            if spec.taps == 1:
                sample = self._kept_for_later_rows(sample, arrives)
            samples.append(sample)
        return samples, any_of(saturations)

    def _kept_for_later_rows(self, sample: Wire, arrives: Wire) -> Wire:
        graph, group = self.graph, self._token.group
        if group.is_constant:
            return graph.state("row_sample", sample.span, lambda _: sample, when=arrives).new
        table = Table(name="row_samples", depth=self.sweep.groups, width=sample.width)
        written = graph.write(table, group, pack([sample], [sample.span]), arrives)
        return unpack(graph.read(table, group, after=[written]), [sample.span])[0]

    def _accumulate(
        self, gradients: Sequence[Wire], pace: stages.Pace, restart: Wire
    ) -> list[State]:
        spec, token, graph = self.spec, self._token, self.graph
        holds = self.settings.freeze | ~self._primed | ~token.live
        restarts = token.fresh | (restart & ~holds)
        stored = span_of(spec.formats["accumulator"])
        tap_bits = (spec.taps - 1).bit_length()
        self._staging = Table(
            name="staging", depth=1 << tap_bits + 2 * spec.channel_octaves, width=stored.shape.width
        )
        of_chosen_lane = token.copied_lane.choose
        address = concatenate(
            (of_chosen_lane([place.tap for place in self._places]), tap_bits),
            (of_chosen_lane([place.column for place in self._places]), spec.channel_octaves),
            (token.row, spec.channel_octaves),
        )
        (staged,) = unpack(graph.read(self._staging, address), [stored])
        states = []
        for lane, (gradient, place) in enumerate(zip(gradients, self._places, strict=True)):
            change = stages.increment(spec, self._frames, self.settings, gradient, pace, place.tap)
            loads = token.loading & token.copied_lane.equals(lane) & place.exists
            preset = restarts | loads, loads.select(staged, self._initial_weight(lane))
            states.append(
                stages.accumulate(
                    spec,
                    f"weights_{lane}",
                    change,
                    holds=holds | ~place.exists,
                    preset=preset,
                    init=None,
                    slots=self.ticks,
                )
            )
        saves = token.saving & of_chosen_lane([place.exists for place in self._places])
        graph.write(self._staging, address, of_chosen_lane([s.new for s in states]), saves)
        return states

    def _initial_weight(self, lane: int) -> Wire:
        spec, graph, form = self.spec, self.graph, self.spec.formats["accumulator"]
        if spec.initial_weights is None:
            return self._places[lane].is_direct.select(1, 0).floored(form.fraction_bits)
        codes = [spec.initial_code(*index) if index else 0 for index in self.sweep.visits(lane)]
        span = Span(min(codes), max(codes), form.fraction_bits)
        width = span.shape.width
        table = Table(
            name="initial_weights",
            depth=self.ticks,
            width=width,
            contents=[code % (1 << width) for code in codes],
        )
        return unpack(graph.read(table, graph.counter("position", self.ticks)), [span])[0]

    def feed(self, circuit: Circuit, intake: Intake, tick: Value, gap: int) -> tuple[Value, Value]:
        # In place, waiting for the result to leave is the gap.
        rest = 0 if self.sweep.in_place else gap
        flags = self._token.build(circuit, intake, self.tags.as_value(), tick, rest)
        self.shared_register = self._token.shared
        return flags

    def stage_weights(self, circuit: Circuit, pipeline: Pipeline, staging: Staging) -> None:
        m, octaves = circuit.m, self.spec.channel_octaves
        read, write = pipeline.ports[self._staging]
        tap_bits = (self.spec.taps - 1).bit_length()
        address = Cat(staging.tap[:tap_bits], staging.column[:octaves], staging.row[:octaves])
        copying = circuit.register("copying")
        drained = ~Cat(self._token.copying, *pipeline.valid).any()
        starts = staging.snapshot | staging.load
        circuit.load(copying, starts, starts | drained)
        m.d.comb += [
            self._token.snapshot.eq(staging.snapshot),
            self._token.load.eq(staging.load),
            staging.word.eq(read.data),
            staging.busy.eq(copying),
        ]
        with m.If(~copying):
            m.d.comb += [
                read.addr.eq(address),
                read.en.eq(1),
                write.addr.eq(address),
                write.data.eq(staging.new_word),
                write.en.eq(staging.write),
            ]

    def weight_probes(self, pipeline: Pipeline) -> list[WeightProbe]:
        return [
            WeightProbe(*location, *index)
            for lane, state in enumerate(self._accumulators)
            for location, index in zip(
                pipeline.locations[state], self.sweep.visits(lane), strict=True
            )
            if index
        ]
