"""`fxbss synth`: resources and Fmax after place and route."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fxbss.cli.common import design_argument, finish, json_option
from fxbss.cli.fit_report import layout, megahertz, resource_rows
from fxbss.constraints.devices import DEVICES, find_device

if TYPE_CHECKING:
    from fxbss.flow.synthesis import Synthesis


@click.command("synth")
@design_argument
@click.option(
    "--device",
    default="ecp5-25k",
    show_default=True,
    help=f"One of {', '.join(device.name for device in DEVICES)}.",
)
@click.option(
    "--seeds",
    type=click.IntRange(1, 100),
    default=3,
    show_default=True,
    help="Placements to try; Fmax is their median.",
)
@click.option("--counts-only", is_flag=True, help="Count resources without place and route.")
@click.option("--critical-path", is_flag=True, help="Also print the path that limits Fmax.")
@json_option
def command(
    design_file: Path,
    device: str,
    seeds: int,
    counts_only: bool,
    critical_path: bool,
    as_json: bool,
) -> None:
    """Report resources and Fmax after place and route.

    Exits with status 1 if the core does not fit the device or misses the design's clock_hz.
    """
    from fxbss.flow.synthesis import synthesise
    from fxbss.spec.design import Design

    target = find_device(device)
    design = Design.load(design_file)
    result = synthesise(design, target, seeds, counts_only=counts_only)
    lines = list(result.notes)
    if critical_path and result.critical_path:
        lines.append("Critical path:")
        lines += [
            f"  {step.delay_ns:5.2f} ns  {step.kind:<9}{step.name}" for step in result.critical_path
        ]
    text = layout(f"{design.name} on {target.name}", _rows(result), lines)
    finish(_figures(design.name, result), text, as_json=as_json, passed=result.passed)


def _figures(module: str, result: "Synthesis") -> dict[str, Any]:
    return {
        "module": module,
        "device": result.device.name,
        **asdict(result.resources),
        "capacity": asdict(result.device.capacity) if result.device.capacity else None,
        "fits": result.fits,
        "fmax_hz": result.fmax_hz,
        "seed_fmax_hz": result.seed_fmax_hz,
        "cycles_per_sample": result.cycles_per_sample,
        "samples_per_second": result.samples_per_second,
        "clock_hz": result.clock_hz,
        "meets_clock": result.meets_clock,
        "notes": result.notes,
        "critical_path": [asdict(step) for step in result.critical_path],
    }


def _rows(result: "Synthesis") -> list[tuple[str, str]]:
    rows = resource_rows(result.resources, result.device)
    if result.fits is not None:
        rows.append(("Fits", "yes" if result.fits else "NO"))
    if result.fmax_hz is not None:
        seeds = ", ".join(f"{fmax / 1e6:.5g}" for fmax in result.seed_fmax_hz)
        spread = f" (median of {seeds})" if len(result.seed_fmax_hz) > 1 else ""
        pace = "clock" if result.cycles_per_sample == 1 else f"{result.cycles_per_sample:,} clocks"
        rows.append(("Fmax", megahertz(result.fmax_hz) + spread))
        rows.append(("Samples/s", f"{result.samples_per_second:,.0f} (one every {pace})"))
    if result.clock_hz is not None:
        verdict = {True: "met", False: "NOT MET", None: "not checked"}[result.meets_clock]
        rows.append(("Clock", f"{megahertz(result.clock_hz)}, {verdict}"))
    return rows
