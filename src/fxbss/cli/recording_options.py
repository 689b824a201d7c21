"""The flags that say how to read a recording, for every command that takes one."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import click

from fxbss.recordings.selection import Selection
from fxbss.support.progress import say, waiting

if TYPE_CHECKING:
    from fxbss.recordings.reader import Recording


class _Consumer(Protocol):
    @property
    def channels(self) -> int: ...
    @property
    def input_bits(self) -> int: ...
    @property
    def sample_rate_hz(self) -> float | None: ...


def _comma_list(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    return tuple(item.strip() for text in given for item in text.split(","))


# By field of Selection: the flag and its settings.
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "channels": (
        "--channels",
        {
            "metavar": "LIST",
            "multiple": True,
            "callback": _comma_list,
            "help": "Channels to use: names, indices from 0 or ranges, as in 1-4 or Fp1,Fp2.",
        },
    ),
    "full_scale": (
        "--full-scale",
        {
            "metavar": "VALUE",
            "type": float,
            "help": "The value in the file that becomes the converter's full scale.",
        },
    ),
    "rate_hz": (
        "--rate",
        {"metavar": "HZ", "type": float, "help": "The sample rate. Nothing is resampled."},
    ),
    "variables": (
        "--variable",
        {
            "metavar": "LIST",
            "multiple": True,
            "callback": _comma_list,
            "help": "The array in a MAT or .npz file, or one vector for each channel.",
        },
    ),
    "layout": (
        "--layout",
        {
            "type": click.Choice(["samples-first", "channels-first"]),
            "help": "Whether each row is a sample or a channel.",
        },
    ),
    "time_column": (
        "--time-column",
        {"metavar": "COLUMN", "help": "The time column's name or index from 0, or 'none'."},
    ),
    "decimal": (
        "--decimal",
        {"type": click.Choice(["point", "comma"]), "help": "The decimal mark in a text file."},
    ),
    "skip_lines": (
        "--skip-lines",
        {
            "metavar": "N",
            "type": click.IntRange(min=0),
            "default": 0,
            "help": "Lines to pass over at the top of a text file.",
        },
    ),
}


def recording_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, which receives them as one argument, `selection`."""

    @wraps(command)
    def with_selection(**arguments: Any) -> Any:
        fields = {field: arguments.pop(f"selection_{field}") for field in _FLAGS}
        return command(selection=Selection(**fields), **arguments)

    decorated: Callable[..., Any] = with_selection
    for field, (flag, settings) in reversed(_FLAGS.items()):
        decorated = click.option(flag, f"selection_{field}", **settings)(decorated)
    return decorated


def open_inputs(design: _Consumer, paths: Sequence[Path], selection: Selection) -> "Recording":
    """Open a design's input, and say on standard error what was assumed."""
    from fxbss.recordings.reader import open_recording

    with waiting("Checking the recording"):
        recording = open_recording(
            paths,
            channels=design.channels,
            input_bits=design.input_bits,
            rate_hz=design.sample_rate_hz,
            selection=selection,
        )
    for note in recording.notes:
        say(f"Note: {note}")
    return recording
