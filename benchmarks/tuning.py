"""What `fxbss tune` saves and how long it takes, and its LUT estimate against real synthesis.

python -m benchmarks.tuning [FOLDER]   # FOLDER holds speech/*.wav; else built-in speech
python -m benchmarks.tuning --fit      # new values for LUTS_EACH, after the RTL has changed
"""

import resource
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from scipy.optimize import lsq_linear

from benchmarks.cases import DEFAULT_RECORDINGS, RATE_HZ, SAMPLES
from benchmarks.table import against, print_table
from fxbss import Design, Model
from fxbss.flow.synthesis import synthesise
from fxbss.golden import metrics, signals
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.variants import with_formats
from fxbss.studies.tuning.cost import LUTS_EACH, estimate, parts
from fxbss.studies.tuning.study import tune

BARE = {"conditioning": False}
FLAT = {"sources": "sub-gaussian"}

# Each is fitted with its formats cut at random, as tuning cuts them; the first few also uncut.
_FITTED_UNCUT = 8
FITTED = [
    {},
    FLAT,
    BARE,
    {"score": "tanh"},
    {"channels": 3},
    {"rule": "ling"} | BARE | FLAT,
    {"rule": "nga"},
    {"rule": "s-nga"} | BARE,
    {"rule": "vs-s-nga", "score": "linear"},
    {"taps": 3},
    {"taps": 32, "cycles_per_sample": 100},
    {"taps": 256, "cycles_per_sample": 200},
    {"channels": 6, "cycles_per_sample": 40},
    {"cycles_per_sample": 4, "clock_hz": 12e6},
    {"dsp_blocks": False} | BARE,
    {"dsp_blocks": False, "cycles_per_sample": 64},
    {"control": True},
    {"control": True, "taps": 16, "cycles_per_sample": 64},
    {"input_bits": 24},
]
# Never fitted to. Their formats are cut at random too.
CHECKED = [
    {"channels": 4},
    {"rule": "ling", "input_bits": 12},
    {"update_delay": 0} | BARE,
    {"rule": "s-nga"},
    {"rule": "vs-nga"},
    {"rule": "nga", "channels": 4, "cycles_per_sample": 64},
    {"taps": 100, "cycles_per_sample": 256},
    {"dsp_blocks": False, "cycles_per_sample": 8} | FLAT,
    {"control": True} | BARE,
]


def design_of(keys):
    return Design(**{"rule": "modified", "channels": 2} | keys)


def cut_at_random(design, random):
    while True:
        formats = {}
        for point, form in design.spec.formats.items():
            fewer = int(random.integers(2)) if point in ("learning", "normalised") else 0
            fraction_bits = round(form.fraction_bits * random.uniform(0.5, 1))
            formats[point] = replace(
                form,
                bits=form.integer_bits - fewer + fraction_bits,
                integer_bits=form.integer_bits - fewer,
                rounding=str(random.choice(["floor", "floor", "nearest", "even"])),
            )
        if cut := with_formats(design, formats):
            return cut


def real_luts(design):
    return synthesise(design, "ecp5-25k", counts_only=True).resources.luts


def fit():
    """Least squares on the relative error, pulled gently towards the present values."""
    random = np.random.default_rng(0)
    designs = [design_of(keys) for keys in FITTED]
    designs = designs[:_FITTED_UNCUT] + [cut_at_random(design, random) for design in designs]
    counts = np.array([[parts(design)[part] for part in LUTS_EACH] for design in designs])
    shares = counts / np.array([[real_luts(design)] for design in designs])
    present = np.array(list(LUTS_EACH.values()))
    pull = 0.1 * np.diag(1 / present)
    system, wanted = np.vstack([shares, pull]), np.r_[np.ones(len(designs)), pull @ present]
    fitted = lsq_linear(system, wanted, bounds=(0.02 * present, np.inf)).x
    for part, luts in zip(LUTS_EACH, fitted, strict=True):
        print(f'    "{part}": {float(f"{luts:.3g}")},')
    print("Errors:", *(f"{error:+.0%}" for error in shares @ fitted - 1))


def speech(folder):
    paths = sorted(folder.glob("speech/*.wav"))[:2]
    if len(paths) < 2:
        return "built-in speech", signals.speech_like(SAMPLES, 2)
    voices = np.column_stack([soundfile.read(path)[0][:SAMPLES] for path in paths])
    return "recorded speech", voices / voices.std(axis=0)


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def tuning_rows(folder, visited):
    title, voices = speech(folder)
    for name, keys, sources, is_blind in (
        (title, {}, voices, False),
        (f"{title}, blind", {}, voices, True),
        ("uniform noise, blind", FLAT, signals.uniform(SAMPLES, 2), True),
        ("Laplace noise, bare rule, blind", BARE, signals.laplace(SAMPLES, 2), True),
    ):
        design = design_of(keys)
        mixture = signals.mix(sources, signals.well_conditioned_matrix(2))
        codes = signals.to_codes(signals.scale_to_peak(mixture, -6), 16)
        scorer = metrics.Scorer(sources[SAMPLES // 2 :])
        material = Material.from_arrays(codes, None if is_blind else sources, rate_hz=RATE_HZ)
        before = cpu_seconds()
        tuning = tune(design, material)
        seconds = cpu_seconds() - before

        tuned, uniform = tuning.best.design, tuning.best_one_length.design
        ideal, actual = (
            scorer.score(model.process(codes)[SAMPLES // 2 :]).mean_sir_db
            for model in (Model(design, floating=True), Model(tuned))
        )
        visited |= {f"{name}: tuned": tuned, f"{name}: one length": uniform}
        saving = 1 - real_luts(tuned) / real_luts(uniform)
        yield (
            name,
            f"{seconds:.0f} ({against('≤ 60', seconds <= 60)})",
            f"{ideal:.1f}",
            f"{actual:.1f} ({against('within 1', ideal - actual <= 1)})",
            real_luts(design),
            f"{real_luts(uniform)} ({uniform.bits['weight']} bits)",
            real_luts(tuned),
            f"{saving:.0%} ({against('≥ 25%', saving >= 0.25)})",
        )


def estimate_rows(designs):
    for name, design in designs.items():
        estimated, real = estimate(design).luts, real_luts(design)
        error = estimated / real - 1
        yield name, estimated, real, f"{error:+.0%} ({against('within 15%', abs(error) <= 0.15)})"


def main(folder=DEFAULT_RECORDINGS):
    visited = {}
    print_table(
        "Tuning 10 s of a 2×2 mixture to 1 dB; LUTs from synthesis for the ECP5",
        ("Input", "CPU s", "Float SIR", "Tuned SIR", "Default", "One length", "Tuned", "Saving"),
        tuning_rows(folder, visited),
    )
    random = np.random.default_rng(1)
    for keys in CHECKED:
        name = ", ".join(f"{key} = {value}" for key, value in keys.items())
        visited[name] = cut_at_random(design_of(keys), random)
    print_table(
        "The LUT estimate on designs that it was not fitted to",
        ("Design", "Estimate", "Synthesis", "Error"),
        estimate_rows(visited),
    )


if __name__ == "__main__":
    fit() if sys.argv[1:] == ["--fit"] else main(*map(Path, sys.argv[1:]))
