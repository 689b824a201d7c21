"""Co-simulating many designs: a folder of design files, or seeded random ones."""

import io
import shlex
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import Executor
from contextlib import nullcontext, redirect_stderr
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from fxbss.errors import FxbssError, InputError
from fxbss.rtl.plan import plan
from fxbss.sim.cosim import Report, default_samples, verify
from fxbss.sim.engines import ENGINES
from fxbss.sim.random_designs import random_design
from fxbss.sim.subject import Subject
from fxbss.spec.design import Design
from fxbss.studies.executor import map_jobs

# How long the engine should simulate each random design, where `samples` does not say.
_RANDOM_SECONDS = {"icarus": 0.5, "verilator": 2.0, "compiled": 0.15}


@dataclass(frozen=True, kw_only=True)
class Case:
    """`source` is a design and its file, or the index of a random design."""

    source: tuple[Design, Path] | int
    engine: str
    seed: int
    samples: int | None = None

    @property
    def name(self) -> str:
        if isinstance(self.source, int):
            return f"random design {self.source} of seed {self.seed}"
        return self.source[1].name

    @property
    def command(self) -> str:
        if isinstance(self.source, int):
            words = ["regress", "--random", "1", "--first", str(self.source)]
        else:
            words = ["cosim", str(self.source[1].absolute())]
        words += ["--seed", str(self.seed), "--engine", self.engine]
        return shlex.join(
            ["fxbss", *words, *(["--samples", str(self.samples)] * bool(self.samples))]
        )


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """With no `report`, the design could not be generated or simulated, and `error` says why."""

    case: Case
    design: str
    seconds: float
    report: Report | None = None
    error: str | None = None

    @property
    def passed(self) -> bool:
        return self.report is not None and self.report.passed

    @property
    def explanation(self) -> str:
        lines = self.report.failure_lines() if self.report else [str(self.error)]
        return "\n".join([*lines, f"Repeat with: {self.case.command}", "The design:", self.design])


def designs_in(folder: Path) -> list[tuple[Design, Path]]:
    """All are checked first, so that a bad file stops the run before it has taken any time."""
    designs = [(Design.load(path), path) for path in sorted(folder.glob("*.toml"))]
    if not designs:
        raise InputError(f"{folder} holds no .toml design files")
    for design, path in designs:
        try:
            plan(design)
        except FxbssError as error:
            raise InputError(f"{path}: {error}") from None
    return designs


def regress(cases: list[Case], executor: Executor) -> list[Outcome]:
    return map_jobs(executor, run_case, cases, f"Co-simulating {len(cases):,} designs")


def run_case(case: Case) -> Outcome:
    # Each worker naming each of its waits would bury the progress bar. Only a worker with a
    # process to itself can be silenced.
    is_alone = threading.current_thread() is threading.main_thread()
    with redirect_stderr(io.StringIO()) if is_alone else nullcontext():
        return _outcome(case)


def _outcome(case: Case) -> Outcome:
    start, engine = time.monotonic(), ENGINES[case.engine]
    text, report, error = "", None, None
    try:
        source, samples, seed = case.source, case.samples, case.seed
        design = random_design(seed, source) if isinstance(source, int) else source[0]
        text = design.to_toml()
        subject = Subject.emitted(design)
        if isinstance(source, int):
            samples = samples or default_samples(subject, engine, _RANDOM_SECONDS[engine.name])
            seed += source << 32
        report = verify(subject, engine, seed=seed, samples=samples)
    except FxbssError as fault:
        error = str(fault)
    except Exception:
        # A crash of the generator is a finding, and must not hide those of the other designs.
        error = traceback.format_exc()
    seconds = time.monotonic() - start
    return Outcome(case=case, design=text, seconds=seconds, report=report, error=error)


def designs_by_corner(outcomes: list[Outcome]) -> dict[str, int]:
    """For each corner that some design has, how many designs hit it."""
    counts: Counter[str] = Counter()
    for report in filter(None, (outcome.report for outcome in outcomes)):
        counts.update({name: int(count > 0) for name, count in report.corners.items()})
        for name, (hit, every) in report.timing_corners.items():
            counts[f"all {name}"] += hit == every
    return dict(sorted(counts.items()))


def junit(outcomes: list[Outcome]) -> bytes:
    failed = [outcome for outcome in outcomes if not outcome.passed]
    errors = sum(outcome.report is None for outcome in failed)
    suite = ElementTree.Element(
        "testsuite",
        name="fxbss regress",
        tests=str(len(outcomes)),
        failures=str(len(failed) - errors),
        errors=str(errors),
        time=f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    )
    for outcome in outcomes:
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname=f"fxbss.{outcome.case.engine}",
            name=_printable(outcome.case.name),
            time=f"{outcome.seconds:.3f}",
        )
        if not outcome.passed:
            text = _printable(outcome.explanation)
            kind = "failure" if outcome.report else "error"
            ElementTree.SubElement(case, kind, message=text.partition("\n")[0]).text = text
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, "utf-8", xml_declaration=True)


def _printable(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)
