"""The natural gradient in a folded core.

E·W needs two more passes over the weights: one to sum the columns and one to form the gradients.
They share the core's single sweep, each working on an earlier sample than the pass before it.
"""

from collections.abc import Sequence

from fxbss.rtl import rules
from fxbss.rtl.arithmetic import span_of
from fxbss.rtl.dataflow.graph import State
from fxbss.rtl.dataflow.ring import Frames, Ring
from fxbss.rtl.dataflow.wire import Operand, Wire, concatenate
from fxbss.rtl.rhythm import Rhythm
from fxbss.rtl.sweep import Sequencer, Sweep

PASSES = 3
# About the depth of the longest pass: a lag of this many ticks lets frames follow without a pause.
PASS_TICKS = 24


class NaturalSweeps:
    def __init__(self, sweep: Sweep, token: Sequencer, frames: Frames) -> None:
        self._sweep, self._token, self._frames = sweep, token, frames
        spec = sweep.spec
        self.lag = min(1 + PASS_TICKS // sweep.ticks, (spec.update_delay + 1) // PASSES)
        self._group_bits = (sweep.groups - 1).bit_length()
        self._place_bits = self._group_bits + spec.channel_octaves
        self._place = concatenate(
            (token.group, self._group_bits), (token.row, spec.channel_octaves)
        )
        remaining = spec.update_delay + 1 - 2 * self.lag
        spans = [span_of(spec.formats["gradient"])] * sweep.lanes
        self._gradients = Ring(frames, "pending_gradients", spans, remaining, self._place_bits)
        self._steps = Ring(frames, "pending_steps", [rules.step_span(spec)], remaining)

    def due(self) -> tuple[list[Wire], Wire]:
        """Each lane's gradient for this token, and their step."""
        return self._gradients.read(self._place), self._steps.read()[0]

    def _later(
        self,
        wires: Sequence[Wire],
        index_bits: int,
        index: Operand,
        when: Wire,
        *,
        passes: int = 1,
        written_at: Wire | None = None,
    ) -> list[Wire]:
        """The same wires as a later pass sees them."""
        spans = [wire.span for wire in wires]
        ring = Ring(self._frames, "next_pass", spans, passes * self.lag, index_bits)
        found = ring.read(index)
        ring.write(wires, written_at or index, when=when)
        return found

    def learn(
        self, terms: rules.Terms, weights: Sequence[Wire], channel: Wire, row_end: Wire
    ) -> State | None:
        """Queue the gradients of these terms and weights. Returns the variable step, if any."""
        sweep, token, spec = self._sweep, self._token, self._sweep.spec
        by_row = spec.channel_octaves, token.row, row_end
        by_place = self._place_bits, self._place, token.live

        (partner,) = self._later([terms.partner], *by_row, written_at=channel)
        weights = self._later(weights, *by_place)
        sent = [partner * weight for weight in weights]
        last_row = token.row.equals(spec.channels - 1) & token.live
        down_column = Rhythm(spec.channels, token.live, last_row)
        columns = [down_column.sum("column_sum", [each], slots=sweep.groups) for each in sent]

        score, diagonal = self._later(
            [terms.score, terms.diagonal], *by_row, passes=2, written_at=channel
        )
        columns = self._later(columns, self._group_bits, token.group, last_row)
        weights, sent = self._later(weights, *by_place), self._later(sent, *by_place)
        gradients = [
            rules.natural_gradient(spec, score, diagonal, weight, rules.feedback(spec, column, own))
            for weight, column, own in zip(weights, columns, sent, strict=True)
        ]
        begun = self._frames.at_least(2 * self.lag)
        frame = Rhythm(sweep.ticks, token.live & begun, self._frames.end & begun)
        step, state = rules.adapt_step(spec, frame, gradients)
        self._gradients.write(gradients, self._place, when=token.live)
        self._steps.write([step], when=self._frames.end)
        return state
