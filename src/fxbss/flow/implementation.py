"""The size and speed of any Verilog module on a device, by one fixed method."""

from dataclasses import dataclass

from fxbss.constraints.devices import Device, Resources, find_device
from fxbss.errors import InputError
from fxbss.flow import placement, resources
from fxbss.flow.netlist import map_to_cells
from fxbss.flow.placement import PathStep


@dataclass(frozen=True)
class Implementation:
    """`fmax_hz` and `critical_path` are the median seed's: of two middle ones, the slower.

    `fits` is None for a family without a chosen part, and `fmax_hz` when nothing was routed.
    `notes` say why it does not fit, or how far to trust the figures.
    """

    device: Device
    resources: Resources
    fits: bool | None
    fmax_hz: float | None = None
    seed_fmax_hz: tuple[float, ...] = ()
    critical_path: tuple[PathStep, ...] = ()
    notes: tuple[str, ...] = ()


def implement(
    verilog: str,
    top: str,
    device: Device | str,
    *,
    seeds: int = 3,
    dsp_blocks: bool = True,
    counts_only: bool = False,
) -> Implementation:
    """Synthesise `top`, then place and route it out of context, unless `counts_only`.

    Only paths from register to register are timed: those at the ports depend on the surroundings.
    """
    device = find_device(device)
    if seeds < 1:
        raise InputError(f"seeds must be at least 1, not {seeds}")
    netlist = map_to_cells(verilog, top, device, dsp_blocks=dsp_blocks)
    if not device.nextpnr:
        note = f"{device.name} gives Yosys's counts only: nothing is placed, routed or timed."
        used = resources.count(device, netlist.cells, {})
        return Implementation(device, used, fits=None, notes=(note,))

    used = resources.count(device, netlist.cells, placement.pack(netlist, device))
    shortages = resources.shortages(device, used)
    if shortages or counts_only:
        return Implementation(device, used, fits=not shortages, notes=tuple(shortages))

    routed = [report for report in placement.place_and_route(netlist, device, seeds) if report]
    notes = []
    if len(routed) < seeds:
        notes.append(f"{seeds - len(routed)} of {seeds} seeds found no room to place and route.")
    timings = [timing for report in routed if (timing := placement.timing(report))]
    if not timings:
        return Implementation(device, used, fits=bool(routed), notes=tuple(notes))
    if device.family == "ice40" and used.dsps:
        notes.append(resources.UNTIMED_DSP_NOTE)
    median = sorted(timings, key=lambda timing: timing.fmax_hz)[(len(timings) - 1) // 2]
    return Implementation(
        device,
        used,
        fits=True,
        fmax_hz=median.fmax_hz,
        seed_fmax_hz=tuple(timing.fmax_hz for timing in timings),
        critical_path=median.critical_path,
        notes=tuple(notes),
    )
