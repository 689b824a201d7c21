import json

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from fxbss.cli.reproduce import command
from fxbss.errors import InputError
from fxbss.golden import signals

VOICES = signals.speech_like(16_000, 2, rate_hz=8000) / 20
PLOTS = ["park-figure-1.png", "park-figure-2.png", "yuan-figure-2.png", "yuan-figure-3.png"]


@pytest.fixture(autouse=True)
def speakers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", VOICES[:, 0], 8000)
    soundfile.write("b $x_{.wav", VOICES[:12_000, 1], 8000)


def reproduce(*arguments):
    return CliRunner().invoke(command, ["-o", "out", *arguments], catch_exceptions=False)


def test_a_quick_run_of_everything(tmp_path):
    result = reproduce("--quick", "--jobs", "1", "--json", "--speech", "a.wav", "b $x_{.wav")
    figures = json.loads(result.stdout)
    assert "series" not in result.stdout
    assert all((tmp_path / "out" / name).read_bytes().startswith(b"\x89PNG") for name in PLOTS)
    assert "DSP and LUT counts are absent" in (tmp_path / "out/results.md").read_text("utf-8")
    stored = json.loads((tmp_path / "out/results.json").read_text())
    assert len(stored["park_figure_1"]["series"]) == figures["park_figure_1"]["matrices"]

    def by_run(figure, key, **wanted):
        runs = (run for run in figures[figure]["runs"] if wanted.items() <= run.items())
        return {(run["rule"], run["arithmetic"]): run[key] for run in runs}

    shares = by_run("park_figure_1", "separated_share")
    assert shares["nga", "fixed"] >= shares["modified", "fixed"] > shares["ordinary", "float"]
    assert figures["park_figure_2"]["seconds"] == 1.5
    assert by_run("park_figure_2", "reduction_db", system="19")["modified", "fixed"] > 6
    for figure in ("yuan_figure_2", "yuan_figure_3"):
        for setting in ("product", "shift"):
            samples = by_run(figure, "samples_to_converge", setting=setting)
            for rule, _ in samples:
                assert samples[rule, "fixed"] == pytest.approx(samples[rule, "float"], rel=0.1)


@pytest.mark.parametrize(
    ("sound", "cause"),
    [
        (None, "not a sound file"),
        (VOICES, "has 2 channels"),
        (VOICES[:100, 1], "shorter than a second"),
        (np.zeros(9000), "silent"),
        (np.r_[np.inf, VOICES[:, 1]], "not numbers"),
        (-VOICES[:, 0], "two different speakers"),
    ],
)
def test_unusable_speech_is_refused_before_any_work(tmp_path, sound, cause):
    if sound is None:
        (tmp_path / "c.wav").write_text("words")
    else:
        soundfile.write("c.wav", sound, 8000, subtype="FLOAT")
    with pytest.raises(InputError, match=cause):
        reproduce("--speech", "a.wav", "c.wav")
    assert not (tmp_path / "out").exists()
