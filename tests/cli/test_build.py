import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from fxbss.cli.build import command
from fxbss.errors import FxbssError

ROOM = "channels = 2\ntaps = 512\nclock_hz = 24_000_000\nsample_rate_hz = 16_000"


def build(keys, board, folder):
    design = folder / "room.toml"
    design.write_text(f'rule = "modified"\n{keys}\n')
    arguments = [str(design), "--board", board, "-o", str(folder / "out"), "--json"]
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.full
@pytest.mark.parametrize(
    ("board", "preamble", "pins", "microphone_pin"),
    [
        ("icebreaker", "7eaa997e", "room.pcf", "set_io mic_sd_0__io 47"),
        ("ulx3s", "ffffbdb3", "room.lpf", '"mic_sd_0__io" SITE "A9"'),
    ],
)
def test_512_taps_build_and_meet_timing(board, preamble, pins, microphone_pin, tmp_path):
    status, figures = build(ROOM, board, tmp_path)
    assert (status, figures["fits"], figures["meets_clock"]) == (0, True, True)
    assert figures["sample_rate_hz"] == pytest.approx(16_000, rel=0.005)
    assert bytes.fromhex(preamble) in Path(figures["bitstream"]).read_bytes()[:200]
    assert microphone_pin in (tmp_path / "out" / pins).read_text()
    # nextpnr works out the clock from the PLL's settings, independently of our arithmetic.
    derived = re.findall(r"PASS at ([\d.]+) MHz", (tmp_path / "out/room.log").read_text())
    assert float(derived[-1]) * 1e6 == pytest.approx(figures["clock_hz"], rel=0.002)


@pytest.mark.full
def test_a_design_that_does_not_fit_writes_nothing(tmp_path):
    status, figures = build("channels = 2\ntaps = 8", "icebreaker", tmp_path)
    assert (status, figures["fits"], figures["bitstream"]) == (1, False, None)
    assert any(note.startswith("DSP blocks:") for note in figures["notes"])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("keys", "board", "message"),
    [
        ("channels = 3", "ulx3s", "two microphones, not 3"),
        ("channels = 2", "arty", "unknown board 'arty'; choose from icebreaker, ulx3s-12f"),
    ],
)
def test_what_cannot_be_built_is_refused(keys, board, message, tmp_path):
    with pytest.raises(FxbssError, match=message):
        build(keys, board, tmp_path)
    assert not (tmp_path / "out").exists()
