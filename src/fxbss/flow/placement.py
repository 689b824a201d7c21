"""Packing, placing and routing a netlist with nextpnr, and reading its reports."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fxbss.constraints.devices import Device
from fxbss.flow.netlist import FOR_NEXTPNR, Netlist, content_key
from fxbss.support import tools
from fxbss.support.files import whole_folder

Report = dict[str, Any]

# Nearly full devices can defeat the placer or the router although every count fits.
_NO_ROOM = re.compile(r"ERROR: .*(unable to (place|find)|failed to (place|route|expand)).*", re.I)
_TIME_LIMIT_SECONDS = 4 * 3600


@dataclass(frozen=True)
class PathStep:
    """One hop of a timing path: `name` is a net for routing, and otherwise a cell."""

    kind: str
    name: str
    delay_ns: float


@dataclass(frozen=True)
class Timing:
    """The fastest clock that a routed design allows, and the path that sets it."""

    fmax_hz: float
    critical_path: tuple[PathStep, ...]


def nextpnr_tool(device: Device) -> str:
    return f"yowasp-nextpnr-{device.family}"


def lacked_room(run: tools.Finished) -> bool:
    return run.status != 0 and _NO_ROOM.search(run.output) is not None


def pack(netlist: Netlist, device: Device) -> dict[str, int]:
    """How many of each of the device's sites the netlist needs, whether or not it has them."""
    (report,) = _reports(netlist, device, [["--pack-only"]], f"Packing for {device.name}")
    return sites_used(report)


def place_and_route(netlist: Netlist, device: Device, seeds: int) -> list[Report]:
    """One report for each seed from 1 up; an empty one where the seed found no room."""
    runs = [["--seed", str(seed), "--timing-allow-fail"] for seed in range(1, seeds + 1)]
    plural = "" if seeds == 1 else "s"
    activity = f"Placing and routing on {device.name} with {seeds} seed{plural}"
    return _reports(netlist, device, runs, activity)


def sites_used(report: Report) -> dict[str, int]:
    return {site: count["used"] for site, count in report["utilization"].items()}


def timing(report: Report) -> Timing | None:
    """Of the slowest clock; None if no path runs from one register to another."""
    # An iCE40 DSP without registers has its clock tied off, which nextpnr lists as a clock too.
    clocks = {
        clock: figures["achieved"]
        for clock, figures in report.get("fmax", {}).items()
        if not clock.startswith("$PACKER")
    }
    if not clocks:
        return None
    clock = min(clocks, key=lambda name: clocks[name])
    paths = (
        path["path"]
        for path in report["critical_paths"]
        if path["from"].endswith(f" {clock}") and path["to"].endswith(f" {clock}")
    )
    steps = tuple(
        PathStep(step["type"], step.get("net") or step["to"]["cell"], round(step["delay"], 3))
        for step in next(paths, [])
    )
    return Timing(round(clocks[clock] * 1e6, -3), steps)


def _reports(
    netlist: Netlist, device: Device, runs: list[list[str]], activity: str
) -> list[Report]:
    tool = nextpnr_tool(device)
    tools.require(tool)
    common = [*device.nextpnr, "--json", FOR_NEXTPNR]
    if device.family == "ecp5":
        common.append("--out-of-context")
    names = [f"nextpnr-{content_key(version(tool), *common, *run)}.json" for run in runs]
    missing = {
        name: run
        for name, run in zip(names, runs, strict=True)
        if not (netlist.folder / name).exists()
    }
    if missing:
        with whole_folder(netlist.folder) as draft:
            results = tools.run_each(
                tool,
                [
                    [*common, *run, "--report", Path(draft.name, name)]
                    for name, run in missing.items()
                ],
                cwd=netlist.folder,
                activity=activity,
                time_limit=_TIME_LIMIT_SECONDS,
                check=False,
            )
            for name, result in zip(missing, results, strict=True):
                if lacked_room(result):
                    (draft / name).write_text("{}", encoding="utf-8")
                else:
                    result.check()
    return [json.loads((netlist.folder / name).read_text(encoding="utf-8")) for name in names]
