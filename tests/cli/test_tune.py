import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from fxbss import Design
from fxbss.cli.tune import _materials, command
from fxbss.errors import InputError
from fxbss.golden import signals
from fxbss.recordings.selection import Selection

SOURCES = signals.laplace(9000, 2)
CODES = signals.to_codes(signals.scale_to_peak(signals.mix(SOURCES, signals.yuan_a0()), -6), 16)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pair.toml").write_text('rule = "modified"\nchannels = 2\nstep = "2^-3"\n')
    arrays = {"x": CODES, "s": SOURCES, "left": CODES[:, 0], "right": CODES[:, 1]}
    for name, values in arrays.items():
        np.save(f"{name}.npy", values)


def tune(line):
    return CliRunner().invoke(command, ["pair.toml", *line.split()], catch_exceptions=False)


def test_it_writes_a_design_with_a_better_step_and_a_plot():
    result = tune("x.npy -o small.toml --reference s.npy --tolerance 2 --jobs 1 --json")
    figures, design = json.loads(result.stdout), Design.load("small.toml")
    assert result.exit_code == 0
    assert (design.name, design.bits) == ("pair", figures["tuned"]["bits"])
    assert design.step < 2**-6
    assert figures["tuned"]["held_out"]["loss_db"] <= 2
    assert Path("small.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("names", "titles"),
    [
        ("x x", ["x.npy", "x.npy"]),
        ("left right", ["left.npy, right.npy"]),
        ("left right right left", ["left.npy, right.npy", "right.npy, left.npy"]),
    ],
)
def test_files_are_recordings_or_their_channels(names, titles):
    paths = tuple(Path(f"{name}.npy") for name in names.split())
    materials = _materials(Design.load("pair.toml"), paths, (), Selection())
    assert [material.title for material in materials] == titles


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x.npy -o pair.toml", "is an input"),
        ("x.npy -o new.png", "plot's name"),
        ("x.npy x.npy -o new.toml --reference s.npy", "shared among 2"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=cause):
        tune(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
