"""The learning rules: scores, gradients and the variable step."""

from typing import Any

from fxbss.golden.arithmetic import clip, leading_one, quantise, sign
from fxbss.golden.compilation import inlined
from fxbss.golden.state import CUBIC, LINEAR, SIGN


@inlined
def four_tanh(signal: Any, one: Any) -> Any:
    """Four times a tanh of three slopes: 1 up to ½, ½ up to 1, ¼ up to 2."""
    return clip(2 * signal, -one, one) + clip(signal, -one, one) + clip(signal, -2 * one, 2 * one)


@inlined
def score(core: Any, shape: Any, unscaled: Any, signal: Any) -> Any:
    """f(signal). Signs are taken before normalisation, which could round a value to zero."""
    if shape.score_kind == SIGN:
        return sign(unscaled)
    if shape.score_kind == LINEAR:
        return signal
    if shape.score_kind == CUBIC:
        square = quantise(signal * signal, core.square, shape.observing)
        return quantise(square * signal, core.score, shape.observing)
    return quantise(2 * four_tanh(signal, core.signal_one), core.score, shape.observing)


@inlined
def bare_diagonal(core: Any, shape: Any, scored: Any, signal: Any) -> Any:
    """1, or 0 for a held diagonal, or all of Yuan's 1 − f(u)·u where it is not of rank one."""
    if shape.own_diagonal and shape.times_weights:
        return quantise(core.one - scored * signal, core.diagonal, shape.observing)
    return core.one


@inlined
def gradient(core: Any, shape: Any, diagonal: Any, product: Any) -> Any:
    exact = diagonal * core.diagonal_scale - product * core.product_scale
    if shape.times_weights or shape.score_kind > LINEAR:
        return quantise(exact, core.gradient, shape.observing)
    return exact


@inlined
def direct_gradient(core: Any, shape: Any, terms: Any, partner: Any) -> Any:
    """E[i, i]."""
    product = 0 if shape.own_diagonal else terms.score * partner
    return gradient(core, shape, terms.diagonal, product)


@inlined
def modified_gradients(core: Any, shape: Any, terms: Any, partners: Any, result: Any) -> None:
    """E, for one tap."""
    for i in range(shape.channels):
        scored = terms[i].score
        for j in range(shape.channels):
            if i != j:
                result[i, j] = gradient(core, shape, 0, scored * partners[j])
        result[i, i] = direct_gradient(core, shape, terms[i], partners[i])


@inlined
def natural_gradients(
    core: Any, shape: Any, terms: Any, partners: Any, weights: Any, result: Any
) -> None:
    """E·W in O(n²): E is a diagonal less a matrix of rank one."""
    for j in range(shape.channels):
        total = 0 * core.one
        for i in range(shape.channels):
            total += partners[i] * weights[i, j]
        feedback = total if shape.own_diagonal else quantise(total, core.feedback, shape.observing)
        for i in range(shape.channels):
            weight = weights[i, j]
            if shape.own_diagonal:
                feedback = quantise(total - partners[i] * weight, core.feedback, shape.observing)
            result[i, j] = gradient(
                core, shape, terms[i].diagonal * weight, terms[i].score * feedback
            )


@inlined
def adapt_step(core: Any, shape: Any, gradients: Any, earlier: Any) -> Any:
    """Yuan's (23) between a floor and a ceiling. Returns the factor for these gradients."""
    agreement = 0 * core.one
    for i in range(shape.channels):
        for j in range(shape.channels):
            agreement += gradients[i, j] * earlier[i, j]
    moved = core.step_size + quantise(agreement, core.step, shape.observing)
    core.step_size = clip(moved, core.step_floor, core.step_ceiling)
    core.step_at_floor += moved < core.step_floor
    core.step_at_ceiling += moved > core.step_ceiling
    factor = quantise(core.step_size, core.step_factor, shape.observing)
    return leading_one(factor) if core.step_as_shift else factor
