"""The parallel core: every weight has its own logic, and one token is one sample.

               ┌──────────── ring: update_delay + 1 samples ◀───────────┐
               ▼                                                        │
          increments ─▶ accumulators ─▶ multipliers ─▶ sums ─┬─▶ terms ─┘
    x ─▶ DC blocker ─▶ history ─────────────▲                └─▶ outputs

The ring makes the delay a count of samples, so gaps in the input cannot change the result.
"""

from collections.abc import Sequence

from amaranth import Cat, Mux, Signal, Value, signed

from fxbss.rtl import rules, stages
from fxbss.rtl.arithmetic import span_of
from fxbss.rtl.dataflow.circuit import Circuit, choose
from fxbss.rtl.dataflow.graph import State
from fxbss.rtl.dataflow.pipeline import Pipeline
from fxbss.rtl.dataflow.ring import Frames, Ring
from fxbss.rtl.dataflow.wire import Operand, Wire, any_of, total
from fxbss.rtl.datapath import Datapath, Intake, Staging, WeightProbe
from fxbss.rtl.rhythm import Rhythm
from fxbss.spec.specification import Specification

Index = tuple[int, int, int]
AT_ONCE = Rhythm()


class Parallel(Datapath):
    architecture = "parallel"

    def __init__(self, spec: Specification) -> None:
        super().__init__(spec)
        self.lanes = spec.weight_count
        channels = range(spec.channels)
        self._indices = [
            (i, j, k) for i in channels for j in channels for k in range(spec.filter_taps(i, j))
        ]
        self._frames = Frames(self.graph)
        self._lag = spec.update_delay + 1
        self._primed = self._frames.at_least(self._lag)
        self._inputs = [
            Signal(signed(spec.input_bits), name=f"input_{j}", reset_less=True) for j in channels
        ]
        self._accumulators: dict[Index, State] = {}
        if spec.rule.times_weights:
            self._natural_loop()
        else:
            self._modified_loop()

    def _modified_loop(self) -> None:
        """The terms wait in the ring, since they are far fewer than the gradients."""
        spec = self.spec
        spans = rules.term_spans(spec)
        ring = Ring(self._frames, "pending", [*spans] * spec.channels, self._lag)
        fields = ring.read()
        due = [rules.Terms(*fields[i : i + len(spans)]) for i in range(0, len(fields), len(spans))]
        partners = [self._history("partner", terms.partner, self._primed) for terms in due]
        gradients = {
            (i, j, k): rules.modified_gradient(
                spec, due[i].score, partners[j][k], due[i].diagonal, self._is_direct(i, j, k)
            )
            for i, j, k in self._indices
        }
        paces = [stages.Pace(eased=terms.eased) for terms in due]
        _, terms = self._separate(gradients, [terms.restart for terms in due], paces)
        ring.write([wire for each in terms for wire in each])
        self._finish()

    def _natural_loop(self) -> None:
        spec, count = self.spec, len(self._indices)
        spans = [span_of(spec.formats["gradient"])] * count
        spans += [rules.term_spans(spec).restart] * spec.channels + [rules.step_span(spec)]
        ring = Ring(self._frames, "pending", spans, self._lag)
        fields = ring.read()
        due = dict(zip(self._indices, fields, strict=False))
        paces = [stages.Pace(step=fields[-1])] * spec.channels
        weights, terms = self._separate(due, fields[count:-1], paces)

        sent = {index: terms[index[0]].partner * weight for index, weight in weights.items()}
        columns = [
            total([sent[i, j, 0] for i in range(spec.channels)]) for j in range(spec.channels)
        ]
        gradients = []
        for i, j, k in self._indices:
            # Of two channels, the column less one term is simply the other term.
            others = sent[1 - i, j, k] if spec.channels == 2 else None
            feedback = rules.feedback(spec, columns[j], sent[i, j, k], others)
            gradients.append(
                rules.natural_gradient(
                    spec, terms[i].score, terms[i].diagonal, weights[i, j, k], feedback
                )
            )
        step, self.step = rules.adapt_step(spec, AT_ONCE, gradients)
        ring.write([*gradients, *(each.restart for each in terms), step])
        self._finish()

    def _is_direct(self, i: int, j: int, k: int) -> Wire:
        return self.graph.constant(i == j and k == 0)

    def _history(
        self, name: str, newest: Wire, known: Operand = 1, after: Sequence[Wire] = ()
    ) -> list[Wire]:
        """The latest `taps` values, newest first; each is zero until `known`."""
        if self.spec.taps == 1:
            return [newest]
        history, entering = [], newest
        for _ in range(self.spec.taps):
            state = self.graph.state(
                name,
                newest.span,
                lambda _, entering=entering: entering,  # type: ignore[misc]
                preset=(~self.graph.wire(known), 0) if entering is newest else (0, 0),
                after=after,
            )
            history.append(state.new)
            entering = state.old
        return history

    def _separate(
        self, gradients: dict[Index, Wire], restarts: Sequence[Wire], paces: Sequence[stages.Pace]
    ) -> tuple[dict[Index, Wire], list[rules.Terms]]:
        """Apply the update that is due, then filter. Returns the weights and the next terms."""
        spec, graph = self.spec, self.graph
        holds = self.settings.freeze | ~self._primed
        presets = [restart & ~holds for restart in restarts]
        stored = {}
        for (i, j, k), gradient in gradients.items():
            change = stages.increment(
                spec, self._frames, self.settings, gradient, paces[i], graph.constant(k)
            )
            code = spec.initial_code(i, j, k)
            self._accumulators[i, j, k] = state = stages.accumulate(
                spec,
                f"weight_{i}_{j}_{k}",
                change,
                holds=holds,
                preset=(presets[i], code),
                init=code,
            )
            is_fixed = change.equals_constant(0) and not spec.control
            stored[i, j, k] = graph.constant(code, state.new.fraction) if is_fixed else state.new
        weights = {index: stages.weight_of(spec, each) for index, each in stored.items()}

        span = span_of(spec.input_format)
        taken = [stages.take_sample(spec, AT_ONCE, graph.source(x, span)) for x in self._inputs]
        latest = [stored[0, 1, spec.taps - 1]]
        samples = [self._history("sample", sample, after=latest) for sample, _ in taken]
        taps: list[list[stages.Tap]] = [[] for _ in range(spec.channels)]
        for i, j, k in self._indices:
            is_direct = self._is_direct(i, j, k)
            taps[i].append(stages.Tap(stored[i, j, k], weights[i, j, k], samples[j][k], is_direct))
        self._rows = [stages.sum_row(spec, AT_ONCE, row) for row in taps]
        self._sample_saturated = any_of([saturated for _, saturated in taken])
        return weights, stages.update_terms(spec, AT_ONCE, self._rows)

    def _finish(self) -> None:
        results, output_saturated = stages.outputs(self.spec, self.settings, self._rows)
        at_limit = any_of([row.at_limit for row in self._rows])
        self.deliver(
            results,
            [self._sample_saturated, output_saturated, at_limit],
            keep=[state.new for state in self._accumulators.values()],
        )

    def feed(self, circuit: Circuit, intake: Intake, tick: Value, gap: int) -> tuple[Value, Value]:
        circuit.m.d.comb += intake.ready.eq(1)
        for register, sample in zip(self._inputs, intake.samples, strict=True):
            circuit.load(register, sample, tick)
        circuit.load(self.tags.as_value(), intake.tags.as_value(), tick)
        valid = circuit.delayed("valid_s0", intake.valid, tick, init=0)
        return valid, valid

    def stage_weights(self, circuit: Circuit, pipeline: Pipeline, staging: Staging) -> None:
        channels = range(self.spec.channels)
        words: list[list[list[Value]]] = [[[] for _ in channels] for _ in channels]
        for (i, j, k), state in self._accumulators.items():
            stored = pipeline.registers[state]
            word = circuit.register("staged", stored.shape(), init=None)
            chosen = (staging.row == i) & (staging.column == j) & (staging.tap == k)
            written = Mux(staging.snapshot, stored, staging.new_word)
            circuit.load(word, written, Cat(staging.snapshot, staging.write & chosen).any())
            with circuit.m.If(staging.load):
                circuit.m.d.sync += stored.eq(word)
            words[i][j].append(word)
        rows = [
            choose(staging.column, [choose(staging.tap, taps) for taps in row]) for row in words
        ]
        word = circuit.delayed("selected_word", choose(staging.row, rows), 1)
        circuit.m.d.comb += staging.word.eq(word)

    def weight_probes(self, pipeline: Pipeline) -> list[WeightProbe]:
        return [
            WeightProbe(*pipeline.locations[state][0], *index)
            for index, state in self._accumulators.items()
        ]
