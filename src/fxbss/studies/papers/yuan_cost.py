"""Yuan's Table I, beside the operations that our forms need and what synthesis makes of them."""

from functools import partial

from fxbss.errors import ToolError
from fxbss.spec.design import Design
from fxbss.spec.rules import RULES, RuleName
from fxbss.studies.papers.running import Experiment, Figures

DEVICE = "ecp5-25k"
CHANNEL_COUNTS = (2, 4, 8)
# Coefficients of n³, n², n and 1.
PAPER_OPERATIONS: dict[RuleName, tuple[int, ...]] = {
    "nga": (2, 3, 0, 0),
    "s-nga": (2, 2, 1, 0),
    "vs-nga": (6, 3, 1, 1),
    "vs-s-nga": (6, 2, 2, 1),
}


def experiment(*, quick: bool) -> Experiment:
    jobs = [partial(_row, rule, synthesising=not quick) for rule in PAPER_OPERATIONS]
    return Experiment(jobs, lambda rows: {"device": DEVICE, "rules": rows})


def our_operations(rule: RuleName, n: int) -> dict[str, int]:
    """One update in `golden.rules`, which like Table I leaves out y = Wx and the score."""
    # Both forms sum the partners through W, subtract two terms, scale by μ and accumulate.
    additions, scalings = n * (n - 1) + 2 * n**2, n**2
    if RULES[rule].signs_partner:
        # dᵢ = 1 − fᵢ·yᵢ, then dᵢ·Wᵢⱼ and fᵢ times the sum less its own term.
        multiplications, additions = n + 2 * n**2, additions + n + n**2
    else:
        multiplications = 2 * n**2
    if RULES[rule].variable_step:
        multiplications, additions, scalings = (
            multiplications + n**2,
            additions + n**2,
            scalings + 1,
        )
    return {"multiplications": multiplications, "additions": additions, "scalings": scalings}


def _row(rule: RuleName, *, synthesising: bool) -> Figures:
    operations = [
        {
            "channels": n,
            "paper": sum(c * n**power for power, c in enumerate(reversed(PAPER_OPERATIONS[rule]))),
            "ours": sum(our_operations(rule, n).values()),
            **our_operations(rule, n),
        }
        for n in CHANNEL_COUNTS
    ]
    row = {"rule": rule, "operations": operations, "dsps": None, "luts": None}
    if not synthesising:
        return row | {"not_synthesised": "--quick leaves synthesis out"}

    from fxbss.flow.synthesis import synthesise

    design = Design(rule=rule, channels=2, score="cubic", conditioning=False)
    try:
        used = synthesise(design, DEVICE, counts_only=True).resources
    except ToolError as error:
        return row | {"not_synthesised": str(error)}
    return row | {"dsps": used.dsps, "luts": used.luts, "not_synthesised": None}
