"""The golden model's speed, beside its baselines. Times are CPU times: the best of three runs."""

import time
from functools import partial

import numpy as np

from benchmarks.model_baselines import apytypes_loop, numpy_loop
from benchmarks.table import against, print_table
from fxbss import Design, Model
from fxbss.golden import signals
from fxbss.spec.rules import RULES, SEPARATES
from fxbss.studies.papers.yuan_cost import our_operations

PAIR = Design(rule="modified", channels=2)
RATE_HZ = 16_000


def seconds(action):
    def once():
        start = time.process_time()
        action()
        return time.process_time() - start

    return min(once() for _ in range(3))


def mixture(design, samples):
    spiky = SEPARATES[design.spec.score] == "super-gaussian"
    sources = (signals.laplace if spiky else signals.uniform)(samples, design.channels)
    mixed = signals.mix(sources, signals.well_conditioned_matrix(design.channels))
    return signals.to_codes(signals.scale_to_peak(mixed, -6), design.input_bits)


def rate(design, samples=1_000_000, *, block=1 << 16, **options):
    """Samples a second through `Model.process`, its checks included."""
    codes, model = mixture(design, samples), Model(design, **options)
    blocks = np.split(codes, range(block, samples, block))
    model.process(codes[:1])

    def run():
        for part in blocks:
            model.process(part)

    return samples / seconds(run)


def millions(samples_per_second):
    return f"{samples_per_second / 1e6:.3g}"


def beside_loops():
    bare = PAIR.replace(conditioning=False)
    codes = mixture(bare, 10_000).astype(np.int64)
    for name, design, baseline, loop, target in [
        ("Bare", bare, "APyTypes", apytypes_loop, 500),
        ("Default", PAIR, "NumPy loop", numpy_loop, 750),
    ]:
        if not np.array_equal(loop(bare.spec, codes), Model(bare).process(codes)):
            raise SystemExit(f"the {baseline} baseline does not give the model's bits")
        ours, theirs = rate(design), len(codes) / seconds(partial(loop, bare.spec, codes))
        verdict = against(f"≥ {target}×", ours >= target * theirs)
        yield name, millions(ours), baseline, millions(theirs), f"{ours / theirs:.0f}×", verdict


def each_rule():
    def products(rule, n):
        update = our_operations(rule, n)["multiplications"] if RULES[rule].times_weights else n * n
        return n * n + update

    for channels in (2, 8):
        samples, design = 2_000_000 // channels**2, PAIR.replace(channels=channels)
        reference = rate(design, samples) * products("modified", channels)
        for rule in (name for name in RULES if not RULES[name].inverts_weights):
            rates = {
                score: rate(design.replace(rule=rule, score=score), samples)
                for score in RULES[rule].scores
            }
            score = min(rates, key=rates.get)
            cost = reference / (rates[score] * products(rule, channels))
            verdict = against("≤ 3×", cost <= 3)
            yield rule, channels, score, millions(rates[score]), f"{cost:.2f}×", verdict


def growth():
    def tenfold(name, small, large, allowed):
        ratio = small / large
        return (
            name,
            f"{ratio:.1f}×",
            against(f"≤ {allowed}×, give or take a fifth", ratio <= 1.2 * allowed),
        )

    whole = [samples / rate(PAIR, samples, block=samples) for samples in (10**7, 10**6)]
    yield tenfold("1 M to 10 M samples in one call", *whole, 10)
    taps = [rate(PAIR.replace(taps=taps), 30_000) for taps in (400, 4000)]
    yield tenfold("400 to 4,000 taps", *taps, 10)
    channels = [rate(PAIR.replace(channels=channels), 100_000) for channels in (3, 30)]
    yield tenfold("3 to 30 channels", *channels, 100)


def ways_of_calling():
    yield "Blocks of 65,536 samples", millions(rate(PAIR))
    yield "Blocks of 16 samples", millions(rate(PAIR, 160_000, block=16))
    yield "Instrumented", millions(rate(PAIR, instrumented=True))
    yield "Float", millions(rate(PAIR, floating=True))


def long_filters():
    design, samples = PAIR.replace(taps=512), 10 * RATE_HZ
    ours = samples / rate(design, samples)
    yield "Model", f"{ours:.3f}", f"{10 / ours:.0f}×", against("≥ 40× real time", ours <= 10 / 40)

    from pyroomacoustics import bss, hann
    from pyroomacoustics.transform import stft

    def auxiva(sound, size=2048, hop=512):
        spectra = bss.auxiva(stft.analysis(sound, size, hop, win=hann(size)), n_iter=30)
        stft.synthesis(spectra, size, hop, win=stft.compute_synthesis_window(hann(size), hop))

    theirs = seconds(partial(auxiva, mixture(design, samples) / 2**15))
    verdict = against(f"model ≥ 2× as fast (is {theirs / ours:.1f}×)", theirs >= 2 * ours)
    yield "Batch AuxIVA", f"{theirs:.3f}", f"{10 / theirs:.0f}×", verdict


def main():
    print_table(
        "The 2×2 model beside the bare rule in other tools",
        ["Model", "M samples/s", "Baseline", "M samples/s", "Ratio", "Target"],
        beside_loops(),
    )
    print_table(
        "Each rule with its slowest score, beside the default",
        ["Rule", "Channels", "Score", "M samples/s", "Time per product", "Target"],
        each_rule(),
    )
    print_table("Growth", ["Ten times the size", "Time", "Target"], growth())
    print_table("The default 2×2 model", ["Called with", "M samples/s"], ways_of_calling())
    print_table(
        "10 s at 16 kHz through 2×2 filters of 512 taps",
        ["Method", "Seconds", "Real time", "Target"],
        long_filters(),
    )


if __name__ == "__main__":
    main()
