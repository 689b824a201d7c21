"""The learning rules: scores, gradients and the variable step.

Every rule is  E = diag(d) − f·gᵀ,  where each channel has a score f, a partner g and a term d.
"""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

from fxbss.rtl.arithmetic import (
    bit_length,
    clipped,
    quantised,
    raised,
    sign,
    span_of,
)
from fxbss.rtl.dataflow.graph import State
from fxbss.rtl.dataflow.wire import FLAG, SIGN, Operand, Span, Wire
from fxbss.rtl.rhythm import Rhythm
from fxbss.spec.specification import Specification

ZERO = Span(0, 0)


class Terms(NamedTuple):
    """What one output contributes to the update."""

    score: Wire
    partner: Wire
    diagonal: Wire
    restart: Wire
    eased: Wire


class TermSpans(NamedTuple):
    score: Span
    partner: Span
    diagonal: Span
    restart: Span
    eased: Span


def term_spans(spec: Specification) -> TermSpans:
    formats = spec.formats
    signal = span_of(formats.get("normalised", formats["learning"]))
    scores = {"sign": SIGN, "linear": signal}
    if not spec.rule.adapts_diagonal:
        diagonal = ZERO
    elif spec.conditioning:
        diagonal = Span(-1, 1, spec.conditioning.scale_shift)
    else:
        diagonal = span_of(formats["diagonal"]) if "diagonal" in formats else Span(1, 1)
    return TermSpans(
        score=scores.get(spec.score) or span_of(formats["score"]),
        partner=SIGN if spec.signs_partner else signal,
        diagonal=diagonal,
        restart=FLAG if spec.conditioning else ZERO,
        eased=FLAG if spec.ease_octaves else ZERO,
    )


def score(spec: Specification, unscaled: Wire, signal: Wire) -> Wire:
    if spec.score == "sign":
        return sign(unscaled)
    if spec.score == "linear":
        return signal
    form = spec.formats["score"]
    if spec.score == "cubic":
        return quantised(quantised(signal * signal, form) * signal, form)
    half = 1 << signal.fraction - 1
    inner, middle, outer = (clipped(signal, -half * reach, half * reach) for reach in (1, 2, 4))
    return quantised((inner.scaled(1) + middle + outer).scaled(-2), form)


def bare_diagonal(spec: Specification, scored: Wire, signal: Wire) -> Wire:
    one = signal.graph.constant(spec.rule.adapts_diagonal)
    if "diagonal" in spec.formats:
        return quantised(one - scored * signal, spec.formats["diagonal"])
    return one


def _gradient(spec: Specification, exact: Wire) -> Wire:
    form = spec.formats.get("gradient")
    return (quantised(exact, form) if form else exact).named("gradient")


def modified_gradient(
    spec: Specification, scored: Wire, partner: Wire, diagonal: Wire, is_direct: Wire
) -> Wire:
    """E[i, j]; `is_direct` marks the first tap on the diagonal."""
    # Negating a sign is free, and negating a product is an adder.
    if spec.signs_partner:
        crossed = scored * -partner
    else:
        crossed = -scored * partner if spec.score == "sign" else -(scored * partner)
    if spec.has_own_diagonal:
        return _gradient(spec, is_direct.select(diagonal, crossed))
    return _gradient(spec, is_direct.select(diagonal, 0) + crossed)


def feedback(spec: Specification, column: Wire, sent: Wire, others: Wire | None = None) -> Wire:
    """`sent` is g[i]·W[i, j] and `column` sums those over i; `others` is their difference."""
    if spec.has_own_diagonal:
        column = others or (column - sent).within(column.low - sent.low, column.high - sent.high)
    return quantised(column, spec.formats["feedback"]).named("feedback")


def natural_gradient(
    spec: Specification, scored: Wire, diagonal: Wire, weight: Wire, fed_back: Wire
) -> Wire:
    """(E·W)[i, j]."""
    return _gradient(spec, diagonal * weight - scored * fed_back)


def _factor_codes(spec: Specification) -> tuple[int, int]:
    assert spec.variable_step
    step, factor = spec.formats["step"], spec.formats["step_factor"]
    lowest = spec.step_code(spec.variable_step.floor) >> step.bits - factor.bits
    highest = (spec.step_code(spec.variable_step.ceiling) >> step.bits - factor.bits) + 1
    return lowest, min(highest, factor.highest)


def step_span(spec: Specification) -> Span:
    """The range of what `adapt_step` hands to `apply_step`: a factor, or a number of octaves."""
    if not spec.variable_step:
        return ZERO
    lowest, highest = _factor_codes(spec)
    if spec.variable_step.as_shift:
        return Span(0, highest.bit_length() - lowest.bit_length())
    return Span(lowest, highest, spec.formats["step_factor"].fraction_bits)


def adapt_step(
    spec: Specification, weights: Rhythm, gradients: Sequence[Wire]
) -> tuple[Wire, State | None]:
    """Yuan's (23) between a floor and a ceiling."""
    bounds, graph = spec.variable_step, gradients[0].graph
    if not bounds:
        return graph.constant(0), None
    products = [gradient * weights.earlier("earlier_gradient", gradient) for gradient in gradients]
    form = spec.formats["step"]
    change = quantised(weights.sum("agreement", products).scaled(round(log2(bounds.rate))), form)
    floor, ceiling = spec.step_code(bounds.floor), spec.step_code(bounds.ceiling)
    step = graph.state(
        "step",
        Span(floor, ceiling, form.fraction_bits),
        lambda old: clipped(old + change, floor, ceiling),
        init=spec.step_code(spec.step),
        when=weights.end,
    )
    lowest, highest = _factor_codes(spec)
    factor = quantised(step.new, spec.formats["step_factor"]).within(lowest, highest)
    if bounds.as_shift:
        factor = bit_length(factor).lookup(lambda length: length - lowest.bit_length())
    return factor, step


def apply_step(spec: Specification, gradient: Wire, step: Operand) -> Wire:
    if not spec.variable_step:
        return gradient.scaled(-spec.step_exponent)
    if not spec.variable_step.as_shift:
        return gradient * step
    least = _factor_codes(spec)[0].bit_length() - 1 - spec.formats["step_factor"].fraction_bits
    return raised(gradient, step).scaled(least)
