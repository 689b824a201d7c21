"""The stretch of a recording on which variants of a design are tried."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from fxbss.golden.metrics import Floats
from fxbss.spec.design import Design
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.runs import outputs_of
from fxbss.studies.comparison.scoring import Judge
from fxbss.studies.executor import map_jobs

_MOST_VALUES = 1 << 22
_MOST_PRODUCTS = 1 << 29


def affordable_samples(design: Design, passes: int = 1) -> int:
    """How much input a design can be given dozens of times over."""
    return max(
        min(_MOST_VALUES // design.channels, _MOST_PRODUCTS // design.spec.weight_count) // passes,
        1,
    )


@dataclass(frozen=True)
class Excerpt:
    material: Material
    span: range
    judge: Judge
    passes: int
    executor: Executor

    def outputs(
        self, designs: list[Design], activity: str, *, floating: bool = False, repeats: int = 1
    ) -> list[Floats | None]:
        job = partial(
            outputs_of,
            material=self.material,
            span=self.span,
            floating=floating,
            passes=self.passes * repeats,
        )
        return map_jobs(self.executor, job, designs, activity)
