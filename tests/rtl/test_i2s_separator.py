"""The board's top level, as Verilog under Icarus, against the golden model."""

import io
from pathlib import Path

import numpy as np
import pytest
from amaranth.back import verilog

from fxbss.flow.board_design import for_board
from fxbss.golden.model import Model
from fxbss.spec.design import Design
from fxbss.support import tools

BENCH = Path(__file__).with_name("i2s_pins_bench.v")
FRAMES = 64
SETTLE_FRAMES = 2.6
# A twitch that is too short, then two presses that bounce as they close and open.
BUTTON = np.isin(np.arange(FRAMES), [10, 11, 18, 20, 21, 22, 23, 25, 38, 40, 41, 42, 43, 45])
BYPASSED_FRAMES = range(23, 43)


def words_at_the_dac(prepared, microphones, folder):
    """Rows of: clock cycle, bits in the word, WS, the word, the bypass LED."""
    top = prepared.top_level(settle_seconds=SETTLE_FRAMES / prepared.clocking.sample_rate_hz)
    (folder / "top.v").write_text(verilog.convert(top, emit_src=False))
    (folder / "core.v").write_text(prepared.core_verilog)
    (folder / "script.hex").write_text(
        "".join(
            f"{down:x}{left % 2**24:06x}{right % 2**24:06x}\n"
            for down, (left, right) in zip(BUTTON.tolist(), microphones.tolist(), strict=True)
        )
    )
    sources = [BENCH, "top.v", "core.v"]
    tools.run("iverilog", ["-g2005", f"-Pbench.FRAMES={FRAMES}", *sources], cwd=folder)
    output = tools.run("vvp", ["-n", "a.out"], cwd=folder).output
    rows = "\n".join(line for line in output.splitlines() if "$finish" not in line)
    return np.loadtxt(io.StringIO(rows), dtype=np.int64).T


@pytest.mark.parametrize(
    ("board", "keys"),
    [
        ("icebreaker", "input_bits = 12\nclock_hz = 12_000_000\nsample_rate_hz = 48_000"),
        ("ulx3s", "input_bits = 24\ncontrol = true"),
        ("icebreaker", "taps = 512\nclock_hz = 24_000_000\nsample_rate_hz = 16_000"),
    ],
    ids=["fastest-bit-clock", "whole-words", "512-taps"],
)
def test_the_dac_hears_the_model_or_the_microphones(board, keys, tmp_path):
    (tmp_path / "mics.toml").write_text(f'rule = "modified"\nchannels = 2\n{keys}\n')
    design = Design.load(tmp_path / "mics.toml")
    microphones = np.random.default_rng(7).integers(-(2**23), 2**23, (FRAMES, 2))
    microphones[5] = -(2**23), 2**23 - 1
    codes = microphones >> (24 - design.input_bits)
    separated = Model(design).process(codes).astype(np.int64) << (32 - design.spec.output_bits)
    unchanged = codes << (32 - design.input_bits)

    prepared = for_board(design, board)
    cycle, length, side, words, led = words_at_the_dac(prepared, microphones, tmp_path)

    assert set(length) == {32}
    assert list(side) == [0, 1] * FRAMES
    assert set(np.diff(cycle)) == {32 * prepared.clocking.cycles_per_bit}
    heard = words.reshape(FRAMES, 2)
    delay = np.flatnonzero(heard.any(axis=1))[0] - np.flatnonzero(separated.any(axis=1))[0]
    assert 1 <= delay <= 3
    expected = np.vstack([np.zeros((delay, 2), dtype=np.int64), separated[:-delay]])
    expected[BYPASSED_FRAMES] = unchanged[np.array(BYPASSED_FRAMES) - 1]
    np.testing.assert_array_equal(heard, expected)
    # The LED is read as each frame ends, when it shows what the next frame carries.
    assert list(np.flatnonzero(led[1::2]) + 1) == list(BYPASSED_FRAMES)
