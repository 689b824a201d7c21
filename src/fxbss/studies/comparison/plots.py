"""The report's pictures. Each function returns a PNG, or None if it has nothing to show."""

from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from fxbss.golden.metrics import Floats
from fxbss.studies.comparison.study import Comparison

MOST_CHANNELS = 8
MOST_WEIGHTS = 16
_WIDTH_INCHES = 10
_COLUMNS = 400
_DYNAMIC_RANGE_DB = 70
# Distinct without colour too: float is wide and pale under the thin fixed line.
STYLES: dict[str, dict[str, Any]] = {
    "unprocessed": {"color": "#777777", "linestyle": ":"},
    "float": {"color": "#e69f00", "linewidth": 3.5, "alpha": 0.6},
    "fixed": {"color": "#0061a0", "linewidth": 1.3},
}


def png(figure: Figure) -> bytes:
    stream = BytesIO()
    figure.savefig(stream, format="png", dpi=110, metadata={"Software": None})
    return stream.getvalue()


def panels(count: int, height: float = 3.1) -> tuple[Figure, Any]:
    """A row of gridded axes."""
    figure = Figure((_WIDTH_INCHES, height))
    margins = {"left": 0.07, "right": 0.98, "top": 0.9, "bottom": 0.5 / height, "wspace": 0.25}
    row = figure.subplots(1, count, squeeze=False, gridspec_kw=margins)[0]
    for axes in row:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, row


def over_time(result: Comparison) -> bytes | None:
    if not (past := result.history):
        return None
    errors = {"fixed": past.error_db} if past.error_db and not past.sir_db else {}
    plots = [
        ("SIR (dB)", past.window_centres, past.sir_db),
        ("SDR (dB)", past.window_centres, past.sdr_db),
        ("Performance index (g²)", past.index_positions, past.performance_index),
        ("Dependence (0 is best)", past.window_centres, past.dependence),
        ("Fixed less float, against the signal (dB)", past.window_centres, errors),
    ]
    plots = [plot for plot in plots if plot[2]]
    figure, row = panels(len(plots))
    for axes, (title, positions, curves) in zip(row, plots, strict=True):
        times, label = _times(result, positions)
        for name, values in curves.items():
            axes.plot(times, np.array(values, dtype=float), label=name, **STYLES[name])
        axes.set(title=title, xlabel=label, xlim=(0, None))
        if curves is past.dependence:
            axes.set_ylim(0, 1.02)
        if curves is past.performance_index and any(curves["unprocessed"]):
            axes.set_yscale("log")
    row[0].legend(frameon=False)
    return png(figure)


def word_lengths(result: Comparison) -> bytes | None:
    titles = {
        "sir_db": "SIR (dB)",
        "sdr_db": "SDR (dB)",
        "error_db": "Fixed less float, against the signal (dB)",
    }
    known = [key for key in titles if any(getattr(each, key) for each in result.word_lengths)]
    if not known:
        return None
    figure, row = panels(len(known))
    for axes, key in zip(row, known, strict=True):
        for includes, label, style in (
            (False, "accumulator kept", {"color": "#0061a0", "marker": "o"}),
            (True, "accumulator too", {"color": "#009e73", "marker": "s", "linestyle": "--"}),
        ):
            curve = [each for each in result.word_lengths if each.includes_accumulator == includes]
            values = np.array([getattr(each, key) for each in curve], dtype=float)
            axes.plot([each.bits for each in curve], values, label=label, markersize=4, **style)
        if (level := getattr(result.excerpt_float, key, None)) is not None:
            axes.axhline(level, label="float", zorder=1, **STYLES["float"])
        axes.set_title(titles[key], fontsize=10)
        axes.set(xlabel="Bits at every point", xticks=range(8, 25, 4))
    row[0].legend(frameon=False)
    return png(figure)


