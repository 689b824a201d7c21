"""Foetal ECG from leads on the mother: part of `benchmarks.separation`."""

from pathlib import Path

import numpy as np
from scipy import io, signal

from benchmarks import batch_methods
from benchmarks.table import against, print_table
from fxbss import Design, Model
from fxbss.golden import signals

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "foetal_ecg.toml"
TARGET = 0.9
FOETAL_BEAT_S = (0.4, 0.5)


def foetal_component(leads, rate_hz):
    """FastICA's component whose energy repeats most strongly at a foetal heart rate."""
    components = batch_methods.fast_ica(leads).T
    shortest, longest = (round(seconds * rate_hz) for seconds in FOETAL_BEAT_S)

    def rhythm(component):
        energy = component**2 - np.mean(component**2)
        lagged = signal.correlate(energy, energy)[len(energy) - 1 :]
        return lagged[shortest:longest].max() / lagged[0]

    return max(components, key=rhythm)


def correlations(design, leads, reference, peak_dbfs):
    """The best output's correlation with the reference, in the tenth pass and the hundredth."""
    model = Model(design, instrumented=True)
    codes = signals.to_codes(signals.scale_to_peak(leads, peak_dbfs), design.input_bits)
    for passes in range(1, 101):
        outputs = model.process(codes)
        if passes in (10, 100):
            yield np.abs(np.corrcoef(reference, outputs.T)[0, 1:]).max()


def rows(name, leads, rate_hz, example_peaks):
    reference = foetal_component(leads, rate_hz)
    for peak in example_peaks:
        found = list(correlations(Design.load(EXAMPLE), leads, reference, peak))
        target = against(f"≥ {TARGET}", min(found) >= TARGET)
        yield name, f"`{EXAMPLE.name}`, peak −{-peak} dBFS", *(f"{x:.2f}" for x in found), target
    for rule in ("modified", "nga"):
        found = correlations(Design(rule=rule, channels=leads.shape[1]), leads, reference, -1)
        yield name, f"`{rule}` at defaults", *(f"{x:.2f}" for x in found), "none"


def report(recordings):
    daisy = recordings / "daisy" / "foetal_ecg.dat"
    abdominal = recordings / "adfecgdb" / "r10_edfm1md.mat"
    if not (daisy.exists() and abdominal.exists()):
        print(f"\nFoetal ECG: not measured, as {recordings} lacks the recordings.")
        return
    print_table(
        "Correlation with FastICA's foetal component",
        ["Recording", "Design", "10 passes", "100 passes", "Target"],
        [
            *rows("DaISy", np.loadtxt(daisy)[:, 1:], 250, (-1, -8, -16)),
            *rows("ADFECGDB r10", io.loadmat(abdominal)["val"][1:5].T.astype(float), 1000, ()),
        ],
    )
