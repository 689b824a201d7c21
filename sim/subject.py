"""What is simulated: a core's Verilog, what it declares about itself, and the bench around it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import jinja2

from fxbss.sim.script import WAVES
from fxbss.spec.design import Design
from fxbss.spec.formats import lane_bits

# The bench has a wire of each name, and sets one bit of `broken` for each, in this order.
BUS_RULES = {
    "valid_in_reset": "m_axis_tvalid was high after a clock edge in reset",
    "unknown_handshake": "s_axis_tready, m_axis_tvalid or m_axis_tlast was X",
    "withdrawn": "m_axis_tvalid fell before the beat was taken",
    "changed": "m_axis_tdata or m_axis_tlast changed before the beat was taken",
    "invented": "an output was offered for which there was no input",
    "hung": "the core hung: it took no input, gave no output and answered no access",
    "bus_unasked": "the control bus answered before it was asked",
    "bus_changed": "an answer on the control bus changed before it was taken",
    "bus_unknown": "an output of the control bus was X",
}

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fxbss.sim"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


class Probe(NamedTuple):
    """A register of the core, or a word of a memory. `weight` is (row, column, tap)."""

    signal: str
    address: int | None
    weight: tuple[int, int, int] | None

    @property
    def is_signed(self) -> bool:
        """The variable step is never negative, and is stored without a sign."""
        return self.weight is not None


@dataclass(frozen=True, kw_only=True)
class Subject:
    """`cells` is Verilog for the modules that a netlist uses. The variable step is the last probe.

    If the core has an input named `variant`, the bench drives it with a number of the caller's.
    """

    design: Design
    verilog: str
    ports: tuple[tuple[str, str, int], ...]
    latency_cycles: int
    cycles_per_sample: int
    settle_cycles: int
    probes: tuple[Probe, ...]
    step_lag: int
    cells: str = ""

    @classmethod
    def emitted(cls, design: Design) -> Self:
        from fxbss.rtl.verilog import emit

        core = emit(design)
        probes = [Probe(p.signal, p.address, (p.row, p.column, p.tap)) for p in core.weight_probes]
        if core.step_probe:
            probes.append(Probe(core.step_probe, None, None))
        return cls(
            design=design,
            verilog=core.text,
            ports=tuple((name, direction, width) for name, direction, width in core.ports),
            latency_cycles=core.latency_cycles,
            cycles_per_sample=core.cycles_per_sample,
            settle_cycles=core.settle_cycles,
            probes=tuple(probes),
            step_lag=core.step_lag if core.step_probe else 0,
        )

    def synthesised(self) -> Self:
        """The iCE40 netlist, in which only the ports keep their names."""
        from fxbss.flow.synthesis import ice40_netlist

        netlist = ice40_netlist(self.design)
        defines = "".join(f"`define {name}\n" for name in netlist.defines)
        cells = defines + netlist.cell_models.read_text(encoding="utf-8")
        return replace(self, verilog=netlist.text, cells=cells, probes=())

    @property
    def top(self) -> str:
        return "bench" if self.design.name != "bench" else "outer_bench"

    @property
    def bus_ports(self) -> list[tuple[str, str, int]]:
        return [port for port in self.ports if port[0].startswith("s_axil_")]

    @property
    def busy_cycles(self) -> int:
        """For how long one sample keeps some part of the core at work."""
        return max(self.latency_cycles + self.settle_cycles, self.cycles_per_sample)

    @property
    def patience_cycles(self) -> int:
        """Longer than any pause in the stimuli, and than any command on the control bus."""
        return 200 + 8 * (self.busy_cycles + self.design.spec.weight_count)

    def sources(self, *, four_state: bool, dumps: bool) -> dict[str, str]:
        """The Verilog files to compile, by name."""
        spec = self.design.spec
        bench = self.render(
            "bench.v.j2",
            name=self.design.name,
            channels=spec.channels,
            input_bits=spec.channels * lane_bits(spec.input_bits),
            output_bits=spec.channels * lane_bits(spec.output_bits),
            rules=BUS_RULES,
            patience=self.patience_cycles,
            four_state=four_state,
            dumps=dumps,
        )
        files = {"bench.v": bench, "core.v": self.verilog, "cells.v": self.cells}
        return {name: text for name, text in files.items() if text}

    def render(self, template: str, **values: Any) -> str:
        return TEMPLATES.get_template(template).render(
            top=self.top, ports=self.ports, bus_ports=self.bus_ports, waves=WAVES, **values
        )