def weights(result: Comparison) -> bytes | None:
    """The weights that moved furthest, and with taps the final cross filters."""
    runs = {name: run for name, run in result.runs.items() if len(run.marks) > 1}
    if not runs:
        return None
    last = runs.get("fixed", next(iter(runs.values())))
    moved = np.abs(last.weights[-1] - last.weights[0])
    chosen = np.argsort(-moved, axis=None, kind="stable")[:MOST_WEIGHTS]
    figure, row = panels(1 if result.design.taps == 1 else 2, 3.4)
    for name, run in runs.items():
        times, label = _times(result, run.marks)
        lines = row[0].plot(times, [each.flat[chosen] for each in run.weights], **STYLES[name])
        lines[0].set_label(name)
    row[0].set(title="Weights", xlabel=label)
    row[0].legend(frameon=False)
    if result.design.taps == 1 and len(chosen) <= 4:
        labels: dict[float, str] = {}
        for (i, j, _), value in np.ndenumerate(last.weights[-1]):
            height = next((at for at in labels if abs(at - value) < 0.06), value)
            labels[height] = f"{labels.get(height, '')} w{i}{j}"
        end = _times(result, last.marks)[0][-1]
        for height, text in labels.items():
            row[0].annotate(text, (end, height), va="center", fontsize=9)
        row[0].set_xlim(0, 1.09 * end)
    if result.design.taps > 1:
        for i, j in ((0, 1), (1, 0)):
            row[1].plot(last.weights[-1][i, j], linewidth=1, label=f"input {j} to output {i}")
        row[1].set(title="Final cross filters", xlabel="Tap")
        row[1].legend(frameon=False)
    return png(figure)


def signals(result: Comparison) -> bytes:
    """Spectrograms of audio, waveforms of anything else."""
    rows, rate_hz = min(result.design.channels, MOST_CHANNELS), result.material.rate_hz
    height = 1.0 + rows * (1.5 if rows < 4 else 0.9)
    figure = Figure((_WIDTH_INCHES, height))
    margins = {"left": 0.07, "right": 0.98, "top": 1 - 0.35 / height, "bottom": 0.55 / height}
    grid = figure.subplots(
        rows, len(result.signals), squeeze=False, gridspec_kw=margins | {"wspace": 0.06}
    )
    as_spectra = result.material.is_audio and rate_hz and len(result.scored) >= 2048
    # Past this, a fast signal's waveform is a solid bar.
    shown = result.scored if as_spectra else result.scored[-_waveform_samples(result) :]
    (start, end), label = _times(result, [shown.start, shown.stop])
    for column, (name, values) in zip(grid.T, result.signals.items(), strict=True):
        for channel, axes in enumerate(column):
            signal = values[-len(shown) :, channel]
            if as_spectra and rate_hz:
                _spectrogram(axes, signal, (start, end, 0, rate_hz / 2000))
            else:
                times = np.linspace(start, end, len(signal), endpoint=False)
                axes.plot(times, signal, color=STYLES[name]["color"], linewidth=0.6)
                axes.set(yticks=[], xlim=(start, end))
            axes.locator_params(nbins=4)
            axes.ticklabel_format(axis="x", useOffset=False)
            if name == "unprocessed":
                axes.set_ylabel(f"{channel}: kHz" if as_spectra else str(channel))
            else:
                axes.set_yticks([])
            if channel < rows - 1:
                axes.set_xticks([])
        column[0].set_title(name.capitalize())
        column[-1].set_xlabel(label)
    return png(figure)


def _waveform_samples(result: Comparison) -> int:
    """About sixty swings of the first output."""
    signal = list(result.signals.values())[-1][:, 0]
    swing = np.std(np.diff(signal)) if len(signal) > 1 else 0
    return int(np.clip(400 * signal.std() / swing, 200, 8000)) if swing else 200


def _spectrogram(axes: Any, signal: Floats, extent: tuple[float, float, float, float]) -> None:
    frames = sliding_window_view(signal, 512)[:: max(len(signal) // _COLUMNS, 1)]
    levels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(512))).T + 1e-9)
    top = max(levels.max(), -100)
    limits = {"vmin": top - _DYNAMIC_RANGE_DB, "vmax": top}
    axes.imshow(levels, origin="lower", aspect="auto", extent=extent, cmap="magma", **limits)


def _times(result: Comparison, positions: list[int]) -> tuple[Floats, str]:
    rate_hz = result.material.rate_hz
    return np.array(positions) / (rate_hz or 1), "Time (s)" if rate_hz else "Sample"
