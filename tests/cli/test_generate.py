import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from fxbss.cli.generate import command
from fxbss.errors import FxbssError
from fxbss.flow import bundle_vectors
from fxbss.golden.model import Model
from fxbss.spec.design import Design
from fxbss.support import tools

DESIGN = 'rule = "modified"\nchannels = 2\nconditioning = false\n'
CODES = np.random.default_rng(3).integers(-9000, 9000, (300, 2))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(bundle_vectors, "BUILT_IN_SAMPLES", 128)
    monkeypatch.setattr(bundle_vectors, "RECORDED_SAMPLES", 200)
    Path("mics.toml").write_text(DESIGN)
    np.save("x.npy", CODES)


def generate(line):
    return CliRunner().invoke(command, line.split(), catch_exceptions=False)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


def test_the_figures_are_printed_and_stored_and_no_file_holds_a_path(tmp_path):
    printed = json.loads(generate(f"{tmp_path}/mics.toml {tmp_path}/x.npy -o out --json").stdout)
    stored = json.loads(Path("out/mics.json").read_text())
    assert stored.items() <= printed.items()
    assert set(stored["files"]) == set(contents("out"))
    spec = Design.load("mics.toml").spec
    wanted = {"module": "mics", "channels": 2, "input_bits": 16, "cycles_per_sample": 1}
    wanted |= {"output_bits": spec.output_bits, "update_delay": spec.update_delay}
    assert wanted.items() <= stored.items()
    assert stored["latency_cycles"] > 0
    for text in contents("out").values():
        for path in (str(tmp_path), str(Path(__file__).parents[2]), "site-packages", "x.npy"):
            assert path.encode() not in text


def test_the_vectors_are_the_recordings_and_a_cut_is_reported():
    assert "first 200 of the recording's 300" in generate("mics.toml x.npy -o out").stderr
    np.testing.assert_array_equal(np.loadtxt("out/mics_input.txt"), CODES[:200])
    expected = Model(Design.load("mics.toml"), instrumented=True).process(CODES[:200])
    np.testing.assert_array_equal(np.loadtxt("out/mics_expected.txt"), expected)
    assert "earlier vectors came from a recording" in generate("mics.toml -o out").stderr


def test_vectors_that_teach_nothing_are_reported():
    assert "no weight moves" in generate("mics.toml x.npy --samples 1 -o out").stderr


@pytest.mark.parametrize("source", ["", "--samples 50", "x.npy", "x.npy --samples 1000"])
def test_the_data_sheets_command_gives_the_same_bytes(source, monkeypatch):
    Path("w.json").write_text('{"format_version": 1, "weights": [[1, 0.1], [-0.3, 1]]}')
    Path("mics.toml").write_text(DESIGN + 'initial_weights = "w.json"\nclock_hz = 24e6')
    generate(f"mics.toml {source} -o out")
    Path("w.json").unlink()
    monkeypatch.chdir("out")
    first = contents(".")
    again = Path("mics_datasheet.md").read_text().split("fxbss generate")[-1].splitlines()[0]
    Path("mics.v").write_text("damaged")
    generate(again)
    assert contents(".") == first


def test_the_users_design_survives_in_the_same_folder():
    generate("mics.toml -o .")
    assert Path("mics.toml").read_text() == DESIGN
    edited = Path("mics.resolved.toml").read_text().replace("input_bits = 16", "input_bits=15 # me")
    Path("mics.resolved.toml").write_text(edited)
    assert "kept as it is" in generate("mics.resolved.toml -o .").stderr
    assert Path("mics.resolved.toml").read_text() == edited
    assert json.loads(Path("mics.json").read_text())["input_bits"] == 15


def test_an_earlier_bundle_leaves_nothing_stale_and_another_core_stays():
    Path("other.toml").write_text(DESIGN)
    Path("mics.toml").write_text(DESIGN + "control = true")
    generate("mics.toml -o out")
    generate("other.toml -o out")
    Path("out/notes.txt").write_text("mine")
    before = contents("out")
    Path("mics.toml").write_text(DESIGN)
    assert "also holds the bundle of other" in generate("mics.toml -o out").stderr
    assert set(before) - set(contents("out")) == {"mics.h"}
    assert tools.run("make", ["test"], cwd=Path("out")).output.count("PASS: 128 samples") == 2


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("Makefile", "all:", "", "Makefile is not part of an earlier bundle"),
        ("mics.json", '{"weights": []}', "", "mics.json is not part of an earlier bundle"),
        ("mics.toml", 'rule = "ordinary"\nchannels = 2', "", "no hardware"),
        ("mics.toml", 'rule = "nga"\nchannels = 2\ntaps = 4', "", "float-only"),
        ("mics.toml", DESIGN + 'name = "module"', "", "keyword"),
        ("mics.toml", DESIGN, "--samples 3000000", "at most 2097152 samples"),
        ("mics.toml", DESIGN, "--channels 0,1", "need an INPUT"),
    ],
)
def test_a_refusal_changes_no_file(name, text, options, cause):
    Path(name).write_text(text)
    before = contents(".")
    with pytest.raises(FxbssError, match=cause):
        generate(f"mics.toml {options} -o .")
    assert contents(".") == before
