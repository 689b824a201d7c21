"""`make docs`: write every file of the repository that is generated from the source."""

import re
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fxbss.flow.bundle import render
from fxbss.rtl.plan import MOST_PARALLEL_WEIGHTS, MOST_WEIGHTS
from fxbss.rtl.verilog import emit
from fxbss.spec import defaults, design, keys, limits, names, resolve, rules, weights_file
from fxbss.spec.design import Design
from fxbss.spec.formats import POINTS

ROOT = Path(__file__).resolve().parents[1]
REGISTER_TABLE = re.compile(r"(?:^\| Offset \|.*\n)(?:\|.*\n)*", re.MULTILINE)


def design_file_page() -> str:
    templates = Environment(
        loader=FileSystemLoader(ROOT / "scripts/templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["toml"] = lambda value: keys.as_toml(value).strip('"')
    return templates.get_template("design-file.md.jinja").render(
        make=lambda **given: Design(**{"rule": "modified", "channels": 2} | given).resolved(),
        fields=Design.model_fields,
        POINTS=POINTS,
        MOST_WEIGHTS=MOST_WEIGHTS,
        MOST_PARALLEL_WEIGHTS=MOST_PARALLEL_WEIGHTS,
        defaults=defaults,
        design=design,
        keys=keys,
        limits=limits,
        names=names,
        resolve=resolve,
        rules=rules,
        weights_file=weights_file,
    )


def control_page() -> str:
    page = (ROOT / "docs/control.md").read_text(encoding="utf-8")
    before, after = REGISTER_TABLE.split(page)
    return before + render("registers.md") + after


def default_core() -> str:
    return emit(Design(rule="modified", channels=2)).text


GENERATED: dict[str, Callable[[], str]] = {
    "docs/design-file.md": design_file_page,
    "docs/control.md": control_page,
    "examples/verilog/fxbss_core.v": default_core,
}

if __name__ == "__main__":
    for name, generate in GENERATED.items():
        (ROOT / name).parent.mkdir(exist_ok=True)
        (ROOT / name).write_text(generate(), encoding="utf-8")
        print(f"Wrote {name}")
