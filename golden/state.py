"""The constants and the memory of one model, laid out for the kernel."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fxbss.golden.arithmetic import configure, quantiser_type
from fxbss.spec.formats import POINTS, Format
from fxbss.spec.specification import STEP_OCTAVES_DOWN, Conditioning, Specification

SIGN, LINEAR, CUBIC, TANH = range(4)
SCORES = {"sign": SIGN, "linear": LINEAR, "cubic": CUBIC, "tanh": TANH}


class Structure(NamedTuple):
    """What decides the kernel's loops and branches, so that it pays to compile it in."""

    channels: int
    has_taps: int
    score_kind: int
    signs_partner: int
    times_weights: int
    variable_step: int
    conditioned: int
    own_diagonal: int
    observing: int


class State(NamedTuple):
    core: NDArray[Any]  # one record: constants, quantisers and scalar state
    channel: NDArray[Any]  # a record for each channel
    accumulators: NDArray[Any]  # by output, then input × taps + tap
    initial: NDArray[Any]  # what a restart returns them to
    samples: NDArray[Any]  # by input, each history stored twice so that a window is contiguous
    partners: NDArray[Any]  # likewise, as delayed by the update delay
    pending: NDArray[Any]  # the terms that wait out the delay, by slot and channel
    gradients: NDArray[Any]  # the gradients that do, when there is one tap
    scratch: NDArray[Any]


EVENTS = ("held", "restarts", "at_limit", "zero_signs", "step_at_floor", "step_at_ceiling")

_CLIPPED_AT_ONSETS = {
    "normalised": ("normalised",),
    "score": ("square", "score"),
    "gradient": ("gradient",),
}

_CONSTANT_COUNTS = (
    *("taps", "direct_taps", "adapts_diagonal", "step_as_shift", "tapers", "frozen", "bypassed"),
    *("warm_up_octaves", "warm_up_samples", "ease_octaves"),
    *("dc_shift", "emphasis_shift", "envelope_shift", "gate_mask", "onset_octaves", "gate_margin"),
    *("gate_floor", "gate_ceiling", "top_level", "balance_shift", "balance_top"),
)
_CONSTANT_NUMBERS = (
    *("one", "signal_one", "weight_one", "diagonal_scale", "product_scale", "step_gain"),
    *("limit", "row_low", "row_high", "diagonal_floor", "balance_threshold"),
    *("step_floor", "step_ceiling"),
)
_COUNTS = (*EVENTS, "count", "slot", "newest", "position", "gate", "earlier_level")
_NUMBERS = ("envelope", "lead", "step_size")


def _record(number: type, counts: tuple[str, ...], numbers: tuple[str, ...]) -> list[Any]:
    return [(name, np.int64) for name in counts] + [(name, number) for name in numbers]


