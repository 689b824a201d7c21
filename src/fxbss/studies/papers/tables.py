"""The experiments' results as Markdown tables, which also read well in a terminal."""

from collections.abc import Iterable, Sequence
from math import log2
from typing import Any

from fxbss.studies.papers.running import Figures


def tables(figures: Figures) -> str:
    parts = [
        _park_matrices(figures["park_figure_1"]),
        _park_filters(figures["park_figure_2"]),
        _yuan_convergence("Fig. 2, stationary", figures["yuan_figure_2"]),
        _yuan_convergence("Fig. 3, drifting", figures["yuan_figure_3"]),
        _yuan_cost(figures["yuan_table_1"]),
    ]
    if figures["quick"]:
        parts.append("--quick ran far smaller experiments than the papers'; draw no conclusions.")
    return "\n\n".join(parts)


def step_text(step: float) -> str:
    return f"2^{log2(step):.0f}" if log2(step).is_integer() else f"{step:g}"


def _park_matrices(figure: Figures) -> str:
    return _table(
        f"Park, Fig. 1: {figure['matrices']:,} matrices × {figure['samples']:,} samples, step "
        f"{step_text(figure['step'])}, median condition number {figure['median_condition']:.1f}",
        ["Rule", "Arithmetic", "Separated", "Diverged", "Median condition of failures"],
        (
            [
                run["rule"],
                run["arithmetic"],
                f"{run['separated_share']:.1%}",
                run["diverged"],
                _number(run["failures_median_condition"], ".1f"),
            ]
            for run in figure["runs"]
        ),
    )


def _park_filters(figure: Figures) -> str:
    return _table(
        f"Park, Fig. 2: {figure['speech']}, {figure['passes']} passes of {figure['seconds']:g} s",
        ["System", "Rule", "Arithmetic", "Best step", "Interference reduction, dB"],
        (
            [
                f"({run['system']})",
                run["rule"],
                run["arithmetic"],
                step_text(run["step"]),
                _number(run["reduction_db"], ".1f"),
            ]
            for run in figure["runs"]
        ),
    )


def _yuan_convergence(name: str, figure: Figures) -> str:
    def steps(run: Figures) -> str:
        text = f"μ = {step_text(run['step'])}"
        if not (bounds := run["variable_step"]):
            return text
        form = "unbounded" if run["setting"] == "paper" else run["setting"]
        return f"{text}, ρ = {step_text(bounds['rate'])}, {form}"

    return _table(
        f"Yuan, {name}: samples until the mean g² index of {figure['trials']} trials is "
        f"{figure['converged_index']}",
        ["Rule", "Step", "Arithmetic", "Samples", "Paper", "Final index", "Diverged"],
        (
            [
                run["rule"],
                steps(run),
                run["arithmetic"],
                _number(run["samples_to_converge"]),
                _number(run["paper_samples"] if run["setting"] == "paper" else None),
                f"{run['final_index']:.4f}",
                run["diverged"],
            ]
            for run in figure["runs"]
        ),
    )


def _yuan_cost(table: Figures) -> str:
    rows = table["rules"]
    sizes = [f"n = {counts['channels']}" for counts in rows[0]["operations"]]
    text = _table(
        f"Yuan, Table I: operations in an update, paper / ours; a 2×2 core on {table['device']}",
        ["Rule", *sizes, "DSP", "LUT"],
        (
            [
                row["rule"],
                *(f"{counts['paper']} / {counts['ours']}" for counts in row["operations"]),
                _number(row["dsps"]),
                _number(row["luts"]),
            ]
            for row in rows
        ),
    )
    reasons = sorted({row["not_synthesised"] for row in rows} - {None})
    return "\n\n".join([text, *(f"DSP and LUT counts are absent: {why}" for why in reasons)])


def _number(value: float | None, form: str = ",") -> str:
    return "–" if value is None else format(value, form)


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    cells = [columns, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
    return "\n".join([title, "", *lines])
