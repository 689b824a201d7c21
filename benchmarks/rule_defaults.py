"""Every hardware rule and score at its defaults: part of `benchmarks.separation`."""

import numpy as np

from benchmarks import cases
from benchmarks.table import against, print_table
from fxbss import Design, Model
from fxbss.golden import signals
from fxbss.golden.metrics import performance_index
from fxbss.spec.rules import RULES, SEPARATES

TARGET_DB = 30
CONVERGED_INDEX = 0.02
TRIALS = 20
BLOCK = 50


def sir_db(case, **keys):
    # One instrumented kernel serves all these designs, which saves compiling each.
    return case.separate(instrumented=True, **keys).mean_sir_db


def rule_rows(voices):
    speech = [cases.mixed(voices[:, 1:3]), cases.mixed(voices)]
    for rule, score in cases.rules_and_scores():
        keys = {"rule": rule, "score": score}
        two, four, eight = (cases.suited_to(score, channels) for channels in (2, 4, 8))
        conditioned = [sir_db(case, **keys) for case in (two, four)]
        bare = [sir_db(case, conditioning=False, **keys) for case in (two, four)]
        widths = [sir_db(two, input_bits=bits, **keys) for bits in (8, 12, 24)]
        spoken = speech if SEPARATES[score] == "super-gaussian" else []
        groups = [
            conditioned,
            bare,
            widths,
            [sir_db(eight, **keys)],
            [sir_db(case, **keys) for case in spoken],
            [sir_db(case, conditioning=False, **keys) for case in spoken],
        ]
        met = min(conditioned + bare + widths + groups[4]) >= TARGET_DB
        cells = (", ".join(f"{ratio:.0f}" for ratio in group) for group in groups)
        yield f"`{rule}`, {score}", *cells, against(f"≥ {TARGET_DB}", met)


def many_channels():
    for rule, score in (("modified", "sign"), ("nga", "sign"), ("s-nga", "cubic")):
        case = cases.suited_to(score, 32)
        ratios = (sir_db(case, rule=rule, score=score, floating=twin) for twin in (False, True))
        yield f"`{rule}`, {score}", *(f"{ratio:.1f}" for ratio in ratios)


def samples_to_converge(case, **keys):
    model = Model(Design(channels=2, **keys), instrumented=True)
    codes = case.codes()
    for start in range(0, len(codes), BLOCK):
        model.process(codes[start : start + BLOCK])
        system = model.weights[:, :, 0] @ signals.yuan_a0()
        if performance_index(system, squared=True) < CONVERGED_INDEX:
            return start + BLOCK
    return np.inf


def step_forms():
    for rule, kind in (("vs-nga", signals.laplace), ("vs-s-nga", signals.uniform)):
        trials = [
            cases.mixed(kind(cases.SAMPLES, 2, seed=seed), signals.yuan_a0())
            for seed in range(TRIALS)
        ]
        variants = [
            {"rule": rule.removeprefix("vs-")},
            {"rule": rule, "step_form": "shift"},
            {"rule": rule, "step_form": "product"},
        ]
        for conditioned in (True, False):
            counts = (
                np.mean(
                    [samples_to_converge(case, conditioning=conditioned, **keys) for case in trials]
                )
                for keys in variants
            )
            name = f"`{rule}`, {RULES[rule].scores[0]}" + ("" if conditioned else ", bare")
            yield name, *(f"{count:,.0f}" for count in counts)


def report(voices):
    print_table(
        "Each rule on Laplace or uniform sources, and on speech (SIR, dB)",
        [
            *("Rule and score", "2, 4 channels", "Bare", "8, 12, 24 bits", "8 channels"),
            *("2, 4 speakers", "Bare, speakers", "Target"),
        ],
        rule_rows(voices),
    )
    print_table("32 channels (SIR, dB)", ["Rule and score", "Fixed", "Float"], many_channels())
    print_table(
        f"Samples to converge, mean of {TRIALS} trials",
        ["Rule and score", "Constant step", "Shift", "Product"],
        step_forms(),
    )