def constant_words(core: np.dtype) -> NDArray[np.intp]:
    """Which 64-bit words of the core's record no sample changes."""
    marks = np.ones(core.itemsize // 8, np.int64)
    record = marks.view(core)
    for name in (*_COUNTS, *_NUMBERS):
        record[name] = 0
    for point in (*POINTS, "square"):
        for name in ("peak", "clipped_low", "clipped_high", "ties"):
            record[point][name] = 0
    return np.flatnonzero(marks)


def structure_of(spec: Specification, *, observing: bool) -> Structure:
    return Structure(
        channels=spec.channels,
        has_taps=int(spec.taps > 1),
        score_kind=SCORES[spec.score],
        signs_partner=int(spec.signs_partner),
        times_weights=int(spec.rule.times_weights),
        variable_step=int(spec.rule.variable_step),
        conditioned=int(spec.conditioning is not None),
        own_diagonal=int(spec.has_own_diagonal),
        observing=int(observing),
    )


def initial_accumulators(spec: Specification, number: type) -> NDArray[Any]:
    stored = spec.formats["accumulator"]
    codes: NDArray[Any] = np.zeros((spec.channels, spec.channels, spec.taps), number)
    for row, column in np.ndindex(spec.channels, spec.channels):
        given = spec.initial_weights[row][column] if spec.initial_weights else [row == column]
        for tap, value in enumerate(given[: spec.taps]):
            exact = value * 2.0**stored.fraction_bits
            codes[row, column, tap] = exact if number is np.float64 else stored.code(value)
    return codes.reshape(spec.channels, -1)


def reset_state(spec: Specification, number: type) -> State:
    channels, taps, slots = spec.channels, spec.taps, spec.update_delay + 1
    quantisers = [(point, quantiser_type(number)) for point in (*POINTS, "square")]
    taper = [("taper", np.int64, (len(Conditioning.taper) + 2,))]
    scalars = _record(number, _COUNTS + _CONSTANT_COUNTS, _NUMBERS + _CONSTANT_NUMBERS)
    core = np.zeros(1, scalars + quantisers + taper)
    _set_constants(core[0], spec)
    channel = _record(number, ("balance",), ("offset", "earlier", "signal", "largest"))
    pending = _record(number, ("restart",), ("score", "partner", "diagonal", "step"))
    initial = initial_accumulators(spec, number)
    return State(
        core=core,
        channel=np.zeros(channels, channel),
        accumulators=initial.copy(),
        initial=initial,
        samples=np.zeros((channels, 2 * taps) if taps > 1 else (1, channels), number),
        partners=np.zeros((channels, 2 * taps) if taps > 1 else (1, channels), number),
        pending=np.zeros((slots, channels), pending),
        gradients=np.zeros((slots + 1, channels, channels) if taps == 1 else (1, 0, 0), number),
        scratch=np.zeros((channels + 1, max(channels, taps)), number),
    )


def _set_constants(core: Any, spec: Specification) -> None:
    floating = core["one"].dtype.kind == "f"
    formats = spec.formats
    core["taps"], core["direct_taps"] = spec.taps, spec.filter_taps(0, 0)
    core["adapts_diagonal"] = spec.rule.adapts_diagonal
    core["weight_one"] = formats["weight"].code(1)
    core["limit"] = np.inf if floating and not spec.conditioning else spec.weight_limit
    core["warm_up_octaves"], core["warm_up_samples"] = spec.warm_up_octaves, spec.warm_up_samples
    core["ease_octaves"] = spec.ease_octaves
    core["tapers"] = len(spec.taper)
    core["taper"][: len(spec.taper) + 2] = (0, *spec.taper, spec.taps)

    sum_fraction = formats["sample"].fraction_bits + formats["weight"].fraction_bits
    configure(core["sample"], formats["sample"], spec.input_format.fraction_bits)
    configure(core["weight"], formats["weight"], formats["accumulator"].fraction_bits)
    configure(core["output"], formats["output"], sum_fraction)
    configure(core["learning"], formats["learning"], sum_fraction)
    _set_step(core, spec, _set_gradient(core, spec))
    if spec.conditioning:
        _set_conditioning(core, spec)
        _clip_onsets(core, spec)


def _set_conditioning(core: Any, spec: Specification) -> None:
    constants, normalised = spec.conditioning, spec.formats["normalised"]
    assert constants
    for name in ("dc_shift", "envelope_shift", "onset_octaves", "gate_margin", "balance_shift"):
        core[name] = getattr(constants, name)
    for name in ("row_low", "row_high", "diagonal_floor"):
        core[name] = spec.formats["accumulator"].code(getattr(constants, name))
    core["emphasis_shift"] = constants.emphasis_shift or 0
    core["gate_mask"] = (1 << constants.gate_shift) - 1
    core["gate_floor"], core["gate_ceiling"] = spec.gate_levels
    core["gate"] = core["gate_floor"]
    core["top_level"] = spec.top_level
    core["balance_top"] = (1 << constants.balance_shift + constants.boost_bits) - 1
    core["balance_threshold"] = normalised.code(constants.balance_threshold)
    configure(core["normalised"], normalised, spec.top_level - spec.channel_octaves)


def _clip_onsets(core: Any, spec: Specification) -> None:
    """An onset outruns the envelope, so these clips are part of the algorithm: float has them."""
    for point, form in spec.formats.items():
        for quantiser in _CLIPPED_AT_ONSETS.get(point, ()):
            core[quantiser]["lowest"], core[quantiser]["highest"] = form.lowest, form.highest


def _set_gradient(core: Any, spec: Specification) -> int:
    """Line up the binary points on the way to the gradient, and return its fraction bits."""
    formats = spec.formats
    signal = formats.get("normalised", formats["learning"]).fraction_bits
    core["signal_one"] = 1 << signal
    score = (
        formats["score"].fraction_bits if "score" in formats else signal * (spec.score != "sign")
    )
    partner = 0 if spec.signs_partner else signal
    if spec.score == "tanh":
        configure(core["score"], formats["score"], signal + 3)
    if spec.score == "cubic":
        configure(core["square"], formats["score"], 2 * signal)
        configure(core["score"], formats["score"], score + signal)

    diagonal = spec.conditioning.scale_shift if spec.conditioning else 0
    core["one"] = spec.rule.adapts_diagonal
    if "diagonal" in formats:
        diagonal = formats["diagonal"].fraction_bits
        core["one"] = 1 << score + signal
        configure(core["diagonal"], formats["diagonal"], score + signal)

    product = score + partner
    if spec.rule.times_weights:
        weight = formats["weight"].fraction_bits
        configure(core["feedback"], formats["feedback"], partner + weight)
        diagonal, product = diagonal + weight, score + formats["feedback"].fraction_bits
    exact = max(diagonal, product)
    core["diagonal_scale"], core["product_scale"] = 1 << exact - diagonal, 1 << exact - product
    gradient = formats.get("gradient", Format(62, 62 - exact))
    configure(core["gradient"], gradient, exact)
    return gradient.fraction_bits


def _set_step(core: Any, spec: Specification, gradient_fraction: int) -> None:
    floating = core["one"].dtype.kind == "f"
    spare_octaves = STEP_OCTAVES_DOWN if spec.control else 0
    core["step_gain"] = 1 << spare_octaves
    fraction = gradient_fraction + spare_octaves + spec.slowing_octaves
    if bounds := spec.variable_step:
        step, factor = spec.formats["step"], spec.formats["step_factor"]
        sizes = {"step_size": spec.step, "step_floor": bounds.floor, "step_ceiling": bounds.ceiling}
        for name, size in sizes.items():
            core[name] = size * 2.0**step.fraction_bits if floating else spec.step_code(size)
        core["step_as_shift"] = bounds.as_shift
        configure(core["step_factor"], factor, step.fraction_bits)
        configure(core["accumulator"], spec.increment_format, fraction + factor.fraction_bits)
        scaled, form, fraction, size = core["step"], step, 2 * gradient_fraction, bounds.rate
    else:
        scaled, form, size = core["accumulator"], spec.increment_format, spec.step
    octaves = round(-np.log2(size))
    configure(scaled, form, fraction + octaves)
    if floating:
        scaled["scale"] *= size * 2.0**octaves
