"""10⁹ samples of changing speakers, levels and pauses: part of `benchmarks.separation`."""

import numpy as np

from benchmarks import cases
from benchmarks.table import against, print_table
from fxbss import Design, Model
from fxbss.golden import signals

MOST_LOSS_DB = 3


def endure(voices, samples):
    """Scores for the first settled minute, each 10 s turn after it, and the last minute.

    Both minutes hold the same speech, so that only the state of the core can differ.
    """
    model = Model(Design(rule="modified", channels=2))
    turns = [cases.mixed(pair, peak_dbfs=0) for pair in cases.pairs(voices)]
    random = np.random.default_rng(0)

    def speak(turn, peak_dbfs):
        return turn.score(
            model.process(signals.to_codes(turn.mixture * 10 ** (peak_dbfs / 20), 16))
        )

    speak(turns[-1], -6)
    first = [speak(turn, -6) for turn in turns]
    between, done = [], 0
    while done < samples:
        length = int(random.exponential(5) * cases.RATE_HZ)
        pause = cases.idle_noise(length, random.choice([0, 1, 8]), seed=random)
        model.process(signals.to_codes(pause, 16))
        between.append(speak(turns[random.integers(len(turns))], random.uniform(-40, -1)))
        done += length + cases.SAMPLES
    return first, between, [speak(turn, -6) for turn in turns]


def rows(voices):
    first, between, last = endure(voices, 10**9)
    loss_db = cases.mean_sir_db(first) - cases.mean_sir_db(last)
    yield (
        cases.mean_ratios(first),
        cases.mean_ratios(last),
        against(f"within {MOST_LOSS_DB} dB", loss_db <= MOST_LOSS_DB),
        f"{len(between):,}",
        f"{np.median([score.mean_sir_db for score in between]):.1f}",
        f"{cases.worst_sir_db(between):.1f}",
        sum(score.sources != first[0].sources for score in between),
    )


def report(voices):
    print_table(
        "10⁹ samples without a reset (SIR / SDR, dB)",
        ["First minute", "Last minute", "Target", "Turns", "Median SIR", "Worst SIR", "Swapped"],
        rows(voices),
    )
