"""One sample of the golden model, and the compiled loop over samples.

For sample n: apply the update from sample n − 1 − delay, filter, then queue the next update.
"""

from typing import Any

import numpy as np

from fxbss.golden import conditioning, rules
from fxbss.golden.arithmetic import magnitude, quantise, sign
from fxbss.golden.compilation import inlined, rarely, stored_part
from fxbss.golden.weights import filter_run, update_run


@inlined
def _taps(core: Any, shape: Any) -> int:
    return core.taps if shape.has_taps else 1


@inlined
def _after(slot: int, ring: Any) -> Any:
    # Unsigned, so that indexing needs no test for a negative index.
    return np.uint32(0 if slot + 1 == len(ring) else slot + 1)


@inlined
def _take_sample(state: Any, shape: Any, due: Any, codes: Any) -> None:
    core = state.core[0]
    if shape.has_taps:
        core.position = (core.position or core.taps) - 1
    for j in range(shape.channels):
        code = codes[j] + 0 * core.one
        if shape.conditioned:
            code = conditioning.block_dc(core, state.channel[j], code)
        sample = quantise(code, core.sample, shape.observing)
        if shape.has_taps:
            partner = due[j].partner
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
            gain = core.step_gain * terms.step * (1 << core.tapers - stretch)
            update_run(core, accumulators, gradients[first:], gain, end - first, shape.observing)


@inlined
def _update_row(state: Any, shape: Any, i: int, terms: Any, gradients: Any) -> None:
    core, accumulators = state.core[0], state.accumulators[i]
    if shape.conditioned and rarely(terms.restart != 0):
        core.restarts += 1
        for k in range(shape.channels * _taps(core, shape)):
            accumulators[k] = state.initial[i, k]
    elif shape.has_taps:
        _update_filters(state, shape, i, terms)
    else:
        gain = core.step_gain * terms.step if shape.variable_step else core.step_gain
        if shape.conditioned and rarely(core.count < core.warm_up_samples):
            gain *= 1 << core.warm_up_octaves
        update_run(core, accumulators, gradients[i], gain, shape.channels, shape.observing)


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
def _queue_terms(state: Any, shape: Any, queued: Any) -> None:
    core = state.core[0]
    lead = 0 * core.one
    level, held = 0, False
    if shape.conditioned:
        total = 0 * core.one
        for i in range(shape.channels):
            total += magnitude(state.channel[i].signal)
        level, held = conditioning.follow_level(core, total)
    for i in range(shape.channels):
        channel, terms = state.channel[i], queued[i]
        signal, learns = channel.signal, True
        if shape.conditioned:
            signal, learns = conditioning.normalise(core, channel, level, held, shape.observing)
        if shape.has_taps:
            terms.step = conditioning.row_gain(core, i)
            lead += -magnitude(signal) if i else magnitude(signal)
        scored = rules.score(core, shape, channel.signal, signal)
        terms.score = scored * learns
        terms.partner = sign(channel.signal) if shape.signs_partner else signal
        if shape.conditioned:
            direct = state.accumulators[i, i * _taps(core, shape)]
            may_shrink = shape.times_weights != 0 or direct >= core.diagonal_floor
            push = conditioning.scale_push(core, channel.largest, may_shrink)
            terms.diagonal = 0 if held else push * core.adapts_diagonal
            terms.restart = channel.largest >= core.limit
        else:
            terms.diagonal = rules.bare_diagonal(core, shape, scored, signal)
        if shape.observing:
            core.zero_signs += channel.signal == 0
    if shape.has_taps and core.ease_octaves:
        conditioning.follow_lead(core, lead)


@inlined
def _queue_gradients(state: Any, shape: Any, terms: Any, earlier: Any, gradients: Any) -> None:
    core, partners = state.core[0], state.partners[0]
    for j in range(shape.channels):
        partners[j] = terms[j].partner
    if not shape.times_weights:
        rules.modified_gradients(core, shape, terms, partners, gradients)
        return
    rules.natural_gradients(core, shape, terms, partners, state.scratch, gradients)
    if shape.variable_step:
        factor = rules.adapt_step(core, shape, gradients, earlier)
        for i in range(shape.channels):
            terms[i].step = factor


def _run(state: Any, shape: Any, inputs: Any, outputs: Any) -> None:
    core = state.core[0]
    for n in range(len(inputs)):
        # The terms that fall due make room for this sample's. The ring of gradients has one slot
        # to spare, so that the earlier one survives at delay 0.
        earlier, newest = np.uint32(core.newest), _after(core.newest, state.gradients)
        core.slot, core.newest = _after(core.slot, state.pending), newest
        terms = state.pending[np.uint32(core.slot)]
        due = state.gradients[_after(newest, state.gradients)]
        _take_sample(state, shape, terms, inputs[n])
        for i in range(shape.channels):
            channel = state.channel[i]
            if not rarely(core.frozen != 0):
                _update_row(state, shape, i, terms[i], due)
            total, channel.largest = _filter_row(state, shape, i)
            if rarely(channel.largest >= core.limit):
                core.at_limit += 1
            signal = quantise(total, core.learning, shape.observing)
            if shape.conditioned:
                signal = conditioning.emphasise(core, channel, signal)
            channel.signal = signal
            if rarely(core.bypassed != 0):
                own = state.samples[i, core.position] if shape.has_taps else state.samples[0, i]
                total = own * core.weight_one
            outputs[n, i] = quantise(total, core.output, shape.observing)
        _queue_terms(state, shape, terms)
        if not shape.has_taps:
            _queue_gradients(state, shape, terms, state.gradients[earlier], state.gradients[newest])
        core.count += 1


run_fixed, run_float = stored_part(_run, "fixed"), stored_part(_run, "float")
