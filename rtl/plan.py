"""Choosing the architecture, the lanes and the multipliers that meet a design's budget."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from fxbss.errors import DesignError
from fxbss.rtl.dataflow.graph import Graph
from fxbss.rtl.dataflow.multipliers import Sharing, share
from fxbss.rtl.dataflow.schedule import SHORTEST_PERIOD, gap_needed, schedule
from fxbss.rtl.datapath import Datapath
from fxbss.rtl.folded import Folded
from fxbss.rtl.folded_natural import PASSES
from fxbss.rtl.parallel import Parallel
from fxbss.rtl.sweep import Sweep
from fxbss.spec.design import Design
from fxbss.spec.resolve import require_fixed_point
from fxbss.spec.specification import Specification

MOST_WEIGHTS = 1 << 18
MOST_PARALLEL_WEIGHTS = 1100
MOST_LANES = 256
# Above this, weights in registers cost more than any multiplier that they might save.
MOST_WEIGHTS_TO_PREFER_PARALLEL = 64
# How many times slower than the reference ECP5 the slowest device is, margin included.
SLOWEST_DEVICE = 6.0


@dataclass(frozen=True, kw_only=True)
class Plan:
    datapath: Datapath
    sharing: Sharing
    last_stage: int
    gap: int  # idle ticks between samples

    @property
    def graph(self) -> Graph:
        return self.datapath.graph

    @property
    def architecture(self) -> str:
        return self.datapath.architecture

    @property
    def lanes(self) -> int:
        return self.datapath.lanes

    @property
    def multipliers(self) -> int:
        return self.sharing.multipliers

    @property
    def cycles_per_sample(self) -> int:
        return (self.datapath.ticks + self.gap) * self.sharing.clocks

    @property
    def latency_cycles(self) -> int:
        """Clock edges from an input handshake on an idle core to the earliest output one."""
        return (self.datapath.ticks + self.datapath.results.stage) * self.sharing.clocks + 1

    @property
    def settle_cycles(self) -> int:
        """Clocks after the last output until nothing moves."""
        return (self.last_stage - self.datapath.results.stage + self.gap + 1) * self.sharing.clocks


def plan(design: Design) -> Plan:
    """The core with the fewest multipliers that meets the budget; without one, the fastest."""
    spec = design.spec
    require_fixed_point(spec)
    if spec.weight_count > MOST_WEIGHTS:
        raise DesignError(
            f"taps: {spec.channels} channels with {spec.taps} taps have {spec.weight_count:,} "
            f"weights, and a core holds at most {MOST_WEIGHTS:,}"
        )
    fits_parallel = spec.weight_count <= MOST_PARALLEL_WEIGHTS
    budget = design.budget or (1 if fits_parallel else _fastest_fold(design))
    folded = next(_folds(design, budget), None)
    if folded and spec.weight_count > MOST_WEIGHTS_TO_PREFER_PARALLEL:
        return folded
    if not fits_parallel:
        key = "cycles_per_sample" if design.cycles_per_sample else "clock_hz"
        raise DesignError(
            f"{key}: {spec.weight_count:,} weights cannot be served in {budget} cycle(s) a sample; "
            f"the nearest budget that can be met is {_fastest_fold(design)}"
        )
    parallel = _parallel(design, budget)
    return folded if folded and folded.multipliers <= parallel.multipliers else parallel


def _period(design: Design) -> float:
    """A slow clock needs fewer pipeline registers."""
    return max(SHORTEST_PERIOD, 1e9 / (design.clock_hz or inf) / SLOWEST_DEVICE)


def _parallel(design: Design, budget: int) -> Plan:
    datapath = Parallel(design.spec)
    # A short update delay leaves fewer stages in the loop, so each has to do more.
    period = _period(design)
    at_full_speed = budget == 1 and period == SHORTEST_PERIOD and design.dsp_blocks
    last_stage = schedule(datapath.graph, period, spaced=at_full_speed)
    while gap_needed(datapath.graph):
        period *= 1 if datapath.graph.spaced else 1.1
        last_stage = schedule(datapath.graph, period)
    sharing = share(datapath.graph, budget, dsp_blocks=design.dsp_blocks)
    return Plan(datapath=datapath, sharing=sharing, last_stage=last_stage, gap=0)


def _lane_counts(spec: Specification) -> list[int]:
    """Each number of lanes that shortens the sweep, in rising order."""
    if spec.rule.times_weights and spec.update_delay + 1 < PASSES:
        return []
    length = spec.taps if spec.taps > 1 else spec.channels
    counts = {-(-length // part) for part in range(1, length + 1)}
    return sorted(count for count in counts if count <= MOST_LANES)


def _fold(design: Design, lanes: int, *, in_place: bool = False) -> tuple[Folded, int, int]:
    """The scheduled datapath, its last stage, and the gap that its rings and outlet need."""
    datapath = Folded(design.spec, lanes, in_place=in_place)
    last_stage = schedule(datapath.graph, _period(design))
    # The outlet takes a clock to hand over one sample before it can collect the next.
    handover = int(datapath.ticks == design.channels)
    return datapath, last_stage, max(gap_needed(datapath.graph), handover)


def _folds(design: Design, budget: int) -> Iterator[Plan]:
    for lanes in _lane_counts(design.spec):
        if Sweep(design.spec, lanes).ticks > budget:
            continue
        datapath, last_stage, gap = _fold(design, lanes)
        if clocks := budget // (datapath.ticks + gap):
            sharing = share(datapath.graph, clocks, dsp_blocks=design.dsp_blocks)
            overlapped = Plan(datapath=datapath, sharing=sharing, last_stage=last_stage, gap=gap)
            yield _in_place(design, overlapped, budget) or overlapped


def _in_place(design: Design, overlapped: Plan, budget: int) -> Plan | None:
    """The same core with one register for sample and result, if the budget has time for that."""
    spec, clocks = design.spec, overlapped.sharing.clocks
    if spec.taps > 1 or overlapped.lanes > 1 or spec.output_bits < spec.input_bits:
        return None
    # The result leaves a clock after its tick, and the next sample enters on the tick after that.
    gap = overlapped.datapath.results.stage + 1 + (clocks == 1)
    if gap < overlapped.gap or (overlapped.datapath.ticks + gap) * clocks > budget:
        return None
    datapath, last_stage, _ = _fold(design, 1, in_place=True)
    sharing = share(datapath.graph, clocks, dsp_blocks=design.dsp_blocks)
    return Plan(datapath=datapath, sharing=sharing, last_stage=last_stage, gap=gap)


def _fastest_fold(design: Design) -> int:
    fastest = inf
    for lanes in reversed(_lane_counts(design.spec)):
        if Sweep(design.spec, lanes).ticks >= fastest:
            break
        datapath, _, gap = _fold(design, lanes)
        fastest = min(fastest, datapath.ticks + gap)
    return int(fastest)
