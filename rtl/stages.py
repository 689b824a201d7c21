"""The steps from an input sample to an output and its update terms, for either architecture."""

from collections.abc import Sequence
from typing import NamedTuple

from fxbss.rtl import conditioning, rules
from fxbss.rtl.arithmetic import (
    code_of,
    is_negative,
    magnitude,
    quantised,
    raised,
    saturates,
    sign,
    span_of,
)
from fxbss.rtl.dataflow.graph import State
from fxbss.rtl.dataflow.ring import Frames
from fxbss.rtl.dataflow.wire import Operand, Wire, any_of
from fxbss.rtl.rhythm import Rhythm
from fxbss.spec.specification import STEP_OCTAVES_DOWN, Specification


class Settings(NamedTuple):
    """What the control bus has set for a sample; constants in a core without one."""

    freeze: Wire
    bypass: Wire
    step_lift: Wire  # octaves above the smallest step that the bus can choose


class Pace(NamedTuple):
    """What scales one row's gradients, besides the step of the design."""

    step: Operand = 0  # the variable step
    eased: Operand = 0


class Tap(NamedTuple):
    """One weight at work."""

    stored: Wire
    weight: Wire
    sample: Wire
    is_direct: Wire


class Row(NamedTuple):
    """One output's sum, and what is known of the weights that made it."""

    total: Wire
    own_sample: Wire
    at_limit: Wire
    grows: Wire
    shrinks: Wire


def take_sample(spec: Specification, channels: Rhythm, code: Wire) -> tuple[Wire, Wire]:
    """The sample for the multipliers, and whether it saturated."""
    if spec.conditioning:
        code = conditioning.block_dc(spec.conditioning, channels, code)
    form = spec.formats["sample"]
    return quantised(code, form).named("sample"), saturates(code, form)


def increment(
    spec: Specification,
    frames: Frames,
    settings: Settings,
    gradient: Wire,
    pace: Pace,
    tap: Wire,
) -> Wire:
    change = rules.apply_step(spec, gradient, pace.step)
    change = gradient.graph.wire(pace.eased).select(change.scaled(-spec.ease_octaves), change)
    octaves = gradient.graph.constant(0)
    for edge, lift in zip(spec.taper[::-1], range(1, len(spec.taper) + 1), strict=True):
        octaves = (tap < edge).select(lift, octaves)
    change = raised(change, octaves).scaled(-len(spec.taper))
    if spec.warm_up_octaves:
        warm = frames.at_least(spec.warm_up_samples)
        change = warm.select(change, change.scaled(spec.warm_up_octaves))
    if spec.control:
        change = raised(change, settings.step_lift).scaled(-STEP_OCTAVES_DOWN)
    return quantised(change, spec.increment_format).named("increment")


def accumulate(
    spec: Specification,
    name: str,
    change: Wire,
    *,
    holds: Wire,
    preset: tuple[Operand, Operand],
    init: int | None,
    slots: int = 1,
) -> State:
    """Add `change`, unless that would push the weight further into the guard band."""
    falls = is_negative(change)

    def add(stored: Wire) -> Wire:
        limit = spec.weight_limit
        blocked = falls.select(stored < code_of(stored, -limit), stored >= code_of(stored, limit))
        return (holds | blocked).select(stored, stored + change)

    span = span_of(spec.formats["accumulator"])
    return change.graph.state(name, span, add, init=init, slots=slots, preset=preset)


def weight_of(spec: Specification, stored: Wire) -> Wire:
    return quantised(stored, spec.formats["weight"])


def sum_row(spec: Specification, row: Rhythm, taps: Sequence[Tap]) -> Row:
    form, graph = spec.formats["accumulator"], taps[0].weight.graph

    def reaches(name: str, code: int) -> Wire:
        return row.any(name, [magnitude(tap.stored) >= code_of(tap.stored, code) for tap in taps])

    grows = shrinks = graph.constant(0)
    if constants := spec.conditioning:
        grows = ~reaches("row_reaches_low", form.code(constants.row_low))
        shrinks = reaches("row_reaches_high", form.code(constants.row_high))
        if not spec.rule.times_weights:
            floor = graph.constant(form.code(constants.diagonal_floor), form.fraction_bits)
            shrinks &= row.any("above_floor", [t.is_direct & (t.stored >= floor) for t in taps])
    own = row.sum("own_sample", [tap.is_direct.select(tap.sample, 0) for tap in taps])
    return Row(
        total=row.sum("row_sum", [tap.weight * tap.sample for tap in taps]).named("row_total"),
        own_sample=own.within(spec.formats["sample"].lowest, spec.formats["sample"].highest),
        at_limit=reaches("row_at_limit", spec.weight_limit),
        grows=grows,
        shrinks=shrinks,
    )


def outputs(
    spec: Specification, settings: Settings, rows: Sequence[Row]
) -> tuple[list[Wire], Wire]:
    """The output of each row, and whether any saturated."""
    form = spec.formats["output"]
    totals = [settings.bypass.select(row.own_sample, row.total) for row in rows]
    results = [quantised(total, form).named("result") for total in totals]
    return results, any_of([saturates(total, form) for total in totals])


def update_terms(spec: Specification, channels: Rhythm, rows: Sequence[Row]) -> list[rules.Terms]:
    signals = [quantised(row.total, spec.formats["learning"]).named("learning") for row in rows]
    constants, no = spec.conditioning, rows[0].total.graph.constant(0)
    if constants:
        signals = [conditioning.emphasise(constants, channels, signal) for signal in signals]
        level = conditioning.follow_level(spec, channels, signals)
    scaled, learns, eased = signals, [~no] * len(rows), [no] * len(rows)
    if constants:
        both = [conditioning.normalise(spec, channels, signal, level) for signal in signals]
        scaled, learns = ([pair[part] for pair in both] for part in (0, 1))
        eased = conditioning.louder_rows(constants, channels, scaled)
    terms = []
    for i, (row, unscaled, signal) in enumerate(zip(rows, signals, scaled, strict=True)):
        scored = rules.score(spec, unscaled, signal)
        if constants:
            moves = ~level.held & spec.rule.adapts_diagonal
            diagonal = conditioning.scale_push(constants, row.grows & moves, row.shrinks & moves)
        else:
            diagonal = rules.bare_diagonal(spec, scored, signal)
        terms.append(
            rules.Terms(
                score=learns[i].select(scored, 0).named("score"),
                partner=sign(unscaled) if spec.signs_partner else signal,
                diagonal=diagonal,
                restart=row.at_limit if constants else no,
                eased=eased[i],
            )
        )
    return terms
