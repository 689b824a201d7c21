"""The answer in two sentences: did it separate, and what did fixed point cost?"""

from dataclasses import dataclass

from fxbss.studies.comparison.scoring import Outcome, Quality

_RANKS = {"diverged": 0, "not separated": 0, "partly separated": 1, "separated": 2}
_VERBS: dict[Outcome, str] = {
    "separated": "separated the sources",
    "partly separated": "partly separated the sources",
    "not separated": "did not separate the sources",
    "diverged": "diverged",
    "unknown": "cannot be judged",
}


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What one change to the ideal algorithm loses. Negative figures are gains."""

    sir_db: float | None
    sdr_db: float | None
    dependence: float | None
    error_db: float | None
    """The difference between the two outputs, against the better one's power."""


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`outcome` is the fixed model's, or the float one's where a rule has no other."""

    outcome: Outcome
    separated: bool
    headline: str
    detail: str


def cost(ideal: Quality, actual: Quality, error_db: float | None) -> Cost:
    def less(first: float | None, second: float | None) -> float | None:
        return None if first is None or second is None else first - second

    return Cost(
        sir_db=less(ideal.sir_db, actual.sir_db),
        sdr_db=less(ideal.sdr_db, actual.sdr_db),
        dependence=less(actual.dependence, ideal.dependence),
        error_db=error_db,
    )


def verdict(
    unprocessed: Quality, floating: Quality, fixed: Quality | None, word_lengths: Cost | None
) -> Verdict:
    outcome = (fixed or floating).outcome
    sentences = [_figures(unprocessed, floating, fixed)]
    if fixed is None:
        sentences.append("This rule has no fixed-point model and no hardware.")
    elif word_lengths and _RANKS.get(floating.outcome):
        sentences.append(_price(word_lengths))
    elif _RANKS.get(floating.outcome) == _RANKS.get(outcome) == 0:
        sentences.append("Word lengths are not the cause, and more bits will not help.")
    return Verdict(
        outcome=outcome,
        separated=outcome == "separated",
        headline=_headline(floating.outcome, fixed.outcome if fixed else None),
        detail=" ".join(filter(None, sentences)),
    )


def _headline(floating: Outcome, fixed: Outcome | None) -> str:
    if floating == "unknown" and fixed in (None, "unknown"):
        return "This input cannot show whether the design separates."
    if fixed is None:
        return f"The float model {_VERBS[floating]}."
    if floating == fixed == "not separated":
        return "Both failed: neither float nor fixed point separated the sources."
    if floating == "diverged" and fixed == "not separated":
        return "Both failed: float diverged, and fixed point did not separate the sources."
    if floating == fixed:
        return f"Fixed point {_VERBS[fixed]}, as float did."
    return f"Float {_VERBS[floating]}, but fixed point {_VERBS[fixed]}."


def _figures(unprocessed: Quality, floating: Quality, fixed: Quality | None) -> str:
    columns = {"unprocessed": unprocessed, "in float": floating, "in fixed point": fixed}
    known = {name: each for name, each in columns.items() if each and each.dependence is not None}
    if not known:
        return ""
    if unprocessed.sir_db is not None:
        return f"SIR is {', '.join(f'{q.sir_db:.1f} dB {name}' for name, q in known.items())}."
    listed = ", ".join(f"{q.dependence:.2f} {name}" for name, q in known.items())
    return f"With no references this is a blind estimate: dependence (0 is best) is {listed}."


def _price(price: Cost) -> str:
    if price.sir_db is not None and price.sdr_db is not None:
        if max(price.sir_db, price.sdr_db) < 0.05:
            return "The word lengths cost no SIR and no SDR."
        sir, sdr = (f"{x:.1f} dB of" if x >= 0.05 else "no" for x in (price.sir_db, price.sdr_db))
        return f"The word lengths cost {sir} SIR and {sdr} SDR."
    if price.error_db is None:
        return ""
    side = "below" if price.error_db < 0 else "above"
    return f"The error between fixed and float is {abs(price.error_db):.0f} dB {side} the signal."
