import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from fxbss.cli.cosim import command
from fxbss.errors import InputError
from fxbss.sim.subject import Subject


@pytest.fixture
def cosim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bare.toml").write_text('rule = "modified"\nchannels = 2\nconditioning = false\n')
    np.save("in.npy", np.random.default_rng(0).integers(-9000, 9000, (700, 2)))
    return lambda *words: CliRunner().invoke(command, ["bare.toml", *words], catch_exceptions=False)


def test_a_whole_recording_is_checked_on_icarus(cosim):
    result = cosim("in.npy", "--json")
    figures = json.loads(result.stdout)
    assert (result.exit_code, figures["engine"]) == (0, "icarus")
    assert (figures["samples"], figures["mismatches"], figures["cycles_per_sample"]) == (700, 0, 1)
    assert figures["cycles_per_second"] > 0


def test_a_shortened_recording_is_said_to_be(cosim):
    result = cosim("in.npy", "--samples", "50")
    assert "only the first 50 of 700 samples" in result.stderr
    assert "50 samples" in result.stdout


def test_the_corners_are_listed(cosim):
    text = " ".join(cosim("--samples", "300").stdout.split())
    hit, _, missed = text.partition("Not hit:")
    assert "most negative input" in hit
    assert "weight at its limit" in missed


def test_a_mismatch_is_located_and_fails(cosim, monkeypatch):
    emitted = Subject.emitted

    def with_other_step(design):
        return replace(emitted(design.replace(step=2**-4)), design=design, probes=())

    monkeypatch.setattr(Subject, "emitted", with_other_step)
    result = cosim("in.npy", "--waveform", "wrong.vcd")
    assert result.exit_code == 1
    assert ", channel 0: output: expected " in result.stdout
    assert "Waveform: wrong.vcd" in result.stdout
    assert "m_axis_tdata" in Path("wrong.vcd").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--waveform", "in.npy"], r"\.vcd"),
        (["--channels", "0,1"], "need an INPUT"),
        (["--samples", "1000000000"], "1 to 10,000,000"),
    ],
)
def test_bad_options_are_refused(cosim, words, message):
    with pytest.raises(InputError, match=message):
        cosim(*words)
