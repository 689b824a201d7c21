"""Conditioning, from shifts and adds.

x ─ DC blocker ─ W ─┬─ u ─ emphasis ─ v ─┬─ ÷ 2^level ─ × 2^boost ─ z ─▶ rule
                    ▼                    └─ Σ|v| ─ envelope ─ level, gate
                  output
"""

from collections.abc import Sequence
from typing import NamedTuple

from fxbss.rtl.arithmetic import (
    bit_length,
    code_of,
    magnitude,
    raised_and_quantised,
    shifted_down,
)
from fxbss.rtl.dataflow.wire import Span, Wire, concatenate
from fxbss.rtl.rhythm import Rhythm
from fxbss.spec.specification import Conditioning, Specification


class Level(NamedTuple):
    lift: Wire  # octaves by which to raise a signal, so that the envelope would be at the top
    held: Wire
    sample_count: Wire


def _leaky_span(wire: Wire, shift: int) -> Span:
    """The range of s in s ← s + wire − (s >> shift)."""
    return Span(min(wire.low, 0) << shift, (wire.high + 1 << shift) - 1, wire.fraction)


def _leaky_sum(name: str, channels: Rhythm, parts: Sequence[Wire], shift: int) -> Wire:
    """Of all channels' parts, as it was before this sample."""
    summed = channels.sum(f"{name}_parts", parts)
    return summed.graph.state(
        name,
        _leaky_span(summed, shift),
        lambda old: old - shifted_down(old, shift) + summed,
        when=channels.end,
    ).old


def block_dc(constants: Conditioning, channels: Rhythm, code: Wire) -> Wire:
    centred = []

    def follow(offset: Wire) -> Wire:
        centred.append((code - shifted_down(offset, constants.dc_shift)).named("centred"))
        return offset + centred[0]

    channels.each("offset", _leaky_span(code, constants.dc_shift), follow, code)
    return centred[0]


def emphasise(constants: Conditioning, channels: Rhythm, signal: Wire) -> Wire:
    if constants.emphasis_shift is None:
        return signal
    most = signal - shifted_down(signal, constants.emphasis_shift)
    most = most.within(min(signal.low, 0), max(signal.high, 0))
    return (signal - channels.earlier("earlier_signal", most)).named("emphasised")


def follow_level(spec: Specification, channels: Rhythm, signals: Sequence[Wire]) -> Level:
    """The level of all outputs together, as it was before this sample."""
    constants, graph = spec.conditioning, signals[0].graph
    assert constants
    shift = constants.envelope_shift
    envelope = _leaky_sum("envelope", channels, [magnitude(signal) for signal in signals], shift)
    level = bit_length(shifted_down(envelope, shift)).named("level")
    floor, ceiling = spec.gate_levels
    lift = level.lookup(lambda level: spec.top_level - max(level, floor)).named("lift")

    count = graph.counter(
        "sample_count", 1 << constants.gate_shift, when=channels.end, after=[level]
    )
    looks = count.equals(0) & channels.end
    onset_level = level.lookup(lambda level: level + constants.onset_octaves)
    span, first = Span(0, onset_level.high), constants.onset_octaves
    to_beat = graph.state("onset_level", span, lambda _: onset_level, init=first, when=looks).old
    onset = level >= to_beat

    def move(gate: Wire) -> Wire:
        rises = level >= gate.lookup(lambda gate: gate + constants.gate_margin + 1)
        up = gate.lookup(lambda gate: min(gate + 1, ceiling))
        return rises.select(up, gate.lookup(lambda gate: max(gate - 1, floor)))

    gate = graph.constant(floor)
    if ceiling > floor:
        gate = graph.state("gate", Span(floor, ceiling), move, init=floor, when=looks & onset).old
    return Level(lift, (level < gate).named("held"), count)


def normalise(
    spec: Specification, channels: Rhythm, signal: Wire, level: Level
) -> tuple[Wire, Wire]:
    """The signal at about unit size, and whether its row learns from this sample."""
    constants, form = spec.conditioning, spec.formats["normalised"]
    assert constants
    lowered = signal.scaled(signal.fraction + spec.channel_octaves - spec.top_level)
    common = raised_and_quantised(lowered, level.lift, form).named("levelled")

    boosts = range(1 << constants.boost_bits)
    threshold = form.code(constants.balance_threshold)
    weak_under = [magnitude(common) < code_of(common, -(-threshold >> boost)) for boost in boosts]
    top = (1 << constants.balance_shift + constants.boost_bits) - 1

    def boost_of(balance: Wire) -> Wire:
        return balance.bits(constants.balance_shift, constants.boost_bits)

    def move(balance: Wire) -> Wire:
        weak = boost_of(balance).choose(weak_under)
        stays = level.held | weak.select(balance.equals(top), balance.equals(0))
        return stays.select(balance, balance + weak.select(1, -1))

    boost = boost_of(channels.each("balance", Span(0, top), move, common).old)
    phase_bits = boosts[-1]
    both = concatenate(
        (level.sample_count.bits(0, phase_bits), phase_bits), (boost, constants.boost_bits)
    )
    its_turn = both.lookup(lambda code: code & (1 << (code >> phase_bits)) - 1 == 0)
    return raised_and_quantised(common, boost, form).named("normalised"), its_turn & ~level.held


def louder_rows(constants: Conditioning, channels: Rhythm, signals: Sequence[Wire]) -> list[Wire]:
    """For each of two rows, whether it was the louder one before this sample."""
    graph = signals[0].graph
    if not constants.ease_octaves:
        return [graph.constant(0)] * len(signals)
    # Side by side, the place tells the rows apart; one after another, the end of the round does.
    seconds = [graph.wire(row) for row in ((0, 1) if len(signals) == 2 else (channels.end,))]
    sizes = [magnitude(signal) for signal in signals]
    parts = [second.select(-size, size) for second, size in zip(seconds, sizes, strict=True)]
    behind = _leaky_sum("lead", channels, parts, constants.envelope_shift) < 0
    return [second.select(behind, ~behind) for second in seconds]


def scale_push(constants: Conditioning, grows: Wire, shrinks: Wire) -> Wire:
    """The diagonal term that keeps a row's largest weight near 1."""
    return grows.select(1, shrinks.select(-1, 0)).scaled(-constants.scale_shift)
