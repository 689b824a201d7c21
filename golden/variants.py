"""The compiled forms of the kernel, from the most general to the fastest."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from fxbss.golden.compilation import entry_point
from fxbss.golden.kernel import run_fixed, run_float
from fxbss.golden.residence import copy_back, layout, on_stack
from fxbss.golden.state import State, Structure, constant_words

# With more channels than this, the state no longer fits in registers.
MOST_RESIDENT_CHANNELS = 4


class Variant(NamedTuple):
    floating: bool
    known: tuple[int, ...]  # the structure, if it is compiled in
    layouts: tuple[str, ...]  # the constants and the shapes, if they are too


_compiled: dict[Variant, Callable[..., None]] = {}


def variant_for(structure: Structure, state: State, *, resident: bool) -> Variant:
    """A `resident` form is twice as fast, but serves only models with the same constants."""
    floating = state.accumulators.dtype.kind == "f"
    if structure.observing:
        # An observing loop is slower anyway, so one reads its structure as data and serves all.
        return Variant(floating, (), ())
    # Folding constants would change a float's last bit, which learning then amplifies.
    is_small = not structure.has_taps and structure.channels <= MOST_RESIDENT_CHANNELS
    if floating or not (resident and is_small):
        return Variant(floating, tuple(structure), ())
    arrays = state.channel, state.accumulators, state.samples, state.partners, state.scratch
    layouts = (layout(state.core, constant_words(state.core.dtype)), *map(layout, arrays))
    return Variant(floating, tuple(structure), layouts)


def run(variant: Variant, structure: Structure, state: State, inputs: Any, outputs: Any) -> None:
    """Fill `outputs`. Both arrays are contiguous; inputs are int32, or float64 as the state is."""
    if variant not in _compiled:
        floating, known, layouts = variant
        loop = _resident_loop(known, layouts) if layouts else _loop(floating, known)
        examples = (structure, state, inputs[:0].copy(), outputs)
        digest = zlib.crc32("".join(layouts).encode())
        _compiled[variant] = entry_point(loop, examples, floating, *known, digest)
    _compiled[variant](structure, state, inputs, outputs)


def _loop(floating: bool, known: tuple[int, ...]) -> Callable[..., None]:
    folded = bool(known)

    def loop(structure: Any, state: Any, inputs: Any, outputs: Any) -> None:
        shape = Structure(*known) if folded else structure
        if floating:
            run_float(state, shape, inputs, outputs)
        else:
            run_fixed(state, shape, inputs, outputs)

    return loop


def _resident_loop(known: tuple[int, ...], layouts: tuple[str, ...]) -> Callable[..., None]:
    core, channel, accumulators, samples, partners, scratch = layouts

    def loop(structure: Any, state: Any, inputs: Any, outputs: Any) -> None:
        near = State(
            on_stack(state.core, core),
            on_stack(state.channel, channel),
            on_stack(state.accumulators, accumulators),
            state.initial,
            on_stack(state.samples, samples),
            on_stack(state.partners, partners),
            state.pending,
            state.gradients,
            on_stack(state.scratch, scratch),
        )
        run_fixed(near, Structure(*known), inputs, outputs)
        copy_back(state.core, near.core)
        copy_back(state.channel, near.channel)
        copy_back(state.accumulators, near.accumulators)

    return loop
