"""The design file's keys in words, for `fxbss init` and the manual."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import log2
from textwrap import wrap
from typing import Any

from fxbss.spec.design import Design
from fxbss.spec.formats import POINTS

# Keys that have no default are shown with these values.
EXAMPLES: dict[str, Any] = {
    "initial_weights": "weights.json",
    "cycles_per_sample": 1000,
    "clock_hz": 24_000_000,
    "sample_rate_hz": 16_000,
}

_INTRODUCTION = """\
# One separation core. Try it with `fxbss separate`, then build it with `fxbss generate`.
# A key that is commented out shows its default for the rule, channels and taps given here.
# Defaults follow from the other keys, so set only those that you mean to change."""
_COMMENT_COLUMNS = 98


@dataclass(frozen=True)
class Key:
    """`values` is empty where the meaning says it all. A table has one value for each point."""

    name: str
    meaning: str
    values: str
    is_table: bool


def design_keys() -> list[Key]:
    return [
        Key(name, schema["description"], _values(schema), schema.get("type") == "object")
        for name, schema in Design.model_json_schema()["properties"].items()
    ]


def as_toml(value: Any) -> str:
    """A single value as a user would write it."""
    if isinstance(value, float) and 0 < value < 1 and log2(value).is_integer():
        return f'"2^{log2(value):.0f}"'
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return f"{value:_}" if type(value) is int and value >= 10_000 else json.dumps(value)


def commented(design: Design) -> str:
    """A design file that sets the format version, rule, channels and taps, and shows the rest."""
    values = design.resolved().given_keys()
    paragraphs = [_INTRODUCTION]
    for key in design_keys():
        if lines := list(_settings(key, values)):
            sentence = f"{key.meaning} [{key.values}]" if key.values else key.meaning
            comment = [f"# {line}" for line in wrap(sentence, _COMMENT_COLUMNS)]
            paragraphs.append("\n".join(comment + lines))
    return "\n\n".join(paragraphs) + "\n"


def _settings(key: Key, values: Mapping[str, Any]) -> Iterator[str]:
    if key.is_table:
        # Dotted keys, unlike a [table], can be uncommented one at a time.
        for point, value in values[key.name].items():
            line = f"# {key.name}.{point} = {as_toml(value)}"
            yield f"{line:<25} # {POINTS[point]}" if key.name == "bits" else line
    elif key.name in values:
        is_set = key.name in ("format_version", "rule", "channels", "taps")
        yield f"{'' if is_set else '# '}{key.name} = {as_toml(values[key.name])}"
    elif key.name in EXAMPLES:
        yield f"# {key.name} = {as_toml(EXAMPLES[key.name])}  # an example; unset by default"


def _values(schema: Mapping[str, Any]) -> str:
    if "anyOf" in schema:
        return _values(schema["anyOf"][0])
    if schema["type"] == "object":
        return _values(schema["additionalProperties"])
    if schema["type"] == "boolean":
        return "true, false"
    if "enum" in schema:
        return ", ".join(schema["enum"])
    if "minimum" not in schema:
        return ""
    lowest = as_toml(schema["minimum"]).strip('"')
    if "maximum" not in schema:
        return f"{lowest} or more"
    return f"{lowest} to " + as_toml(schema["maximum"]).strip('"')
