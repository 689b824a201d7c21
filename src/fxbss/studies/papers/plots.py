"""The papers' figures, each with float and fixed point together."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fxbss.studies.papers.running import Figures
from fxbss.studies.papers.tables import step_text

_LINES: dict[str, dict[str, Any]] = {
    "float": {"linewidth": 3, "alpha": 0.35},
    "fixed": {"linewidth": 1, "linestyle": "--"},
}


def draw(figures: Figures, folder: Path) -> None:
    drawn = {
        "park-figure-1": _matrices(figures["park_figure_1"]),
        "park-figure-2": _filters(figures["park_figure_2"]),
        "yuan-figure-2": _convergence("Fig. 2: stationary", figures["yuan_figure_2"]),
        "yuan-figure-3": _convergence("Fig. 3: drifting", figures["yuan_figure_3"]),
    }
    for name, figure in drawn.items():
        figure.savefig(folder / f"{name}.png", dpi=90)


def _panels(title: str, count: int, y_label: str) -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(1, count, sharex=True, sharey=True)
    panels[0].set_ylabel(y_label)
    for panel in panels:
        panel.grid(alpha=0.3)
    return figure, panels


def _points(holder: Figures) -> Any:
    return np.array(holder["series"], dtype=float)


def _rules(result: Figures) -> list[str]:
    return list(dict.fromkeys(run["rule"] for run in result["runs"]))


def _matrices(result: Figures) -> Figure:
    rules = _rules(result)
    title = f"Park, Fig. 1: {result['matrices']:,} matrices, step {step_text(result['step'])}"
    figure, panels = _panels(title, len(rules), "Performance index")
    for run in result["runs"]:
        panel = panels[rules.index(run["rule"])]
        size = 4 if run["arithmetic"] == "float" else 1.5
        label = f"{run['arithmetic']}: {run['separated_share']:.1%} separated"
        # A run that diverged is drawn as fully mixed.
        indices = np.nan_to_num(_points(run), nan=4)
        panel.loglog(_points(result), indices, ".", markersize=size, label=label)
    for panel, rule in zip(panels, rules, strict=True):
        panel.axhline(result["separated_index"], color="black", linewidth=0.8)
        panel.set(title=rule, xlabel="Condition number", ylim=(2e-3, 6))
        panel.legend(loc="lower right", fontsize="small", markerscale=2)
    return figure


def _filters(result: Figures) -> Figure:
    systems = list(dict.fromkeys(run["system"] for run in result["runs"]))
    title = f"Park, Fig. 2: {result['speech']}, each rule at its best step"
    figure, panels = _panels(title, len(systems), "Interference reduction, dB")
    for run in result["runs"]:
        panel, reductions = panels[systems.index(run["system"])], np.r_[0, _points(run)]
        label = f"{run['rule']}, {run['arithmetic']}, {step_text(run['step'])}"
        colour = f"C{_rules(result).index(run['rule'])}"
        panel.plot(reductions, color=colour, label=label, **_LINES[run["arithmetic"]])
        panel.set(title=f"System ({run['system']}), {run['taps']} taps", xlabel="Interval")
        panel.legend(fontsize="small")
    return figure


def _convergence(name: str, result: Figures) -> Figure:
    titles = {
        "paper": "The paper's μ = 0.004, ρ = 10⁻⁵, unbounded",
        "product": "μ = 2⁻⁸, ρ = 2⁻¹⁷, bounded, as a product",
    }
    title = f"Yuan, {name} mixture, mean of {result['trials']} trials"
    figure, panels = _panels(title, len(titles), "Performance index, of g²")
    for panel, setting in zip(panels, titles, strict=True):
        for run in (run for run in result["runs"] if run["setting"] == setting):
            indices, colour = _points(run), f"C{_rules(result).index(run['rule'])}"
            samples = result["interval"] * np.arange(len(indices))
            label = f"{run['rule']}, {run['arithmetic']}"
            panel.semilogy(samples, indices, color=colour, label=label, **_LINES[run["arithmetic"]])
        panel.axhline(result["converged_index"], color="black", linewidth=0.8)
        panel.set(title=titles[setting], xlabel="Samples")
        panel.legend(fontsize="small", ncols=2)
    return figure
