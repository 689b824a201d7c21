"""Past samples for the lanes of a folded core with taps."""

from collections.abc import Sequence

from fxbss.rtl.dataflow.graph import Hazard, Table
from fxbss.rtl.dataflow.ring import Frames, pack, packed_width, unpack
from fxbss.rtl.dataflow.wire import Span, Wire, concatenate
from fxbss.rtl.sweep import Sequencer, Sweep


def tap_histories(
    sweep: Sweep, token: Sequencer, frames: Frames, newest: Sequence[Wire]
) -> list[list[Wire]]:
    """For each of the `newest` values, what it was at each lane's tap; zero before reset.

    Each lane keeps its own stretch of the past, and hands the oldest value on to the next lane.
    The values of a column are taken from the first token that meets it.
    """
    graph, column_bits = frames.graph, sweep.spec.channel_octaves
    spans = [Span(min(wire.low, 0), max(wire.high, 0), wire.fraction) for wire in newest]
    # A value that is handed on is written one frame early, which takes a slot more.
    slot_bits = max(1, (sweep.stretch - (sweep.lanes == 1)).bit_length())
    slots = 1 << slot_bits

    def address(slot: Wire) -> Wire:
        return concatenate((slot.bits(0, slot_bits), slot_bits), (token.group, column_bits))

    now = frames.slot(slots)
    past = now - token.offset
    lapped = frames.at_least(slots)
    tables = [
        Table(name="history", depth=sweep.spec.channels * slots, width=packed_width(spans))
        for _ in range(sweep.lanes)
    ]
    arrives = token.row.equals(0) & token.offset.equals(0) & token.live
    # For that token the offset is 0, so the address that it reads is the one to write.
    read_address = address(past)
    written = graph.write(tables[0], read_address, pack(newest, spans), arrives)

    # The first row that runs through the whole of this column's filter.
    whole_row = token.row.equals(token.group.equals(0) & sweep.skips_direct_taps)
    hands_on = whole_row & token.stretch_end & token.live
    next_address = address(frames.slot(slots, ago=-1))
    lanes: list[list[Wire]] = []
    for table in tables:
        known = lapped | (past >= (1 if lanes else 0))
        word = graph.read(table, read_address, after=[written])
        if lanes:
            graph.write(table, next_address, pack(lanes[-1], spans), hands_on)
            graph.hazards.append(Hazard(table, sweep.ticks - sweep.stretch + 1, gaps=1))
        lanes.append([known.select(wire, 0) for wire in unpack(word, spans)])
    return [list(wires) for wires in zip(*lanes, strict=True)]
