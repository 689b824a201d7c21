"""`fxbss build`: a bitstream for a board with two I2S microphones."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fxbss.cli.common import FOLDER, design_argument, finish, json_option
from fxbss.cli.fit_report import layout, megahertz, resource_rows
from fxbss.constraints.boards import BOARDS, find_board

if TYPE_CHECKING:
    from fxbss.flow.bitstream import Build

UNTRIED_NOTE = "No fxbss bitstream has been run on a physical board."


@click.command("build")
@design_argument
@click.option(
    "--board",
    required=True,
    help=f"One of {', '.join(board.name for board in BOARDS)}; ulx3s alone is the 12F.",
)
@click.option("-o", "--output", type=FOLDER, help="Folder to write.  [default: build/BOARD]")
@json_option
def command(design_file: Path, board: str, output: Path | None, as_json: bool) -> None:
    """Build a bitstream: I2S microphones in, separated pair out.

    Exits with status 1, and writes nothing, if the design does not fit or misses its clock.
    """
    from fxbss.flow.bitstream import build
    from fxbss.spec.design import Design

    target = find_board(board)
    design = Design.load(design_file)
    result = build(design, target, output or Path("build", target.name))
    passed = result.bitstream is not None
    notes = [*result.notes, UNTRIED_NOTE] if passed else list(result.notes)
    text = layout(f"{design.name} on {target.name} ({target.device.name})", _rows(result), notes)
    finish({**_figures(result), "notes": notes}, text, as_json=as_json, passed=passed)


def _figures(result: "Build") -> dict[str, Any]:
    return {
        "board": result.board.name,
        "device": result.board.device.name,
        "bitstream": result.bitstream,
        **asdict(result.resources),
        "fits": result.fits,
        "fmax_hz": result.fmax_hz,
        "clock_hz": result.clocking.clock_hz,
        "meets_clock": result.meets_clock,
        "bit_clock_hz": result.clocking.bit_clock_hz,
        "sample_rate_hz": result.clocking.sample_rate_hz,
    }


def _rows(result: "Build") -> list[tuple[str, str]]:
    clocking = result.clocking
    rows = resource_rows(result.resources, result.board.device)
    rows.append(("Fits", "yes" if result.fits else "NO"))
    if result.fmax_hz is not None:
        verdict = "met" if result.meets_clock else "NOT MET"
        rows.append(("Fmax", megahertz(result.fmax_hz)))
        rows.append(("Clock", f"{megahertz(clocking.clock_hz)}, {verdict}"))
    rows.append(("Bit clock", megahertz(clocking.bit_clock_hz)))
    rows.append(("Sample rate", f"{clocking.sample_rate_hz:,.1f} Hz"))
    rows.append(("Bitstream", str(result.bitstream or "not written")))
    return rows
