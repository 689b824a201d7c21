"""Each family's cells, counted in common terms and held against a device's capacity."""

from collections.abc import Mapping
from dataclasses import asdict

from fxbss.constraints.devices import Device, Resources

LABELS = {
    "logic_cells": "Logic cells",
    "luts": "LUTs",
    "flip_flops": "Flip-flops",
    "dsps": "DSP blocks",
    "block_rams": "Block RAMs",
}
UNTIMED_DSP_NOTE = (
    "nextpnr does not time the paths through iCE40 DSP blocks, so the real Fmax may be lower."
)

# Shift registers and small memories are made of this many LUTs.
_XILINX_LUTS = {
    **{f"LUT{inputs}": 1 for inputs in range(1, 7)},
    **dict.fromkeys(["INV", "SRL16E", "SRLC32E", "RAM32X1S", "RAM64X1S"], 1),
    **dict.fromkeys(["RAM32X1D", "RAM64X1D", "RAM128X1S"], 2),
    **dict.fromkeys(["RAM32M", "RAM64M", "RAM128X1D", "RAM256X1S"], 4),
}


def count(device: Device, cells: Mapping[str, int], sites: Mapping[str, int]) -> Resources:
    """From Yosys's `cells` and, where the device is packed, nextpnr's `sites`."""

    def starting(prefix: str) -> int:
        return sum(number for cell, number in cells.items() if cell.startswith(prefix))

    match device.family:
        case "ecp5":
            # TRELLIS_COMB includes the LUTs spent on carry chains and distributed RAM.
            return Resources(
                sites["TRELLIS_COMB"], sites["TRELLIS_FF"], sites["MULT18X18D"], sites["DP16KD"]
            )
        case "ice40":
            return Resources(
                starting("SB_LUT4"),
                starting("SB_DFF"),
                starting("SB_MAC16"),
                starting("SB_RAM40_4K"),
                logic_cells=sites["ICESTORM_LC"],
            )
        case "xc7":
            return Resources(
                sum(_XILINX_LUTS.get(cell, 0) * number for cell, number in cells.items()),
                starting("FD"),
                starting("DSP48"),
                starting("RAMB18") + 2 * starting("RAMB36"),
            )


def shortages(device: Device, used: Resources) -> list[str]:
    """A sentence for each resource of which `device` has too little."""
    needed = asdict(used)
    held = asdict(device.capacity) if device.capacity else {}
    return [
        f"{label}: {needed[kind]:,} needed, but {device.name} has {held[kind]:,}."
        for kind, label in LABELS.items()
        if held.get(kind) is not None and needed[kind] > held[kind]
    ]
