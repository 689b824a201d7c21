import json

import pytest
from click.testing import CliRunner

from fxbss.cli.synth import command

BARE = 'rule = "modified"\nchannels = 2\nconditioning = false\n'


@pytest.fixture
def synth(tmp_path, monkeypatch):
    monkeypatch.setenv("FXBSS_CACHE", str(tmp_path / "cache"))

    def run(keys, *options):
        (tmp_path / "bare.toml").write_text(BARE + keys)
        arguments = [str(tmp_path / "bare.toml"), *options]
        return CliRunner().invoke(command, arguments, catch_exceptions=False)

    return run


def test_counts_come_without_place_and_route(synth):
    result = synth("", "--device", "ecp5-25k", "--counts-only", "--json")
    figures = json.loads(result.stdout)
    assert result.exit_code == 0
    assert (figures["dsps"], figures["fits"], figures["fmax_hz"]) == (4, True, None)
    assert "DSP blocks   4 of 28" in synth("", "--device", "ecp5-25k", "--counts-only").stdout


@pytest.mark.full
def test_a_missed_clock_fails_the_check(synth):
    keys = "clock_hz = 400_000_000\nsample_rate_hz = 400_000_000"
    result = synth(keys, "--seeds", "1", "--json")
    figures = json.loads(result.stdout)
    assert (result.exit_code, figures["fits"], figures["meets_clock"]) == (1, True, False)
    assert figures["samples_per_second"] == figures["fmax_hz"]
    text = synth(keys, "--seeds", "1", "--critical-path").stdout
    assert "400 MHz, NOT MET" in text
    assert "clk-to-q" in text


@pytest.mark.full
def test_a_core_too_large_fails_the_check(synth):
    result = synth("", "--device", "hx1k")
    assert result.exit_code == 1
    assert "but ice40-hx1k has 1,280" in result.stdout
