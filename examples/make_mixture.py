"""Write a seeded synthetic mixture as a 16-bit WAV file, to try fxbss without a recording."""

from pathlib import Path

import click
import numpy as np
import soundfile

from fxbss.golden import signals

AUDIO_HZ = 16_000
ECG_HZ = 250
PEAK_DBFS = -6


def speakers(count, system):
    voices = signals.speech_like(10 * AUDIO_HZ, count, seed=1, rate_hz=AUDIO_HZ)
    return voices, signals.mix(voices, system), AUDIO_HZ


def heartbeat(seconds, per_minute, width_s, skew):
    """One view of a heart: a spike each beat, of a shape that `skew` makes lopsided."""
    period = 60 / per_minute
    phase = ((np.arange(seconds * ECG_HZ) / ECG_HZ) % period - period / 2) / width_s
    return (1 - phase**2 + skew * phase) * np.exp(-(phase**2) / 2)


def pregnancy(seconds=120):
    """Eight leads see a foetus, a mother who is ten times stronger, and six weak disturbances."""
    hearts = [heartbeat(seconds, 137, 0.008, 0.5), heartbeat(seconds, 79, 0.015, -0.8)]
    sources = np.column_stack([*hearts, signals.laplace(seconds * ECG_HZ, 6, seed=2)])
    levels = np.array([1, 10, *[0.1] * 6])
    leads = signals.mix(sources * levels, signals.random_matrix(8, seed=3, max_condition=20))
    return sources, leads, ECG_HZ


SCENES = {
    "desk": lambda: speakers(2, signals.well_conditioned_matrix(2)),
    "room": lambda: speakers(2, signals.park_20()),
    "four": lambda: speakers(4, signals.well_conditioned_matrix(4)),
    "ecg": pregnancy,
}
WAV_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("path", type=WAV_FILE)
@click.option("--scene", type=click.Choice(list(SCENES)), default="desk", show_default=True)
@click.option("--sources", type=WAV_FILE, help="Also write the true sources.")
def main(path, scene, sources):
    originals, mixture, rate_hz = SCENES[scene]()
    for target, values in ((path, mixture), (sources, originals)):
        if target:
            codes = signals.to_codes(signals.scale_to_peak(values, PEAK_DBFS), 16)
            target.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(target, codes.astype(np.int16), rate_hz, format="WAV")
            print(f"Wrote {len(codes) / rate_hz:g} s of {codes.shape[1]} channels to {target}")


if __name__ == "__main__":
    main()
