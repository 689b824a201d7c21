"""One sample of the golden model, and the compiled loop over samples.

For sample n: apply the update from sample n − 1 − delay, filter, then queue the next update.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

from fxbss.golden import conditioning, rules
from fxbss.golden.arithmetic import OPTIONS, inlined, magnitude, quantise, sign
from fxbss.golden.state import State, Structure
from fxbss.golden.weights import filter_run, update_run

# Loops over more channels than this are vectorised, not unrolled, so the count need not be known.
MOST_UNROLLED_CHANNELS = 4


@inlined
def _take_sample(state: Any, shape: Any, codes: Any) -> None:
    core = state.core[0]
    if shape.has_taps:
        core.position = (core.position or core.taps) - 1
    for j in range(shape.channels):
        code = codes[j] + 0 * core.one
        if shape.conditioned:
            code = conditioning.block_dc(core, state.channel[j], code)
        sample = quantise(code, core.sample, shape.observing)
        if shape.has_taps:
            partner = state.pending[core.slot, j].partner
            for position in (core.position, core.position + core.taps):
                state.samples[j, position], state.partners[j, position] = sample, partner
        else:
            state.samples[0, j] = sample


@inlined
def _update_filters(state: Any, shape: Any, i: int, terms: Any) -> None:
    core, gradients = state.core[0], state.scratch[shape.channels]
    for j in range(shape.channels):
        taps = core.direct_taps if i == j else core.taps
        partners = state.partners[j, core.position :]
        if terms.score == 0 and i != j:
            continue
        for k in range(int(i == j), taps):
            gradients[k] = rules.gradient(core, shape, 0, terms.score * partners[k])
        if i == j:
            gradients[0] = rules.direct_gradient(core, shape, terms, partners[0])
        for stretch in range(core.tapers + 1):
            first, end = core.taper[stretch], min(core.taper[stretch + 1], taps)
            accumulators = state.accumulators[i, j * core.taps + first :]
            gain = core.step_gain * (1 << core.tapers - stretch)
            update_run(core, accumulators, gradients[first:], gain, end - first, shape.observing)


@inlined
def _update_row(state: Any, shape: Any, initial: Any, i: int, due: Any) -> None:
    core = state.core[0]
    terms, accumulators = state.pending[core.slot, i], state.accumulators[i]
    if shape.conditioned and terms.restart:
        core.restarts += 1
        for k in range(len(accumulators)):
            accumulators[k] = initial[i, k]
    elif shape.has_taps:
        _update_filters(state, shape, i, terms)
    else:
        gain = core.step_gain * terms.step if shape.variable_step else core.step_gain
        gradients = state.gradients[due, i]
        update_run(core, accumulators, gradients, gain, shape.channels, shape.observing)


@inlined
def _filter_row(state: Any, shape: Any, i: int) -> tuple[Any, Any]:
    core, weights = state.core[0], state.scratch[i]
    if not shape.has_taps:
        accumulators, samples = state.accumulators[i], state.samples[0]
        return filter_run(core, accumulators, samples, weights, shape.channels, shape.observing)
    total = largest = 0 * core.one
    for j in range(shape.channels):
        accumulators = state.accumulators[i, j * core.taps :]
        samples = state.samples[j, core.position :]
        taps = core.direct_taps if i == j else core.taps
        part, peak = filter_run(core, accumulators, samples, weights, taps, shape.observing)
        total, largest = total + part, max(largest, peak)
    return total, largest


@inlined
def _queue_terms(state: Any, shape: Any) -> None:
    core = state.core[0]
    level, held = 0, False
    if shape.conditioned:
        total = 0 * core.one
        for i in range(shape.channels):
            total += magnitude(state.channel[i].signal)
        level, held = conditioning.follow_level(core, total)
    for i in range(shape.channels):
        channel, terms = state.channel[i], state.pending[core.slot, i]
        signal, learns = channel.signal, True
        if shape.conditioned:
            signal, learns = conditioning.normalise(core, channel, level, held, shape.observing)
        scored = rules.score(core, shape, channel.signal, signal)
        terms.score = scored * learns
        terms.partner = sign(channel.signal) if shape.signs_partner else signal
        if shape.conditioned:
            direct = state.accumulators[i, i * core.taps]
            may_shrink = shape.times_weights != 0 or direct >= core.diagonal_floor
            push = conditioning.scale_push(core, channel.largest, may_shrink)
            terms.diagonal = 0 if held else push * core.adapts_diagonal
            terms.restart = channel.largest >= core.limit
        else:
            terms.diagonal = rules.bare_diagonal(core, shape, scored, signal)
        if shape.observing:
            core.zero_signs += channel.signal == 0


@inlined
def _queue_gradients(state: Any, shape: Any, newest: int, earlier: int) -> None:
    core, partners = state.core[0], state.partners[0]
    terms, gradients = state.pending[core.slot], state.gradients[newest]
    for j in range(shape.channels):
        partners[j] = terms[j].partner
    if not shape.times_weights:
        rules.modified_gradients(core, shape, terms, partners, gradients)
        return
    rules.natural_gradients(core, shape, terms, partners, state.scratch, gradients)
    if shape.variable_step:
        factor = rules.adapt_step(core, shape, gradients, state.gradients[earlier])
        for i in range(shape.channels):
            terms[i].step = factor


@inlined
def _run(state: Any, shape: Any, initial: Any, inputs: Any, outputs: Any) -> None:
    core = state.core[0]
    # The ring of gradients has one slot to spare, so that the earlier one survives at delay 0.
    slots = len(state.pending)
    newest = core.count % (slots + 1)
    for n in range(len(inputs)):
        due = 0 if newest == slots else newest + 1
        _take_sample(state, shape, inputs[n])
        for i in range(shape.channels):
            channel = state.channel[i]
            if not core.frozen:
                _update_row(state, shape, initial, i, due)
            total, channel.largest = _filter_row(state, shape, i)
            core.at_limit += channel.largest >= core.limit
            signal = quantise(total, core.learning, shape.observing)
            if shape.conditioned:
                signal = conditioning.emphasise(core, channel, signal)
            channel.signal = signal
            if core.bypassed:
                own = state.samples[i, core.position] if shape.has_taps else state.samples[0, i]
                total = own * core.weight_one
            outputs[n, i] = quantise(total, core.output, shape.observing)
        _queue_terms(state, shape)
        if not shape.has_taps:
            _queue_gradients(state, shape, newest, (newest or slots + 1) - 1)
        newest = due
        core.slot = 0 if core.slot == slots - 1 else core.slot + 1
        core.count += 1


@cache
def _sources_digest() -> str:
    names = ("arithmetic", "conditioning", "kernel", "rules", "state", "weights")
    sources = (Path(__file__).with_name(f"{name}.py").read_bytes() for name in names)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


@cache
def compiled(known: Structure | None, number: type) -> Callable[..., None]:
    """The loop for one structure, or with `None` a slower loop that serves every structure."""
    general = known is None
    values = tuple(known or ())
    fixed_channels = known.channels if known else 0

    def run(core, channel, accumulators, samples, partners, pending, gradients, scratch, initial, inputs, outputs):  # type: ignore[no-untyped-def]  # fmt: skip
        state = State(core, channel, accumulators, samples, partners, pending, gradients, scratch)
        if general:
            _run(state, core[0], initial, inputs, outputs)
        else:
            shape = Structure(fixed_channels or len(channel), *values[1:])
            _run(state, shape, initial, inputs, outputs)

    # numba names its cache files after the function and overlooks edits to callees, so the name
    # carries the sources' digest. A file for each variant also keeps processes from racing.
    run.__qualname__ = "_".join(map(str, ("run", _sources_digest(), number.__name__, *values)))
    return njit(cache=True, nogil=True, **OPTIONS)(run)


def kernel_for(structure: Structure, number: type) -> Callable[..., None]:
    if structure.observing:
        return compiled(None, number)
    if structure.channels > MOST_UNROLLED_CHANNELS or structure.has_taps:
        structure = structure._replace(channels=0)
    return compiled(structure, number)
