import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from fxbss.cli.init import command
from fxbss.errors import DesignError, InputError
from fxbss.spec.design import Design
from fxbss.spec.rules import RULES

DEFAULT_LINE = re.compile(r"^# (?=[a-z_.]+ = (?!.*an example))", re.MULTILINE)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(line=""):
    return CliRunner().invoke(command, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("rule", RULES)
def test_the_file_loads_and_its_comments_are_the_defaults(rule):
    figures = json.loads(init(f"mics.toml --rule {rule} --channels 3 --json").stdout)
    design = Design.load(figures["file"])
    assert (design.name, design.rule, design.channels) == ("mics", rule, 3)

    Path("mics.toml").write_text(DEFAULT_LINE.sub("", Path("mics.toml").read_text()))
    assert Design.load("mics.toml").given_keys() == design.resolved().given_keys()


def test_every_key_is_shown_and_the_examples_load():
    init("--rule vs-nga")
    Path("weights.json").write_text('{"format_version": 1, "weights": [[1, 0], [0, 1]]}')
    text = Path("design.toml").read_text()
    Path("design.toml").write_text(re.sub(r"(?m)^# (?=[a-z_.]+ = )", "", text))
    assert set(Design.load("design.toml").given_keys()) == set(Design.model_fields)


def test_an_existing_file_is_replaced_only_by_force():
    Path("design.toml").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        init()
    assert Path("design.toml").read_text() == "mine"
    init("--force --taps 8")
    assert Design.load("design.toml").taps == 8


@pytest.mark.parametrize(
    ("line", "cause"), [("--channels 1", "channels"), ("--rule s-nga --taps 4", "instantaneous")]
)
def test_an_impossible_design_is_not_written(line, cause):
    with pytest.raises(DesignError, match=cause):
        init(line)
    assert not list(Path().iterdir())


def test_a_float_only_design_says_so():
    assert "--float" in init("--rule ordinary").stderr
