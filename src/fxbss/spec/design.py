"""The design file: its keys, their ranges, and reading and writing it."""

import difflib
import hashlib
import re
import tomllib
from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    Strict,
    ValidationError,
)

from fxbss.errors import DesignError
from fxbss.spec.formats import POINTS, Point, Rounding
from fxbss.spec.names import checked_name, name_from_stem
from fxbss.spec.resolve import SHARES_INTEGER_BITS, resolve
from fxbss.spec.rules import SEPARATES, RuleName, ScoreName, Sources
from fxbss.spec.specification import Specification
from fxbss.spec.weights_file import load_weights

FORMAT_VERSION = 1
LARGEST_FILE_BYTES = 16 << 20


def _power_of_two(value: Any) -> Any:
    """Let a step be written "2^-10"."""
    if not isinstance(value, str):
        return value
    if match := re.fullmatch(r"2 *(?:\^|\*\*) *(-?\d{1,2})", value.strip()):
        return 2.0 ** int(match[1])
    raise ValueError(f'write a number, or a power of two such as "2^-10", not {value!r}')


def _with_tap_axis(value: Any) -> Any:
    """Let a plain matrix stand for the first tap."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple) or not all(isinstance(r, list | tuple) for r in value):
        raise ValueError("give a list of rows, or the name of a file of saved weights")
    return tuple(
        tuple(tuple(taps) if isinstance(taps, list | tuple) else (taps,) for taps in row)
        for row in value
    )


Name = Annotated[str, AfterValidator(checked_name)]
Step = Annotated[float, Field(ge=2.0**-24, le=0.5), BeforeValidator(_power_of_two)]
StepFloor = Annotated[float, Field(ge=2.0**-32, le=0.5), BeforeValidator(_power_of_two)]
StepRate = Annotated[float, Field(ge=2.0**-60, le=0.5), BeforeValidator(_power_of_two)]
Hertz = Annotated[float, Field(ge=1e-3, le=1e10)]
Taps = tuple[Annotated[FiniteFloat, Strict(False)], ...]
WeightRows = Annotated[tuple[tuple[Taps, ...], ...], BeforeValidator(_with_tap_axis)]


class Design(BaseModel):
    """One core. A key left out takes a default that follows from the others; see `spec`."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)

    format_version: int = Field(FORMAT_VERSION, description="The version of this file format.")
    name: Name = Field("fxbss_core", description="The Verilog module and file name.")
    rule: RuleName = Field(description="The learning rule.")
    channels: int = Field(ge=2, le=32, description="Sensors in, and sources out.")
    taps: int = Field(1, ge=1, le=4096, description="Filter length; 1 is a plain matrix.")
    direct_filters: Literal["scalar", "full"] = Field(
        "scalar", description="Whether an input reaches its own output by a gain or a filter."
    )
    sources: Sources | None = Field(
        None, description="Spiky (speech, ECG, EEG artefacts) or flat (tones, PAM, uniform)."
    )
    score: ScoreName | None = Field(None, description="The score function.")
    conditioning: bool | None = Field(
        None, description="False runs the paper's equation and nothing else."
    )
    input_bits: int = Field(16, ge=8, le=24, description="Bits in an input sample.")
    step: Step | None = Field(None, description="The step size μ, or its starting value.")
    step_rate: StepRate | None = Field(None, description="ρ, by which a variable step adapts.")
    step_floor: StepFloor | None = Field(None, description="The smallest variable step.")
    step_ceiling: Step | None = Field(None, description="The largest variable step.")
    step_form: Literal["shift", "product"] | None = Field(
        None, description="Apply a variable step as a shift by its leading one, or multiply by it."
    )
    update_delay: Annotated[int, Field(ge=0, le=1024)] | None = Field(
        None, description="The update from sample n first affects sample n + 1 + update_delay."
    )
    initial_weights: WeightRows | None = Field(
        None, description="Rows of weights or of tap lists, or the name of a saved-weights file."
    )
    cycles_per_sample: Annotated[int, Field(ge=1)] | None = Field(
        None, description="A budget: the core takes at most this many clock cycles a sample."
    )
    clock_hz: Hertz | None = Field(None, description="The clock, for the budget and constraints.")
    sample_rate_hz: Hertz | None = Field(
        None, description="The sample rate, for the budget; recordings must agree with it."
    )
    dsp_blocks: bool = Field(True, description="False builds the multipliers from logic.")
    control: bool = Field(False, description="True adds the AXI4-Lite control bus.")
    bits: dict[Point, Annotated[int, Field(ge=2, le=48)]] = Field(
        {}, description="The word length at each quantisation point."
    )
    integer_bits: dict[Point, Annotated[int, Field(ge=1, le=16)]] = Field(
        {}, description="How many of those bits, the sign included, are above the binary point."
    )
    rounding: dict[Point, Rounding] = Field(
        {}, description="Down (floor), ties up (nearest) or ties to even (even), at each point."
    )

    def __init__(self, /, **keys: Any) -> None:
        if (version := keys.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise DesignError(
                f"format_version: this fxbss reads version {FORMAT_VERSION}, not {version!r}"
            )
        if isinstance(saved := keys.get("initial_weights"), str | PathLike):
            keys["initial_weights"] = load_weights(Path(saved))
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise DesignError("\n".join(map(_explain, error.errors()))) from None
        # Both refuse what they cannot resolve, so no invalid Design exists.
        _ = self.spec, self.budget

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        path = Path(path)
        try:
            if path.stat().st_size > LARGEST_FILE_BYTES:
                raise DesignError(f"over {LARGEST_FILE_BYTES >> 20} MB is too large for a design")
            keys = _parse(path.read_text(encoding="utf-8-sig"))
            if isinstance(keys.get("initial_weights"), str):
                keys["initial_weights"] = path.parent / keys["initial_weights"]
            return cls(**{"name": name_from_stem(path.stem)} | keys)
        except OSError as error:
            raise DesignError(f"{path}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise DesignError(f"{path}: a design file is TOML text, saved as UTF-8") from None
        except DesignError as error:
            raise DesignError(f"{path}: {error}") from None

    @cached_property
    def spec(self) -> Specification:
        return resolve(self)

    @cached_property
    def budget(self) -> int | None:
        """The most clock cycles that a sample may take, if the design says."""
        if not (self.clock_hz and self.sample_rate_hz):
            return self.cycles_per_sample
        available = int(self.clock_hz / self.sample_rate_hz + 1e-9)
        if available < 1:
            raise DesignError("sample_rate_hz: a core takes at most one sample a clock")
        if (self.cycles_per_sample or 0) > available:
            raise DesignError(
                f"cycles_per_sample: clock_hz and sample_rate_hz leave only {available}"
            )
        return self.cycles_per_sample or available

    def given_keys(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude_none=True)

    def replace(self, **keys: Any) -> Self:
        """A copy with other keys. None restores a default, and a table replaces the whole table."""
        merged = self.given_keys() | keys
        return type(self)(**{key: value for key, value in merged.items() if value is not None})

    def resolved(self) -> Self:
        """The same core with every default written out."""
        spec = self.spec
        keys = self.model_dump() | {
            "sources": SEPARATES[spec.score],
            "score": spec.score,
            "conditioning": spec.conditioning is not None,
            "step": spec.step,
            "update_delay": spec.update_delay,
            "bits": {point: form.bits for point, form in spec.formats.items()},
            "integer_bits": {
                point: form.integer_bits
                for point, form in spec.formats.items()
                if point not in (*SHARES_INTEGER_BITS, "step")
            },
            "rounding": {point: form.rounding for point, form in spec.formats.items()},
        }
        if bounds := spec.variable_step:
            keys |= {
                "step_rate": bounds.rate,
                "step_floor": bounds.floor,
                "step_ceiling": bounds.ceiling,
                "step_form": "shift" if bounds.as_shift else "product",
            }
        return self.replace(**keys)

    def to_toml(self) -> str:
        """A design file with the keys that were given."""
        import tomlkit

        return tomlkit.dumps({"format_version": FORMAT_VERSION} | self.given_keys())

    @cached_property
    def digest(self) -> int:
        """32 bits that identify the resolved design; the control bus reports them."""
        text = self.resolved().model_dump_json()
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])

    def __hash__(self) -> int:
        return self.digest


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise DesignError(f"not valid TOML: {error}") from None


def _explain(error: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] == "extra_forbidden":
        tables = ("bits", "integer_bits", "rounding")
        known = {key: key for key in Design.model_fields}
        known |= {f"{point}_{table}": f"{table}.{point}" for table in tables for point in POINTS}
        return f"unknown key {key!r}; did you mean {known[_nearest(key, known)]!r}?"
    if error["loc"][-1] == "[key]":
        name = str(error["input"])
        if name in Design.model_fields:
            return f"{name}: move it above the [{error['loc'][0]}] table"
        return f"unknown key {key!r}; did you mean {_nearest(name, POINTS)!r}?"
    if error["type"] == "missing":
        return f"{key}: this key is required"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}"
    return f"{key}: {error['msg'].replace('Input should', 'should')}, not {error['input']!r:.60}"


def _nearest(word: str, known: Mapping[Any, Any]) -> str:
    return difflib.get_close_matches(word, known, n=1, cutoff=0)[0]
