"""Conditioning: what makes a rule indifferent to offsets, level, silence and imbalance."""

from typing import Any

from fxbss.golden.arithmetic import (
    bit_length,
    clip,
    magnitude,
    quantise,
    saturate,
    shift_down,
)
from fxbss.golden.compilation import inlined, rarely


@inlined
def block_dc(core: Any, channel: Any, code: Any) -> Any:
    centred = code - shift_down(channel.offset, core.dc_shift)
    channel.offset += centred
    return centred


@inlined
def emphasise(core: Any, channel: Any, output: Any) -> Any:
    if not core.emphasis_shift:
        return output
    earlier, channel.earlier = channel.earlier, output
    return output - earlier + shift_down(earlier, core.emphasis_shift)


@inlined
def follow_level(core: Any, total: Any) -> tuple[int, bool]:
    """The level before this sample and whether learning is held; then take the sample in."""
    mean = shift_down(core.envelope, core.envelope_shift)
    core.envelope += total - mean
    level = min(bit_length(mean), core.top_level)
    held = level < core.gate
    if rarely(core.count & core.gate_mask == 0):
        if level >= core.earlier_level + core.onset_octaves:
            move = 1 if level > core.gate + core.gate_margin else -1
            core.gate = clip(core.gate + move, core.gate_floor, core.gate_ceiling)
        core.earlier_level = level
    core.held += held
    return level, held


@inlined
def normalise(core: Any, channel: Any, level: int, held: bool, observing: bool) -> tuple[Any, bool]:
    """The channel's signal at about unit size, and whether its row learns from this sample."""
    raised = channel.signal * (1 << core.top_level - max(level, core.gate_floor))
    common = quantise(raised, core.normalised, observing)
    boost = 1 << (channel.balance >> core.balance_shift)
    if not held:
        move = 1 if magnitude(common) * boost < core.balance_threshold else -1
        moved = channel.balance + move
        channel.balance = moved if 0 <= moved <= core.balance_top else channel.balance
    # A weak output is disturbed more by the same increment, so its row learns less often.
    learns = not held and core.count & boost - 1 == 0
    return saturate(common * boost, core.normalised), learns


@inlined
def row_gain(core: Any, row: int) -> int:
    """1 for the louder of two rows, which has little to learn from the other; else 2^ease."""
    return 1 if (core.lead < 0) == (row == 1) else 1 << core.ease_octaves


@inlined
def follow_lead(core: Any, lead: Any) -> None:
    """`lead` is by how much output 0 is louder than output 1 in this sample."""
    core.lead += lead - shift_down(core.lead, core.envelope_shift)


@inlined
def scale_push(core: Any, largest: Any, may_shrink: bool) -> int:
    """Which way a row's scale should move, to keep its largest weight near 1."""
    if not rarely((largest < core.row_low) | (largest >= core.row_high)):
        return 0
    return 1 if largest < core.row_low else -1 * may_shrink
