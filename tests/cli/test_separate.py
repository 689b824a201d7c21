import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import fxbss
from fxbss.cli.separate import command
from fxbss.errors import DivergenceError, InputError
from fxbss.golden import signals

MIXTURE = signals.mix(signals.laplace(3000, 2), signals.yuan_a0())
CODES = signals.to_codes(signals.scale_to_peak(MIXTURE, -12), 16)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pair.toml").write_text('rule = "modified"\nchannels = 2\n')
    soundfile.write("x.wav", CODES.astype(np.int16), 8000)
    np.save("x.npy", CODES)


def separate(line):
    return CliRunner().invoke(command, ["pair.toml", *line.split()], catch_exceptions=False)


def modelled(codes, *, floating=False):
    return fxbss.Model(fxbss.Design.load("pair.toml"), floating=floating).process(codes)


def test_the_output_is_the_models_in_any_format_and_block_size(monkeypatch):
    monkeypatch.setattr("fxbss.cli.separate._BLOCK_WORK", 4 * 700)
    figures = json.loads(separate("x.wav -o y.wav --json").stdout)
    assert (figures["samples"], figures["rate_hz"], figures["model"]) == (3000, 8000, "fixed")
    assert figures["saturations"]["output"] == 0
    fractions = soundfile.read("y.wav")[0]
    np.testing.assert_array_equal(fractions * 2 ** (figures["output_bits"] - 1), modelled(CODES))
    assert "3000 samples of 2 channels" in separate("x.npy -o y.npy").stdout
    np.testing.assert_array_equal(np.load("y.npy"), modelled(CODES))


def test_the_float_model():
    separate("x.npy -o y.npy --float")
    np.testing.assert_array_equal(np.load("y.npy"), modelled(CODES, floating=True))


def test_passes_keep_learning_and_the_last_is_written():
    separate("x.npy -o y.npy --passes 3 --save-weights w.npy")
    np.testing.assert_array_equal(np.load("y.npy"), modelled(np.tile(CODES, (3, 1)))[-3000:])
    assert Path("w.npy").stat().st_size > 0


def test_clipping_is_counted_and_warned_of():
    assert "Warning" not in separate("x.npy -o y.npy").stderr
    Path("pair.toml").write_text(
        'rule = "modified"\nchannels = 2\ninitial_weights = [[3, 3], [0, 3]]'
    )
    np.save("x.npy", 3 * CODES)
    result = separate("x.npy -o y.npy --json")
    clipped = np.isin(np.load("y.npy"), [-32768, 32767]).sum()
    assert json.loads(result.stdout)["saturations"]["output"] == clipped > 0
    assert f"Warning: {clipped} output values clipped" in result.stderr


def test_a_float_model_that_diverges_writes_nothing():
    Path("pair.toml").write_text('rule = "nga"\nchannels = 2\nconditioning = false\nstep = 0.5')
    np.save("x.npy", 3 * CODES)
    before = set(Path().iterdir())
    with pytest.raises(DivergenceError, match="lower the step"):
        separate("x.npy -o y.npy --float --save-weights w.json")
    assert set(Path().iterdir()) == before


def test_notes_go_to_standard_error():
    result = separate("x.npy -o y.csv --full-scale 16384 --json")
    assert "Note: full scale is ±16384" in result.stderr
    assert json.loads(result.stdout)["full_scales"] == [16384, 16384]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x.wav -o x.wav", "is an input"),
        ("x.npy -o y.npy --save-weights x.npy", "is an input"),
        ("x.npy -o y.npy --save-weights y.npy", "cannot both be"),
        ("x.npy -o y.wav --save-weights w.npy", "give --rate"),
        ("x.npy x.wav -o y.npy", "4 channels but the design has 2"),
    ],
)
def test_a_refusal_changes_no_file(line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=cause):
        separate(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
