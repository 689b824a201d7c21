"""What a design's core will cost on an ECP5, estimated in milliseconds from its dataflow graph."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from math import ceil

from fxbss.rtl.dataflow.pipeline import MOST_SLOTS_IN_REGISTERS
from fxbss.rtl.dataflow.wire import Wire
from fxbss.rtl.plan import Plan, plan
from fxbss.spec.design import Design

# LUTs for each unit of a part, fitted to synthesis by `python -m benchmarks.tuning --fit`.
LUTS_EACH = {
    "core": 15.2,
    "adders": 3.52,
    "adder bits": 1.09,
    "multiplexer bits": 0.45,
    "masked bits": 0.89,
    "sign product bits": 0.74,
    "other logic bits": 0.71,
    "tested bits": 0.1,
    "preset bits": 0.28,
    "LUT RAMs": 5.55,
    "LUT RAM multiplexer bits": 0.86,
    "shared factor bits": 0.7,
    "logic product bits": 5.38,
    "wide product bits": 1.0,
    "outlet bits": 0.58,
    "sequencer": 56.6,
    "control bus": 281.0,
    "staged bits": 3.28,
}
DSP_OPERAND_BITS = 18
# The share of an ECP5 that a DSP block takes, in LUTs, is far more; this only has to keep the
# search from spending one to save a few LUTs.
_LUTS_A_DSP = 100
_LUTS_A_BIT = 0.5
# Yosys chooses between LUT RAM and block RAM by these prices: for a column of 16 bits, for a bit
# of the multiplexer between such columns, and for a block.
_COLUMN_PRICE, _MULTIPLEXER_PRICE, _BLOCK_PRICE = 1, 0.5, 128
_BLOCK_SHAPES = ((36, 512), (18, 1024), (9, 2048), (4, 4096))


@dataclass(frozen=True)
class Cost:
    luts: int
    dsps: int
    total_bits: int
    """The sum of the word lengths, which stands for the registers and block RAM."""

    @property
    def total(self) -> float:
        """What tuning lowers."""
        return self.luts + _LUTS_A_DSP * self.dsps + _LUTS_A_BIT * self.total_bits


@lru_cache(maxsize=4096)
def estimate(design: Design) -> Cost:
    """Raises DesignError for a design that cannot be built."""
    counts = parts(design)
    return Cost(
        luts=round(sum(luts * counts[part] for part, luts in LUTS_EACH.items())),
        dsps=counts["DSPs"],
        total_bits=sum(form.bits for form in design.spec.formats.values()),
    )


def parts(design: Design) -> Counter[str]:
    core = plan(design)
    counts = Counter({"core": 1})
    for wire in core.graph.nodes:
        counts.update(_of_operation(wire))
        if wire.kind == "read":
            table = core.graph.tables[wire]
            counts.update(_of_memory(table.width, table.depth, registered=table.registered))
        elif wire.kind == "update":
            slots = core.graph.states[wire].slots
            if slots > MOST_SLOTS_IN_REGISTERS:
                counts.update(_of_memory(wire.width, slots))
    counts.update(_of_multipliers(core))
    if core.cycles_per_sample == 1:
        counts["outlet bits"] += design.channels * design.spec.output_bits
    counts["sequencer"] += core.architecture == "folded"
    if design.control:
        counts["control bus"] += 1
        if core.architecture == "parallel":
            stored = design.spec.formats["accumulator"]
            counts["staged bits"] += design.spec.weight_count * stored.bits
    return counts


def _of_operation(wire: Wire) -> Counter[str]:
    varying = [each for each in wire.inputs if not each.is_constant]
    if wire.kind == "add":
        width = max(each.width for each in (wire, *wire.inputs))
        return Counter({"adders": 1, "adder bits": width - max(map(_padding, wire.inputs))})
    if wire.kind == "update" and not wire.inputs[0].is_constant:
        return Counter(
            {"preset bits" if wire.inputs[1].is_constant else "multiplexer bits": wire.width}
        )
    if wire.kind != "logic":
        return Counter()
    if wire.width == 1:
        return Counter({"tested bits": sum(each.width for each in varying)})
    words = [each for each in varying if each.width > 2]
    if len(wire.inputs) == 1:
        return Counter({"other logic bits": max(wire.width, wire.inputs[0].width)})
    width = wire.width - min(map(_padding, words), default=0)
    counts = Counter({"multiplexer bits" if len(words) > 1 else "masked bits": width})
    if len(wire.inputs) == 3 and wire.inputs[0].width == 2 and wire.width > 2:
        counts["sign product bits"] = wire.width
    return counts


def _padding(wire: Wire) -> int:
    """Low bits that are zeros put there to line up a binary point; they take no logic."""
    if wire.is_constant:
        return max((wire.low & -wire.low).bit_length() - 1, 0)
    if wire.kind != "wiring" or len(wire.inputs) != 1:
        return 0
    source = wire.inputs[0]
    extra = wire.fraction - source.fraction
    if extra > 0 and (wire.low, wire.high) == (source.low << extra, source.high << extra):
        return extra + _padding(source)
    return _padding(source) if wire.span[:2] == source.span[:2] else 0


def _of_memory(width: int, depth: int, *, registered: bool = True) -> Counter[str]:
    banks = ceil(depth / 16)
    rams = banks * ceil(width / 4)
    blocks = min(ceil(width / bits) * ceil(depth / words) for bits, words in _BLOCK_SHAPES)
    price = width * (_COLUMN_PRICE * banks + _MULTIPLEXER_PRICE * (banks - 1))
    if depth == 1 or (registered and price > _BLOCK_PRICE * blocks):
        return Counter()
    return Counter({"LUT RAMs": rams, "LUT RAM multiplexer bits": (banks - 1) * width})


def _of_multipliers(core: Plan) -> Counter[str]:
    counts: Counter[str] = Counter()
    for index in range(core.multipliers):
        served = [turn[index] for turn in core.sharing.turns if index < len(turn)]
        wide, narrow = (max(each.inputs[side].width for each in served) for side in (0, 1))
        counts["shared factor bits"] += (len(served) - 1) * (wide + narrow)
        if not core.sharing.dsp_blocks:
            counts["logic product bits"] += wide * ceil(narrow / core.sharing.steps)
            continue
        blocks = ceil(wide / DSP_OPERAND_BITS) * ceil(narrow / DSP_OPERAND_BITS)
        counts["DSPs"] += blocks
        counts["wide product bits"] += (blocks - 1) * (wide + narrow - DSP_OPERAND_BITS)
    return counts
