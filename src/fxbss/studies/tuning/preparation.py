"""From recordings to the trials that tuning runs."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from fxbss.errors import InputError
from fxbss.spec.design import Design
from fxbss.studies.comparison.material import Material
from fxbss.studies.comparison.runs import is_light
from fxbss.studies.comparison.scoring import LEAST_SAMPLES, copies
from fxbss.studies.comparison.survey import survey
from fxbss.studies.executor import map_jobs
from fxbss.studies.tuning.stand_ins import stand_in_sources
from fxbss.studies.tuning.trials import Trial, check_trials, search_trials

LEAST_TUNED_SAMPLES = 4 * LEAST_SAMPLES
_MOST_VALUES = 1 << 21
_MOST_PRODUCTS = 1 << 29
# Learning takes about this long, whatever it costs.
_ALWAYS_AFFORDED = 160_000


@dataclass(frozen=True, kw_only=True)
class Prepared:
    searched: list[Trial]
    held_out: list[Trial]
    has_references: bool
    notes: list[str]


def prepare(design: Design, materials: list[Material], executor: Executor) -> list[Prepared]:
    affordable = min(_MOST_VALUES // design.channels, _MOST_PRODUCTS // design.spec.weight_count)
    most = max(affordable // len(materials), _ALWAYS_AFFORDED)
    parts = [_usable_part(design, material, most) for material in materials]
    arrays = [part.read(range(part.samples)) for part in parts]
    unknown = [codes for codes, sources in arrays if sources is None]
    stand_ins = iter(map_jobs(executor, partial(stand_in_sources, design), unknown))

    # Learning amplifies any change, so one run's SIR is up to a decibel of luck; a mean is less.
    runs = 8 if len(materials) == 1 and is_light(design) else 4
    prepared = []
    for material, part, (codes, known) in zip(materials, parts, arrays, strict=True):
        sources = next(stand_ins) if known is None else known
        held_out = check_trials(design, codes, sources, part.rate_hz)
        searched = search_trials(design, codes, sources, part.rate_hz, runs)
        if not all(trial.sources.any(axis=0).all() for trial in (*searched, *held_out)):
            raise InputError(
                f"a source of {part.title} is silent throughout its first two thirds or its last; "
                "tuning searches on the one and checks on the other"
            )
        notes = list(material.notes)
        if part.samples < material.samples:
            notes.append(f"used the first {part.duration(part.samples)} of {part.title}")
        prepared.append(
            Prepared(
                searched=searched, held_out=held_out, has_references=known is not None, notes=notes
            )
        )
    return prepared


def _usable_part(design: Design, material: Material, most: int) -> Material:
    """The start of the recording, without any silence at the end."""
    head = material.head(most)
    part = head.head(survey(head, design.spec.input_format).signal_end)
    codes, _ = part.read(range(part.samples))
    if codes.shape[1] != design.channels:
        raise InputError(
            f"{part.title} has {codes.shape[1]} channels but the design has {design.channels}"
        )
    if part.samples < LEAST_TUNED_SAMPLES:
        raise InputError(
            f"{part.title} has {part.samples:,} samples of signal, and tuning needs at least "
            f"{LEAST_TUNED_SAMPLES:,}"
        )
    if (codes == codes[0]).all(axis=0).any() or copies(codes):
        raise InputError(
            f"{part.title} has silent or duplicated channels, so no design can separate it; "
            "fxbss compare names them"
        )
    return part
