"""From the keys of a design to its specification, refusing what cannot work."""

from dataclasses import replace
from math import log2
from typing import TYPE_CHECKING, Any

from fxbss.errors import DesignError
from fxbss.spec import defaults
from fxbss.spec.formats import Format, Point
from fxbss.spec.limits import check_formats, check_weights
from fxbss.spec.rules import RULES, SEPARATES, ScoreName, is_baseline
from fxbss.spec.specification import STEP_OCTAVES_DOWN, Specification, VariableStep

if TYPE_CHECKING:
    from fxbss.spec.design import Design

# These points keep the binary point of another, of which they are a longer or shorter copy.
SHARES_INTEGER_BITS: dict[Point, Point] = {"accumulator": "weight", "step_factor": "step"}
VARIABLE_STEP_KEYS = ("step_rate", "step_floor", "step_ceiling", "step_form")


def resolve(design: "Design") -> Specification:
    problem = _problem(design)
    step = design.step or defaults.step(problem)
    variable_step = _variable_step(design, problem, step)
    conditioning = defaults.conditioning(problem) if problem.conditioned else None
    delay = defaults.update_delay(problem) if design.update_delay is None else design.update_delay
    if delay and is_baseline(problem.rule, problem.taps):
        raise DesignError("update_delay: this float-only baseline runs without delay; use 0")
    spec = Specification(
        rule=problem.rule,
        score=problem.score,
        channels=design.channels,
        taps=design.taps,
        full_direct_filters=problem.full_direct_filters,
        input_bits=design.input_bits,
        step=step,
        variable_step=variable_step,
        update_delay=delay,
        conditioning=conditioning,
        control=design.control,
        formats={},
        initial_weights=design.initial_weights,
    )
    spec = replace(spec, formats=_formats(design, problem, spec))
    check_formats(spec)
    check_weights(spec)
    return spec


def _problem(design: "Design") -> defaults.Problem:
    rule = RULES[design.rule]
    if design.taps > 1 and not rule.takes_taps:
        raise DesignError(
            f"taps: {design.rule} separates instantaneous mixtures only; "
            'use taps = 1, or rule = "modified"'
        )
    baseline = is_baseline(rule, design.taps)
    if baseline and design.conditioning:
        raise DesignError(
            f"conditioning: {design.rule} with {design.taps} tap(s) is a float-only baseline that "
            'runs the paper\'s equation; use conditioning = false, or rule = "modified"'
        )
    return defaults.Problem(
        rule=rule,
        score=_score(design),
        channels=design.channels,
        taps=design.taps,
        full_direct_filters=design.direct_filters == "full",
        conditioned=not baseline if design.conditioning is None else design.conditioning,
        input_bits=design.input_bits,
    )


def _score(design: "Design") -> ScoreName:
    offered = RULES[design.rule].scores
    suited = [score for score in offered if design.sources in (None, SEPARATES[score])]
    if not suited:
        raise DesignError(
            f"sources: {design.rule} cannot separate {design.sources} sources; "
            'use rule = "modified" or "nga"'
        )
    if design.score is None:
        return suited[0]
    if design.score not in suited:
        kind = f"{design.sources} sources" if design.score in offered else "anything"
        raise DesignError(
            f"score: {design.rule} with the {design.score} score cannot separate {kind}; "
            f"use {' or '.join(suited)}"
            + ("" if design.score in offered else ', or rule = "modified"')
        )
    return design.score


def _variable_step(design: "Design", problem: defaults.Problem, step: float) -> VariableStep | None:
    if not problem.rule.variable_step:
        for key in VARIABLE_STEP_KEYS:
            if getattr(design, key) is not None:
                raise DesignError(f"{key}: only vs-nga and vs-s-nga have a variable step")
        return None
    floor, ceiling = defaults.step_bounds(step)
    floor, ceiling = design.step_floor or floor, design.step_ceiling or ceiling
    if not floor <= step <= ceiling:
        raise DesignError(
            f"step: {step:g} is outside step_floor = {floor:g} to step_ceiling = {ceiling:g}"
        )
    return VariableStep(
        rate=design.step_rate or defaults.step_rate(problem, step),
        floor=floor,
        ceiling=ceiling,
        as_shift=design.step_form != "product",
    )


def _formats(
    design: "Design", problem: defaults.Problem, spec: Specification
) -> dict[Point, Format]:
    bounds = spec.variable_step
    formats = defaults.operand_formats(problem, bounds.ceiling if bounds else spec.step)
    for table in ("bits", "integer_bits", "rounding"):
        for point in getattr(design, table):
            if point not in formats and point != "accumulator":
                raise DesignError(
                    f"{table}.{point}: this design has no such point; "
                    f"it has accumulator, {', '.join(formats)}"
                )
    for point in design.integer_bits:
        if point in (*SHARES_INTEGER_BITS, "step"):
            source = "integer_bits.weight" if point == "accumulator" else "step_ceiling"
            raise DesignError(f"integer_bits.{point}: this follows from {source}")
    if problem.conditioned and design.integer_bits.get("sample", 1) != 1:
        raise DesignError("integer_bits.sample: conditioning takes full scale as 1; leave it out")

    def chosen(point: Point, default: Format) -> Format:
        fields: dict[str, Any] = {
            table: getattr(design, table)[point]
            for table in ("bits", "integer_bits", "rounding")
            if point in getattr(design, table)
        }
        return replace(default, **fields)

    formats = {point: chosen(point, default) for point, default in formats.items()}
    smallest_step = (bounds.floor if bounds else spec.step) / 2**spec.slowing_octaves
    smallest_step /= 2**STEP_OCTAVES_DOWN if spec.control else 1
    accumulator = defaults.accumulator_format(formats, smallest_step)
    return formats | {"accumulator": chosen("accumulator", accumulator)}


def require_fixed_point(spec: Specification) -> None:
    """Refuse a specification that only the float model can run."""
    if spec.rule.inverts_weights:
        raise DesignError(
            "rule: the ordinary gradient needs a matrix inverse, so it has no fixed-point model "
            'and no hardware; run it with --float, or use rule = "modified"'
        )
    if spec.is_baseline:
        raise DesignError(
            "taps: the natural gradient with taps is a float-only baseline; "
            'run it with --float, or use rule = "modified"'
        )
    key, value = (
        ("step_rate", spec.variable_step.rate) if spec.variable_step else ("step", spec.step)
    )
    if not log2(value).is_integer():
        exponent = round(log2(value))
        raise DesignError(
            f"{key}: fixed point applies it as a shift, so it must be a power of two; "
            f'the nearest to {value:g} is "2^{exponent}" ({2.0**exponent:g})'
        )
