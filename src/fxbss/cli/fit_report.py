"""How `synth` and `build` print what a design takes of a device."""

from collections.abc import Iterable
from dataclasses import asdict

from fxbss.constraints.devices import Device, Resources
from fxbss.flow.resources import LABELS


def resource_rows(used: Resources, device: Device) -> list[tuple[str, str]]:
    counts = asdict(used)
    capacity = asdict(device.capacity) if device.capacity else {}
    return [
        (label, f"{counts[kind]:,}" + (f" of {capacity[kind]:,}" if capacity else ""))
        for kind, label in LABELS.items()
        if counts[kind] is not None
    ]


def megahertz(hertz: float) -> str:
    return f"{hertz / 1e6:.5g} MHz"


def layout(title: str, rows: Iterable[tuple[str, str]], notes: Iterable[str]) -> str:
    return "\n".join([title, *(f"  {label:<13}{value}" for label, value in rows), *notes])
