"""Writing a comparison as one self-contained page, and as JSON."""

import json
from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from os import PathLike
from pathlib import Path

import numpy as np
import soundfile
from jinja2 import Environment, PackageLoader, StrictUndefined

from fxbss.studies.comparison import plots, precision, scoring
from fxbss.studies.comparison.study import Comparison
from fxbss.support.files import whole_folder

PAGE_NAME, FIGURES_NAME = "report.html", "report.json"
MOST_PLAYED_CHANNELS = 4
_MOST_AUDIO_VALUES = 1_500_000
_PLAYABLE_HZ = (3_000, 384_000)


def write_report(
    result: Comparison, folder: str | PathLike[str], *, inputs: Iterable[Path] = ()
) -> tuple[Path, Path]:
    """Write the page and the figures, never over one of `inputs`, and return their paths."""
    with whole_folder(Path(folder), inputs=inputs) as draft:
        (draft / PAGE_NAME).write_text(page(result), encoding="utf-8", errors="replace")
        figures = json.dumps(result.figures(), indent=2, allow_nan=False)
        (draft / FIGURES_NAME).write_text(figures + "\n", encoding="utf-8")
    return Path(folder, PAGE_NAME), Path(folder, FIGURES_NAME)


def page(result: Comparison) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    environment.filters["figure"] = _figure
    played_samples, players = _players(result)
    return environment.get_template("report.html").render(
        result=result,
        duration=result.material.duration,
        players=players,
        played_samples=played_samples,
        plots=plots,
        precision=precision,
        scoring=scoring,
    )


def _figure(value: float | None, form: str = ".1f") -> str:
    if value is None:
        return "–"
    text = format(value, form)
    return text.replace("-", "−" if text.strip("-0.%") else "")


def _players(result: Comparison) -> tuple[int, dict[str, list[bytes]]]:
    """The end of the scored span, each channel brought to one peak so that they compare by ear."""
    rate_hz = result.material.rate_hz or 0
    if not result.material.is_audio or not _PLAYABLE_HZ[0] <= rate_hz <= _PLAYABLE_HZ[1]:
        return 0, {}
    channels = min(result.design.channels, MOST_PLAYED_CHANNELS)
    samples = min(len(result.scored), _MOST_AUDIO_VALUES // (channels * len(result.signals)))
    players: dict[str, list[bytes]] = {name: [] for name in result.signals}
    for name, values in result.signals.items():
        for signal in values[-samples:, :channels].T:
            stream, centred = BytesIO(), signal - signal.mean()
            scaled = 0.7 * centred / (np.abs(centred).max() or 1)
            soundfile.write(stream, scaled, round(rate_hz), subtype="PCM_16", format="WAV")
            players[name].append(stream.getvalue())
    return samples, players
