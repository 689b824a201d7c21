"""The FPGAs that `fxbss synth` knows, and what each holds."""

from dataclasses import dataclass
from typing import Literal

from fxbss.constraints.lookup import find_named

Family = Literal["ecp5", "ice40", "xc7"]


@dataclass(frozen=True)
class Resources:
    """What a design uses or a device holds.

    A block RAM is 4 kbit on iCE40 and 18 kbit elsewhere. A logic cell, iCE40's unit of area,
    is one LUT with its flip-flop.
    """

    luts: int
    flip_flops: int
    dsps: int
    block_rams: int
    logic_cells: int | None = None


@dataclass(frozen=True)
class Device:
    """`nextpnr` selects the part; a device without it is only counted, never placed."""

    name: str
    family: Family
    aliases: tuple[str, ...] = ()
    capacity: Resources | None = None
    nextpnr: tuple[str, ...] = ()
    yosys: tuple[str, ...] = ()


def _ecp5(size: str, *, luts: int, dsps: int, block_rams: int) -> Device:
    return Device(
        f"ecp5-{size}",
        "ecp5",
        capacity=Resources(luts, luts, dsps, block_rams),
        nextpnr=(f"--{size}", "--package", "CABGA381", "--speed", "6"),
    )


def _ice40(part: str, package: str, *, cells: int, dsps: int, block_rams: int) -> Device:
    return Device(
        f"ice40-{part}",
        "ice40",
        aliases=(part,),
        capacity=Resources(cells, cells, dsps, block_rams, logic_cells=cells),
        nextpnr=(f"--{part}", "--package", package),
        yosys=("-device", "u" if part.startswith("up") else "hx"),
    )


DEVICES = (
    # nextpnr offers the 12k all of the 25k's die; this is the part that Lattice sells.
    _ecp5("12k", luts=12_000, dsps=28, block_rams=32),
    _ecp5("25k", luts=24_288, dsps=28, block_rams=56),
    _ecp5("45k", luts=43_848, dsps=72, block_rams=108),
    _ecp5("85k", luts=83_640, dsps=156, block_rams=208),
    _ice40("up5k", "sg48", cells=5_280, dsps=8, block_rams=30),
    _ice40("hx1k", "tq144", cells=1_280, dsps=0, block_rams=16),
    _ice40("hx8k", "ct256", cells=7_680, dsps=0, block_rams=32),
    Device("xilinx-7series", "xc7", aliases=("xilinx", "xc7")),
)


def find_device(device: Device | str) -> Device:
    return find_named("device", device, DEVICES)
