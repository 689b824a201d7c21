"""Playing material through a model in bounded memory, keeping only what will be looked at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fxbss.errors import DivergenceError
from fxbss.golden.metrics import Floats
from fxbss.golden.model import Model
from fxbss.spec.design import Design
from fxbss.studies.comparison.material import Cutter, Material

# Multiplications in one block: few enough that the bar moves and Ctrl-C is heard.
_BLOCK_WORK = 1 << 26
_BLOCK_VALUES = 1 << 18
# An output this many times full scale will not come back.
_DIVERGED = 2.0**20


@dataclass(frozen=True)
class Run:
    """`pieces` are the outputs over the spans asked for, as real values; None after divergence."""

    pieces: list[Floats] | None
    model: Model
    marks: list[int]
    weights: list[Floats]
    """The weights after each number of samples in `marks`."""

    @property
    def outputs(self) -> Floats | None:
        """Those of the first span."""
        return self.pieces[0] if self.pieces else None


def play(
    design: Design,
    material: Material,
    spans: Sequence[range],
    *,
    floating: bool = False,
    instrumented: bool = False,
    passes: int = 1,
    snapshots: int = 1,
    advance: Callable[[float], None] = lambda samples: None,
) -> Run:
    """Run from reset. Spans and snapshots of the weights are taken from the last pass."""
    model = Model(design, floating=floating, instrumented=instrumented)
    output = design.spec.formats["output"]
    interval = -(-material.samples // snapshots)
    size = max(min(_BLOCK_WORK // design.spec.weight_count, _BLOCK_VALUES // design.channels), 16)
    for _ in range(passes):
        cutter, marks, weights = Cutter(spans), [0], [model.weights]
        for codes in material.inputs(min(size, interval)):
            try:
                outputs = model.process(codes)
            except DivergenceError:
                return Run(None, model, marks, weights)
            if floating and not np.abs(outputs).max() < _DIVERGED * output.highest:
                return Run(None, model, marks, weights)
            cutter.take(outputs)
            if cutter.position >= min(marks[-1] + interval, material.samples):
                marks.append(cutter.position)
                weights.append(model.weights)
            advance(len(codes))
    pieces = [piece * 2.0**-output.fraction_bits for piece in cutter.pieces()]
    return Run(pieces, model, marks, weights)


def is_light(design: Design) -> bool:
    """Whether the instrumented kernel, which is never compiled again, is quick enough."""
    return design.spec.weight_count <= 64 and design.taps == 1


def outputs_of(
    design: Design, material: Material, span: range, *, floating: bool = False, passes: int = 1
) -> Floats | None:
    return play(
        design, material, [span], floating=floating, instrumented=is_light(design), passes=passes
    ).outputs
