"""Separation of instantaneous mixtures at default settings, beside the bare rule and FastICA."""

import numpy as np

from benchmarks import batch_methods, cases, ecg, endurance, rule_defaults
from benchmarks.cases import mean_ratios, mean_sir_db, worst_sir_db
from benchmarks.table import against, print_table
from fxbss.golden import signals

BARE_STEP_EXPONENTS = range(8, 17)
MATRICES = 200
SEPARATED_DB = 20
IDLE_NOISES = {"digital silence": 0, "noise of 1 code RMS": 1, "noise at −60 dBFS": 33}


def best_bare(mixed, **keys):
    """The scores at whichever power-of-two step suits these mixtures best, and its exponent."""
    runs = {
        exponent: [case.separate(conditioning=False, step=2.0**-exponent, **keys) for case in mixed]
        for exponent in BARE_STEP_EXPONENTS
    }
    best = max(runs, key=lambda exponent: mean_sir_db(runs[exponent]))
    return runs[best], best


def comparison(name, mixed, sir_db, *, sdr_db=None, unclipped=False, **keys):
    outputs = [case.outputs(**keys) for case in mixed]
    ours = [case.score(output) for case, output in zip(mixed, outputs, strict=True)]
    target, met = f"≥ {sir_db}", worst_sir_db(ours) >= sir_db
    if sdr_db:
        target += f" / {sdr_db}"
        met &= all(score.mean_sdr_db >= sdr_db for score in ours)
    if unclipped:
        target += ", no clipping"
        met &= not any(map(cases.is_clipped, outputs))
    bare, exponent = best_bare(mixed, **keys)
    return (
        name,
        mean_ratios(ours),
        f"{worst_sir_db(ours):.1f}",
        against(target, met),
        f"{mean_sir_db([case.separate(floating=True, **keys) for case in mixed]):.1f}",
        f"{mean_ratios(bare)} (2^-{exponent})",
        mean_ratios([case.score(batch_methods.fast_ica(case.codes())) for case in mixed]),
    )


def comparisons(voices):
    speakers = cases.pairs(voices)
    for peak in (-1, -20, -40):
        mixed = [cases.mixed(pair, peak_dbfs=peak) for pair in speakers]
        sir_db, sdr_db = (40, 25) if peak >= -20 else (35, None)
        yield comparison(f"Two speakers, peak −{-peak} dBFS", mixed, sir_db, sdr_db=sdr_db)
    yield comparison("Offsets of ±0.3", list(map(cases.with_offsets, speakers)), 35)
    for name, rms_codes in IDLE_NOISES.items():
        mixed = [cases.after_pause(pair, rms_codes) for pair in speakers]
        yield comparison(f"After a minute of {name}", mixed, 35, unclipped=True)
    yield comparison("Four speakers", [cases.mixed(voices), cases.mixed(voices[:, ::-1])], 30)
    for fault in cases.FAULTS:
        mixed = [cases.after_fault(pair, fault, channel=n % 2) for n, pair in enumerate(speakers)]
        yield comparison(f"After 10 s of a {fault} channel", mixed, 25)
    yield comparison("Third second after a new matrix", list(map(cases.after_change, speakers)), 20)
    for rule in ("modified", "s-nga"):
        for kind in cases.SUB_GAUSSIAN:
            mixed = [cases.sub_gaussian(kind, seed=seed) for seed in range(2)]
            name = f"{kind.capitalize()}, `{rule}`"
            yield comparison(name, mixed, 30, rule=rule, sources="sub-gaussian")


def random_matrices(name, source_sets, count, target_percent=None):
    separators = [
        lambda case: case.outputs(),
        lambda case: case.outputs(rule="nga"),
        lambda case: batch_methods.fast_ica(case.codes()),
        *(
            lambda case, step=2.0**-exponent: case.outputs(conditioning=False, step=step)
            for exponent in (9, 11, 13)
        ),
    ]
    separated = [
        [case.score(separate(case)).mean_sir_db >= SEPARATED_DB for separate in separators]
        for case in cases.random_mixtures(source_sets, count)
    ]
    ours, natural, batch, *bare = 100 * np.mean(separated, axis=0)
    target = against(f"≥ {target_percent}%", ours >= target_percent) if target_percent else "none"
    return name, count, f"{ours:.1f}%", target, *(f"{x:.1f}%" for x in (natural, max(bare), batch))


def shares(voices):
    yield random_matrices("2×2, speech", cases.pairs(voices), MATRICES, 95)
    yield random_matrices("2×2, Laplace", [signals.laplace(cases.SAMPLES, 2)], MATRICES, 95)
    yield random_matrices("4×4, speech", [voices], MATRICES // 5)


def gains(pair):
    for peak in (-1, -20, -40):
        gain_db, outputs = cases.gain_track_db(pair, peak)
        clipping = "yes" if cases.is_clipped(outputs) else "no"
        yield f"−{-peak} dBFS", f"{gain_db.mean():.2f}", f"{np.ptp(gain_db):.2f}", clipping


def main(recordings=cases.DEFAULT_RECORDINGS):
    voices = cases.announced_voices(recordings)
    print_table(
        "Instantaneous mixtures (SIR / SDR, dB)",
        ["Input", "fxbss", "Worst SIR", "Target", "Float SIR", "Bare, best step", "FastICA"],
        comparisons(voices),
    )
    print_table(
        f"Random matrices that reach {SEPARATED_DB} dB",
        [
            "Mixture",
            "Matrices",
            "`modified`",
            "Target",
            "`nga`",
            "Bare, best of 3 steps",
            "FastICA",
        ],
        shares(voices),
    )
    print_table(
        "Gain from a speaker at its own sensor to its output, over the last 5 s",
        ["Input peak", "Mean, dB", "Largest less smallest, dB", "Clipping"],
        gains(voices[:, 1:3]),
    )
    rule_defaults.report(voices)
    ecg.report(recordings)
    endurance.report(voices)


if __name__ == "__main__":
    main(cases.recordings_folder(__doc__))
