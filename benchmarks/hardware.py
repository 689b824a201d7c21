"""Throughput and area after place and route, each beside its baseline.

`--only TABLE` runs one table. Results are cached by content, so a second run is quick.
"""

import argparse

from benchmarks.table import against, print_table
from fxbss import Design
from fxbss.flow.implementation import implement
from fxbss.flow.synthesis import synthesise

REFERENCE = "ecp5-25k"
LONE_MULTIPLIER = """
module lone (input clk, input signed [17:0] a, b, output reg signed [35:0] product);
  reg signed [17:0] held_a, held_b;
  always @(posedge clk) begin
    held_a <= a;
    held_b <= b;
    product <= held_a * held_b;
  end
endmodule
"""
COLUMNS = ("Core", "M samples/s", "One-cycle loop", "Ratio", "Of the lone multiplier")
COLUMNS += ("DSP", "LUT", "FF", "Target")


def design_of(**keys):
    return Design(**{"name": "core", "rule": "modified", "channels": 2} | keys)


def row(label, keys, least, *, seeds, device=REFERENCE, baseline=False, dsps=None, luts=None):
    """`dsps` is the range of counts that the target allows."""
    design = design_of(**keys)
    result = synthesise(design, device, seeds)
    speed, used = result.samples_per_second / 1e6, result.resources
    ceiling = implement(LONE_MULTIPLIER, "lone", REFERENCE, seeds=seeds).fmax_hz / 1e6
    target, met, slow, ratio = f"≥ {least}", speed >= least, "", ""
    if baseline:
        loop = synthesise(design.replace(update_delay=0), device, seeds).samples_per_second / 1e6
        slow, ratio = f"{loop:.1f}", f"{speed / loop:.1f}×"
        target, met = f"{target}, ≥ 2×", met and speed >= 2 * loop
    if dsps:
        target += f", {'' if len(dsps) == 1 else '≤ '}{dsps[-1]} DSP"
        met &= used.dsps in dsps
    if luts:
        target, met = f"{target}, ≤ {luts} LUT", met and used.luts <= luts
    share = f"{speed / ceiling:.0%} of {ceiling:.1f}"
    counts = used.dsps, used.luts, used.flip_flops
    return label, f"{speed:.1f}", slow, ratio, share, *counts, against(target, met)


def bare(seeds):
    keys = {"conditioning": False}
    yield row("`modified` 2×2", keys, 125, seeds=seeds, baseline=True, dsps=[4], luts=1000)
    yield row("`modified` 4×4", keys | {"channels": 4}, 115, seeds=seeds, dsps=[16])
    for score, most in (("linear", 8), ("cubic", 18)):
        sign_rule = keys | {"rule": "s-nga", "score": score}
        yield row(f"`s-nga` 2×2, {score}", sign_rule, 110, seeds=seeds, dsps=range(most + 1))


def conditioned(seeds):
    yield row("`modified` 2×2", {}, 125, seeds=seeds, baseline=True, dsps=[4])
    yield row("`modified` 4×4", {"channels": 4}, 110, seeds=seeds, dsps=[16])
    for rule in ("ling", "nga", "s-nga", "vs-nga", "vs-s-nga"):
        yield row(f"`{rule}` 2×2", {"rule": rule}, 100, seeds=seeds, baseline=True)


def large(seeds):
    yield row("`modified` 8×8", {"channels": 8}, 100, seeds=seeds, device="ecp5-85k", dsps=[64])
    yield row("`modified` 2×2, 32 taps", {"taps": 32}, 80, seeds=seeds, device="ecp5-85k")


def folded(seeds):
    audio = {"taps": 512, "clock_hz": 24e6, "sample_rate_hz": 16e3}
    leads = {"channels": 8, "dsp_blocks": False, "clock_hz": 12e6, "sample_rate_hz": 1e3}
    cases = (
        ("2×2, 512 taps, 16 kHz from 24 MHz", audio, "ice40-up5k", 2, 2000),
        ("8 channels, 1 kHz from 12 MHz", leads, "ice40-hx1k", 0, 1280),
    )
    for label, keys, device, dsps, cells in cases:
        design = design_of(**keys)
        result = synthesise(design, device, seeds)
        used = result.resources
        met = result.passed and used.dsps <= dsps and used.logic_cells <= cells
        yield (
            label,
            device,
            f"{result.cycles_per_sample} for {design.spec.weight_count} weights",
            used.dsps,
            used.logic_cells,
            used.block_rams,
            f"{result.fmax_hz / 1e6:.1f}" if result.fmax_hz else "not routed",
            against(f"≤ {dsps} DSP, ≤ {cells} cells, fits, meets timing", met),
        )


FOLDED_COLUMNS = ("Core", "Device", "Clocks a sample", "DSP", "Logic cells", "Block RAM")
TABLES = {
    "bare": ("Bare rules, ECP5-25k", COLUMNS, bare),
    "conditioned": ("Default (conditioned) rules, ECP5-25k", COLUMNS, conditioned),
    "large": ("Large conditioned cores, ECP5-85k", COLUMNS, large),
    "folded": ("Folded conditioned cores", (*FOLDED_COLUMNS, "MHz", "Target"), folded),
}


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TABLES, action="append")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args(arguments)
    for name in options.only or TABLES:
        title, columns, rows = TABLES[name]
        print_table(title, columns, rows(options.seeds))


if __name__ == "__main__":
    main(None)
