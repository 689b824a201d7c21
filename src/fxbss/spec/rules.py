"""The catalogue of learning rules.

Every rule moves the weights by  μ·E  or  μ·E·W, where  E[i, j] = −score(uᵢ)·partner(uⱼ)  off the
diagonal and the partner is the output itself or its sign.
"""

from dataclasses import dataclass
from typing import Literal

RuleName = Literal["modified", "ling", "nga", "s-nga", "vs-nga", "vs-s-nga", "ordinary"]
ScoreName = Literal["sign", "linear", "cubic", "tanh"]
Sources = Literal["super-gaussian", "sub-gaussian"]

SEPARATES: dict[ScoreName, Sources] = {
    "sign": "super-gaussian",
    "tanh": "super-gaussian",
    "linear": "sub-gaussian",
    "cubic": "sub-gaussian",
}


@dataclass(frozen=True, kw_only=True)
class Rule:
    """`scores` lists those that can separate under the rule, the default for each kind first."""

    title: str
    scores: tuple[ScoreName, ...]
    times_weights: bool = False
    signs_partner: bool = False
    adapts_diagonal: bool = True
    variable_step: bool = False
    inverts_weights: bool = False
    takes_taps: bool = False


_ALL: tuple[ScoreName, ...] = ("sign", "tanh", "linear", "cubic")
# A linear score with a linear partner only decorrelates, and so does a sign with a sign.
_NONLINEAR: tuple[ScoreName, ...] = ("sign", "tanh", "cubic")
_SUB_GAUSSIAN: tuple[ScoreName, ...] = ("cubic", "linear")

RULES: dict[RuleName, Rule] = {
    "modified": Rule(title="modified gradient", scores=_ALL, takes_taps=True),
    "ling": Rule(title="Ling's rule", scores=_ALL, adapts_diagonal=False, takes_taps=True),
    "nga": Rule(title="natural gradient", scores=_NONLINEAR, times_weights=True, takes_taps=True),
    "s-nga": Rule(
        title="sign natural gradient",
        scores=_SUB_GAUSSIAN,
        times_weights=True,
        signs_partner=True,
    ),
    "vs-nga": Rule(
        title="variable-step natural gradient",
        scores=_NONLINEAR,
        times_weights=True,
        variable_step=True,
    ),
    "vs-s-nga": Rule(
        title="variable-step sign natural gradient",
        scores=_SUB_GAUSSIAN,
        times_weights=True,
        signs_partner=True,
        variable_step=True,
    ),
    "ordinary": Rule(
        title="ordinary gradient", scores=_NONLINEAR, inverts_weights=True, takes_taps=True
    ),
}


def is_baseline(rule: Rule, taps: int) -> bool:
    """Whether the rule exists in float only, for comparison."""
    return rule.inverts_weights or (rule.times_weights and taps > 1)
