import pytest

from fxbss.errors import InputError
from fxbss.flow.synthesis import ice40_netlist
from fxbss.spec.design import Design
from fxbss.support import tools


@pytest.fixture
def design(tmp_path, monkeypatch):
    monkeypatch.setenv("FXBSS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "bare.toml").write_text('rule = "modified"\nchannels = 2\nconditioning = false')
    return Design.load(tmp_path / "bare.toml")


def test_the_ice40_netlist_keeps_its_buses_and_compiles(design, tmp_path):
    netlist = ice40_netlist(design)
    assert "input [31:0] s_axis_tdata;" in netlist.text
    assert "SB_MAC16" in netlist.text
    (tmp_path / "netlist.v").write_text(netlist.text)
    options = ["-g2012", "-s", "bare", *(f"-D{name}" for name in netlist.defines)]
    tools.run("iverilog", [*options, "netlist.v", netlist.cell_models], cwd=tmp_path)


def test_other_families_have_no_models_to_simulate(design):
    with pytest.raises(InputError, match="only iCE40"):
        ice40_netlist(design, "ecp5-25k")
