import json
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from fxbss.cli.compare import command
from fxbss.errors import InputError
from fxbss.golden import signals

SOURCES = signals.scale_to_peak(signals.laplace(24_000, 2), -9)
DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pair.toml").write_text('rule = "modified"\nchannels = 2\n')
    soundfile.write("mix.wav", signals.mix(SOURCES, signals.yuan_a0()), 8000)
    for name, source in zip("ab", SOURCES.T, strict=True):
        soundfile.write(f"{name}.wav", source, 8000)


def compare(*arguments):
    line = ["pair.toml", *map(str, arguments), "-o", "out", "--json"]
    return json.loads(CliRunner().invoke(command, line, catch_exceptions=False).stdout)


def test_the_page_stands_alone_and_the_json_has_its_figures():
    name = "<img src=x onerror=alert(1)>.wav"
    Path("mix.wav").rename(name)
    figures = compare(name, "--reference", "a.wav", "b.wav")
    page = Path(figures.pop("report")).read_text(encoding="utf-8")
    assert figures == json.loads(Path("out/report.json").read_text())
    assert figures["verdict"]["separated"]
    assert f"{figures['fixed']['sir_db']:.1f}" in page
    assert "<img src=x" not in page
    assert set(re.findall(r'(?:src|href)="([^;"]*)', page)) == {"data:image/png", "data:audio/wav"}
    assert page.count("<audio") == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("mix.wav --scenario speech", "not both"),
        ("--scenario opera", "choose from"),
        ("--reference a.wav b.wav mix.wav", "need INPUT"),
        ("mix.wav --reference a.wav", "not 1"),
        ("mix.wav --reference a.wav short.wav", "one length"),
        ("mix.wav --reference a.wav fast.wav", "16000 Hz"),
        ("mix.wav --reference=a.wav nan.npy", "NaN"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(arguments, cause):
    soundfile.write("short.wav", SOURCES[:999, 1], 8000)
    soundfile.write("fast.wav", SOURCES[:, 1], 16000)
    np.save("nan.npy", np.r_[SOURCES[1:, 1], np.nan])
    with pytest.raises(InputError, match=cause):
        compare(*arguments.split())
    assert not Path("out").exists()


@pytest.mark.full
@pytest.mark.skipif(not DATA.is_dir(), reason="needs the folder of recordings")
@pytest.mark.parametrize(("taps", "outcome"), [(1, "not separated"), (100, "separated")])
def test_real_microphones_need_taps(taps, outcome):
    Path("pair.toml").write_text(f'rule = "modified"\nchannels = 2\ntaps = {taps}\n')
    figures = compare(DATA / "room_mix" / "anechoic_mix.wav")
    assert figures["verdict"]["outcome"] == outcome
    assert ("needs-taps" in [each["code"] for each in figures["diagnosis"]]) == (taps == 1)
