"""What the two architectures have in common, as the core around them sees it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from amaranth import Signal, Value
from amaranth.lib import data

from fxbss.rtl.dataflow.circuit import Circuit
from fxbss.rtl.dataflow.graph import Graph, State
from fxbss.rtl.dataflow.pipeline import Pipeline
from fxbss.rtl.dataflow.wire import LUT_DELAY, Operand, Span, Wire, concatenate
from fxbss.rtl.stages import Settings
from fxbss.spec.specification import STEP_OCTAVES_DOWN, STEP_OCTAVES_UP, Specification

STEP_LIFTS = Span(0, STEP_OCTAVES_DOWN + STEP_OCTAVES_UP)
# What travels with a sample besides its data.
TAGS = data.StructLayout({"last": 1, "freeze": 1, "bypass": 1, "step_lift": STEP_LIFTS.shape})
SATURATIONS = ("sample", "output", "weight")


class WeightProbe(NamedTuple):
    """Where an accumulator rests in the Verilog while the core is idle."""

    signal: str
    address: int | None
    row: int
    column: int
    tap: int


@dataclass(kw_only=True)
class Intake:
    """The next sample. It is taken on a tick in which `ready` and `valid` are both set."""

    samples: Sequence[Value]
    tags: Any
    valid: Value
    ready: Signal


class SharedRegister(NamedTuple):
    """An input register that the outlet borrows. The outlet drives all but `word`."""

    word: Signal
    entering: Signal
    enters: Signal
    leaves: Signal


@dataclass(kw_only=True)
class Staging:
    """The control bus's copy of the weights. `snapshot` and `load` pulse while the core is idle."""

    row: Value
    column: Value
    tap: Value
    write: Value
    new_word: Value
    word: Signal  # follows the index within two clocks
    snapshot: Value
    load: Value
    busy: Signal


class Datapath(ABC):
    """A dataflow graph of one specification, and the logic that feeds it tokens."""

    architecture: str
    lanes: int
    ticks = 1  # tokens for each sample
    shared_register: SharedRegister | None = None  # known once `feed` has run
    step: State | None = None
    step_lag = 0

    def __init__(self, spec: Specification) -> None:
        self.spec, self.graph = spec, Graph()
        self.tags = Signal(TAGS, name="tags", reset_less=True)
        no = self.graph.constant(0)
        self.settings = Settings(no, no, no)
        if spec.control:
            self.settings = Settings(
                freeze=self.graph.source(self.tags.freeze),
                bypass=self.graph.source(self.tags.bypass),
                step_lift=self.graph.source(self.tags.step_lift, STEP_LIFTS),
            )

    def deliver(
        self,
        results: Sequence[Wire],
        saturations: Sequence[Wire],
        *,
        when: Operand = 1,
        completes: Operand = 1,
        keep: Sequence[Wire] = (),
    ) -> None:
        """Finish the graph. Tokens that have `when` carry results; `completes` ends a sample."""
        graph = self.graph
        self.delivers, self.completes = graph.wire(when), graph.wire(completes)
        self.last = graph.source(self.tags.last).named("last")
        self.saturations = saturations if self.spec.control else ()
        word = concatenate(*((result, self.spec.output_bits) for result in results))
        flags = [self.delivers, self.completes, self.last, *self.saturations]
        # The outlet puts one multiplexer between this word and its register.
        self.results = graph.add(
            Wire(graph, "wiring", word.span, [word], lambda value: value, LUT_DELAY / 2, flags)
        )
        graph.prune([self.results, *keep, *([self.step.new] if self.step else [])])

    @abstractmethod
    def feed(self, circuit: Circuit, intake: Intake, tick: Value, gap: int) -> tuple[Value, Value]:
        """Drive the graph's sources. Returns whether a token enters, and whether more will."""

    @abstractmethod
    def stage_weights(self, circuit: Circuit, pipeline: Pipeline, staging: Staging) -> None:
        """Build the staging memory, and the copying to and from it."""

    @abstractmethod
    def weight_probes(self, pipeline: Pipeline) -> list[WeightProbe]: ...
