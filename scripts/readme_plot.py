"""The README's plot: the default core learning two synthetic speakers, in fixed point and float."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from fxbss import Design, Model
from fxbss.golden import signals
from fxbss.golden.metrics import bss_eval

RATE_HZ = 16_000
SECONDS = 8
TARGET = Path(__file__).resolve().parents[1] / "docs/images/separation.png"

if __name__ == "__main__":
    design = Design(rule="modified", channels=2)
    speakers = signals.speech_like(SECONDS * RATE_HZ, 2, seed=1)
    mixture = signals.mix(speakers, signals.well_conditioned_matrix(2))
    codes = signals.to_codes(signals.scale_to_peak(mixture, -6), 16)
    fixed, floating = (Model(design, floating=each).process(codes) for each in (False, True))

    figure = Figure(figsize=(10, 3), layout="constrained")
    panels = figure.subplot_mosaic("acs;bds", width_ratios=[1, 1, 1.2], sharex=True)
    times = np.arange(len(codes)) / RATE_HZ
    for names, title, values, colour in (("ab", "In", codes, "0.5"), ("cd", "Out", fixed, "C0")):
        panels[names[0]].set_title(title)
        panels[names[1]].set_xlabel("Seconds")
        for name, channel in zip(names, values.T, strict=True):
            panels[name].plot(times, channel, color=colour, linewidth=0.3)
            panels[name].set_yticks([])
    curves = (("Fixed point", fixed, "C0-o"), ("Float", floating, "C1--"), ("In", codes, "C7-"))
    for label, values, style in curves:
        seconds = zip(np.split(speakers, SECONDS), np.split(values, SECONDS), strict=True)
        ratios = [bss_eval(*second).mean_sir_db for second in seconds]
        panels["s"].plot(np.arange(SECONDS) + 0.5, ratios, style, label=label)
    panels["s"].set(title="Signal to interference, dB", xlabel="Seconds", ylim=(0, None))
    panels["s"].legend(frameon=False)
    figure.savefig(TARGET, dpi=110)
