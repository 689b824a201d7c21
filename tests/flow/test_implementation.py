import pytest

from fxbss.constraints.devices import Resources
from fxbss.errors import InputError, ToolError
from fxbss.flow.implementation import implement
from fxbss.flow.resources import UNTIMED_DSP_NOTE
from fxbss.support import tools

MULTIPLIER = """
module top(input clk, input signed [7:0] a, b, output reg signed [15:0] p);
  reg signed [7:0] x, y;
  always @(posedge clk) begin x <= a; y <= b; p <= x * y; end
endmodule
"""
COUNTING_MULTIPLIER = """
module top(input clk, input [7:0] a, output [15:0] p);
  reg [7:0] count;
  always @(posedge clk) count <= count + 1;
  assign p = count * a;
endmodule
"""
# Far more port bits than any iCE40 package has pins.
WIDE_DELAY = """
module top(input clk, input [149:0] a, output reg [149:0] c);
  reg [149:0] b;
  always @(posedge clk) begin b <= a; c <= b; end
endmodule
"""
RAM_OF_128_KBIT = """
module top(input clk, write, input [12:0] address, input [15:0] d, output reg [15:0] q);
  reg [15:0] words [0:8191];
  always @(posedge clk) if (write) words[address] <= d; else q <= words[address];
endmodule
"""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FXBSS_CACHE", str(tmp_path))


def test_ecp5_reports_the_median_seed_and_its_path():
    result = implement(MULTIPLIER, "top", "ecp5-25k")
    assert (result.fits, result.resources.dsps, result.resources.flip_flops) == (True, 1, 32)
    assert len(result.seed_fmax_hz) == 3
    assert result.fmax_hz == sorted(result.seed_fmax_hz)[1]
    assert 120e6 < result.fmax_hz < 180e6
    period_ns = sum(step.delay_ns for step in result.critical_path)
    assert period_ns == pytest.approx(1e9 / result.fmax_hz, rel=0.01)


def test_wide_ports_cost_no_ice40_cells_and_lose_none():
    result = implement(WIDE_DELAY, "top", "up5k", seeds=1)
    assert result.fits
    assert (result.resources.flip_flops, result.resources.luts) == (300, 0)
    assert 300 <= result.resources.logic_cells <= 302  # nextpnr may add drivers for 0 and 1
    assert result.fmax_hz > 50e6
    assert result.notes == ()


def test_an_ice40_dsp_comes_with_its_caveat():
    result = implement(COUNTING_MULTIPLIER, "top", "up5k", seeds=1)
    assert (result.resources.dsps, result.notes) == (1, (UNTIMED_DSP_NOTE,))


@pytest.mark.parametrize(
    ("device", "dsp_blocks"),
    [
        ("ecp5-25k", False),
        ("up5k", False),
        ("hx1k", True),
        pytest.param("xc7", False, marks=pytest.mark.full),
    ],
)
def test_multipliers_fall_back_to_logic(device, dsp_blocks):
    result = implement(MULTIPLIER, "top", device, dsp_blocks=dsp_blocks, counts_only=True)
    assert result.resources.dsps == 0
    assert result.resources.luts > 50
    assert result.fmax_hz is None


def test_xilinx_is_only_counted():
    result = implement(MULTIPLIER, "top", "xc7")
    assert result.resources == Resources(luts=0, flip_flops=0, dsps=1, block_rams=0)
    assert (result.fits, result.fmax_hz) == (None, None)


def test_a_design_too_large_says_what_is_short():
    result = implement(RAM_OF_128_KBIT, "top", "hx1k")
    assert (result.fits, result.fmax_hz) == (False, None)
    assert result.notes == ("Block RAMs: 32 needed, but ice40-hx1k has 16.",)


def test_results_are_kept_until_the_verilog_changes(monkeypatch):
    first = implement(WIDE_DELAY, "top", "hx1k", seeds=1)

    def refuse(*arguments, **options):
        raise ToolError("ran again")

    monkeypatch.setattr(tools, "run_each", refuse)
    assert implement(WIDE_DELAY, "top", "hx1k", seeds=1) == first
    with pytest.raises(ToolError, match="ran again"):
        implement(WIDE_DELAY.replace("149", "148"), "top", "hx1k", seeds=1)


def test_a_failed_run_is_explained_and_not_kept(tmp_path):
    with pytest.raises(ToolError, match="syntax error"):
        implement("module top(; endmodule", "top", "hx1k")
    assert list((tmp_path / "synthesis").iterdir()) == []


@pytest.mark.parametrize(
    ("top", "device", "seeds", "message"),
    [
        ("top; stat", "hx1k", 1, "not a Verilog module name"),
        ("top", "hx2k", 1, "unknown device 'hx2k'; choose from ecp5-12k"),
        ("top", "hx1k", 0, "at least 1"),
    ],
)
def test_bad_arguments_are_refused(top, device, seeds, message):
    with pytest.raises(InputError, match=message):
        implement(MULTIPLIER, top, device, seeds=seeds)
