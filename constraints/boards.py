"""The boards that `fxbss build` knows, and where the microphones and the DAC plug in."""

from dataclasses import dataclass

from fxbss.constraints.devices import Device, find_device
from fxbss.constraints.lookup import find_named


@dataclass(frozen=True)
class Board:
    """`platform` is a class in amaranth-boards, whose names `connector` and `pins` use.

    `pins` maps each I2S port of the top level to a pin of the connector. The board's first
    button switches the bypass, and its first LED shows it.
    """

    name: str
    platform: str
    device: Device
    oscillator_hz: int
    connector: tuple[str, int]
    pins: dict[str, str]
    pin_attributes: dict[str, str]
    aliases: tuple[str, ...] = ()


def _ulx3s(size: int, *aliases: str) -> Board:
    return Board(
        f"ulx3s-{size}f",
        platform=f"ulx3s.ULX3S_{size}F_Platform",
        device=find_device(f"ecp5-{size}k"),
        oscillator_hz=25_000_000,
        connector=("gpio", 0),
        pins={
            "mic_sck": "0+",
            "mic_ws": "1+",
            "mic_sd": "2+",
            "dac_sck": "0-",
            "dac_ws": "1-",
            "dac_sd": "2-",
        },
        pin_attributes={"IO_TYPE": "LVCMOS33", "PULLMODE": "DOWN"},
        aliases=aliases,
    )


BOARDS = (
    Board(
        "icebreaker",
        platform="icebreaker.ICEBreakerPlatform",
        device=find_device("ice40-up5k"),
        oscillator_hz=12_000_000,
        connector=("pmod", 0),
        pins={
            "mic_sck": "1",
            "mic_ws": "2",
            "mic_sd": "3",
            "dac_sck": "7",
            "dac_ws": "8",
            "dac_sd": "9",
        },
        pin_attributes={"IO_STANDARD": "SB_LVCMOS"},
    ),
    _ulx3s(12, "ulx3s"),
    _ulx3s(25),
    _ulx3s(45),
    _ulx3s(85),
)


def find_board(board: Board | str) -> Board:
    return find_named("board", board, BOARDS)
