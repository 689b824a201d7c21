"""The comparison itself: run the models, score them, and explain the result."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from fxbss.errors import InputError
from fxbss.golden.metrics import Floats
from fxbss.spec.design import Design
from fxbss.spec.formats import Point
from fxbss.spec.resolve import require_fixed_point
from fxbss.spec.rules import SEPARATES
from fxbss.studies.comparison import diagnosis, precision
from fxbss.studies.comparison.diagnosis import Finding
from fxbss.studies.comparison.excerpt import Excerpt, affordable_samples
from fxbss.studies.comparison.history import History, history, windows
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.precision import Length, PointUse
from fxbss.studies.comparison.runs import Run, is_light, play
from fxbss.studies.comparison.scenarios import scenario
from fxbss.studies.comparison.scoring import FILTER_TAPS, Judge, Quality, error_db, scored_span
from fxbss.studies.comparison.survey import survey
from fxbss.studies.comparison.verdict import Cost, Verdict, cost, verdict
from fxbss.support.progress import progress, waiting
from fxbss.support.tools import processors

_MOST_SNAPSHOTS = 200
_MOST_SNAPSHOT_VALUES = 1 << 22
_MOST_OBSERVED_PRODUCTS = 1 << 28
# With one of these, no change to the design can help.
_HOPELESS = {"too-short", "silence", "dead-channel", "duplicated-channels", "not-mixed"}


@dataclass(frozen=True, kw_only=True)
class Comparison:
    design: Design
    material: Material
    passes: int
    scored: range
    filter_taps: int | None
    verdict: Verdict
    qualities: dict[str, Quality]
    """By "unprocessed", "float" and "fixed"; a float-only rule has no "fixed"."""
    word_length_cost: Cost | None
    update_delay_cost: Cost | None
    findings: list[Finding]
    points: list[PointUse]
    error_floor_db: float | None
    """The error between fixed and float that remains with every point widened."""
    word_lengths: list[Length]
    excerpt_float: Quality
    """The float model on the stretch that `word_lengths` was measured on."""
    history: History | None
    notes: list[str]
    signals: dict[str, Floats]
    """The scored span of each column, in fractions of full scale."""
    runs: dict[str, Run]

    def figures(self) -> dict[str, Any]:
        """Everything but the signals and weights, as JSON can hold it."""

        def plain(value: Any) -> Any:
            return value and asdict(value)

        return {
            "design": self.design.name,
            "input": self.material.title,
            "samples": self.material.samples,
            "channels": self.design.channels,
            "rate_hz": self.material.rate_hz,
            "has_references": self.material.references is not None,
            "passes": self.passes,
            "scored_samples": [self.scored.start, self.scored.stop],
            "filter_taps": self.filter_taps,
            "verdict": asdict(self.verdict),
            **{name: plain(self.qualities.get(name)) for name in ("unprocessed", "float", "fixed")},
            "word_length_cost": plain(self.word_length_cost),
            "update_delay": self.design.spec.update_delay,
            "update_delay_cost": plain(self.update_delay_cost),
            "diagnosis": list(map(asdict, self.findings)),
            "points": list(map(asdict, self.points)),
            "error_floor_db": self.error_floor_db,
            "word_lengths": list(map(asdict, self.word_lengths)),
            "history": plain(self.history),
            "notes": self.notes,
        }


def compare(
    design: Design,
    material: Material | None = None,
    *,
    passes: int = 1,
    executor: Executor | None = None,
) -> Comparison:
    """Compare fixed with float on `material`, or on a built-in scenario that suits the design.

    Variants of the design run on `executor`, or else on a thread for each core.
    """
    if not design.spec.is_baseline:
        require_fixed_point(design.spec)
    if passes < 1:
        raise InputError(f"passes must be at least 1, not {passes}")
    with ExitStack() as stack:
        if executor is None:
            # The kernels release the interpreter, and processes take longer to start than they run.
            executor = ThreadPoolExecutor(processors())
            stack.callback(executor.shutdown, cancel_futures=True)
        return _Study(design, material or scenario(design), passes, executor).comparison()


class _Study:
    def __init__(self, design: Design, material: Material, passes: int, executor: Executor) -> None:
        self.design, self.material, self.passes = design, material, passes
        self.kind = SEPARATES[design.spec.score]
        self.notes = list(material.notes)
        with waiting("Reading the recording"):
            self.survey = survey(material, design.spec.input_format)
            self.scored = self._scored_span()
            self.judge = Judge(*material.read(self.scored))
            self.excerpt = self._excerpt(executor)
        if (self.judge.filter_taps or FILTER_TAPS) < FILTER_TAPS:
            self.notes.append(
                f"SIR and SDR allow a filter of {self.judge.filter_taps} taps, not {FILTER_TAPS}: "
                "the scored span is short, or the sources many"
            )

    def comparison(self) -> Comparison:
        spans = windows(self.material.samples, self.scored, self.design.channels)
        runs = self._play([self.scored, *spans])
        with waiting("Scoring"):
            qualities = {"unprocessed": self.judge.unprocessed} | {
                name: self.judge.quality(run.outputs, self.kind) for name, run in runs.items()
            }

            def cost_of(actual: str, ideal: str) -> Cost | None:
                if actual not in runs or ideal not in runs:
                    return None
                error = error_db(runs[actual].outputs, runs[ideal].outputs)
                return cost(qualities[ideal], qualities[actual], error)

            word_lengths, delay = cost_of("fixed", "float"), cost_of("float", "undelayed")
            runs.pop("undelayed", None)
            qualities.pop("undelayed", None)
            over_time = history(self.material, spans, runs, self.judge)

        floating, excerpt_float = runs["float"].outputs, qualities["float"]
        if self.excerpt.span != self.scored:
            [floating] = self.excerpt.outputs([self.design], "Running float", floating=True)
            excerpt_float = self.excerpt.judge.quality(floating, self.kind)
        points, floor_db, curve = self._precision(runs.get("fixed"), floating)
        findings = self._findings(qualities["float"], excerpt_float)
        findings += diagnosis.of_fixed_point(qualities, word_lengths, delay, points, floor_db)
        scale = 2.0 ** (1 - self.design.spec.formats["output"].integer_bits)
        return Comparison(
            design=self.design,
            material=self.material,
            passes=self.passes,
            scored=self.scored,
            filter_taps=self.judge.filter_taps,
            verdict=verdict(
                qualities["unprocessed"], qualities["float"], qualities.get("fixed"), word_lengths
            ),
            qualities=qualities,
            word_length_cost=word_lengths,
            update_delay_cost=delay,
            findings=findings,
            points=points,
            error_floor_db=floor_db,
            word_lengths=curve,
            excerpt_float=excerpt_float,
            history=over_time,
            notes=self.notes,
            signals={"unprocessed": self.judge.inputs * 2.0 ** (1 - self.design.input_bits)}
            | {name: run.pieces[0] * scale for name, run in runs.items() if run.pieces},
            runs=runs,
        )

    def _scored_span(self) -> range:
        material, end = self.material, self.survey.signal_end
        span = scored_span(material.samples, self.design.channels, material.rate_hz)
        if end > span.start + len(span) // 2:
            return span
        silence = material.duration(material.samples - end)
        self.notes.append(f"the last {silence} is silent, so the scored span ends before it")
        return scored_span(end, self.design.channels, material.rate_hz)

    def _excerpt(self, executor: Executor) -> Excerpt:
        samples = affordable_samples(self.design, self.passes)
        head = self.material.head(samples)
        if self.material.samples <= samples:
            return Excerpt(head, self.scored, self.judge, self.passes, executor)
        self.notes.append(
            "the shares of the error, the word-length curve and any cures were tried on the "
            f"first {head.duration(samples)} only"
        )
        end = survey(head, self.design.spec.input_format).signal_end
        span = scored_span(end, self.design.channels, head.rate_hz)
        return Excerpt(head, span, Judge(*head.read(span)), self.passes, executor)

    def _play(self, spans: list[range]) -> dict[str, Run]:
        design = self.design
        models = {"float": design}
        if not design.spec.is_baseline:
            models["fixed"] = design
        if design.spec.update_delay:
            models["undelayed"] = design.replace(update_delay=0)
        room = _MOST_SNAPSHOT_VALUES // (design.channels**2 * design.taps)
        total = len(models) * self.passes * self.material.samples
        with progress("Running the models", total) as advance:
            run = partial(
                play,
                material=self.material,
                spans=spans,
                instrumented=is_light(design),
                passes=self.passes,
                snapshots=min(max(room, 1), _MOST_SNAPSHOTS),
                advance=advance,
            )
            return {name: run(each, floating=name != "fixed") for name, each in models.items()}

    def _precision(
        self, fixed: Run | None, floating: Floats | None
    ) -> tuple[list[PointUse], float | None, list[Length]]:
        if fixed is None:
            return [], None, []
        shares: dict[Point, float] = {}
        floor_db, curve = None, []
        if self.excerpt.judge.can_tell:
            shares, floor_db = precision.error_shares(fixed.model, self.excerpt, floating)
            curve = precision.length_curve(self.design, self.excerpt, floating)
            if len(shares) < len(self.design.spec.formats):
                self.notes.append("some words are too long to widen, so their share is not known")
        return precision.point_uses(fixed.model, self._peaks(fixed), shares), floor_db, curve

    def _peaks(self, fixed: Run) -> dict[Point, float]:
        if is_light(self.design):
            return fixed.model.peaks
        samples = _MOST_OBSERVED_PRODUCTS // self.design.spec.weight_count
        watched = self.excerpt.material.head(samples)
        if watched.samples < self.material.samples * self.passes:
            self.notes.append(
                f"the range used comes from the first {watched.duration(watched.samples)} only; "
                "saturations are counted throughout"
            )
        with progress("Measuring the range used", watched.samples) as advance:
            return play(self.design, watched, [], instrumented=True, advance=advance).model.peaks

    def _findings(self, quality: Quality, on_excerpt: Quality) -> list[Finding]:
        findings = list(diagnosis.of_input(self.material, self.survey, self.judge))
        if quality.outcome == "diverged":
            cure = "lower the step or the input level, or use conditioning"
            findings.append(Finding("diverged", f"The float model grew without bound; {cure}."))
        if quality.outcome == "separated" or {each.code for each in findings} & _HOPELESS:
            return findings
        if self.excerpt.judge.can_tell:
            with waiting("Looking for the cause"):
                findings += diagnosis.of_failure(self.design, self.excerpt, on_excerpt)
        if self.material.references is None and not self.material.is_audio:
            self.notes.append(
                "one source can fill several outputs, as a heartbeat does, and then they stay "
                "dependent however well the others are separated: look at the waveforms too"
            )
        return findings
