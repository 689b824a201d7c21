"""Why a design did badly, in plain words. A cure is tried in float before it is recommended."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import log2

import numpy as np

from fxbss.spec.design import Design
from fxbss.spec.rules import SEPARATES, Sources
from fxbss.studies.comparison.cures import Cures
from fxbss.studies.comparison.excerpt import Excerpt
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.precision import NEAR_FLOOR_DB, PointUse
from fxbss.studies.comparison.scoring import (
    INDEPENDENT,
    LEAST_SAMPLES,
    SEPARATED_SIR_DB,
    Judge,
    Quality,
    copies,
    kind_of,
    looks_gaussian,
)
from fxbss.studies.comparison.spectra import Fit, delayed_share
from fxbss.studies.comparison.survey import Survey
from fxbss.studies.comparison.verdict import Cost

_QUIET_DBFS = -48.0
_DELAYED_SHARE = 0.04
_NOTABLE_COST_DB = 1.0
_NOTABLE_ERROR_DB = -15.0


@dataclass(frozen=True)
class Finding:
    code: str
    message: str


def of_input(material: Material, survey: Survey, judge: Judge) -> Iterator[Finding]:
    """What is wrong with the recording, whatever the design."""
    inputs = judge.inputs
    constant = np.flatnonzero(np.ptp(inputs, axis=0) == 0).tolist()
    if survey.clipped:
        where = "at full scale" if survey.at_full_scale else "on flat tops below full scale"
        yield Finding(
            "clipping",
            f"The input clips: {survey.clipped:,} values lie {where}. Clipping is not linear, "
            "so no unmixing undoes it; record at a lower level.",
        )
    if len(inputs) < LEAST_SAMPLES:
        yield Finding(
            "too-short",
            f"The input is too short to judge: it has {material.samples:,} samples, scoring needs "
            f"{2 * LEAST_SAMPLES:,}, and learning usually takes tens of thousands.",
        )
        return
    if not judge.can_tell:
        yield Finding("silence", "The input is silent or constant: there is nothing to separate.")
        return
    if constant:
        yield Finding(
            "dead-channel",
            f"There is no signal on {_named(constant, material)}. Each source needs a live "
            "channel; choose others with --channels.",
        )
    if copied := copies(inputs):
        how = "duplicates" if len(copied) == 2 else "duplicated: one is a sum of the others"
        yield Finding(
            "duplicated-channels",
            f"The inputs {_named(copied, material)} are {how}. That leaves fewer independent "
            "inputs than outputs; leave one out, or use another sensor.",
        )
    if survey.peak_dbfs is not None and survey.peak_dbfs < _QUIET_DBFS:
        yield Finding(
            "quiet",
            f"The input peaks at {survey.peak_dbfs:.0f} dBFS, so it uses few of the bits; raise "
            "the gain, or lower --full-scale.",
        )
    if judge.references is not None and Fit(judge.references, inputs).unexplained > 0.5:
        yield Finding(
            "references-do-not-match",
            "The references explain under half of the input, so SIR and SDR mean little. Give "
            "all the sources of this very mixture, starting at the same sample.",
        )
    before = judge.unprocessed
    if before.sir_db is None and (before.dependence or 0) < INDEPENDENT / 2 and not constant:
        yield Finding("not-mixed", "The inputs are already independent: they look unmixed.")
    elif min(before.sir_db_by_output or [0]) >= SEPARATED_SIR_DB:
        yield Finding("not-mixed", "Each input is already almost a single source.")


def of_fixed_point(
    qualities: dict[str, Quality],
    word_lengths: Cost | None,
    delay: Cost | None,
    points: list[PointUse],
    floor_db: float | None,
) -> Iterator[Finding]:
    for use in points:
        if use.point in ("sample", "output") and use.saturations:
            more = max(-(use.spare_bits or 0), 1)
            cure = f", or raise integer_bits.output by {more}" if use.point == "output" else ""
            yield Finding(
                "saturation",
                f"{use.saturations:,} values saturated at the {use.point} point; lower the input "
                f"level{cure}.",
            )
    if delay and (delay.sir_db or 0) > 3 * _NOTABLE_COST_DB:
        yield Finding(
            "update-delay",
            f"The update delay costs {delay.sir_db:.1f} dB of SIR; shorten it, or lower the step.",
        )
    if word_lengths is None or qualities["float"].outcome not in ("separated", "partly separated"):
        return
    is_costly = max(word_lengths.sir_db or 0, word_lengths.sdr_db or 0) > _NOTABLE_COST_DB
    if word_lengths.sir_db is None:
        is_costly = (word_lengths.error_db or _NOTABLE_ERROR_DB) > _NOTABLE_ERROR_DB
    # So near the floor, a loss is the luck of the run.
    if floor_db is not None and (word_lengths.error_db or 0) < floor_db + NEAR_FLOOR_DB:
        return
    worst = max(points, key=lambda use: use.error_share or 0)
    if is_costly and worst.error_share:
        yield Finding(
            "word-lengths",
            f"The {worst.point} point, at {worst.bits} bits, makes {worst.error_share:.0%} of the "
            f"fixed-point error; raise bits.{worst.point}, or run fxbss tune.",
        )


def of_failure(design: Design, excerpt: Excerpt, present: Quality) -> list[Finding]:
    """Why the float model, which scored `present` on the excerpt, did not separate."""
    judge, kind = excerpt.judge, SEPARATES[design.spec.score]
    actual = kind_of(judge.inputs if judge.references is None else judge.references)
    other: Sources = "sub-gaussian" if kind == "super-gaussian" else "super-gaussian"
    is_delayed = delayed_share(judge.inputs) > _DELAYED_SHARE
    # A heartbeat is out of phase between leads too, with no delay behind it.
    is_sure = excerpt.material.is_audio or judge.references is not None
    cures = Cures(design, excerpt, present)
    findings = []

    if actual == other:
        rule = {"rule": "modified"} if design.spec.rule.signs_partner else {}
        cure = cures.best([rule | {"sources": other}])
        # Mixing can hide the sources' kind, so without references the trial has to bear it out.
        if cure or judge.references is not None or present.outcome != "partly separated":
            findings.append(
                Finding(
                    "wrong-source-kind",
                    f"The sources are of the other kind: they look {other}, and this design "
                    f"separates {kind} ones. " + (cure or f'Set sources = "{other}".'),
                )
            )
    if is_delayed:
        lengths = (32, 128, 512) if design.taps < 32 else (min(4 * design.taps, 4096),)
        rule = {} if design.rule in ("modified", "ling") else {"rule": "modified"}
        cure = cures.best([rule | {"taps": taps} for taps in lengths], decisive=not is_sure)
        if cure or (design.taps == 1 and is_sure):
            findings.append(
                Finding(
                    "needs-taps",
                    f"The mixture {'' if is_sure else 'probably '}needs "
                    f"{'taps' if design.taps == 1 else 'more taps'}: the sources reach the sensors "
                    "with delays or echoes, which "
                    f"{'no matrix can' if design.taps == 1 else 'these filters cannot'} undo. "
                    + (cure or 'Try rule = "modified" with taps = 128 or more.'),
                )
            )
    if looks_gaussian(judge.inputs if judge.references is None else judge.references):
        findings.append(
            Finding(
                "gaussian",
                "The signals look Gaussian. These rules can decorrelate Gaussian sources, but "
                "not tell them apart.",
            )
        )
    causes = {finding.code for finding in findings}
    if "wrong-source-kind" in causes or ("needs-taps" in causes and design.taps == 1 and is_sure):
        return findings
    return findings + list(_of_learning(design, cures, has_cause=bool(findings)))


def _of_learning(design: Design, cures: Cures, *, has_cause: bool) -> Iterator[Finding]:
    exponent = round(log2(design.spec.step))
    steps = [{"step": f"2^{exponent + octaves}"} for octaves in (-6, -4, -2, 2, 4)]
    if cure := cures.best(steps):
        yield Finding("step", f"The step, {design.spec.step:.3g}, does not suit this input. {cure}")
    if not design.spec.conditioning and (cure := cures.best([{"conditioning": True}])):
        yield Finding("conditioning", f"The bare rule is sensitive to level and offset. {cure}")
    if not has_cause and (longer := cures.repeated()):
        yield Finding("still-learning", f"The recording ends before learning does. {longer}")


def _named(channels: list[int], material: Material) -> str:
    names = [material.names[k] if material.names else f"channel {k}" for k in channels]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
