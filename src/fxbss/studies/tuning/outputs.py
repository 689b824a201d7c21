"""The files that tuning writes: the new design, and a plot of cost against quality."""

from fxbss.studies.comparison.plots import panels, png
from fxbss.studies.tuning.cost import estimate
from fxbss.studies.tuning.search import Candidate
from fxbss.studies.tuning.study import Tuning

_SHOWN_TOLERANCES = 4


def design_text(tuning: Tuning) -> str:
    best = tuning.best
    assert best
    warning = (
        "" if tuning.separates else "# Float did not separate the recording it was tuned on.\n"
    )
    return (
        f"# Tuned by fxbss to within {tuning.tolerance_db:g} dB of float; about {best.cost.luts} "
        f"LUTs on an ECP5.\n{warning}{best.design.to_toml()}"
    )


def cost_plot(tuning: Tuning) -> bytes:
    figure, (costs, steps) = panels(2, 4.2)
    top = _SHOWN_TOLERANCES * tuning.tolerance_db

    def draw(candidates: list[Candidate], label: str, **style: object) -> None:
        luts, losses = [c.cost.luts for c in candidates], [c.loss_db for c in candidates]
        costs.plot(luts, losses, label=label, **style)

    draw(tuning.tried, "tried", color="#bbbbbb", marker=".", linestyle="none")
    draw(tuning.path, "descent", color="#0061a0", marker=".")
    draw(tuning.one_lengths, "one word length", color="#009e73", marker="s", linestyle="--")
    for checked, label, style in (
        (tuning.best, "tuned, held out", {"marker": "*", "markersize": 15}),
        (tuning.best_one_length, "one length, held out", {"marker": "D"}),
    ):
        if checked:
            costs.plot(checked.cost.luts, checked.loss_db, "C3", label=label, ls="none", **style)
    costs.axhline(tuning.tolerance_db, color="black", linewidth=0.8, label="tolerance")
    costs.axvline(estimate(tuning.given).luts, color="#777777", linestyle=":", label="as given")
    lowest = min([0, *(each.loss_db for each in tuning.tried)]) - top / 20
    costs.set(title="Cost against quality", xlabel="Estimated ECP5 LUTs", ylim=(lowest, top))
    if shown := [each.cost.luts for each in tuning.tried if each.loss_db <= top]:
        costs.set_xlim(left=0.95 * min(shown))
    costs.set_ylabel("SIR or SDR lost against float (dB)")
    costs.legend(fontsize=8, loc="upper right")

    sizes = [each.step for each in tuning.steps]
    steps.plot(sizes, [each.sir_db for each in tuning.steps], "o-", color="#0061a0", label="SIR")
    steps.plot(sizes, [each.sdr_db for each in tuning.steps], "s--", color="#e69f00", label="SDR")
    if tuning.best:
        steps.axvline(tuning.best.design.spec.step, color="C3", linewidth=0.8, label="chosen")
    against = "" if tuning.has_references else ", against estimated sources"
    steps.set_xscale("log", base=2)
    steps.set(title=f"Float{against}", xlabel="Step", ylabel="dB")
    steps.set_ylim(bottom=max(steps.get_ylim()[0], -10))
    steps.legend(fontsize=8)
    return png(figure)
