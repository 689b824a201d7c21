"""Write a seeded mixture of two synthetic speakers: python examples/make_mixture.py OUT.wav"""

import sys

import numpy as np
import soundfile

from fxbss.golden import signals

RATE_HZ = 16_000
SECONDS = 10
PEAK_DBFS = -6


def main(path: str) -> None:
    speakers = signals.speech_like(SECONDS * RATE_HZ, 2, seed=1, rate_hz=RATE_HZ)
    mixture = signals.mix(speakers, signals.well_conditioned_matrix(2))
    codes = signals.to_codes(signals.scale_to_peak(mixture, PEAK_DBFS), 16)
    try:
        soundfile.write(path, codes.astype(np.int16), RATE_HZ, format="WAV")
    except soundfile.LibsndfileError:
        print(f"Cannot write {path}: check that its folder exists.", file=sys.stderr)
        sys.exit(2)
    print(f"Wrote {SECONDS} s of two synthetic speakers, mixed, to {path}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].lower().endswith(".wav"):
        print(__doc__, file=sys.stderr)
        sys.exit(2)
    main(sys.argv[1])
