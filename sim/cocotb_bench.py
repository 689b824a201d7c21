"""The cocotb test that plays a script. It runs inside the simulator and judges nothing."""

import itertools
import json
import pickle
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, First, RisingEdge, Timer
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamSink, AxiStreamSource

from fxbss.sim.script import BEATS, MARKS, SCRIPT, Access, Answer, Phase, input_words

PERIOD_NS = 10


async def _pause(channel: Any, cycles: int) -> None:
    if cycles:
        channel.pause = True
        await Timer(cycles * PERIOD_NS, "ns")
    channel.pause = False


async def _pace(channel: Any, pattern: Sequence[int]) -> None:
    channel.pause = False
    for going, pausing in itertools.cycle(zip(pattern[::2], pattern[1::2], strict=True)):
        await Timer(going * PERIOD_NS, "ns")
        await _pause(channel, pausing)


def _number(value: Any, is_signed: bool) -> int | None:
    if not value.is_resolvable:
        return None
    return value.to_signed() if is_signed else int(value)


class Player:
    def __init__(self, bench: Any, *, probes: Any, lane_bytes: int, settle_cycles: int) -> None:
        self.bench, self.lane_bytes, self.settle_cycles = bench, lane_bytes, settle_cycles
        self.source, self.sink = (
            kind(AxiStreamBus.from_prefix(bench, prefix), bench.aclk, byte_lanes=1)
            for kind, prefix in ((AxiStreamSource, "source"), (AxiStreamSink, "sink"))
        )
        if hasattr(bench, "s_axil_awaddr"):
            self.master = AxiLiteMaster(AxiLiteBus.from_prefix(bench, "s_axil"), bench.aclk)
        self.probes = [
            (bench.core[signal] if address is None else bench.core[signal][address], is_signed)
            for signal, address, is_signed in probes
        ]
        self.answers: list[Answer] = []
        self.beats = bytearray()
        self.marks: list[dict[str, Any]] = []

    async def play(self, phases: Sequence[Phase]) -> None:
        for phase in phases:
            await self._play(phase)
            self.mark(probed=phase.cut is None)

    async def _play(self, phase: Phase) -> None:
        """Starts and ends between two rising edges, where the bench's counters are at rest."""
        bench = self.bench
        if phase.reset_cycles:
            bench.aresetn.value = 0
            await self._wait(phase.reset_cycles)
            bench.aresetn.value = 1
        bench.wary.value = phase.wary
        earlier = int(bench.taken.value)
        pacers = [
            cocotb.start_soon(_pace(self.source, phase.gaps)),
            cocotb.start_soon(_pace(self.sink, phase.stalls)),
        ]
        if len(phase.codes):
            words = input_words(phase, self.lane_bytes)
            self.source.send_nowait([int.from_bytes(row.tobytes(), "little") for row in words])
        for access in phase.accesses:
            await self._reach(bench.taken, earlier + access.after)
            await self._access(access)
        await self.source.wait()
        if phase.cut is None:
            await self._reach(bench.given, earlier + len(phase.codes))
        await self._wait(self.settle_cycles + 1 if phase.cut is None else phase.cut)
        for pacer in pacers:
            pacer.cancel()

    async def _wait(self, cycles: int) -> None:
        if cycles:
            await ClockCycles(self.bench.aclk, cycles)
        await FallingEdge(self.bench.aclk)

    async def _reach(self, counter: Any, count: int) -> None:
        while int(counter.value) < count:
            await counter.value_change

    async def _access(self, access: Access) -> None:
        given = int(self.bench.given.value)
        writes, reads = self.master.write_if, self.master.read_if
        if access.strobes:
            cocotb.start_soon(_pause(writes.aw_channel, access.address_delay))
            cocotb.start_soon(_pause(writes.w_channel, access.data_delay))
            cocotb.start_soon(_pause(writes.b_channel, access.answer_delay))
            octets = enumerate(access.data.to_bytes(4, "little"))
            strobed = bytes(octet for lane, octet in octets if access.strobes >> lane & 1)
            data, response = 0, (await self.master.write(access.address, strobed)).resp
        else:
            cocotb.start_soon(_pause(reads.ar_channel, access.address_delay))
            cocotb.start_soon(_pause(reads.r_channel, access.answer_delay))
            answer = await self.master.read(access.address, 4)
            data, response = int.from_bytes(answer.data, "little"), answer.resp
        await self._wait(0)
        taken, cycle = int(self.bench.taken.value), int(self.bench.cycle.value)
        self.answers.append(Answer(data, int(response), given, taken, cycle))

    def mark(self, *, probed: bool) -> None:
        count, size = self.sink.count(), -(-self.sink.width // 32) * 4
        for _ in range(count):
            self.beats += self.sink.recv_nowait(compact=False).tdata[0].to_bytes(size, "little")
        self.marks.append(
            {
                "beats": count,
                "cycle": int(self.bench.cycle.value),
                "taken_at": int(self.bench.taken_at.value),
                "answers": self.answers,
                "probes": [_number(probe.value, sign) for probe, sign in self.probes if probed],
            }
        )
        self.answers = []


@cocotb.test()
async def play_script(bench: Any) -> None:
    script, settings = pickle.loads(Path(SCRIPT).read_bytes())
    bench.aresetn.value = bench.wary.value = 0
    bench.stop_at.value, bench.variant.value = script.stop_at, script.variant
    player = Player(bench, **settings)
    await Timer(PERIOD_NS, "ns")
    Clock(bench.aclk, PERIOD_NS, "ns", impl="gpi").start()
    start = time.process_time()
    playing = cocotb.start_soon(player.play(script.phases))
    await First(playing.complete, RisingEdge(bench.stopped))
    if not playing.done():
        playing.cancel()
        await FallingEdge(bench.aclk)
        player.mark(probed=False)
    ending = {"broken": int(bench.broken.value), "seconds": time.process_time() - start}
    Path(BEATS).write_bytes(player.beats)
    Path(MARKS).write_text("\n".join(map(json.dumps, [*player.marks, ending])), encoding="ascii")
