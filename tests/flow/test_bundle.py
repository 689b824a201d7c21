"""The bundle's files, each in the tool that it is for."""

import re
from functools import cache
from pathlib import Path

import pytest

from fxbss.flow.bundle import make_bundle
from fxbss.flow.bundle_names import vhdl_name
from fxbss.spec import registers
from fxbss.spec.design import Design
from fxbss.support import tools

DESIGNS = {
    "mics": {},
    "_on": {"conditioning": False, "channels": 3, "input_bits": 12, "clock_hz": 33_333_333.0},
    "tones": {"rule": "vs-s-nga", "input_bits": 24},
    "room": {"taps": 8, "cycles_per_sample": 200, "control": True},
    "steered": {"control": True},
}
CONTROL_PAGE = Path(__file__).parents[2] / "docs/control.md"


@cache
def bundle_of(name):
    design = Design(**{"name": name, "rule": "modified", "channels": 2} | DESIGNS[name])
    return make_bundle(design, samples=200)


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name):
        for file, text in bundle_of(name).files.items():
            Path(file).write_text(text)

    return write


def run(tool, *arguments, check=True):
    return tools.run(tool, arguments, cwd=Path(), check=check, time_limit=120)


def plant(fault):
    """Put the core of `mics` behind a wrapper, in which `fault` replaces one plain connection."""
    ports = bundle_of("mics").figures["ports"]
    outputs = {port["name"]: port["bits"] for port in ports if port["direction"] == "output"}
    drivers = {name: f"real_{name}" for name in outputs} | fault
    lines = [
        f"module mics({', '.join(port['name'] for port in ports)});",
        *(f"{port['direction']} [{port['bits'] - 1}:0] {port['name']};" for port in ports),
        *(f"wire [{bits - 1}:0] real_{name};" for name, bits in outputs.items()),
        "integer taken = 0;",
        "always @(posedge aclk) if (real_m_axis_tvalid && m_axis_tready) taken <= taken + 1;",
        *(f"assign {name} = {drivers[name]};" for name in outputs),
        "sound core(",
        ", ".join(f".{p['name']}({'real_' * (p['name'] in outputs)}{p['name']})" for p in ports),
        "); endmodule",
    ]
    sound = re.sub(r"module mics\b", "module sound", Path("mics.v").read_text())
    Path("mics.v").write_text(sound + "\n".join(lines))


@pytest.mark.parametrize("standard", ["-g2005", "-g2012"])
@pytest.mark.parametrize("name", DESIGNS)
def test_make_test_passes(name, standard, unpack):
    unpack(name)
    assert "PASS: 200 samples" in run("make", "test", f"IVERILOG_FLAGS={standard}").output
    run("make", "clean")
    assert {path.name for path in Path().iterdir()} == set(bundle_of(name).files)


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ({}, "PASS"),
        ({"m_axis_tdata": "real_m_axis_tdata ^ (taken == 199) << 16"}, "sample 199, channel 1"),
        ({"m_axis_tdata": "'bx"}, "sample 0, channel 0"),
        ({"m_axis_tdata": "m_axis_tready ? real_m_axis_tdata : 0"}, "FAIL: sample 1"),
        ({"m_axis_tlast": "0"}, "sample 6: tlast"),
        ({"m_axis_tvalid": "real_m_axis_tvalid && taken < 199"}, "timed out"),
        ({"m_axis_tvalid": "real_m_axis_tvalid && m_axis_tready"}, "timed out"),
        ({"m_axis_tvalid": "real_m_axis_tvalid || taken == 200"}, "more outputs"),
        ({"s_axis_tready": "1"}, "FAIL"),
        ({"s_axis_tready": "1'bz"}, "unknown"),
    ],
)
def test_a_wrong_core_fails(fault, verdict, unpack):
    unpack("mics")
    plant(fault)
    result = run("make", "--silent", "test", check=False)
    assert verdict in result.output
    assert (result.status != 0, "PASS" not in result.output) == (bool(fault), bool(fault))


def test_a_core_that_ends_the_simulation_fails(unpack):
    unpack("mics")
    run("make", "test")
    core = Path("mics.v").read_text()
    Path("mics.v").write_text(core.replace("endmodule", "initial #100 $finish; endmodule"))
    result = run("make", "--silent", "test", check=False)
    assert result.status != 0
    assert "without a verdict" in result.output


DAMAGE = {
    "missing": None,
    "empty": lambda text: "",
    "truncated": lambda text: text[: len(text) // 2],
    "last-digit-lost": lambda text: text[:-2],
    "one-code-off": lambda text: re.sub(r"-?\d+", lambda n: str(int(n[0]) ^ 1), text, count=1),
    "unknown": lambda text: re.sub(r"-?\d+", "x", text, count=1),
    "longer": lambda text: text + "0 0\n",
}


@pytest.mark.parametrize(
    ("file", "damage"),
    [(file, damage) for file in ("mics_input.txt", "mics_expected.txt") for damage in DAMAGE]
    + [(file, damage) for file in ("mics.v", "mics_tb.v") for damage in list(DAMAGE)[:3]]
    + [("mics.resolved.toml", "missing")],
)
def test_a_damaged_file_fails(file, damage, unpack):
    unpack("mics")
    if change := DAMAGE[damage]:
        Path(file).write_text(change(Path(file).read_text()))
    else:
        Path(file).unlink()
    result = run("make", "--silent", "test", check=False)
    assert result.status != 0
    assert "PASS" not in result.output
    assert "FAIL" in result.output or not file.endswith(".txt")


def test_fusesoc_runs_the_testbench_and_reports_its_failure(unpack, tmp_path, monkeypatch):
    for folder in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"XDG_{folder}_HOME", str(tmp_path / folder))
    unpack("_on")
    arguments = ["--cores-root", ".", "run", "--clean", "--target", "sim", "fxbss:cores:_on"]
    assert "PASS: 200 samples" in run("fusesoc", *arguments).output
    Path("_on_expected.txt").write_text("")
    assert run("fusesoc", *arguments, check=False).status != 0


def test_two_cores_share_a_design_through_their_templates(unpack):
    for name in ("mics", "steered"):
        unpack(name)
        Path(f"{name}_user.v").write_text(
            f'`default_nettype none\nmodule {name}_user;\n`include "{name}.veo"\nendmodule\n'
        )
    Path("top.v").write_text("module top; mics_user a(); steered_user b(); endmodule")
    sources = ["mics.v", "steered.v", "mics_user.v", "steered_user.v", "top.v"]
    assert run("iverilog", "-g2005", "-s", "top", *sources).output == ""
    assert not re.search(r"\(\* *top\b", Path("mics.v").read_text())


@pytest.mark.parametrize("name", ["Process", "a__b", "a_", "_a", "_", "aclk", "std_logic"])
def test_vhdl_gets_a_name_that_it_accepts(name):
    mended = vhdl_name(name, ["aclk"])
    assert mended != name
    assert re.fullmatch(r"fxbss(_[a-z0-9]+)+", mended)


def test_the_vhdl_component_is_a_module_with_the_same_ports(unpack):
    assert "component mics is" in bundle_of("mics").files["mics.vho"]
    assert "mics_wrapper.v" not in bundle_of("mics").files
    unpack("_on")
    template = Path("_on.vho").read_text()
    component = re.search(r"^component (\w+) is", template, re.MULTILINE)[1]
    declared = re.findall(r"(\w+) +: (in|out) +std_logic(?:_vector\((\d+))?", template)
    assert [
        {"name": port, "direction": f"{way}put", "bits": int(top or 0) + 1}
        for port, way, top in declared
    ] == bundle_of("_on").figures["ports"]
    Path("_on_tb.v").write_text(Path("_on_tb.v").read_text().replace(" _on ", f" {component} "))
    assert run("make", "test", check=False).status != 0
    assert "PASS: 200" in run("make", "test", "IVERILOG_FLAGS=-g2005 _on_wrapper.v").output


def test_the_c_header_compiles_and_holds_the_register_map(unpack):
    unpack("steered")
    wanted = {"HASH_VALUE": int(bundle_of("steered").figures["design_hash"], 16)}
    for register in registers.REGISTERS:
        wanted[f"{register.name}_OFFSET"] = register.address
        for field in register.fields:
            wanted[f"{register.name}_{field.name}_MASK"] = field.mask
            wanted[f"{register.name}_{field.name}_SHIFT"] = field.shift
    example = re.search(r"```c\n(.*?)```", CONTROL_PAGE.read_text(), re.DOTALL)[1]
    Path("driver.c").write_text(
        example.replace("mics", "steered").replace("MICS", "STEERED")
        + "".join(
            f'_Static_assert(STEERED_{name.upper()} == {value}u, "");\n'
            for name, value in wanted.items()
        )
    )
    options = ["-x", "c", "-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-c"]
    run(tools.CPP_COMPILER, *options, "driver.c")
    assert "mics.h" not in bundle_of("mics").files


def test_the_constraints_hold_the_clock_or_a_marked_placeholder():
    given, unset = bundle_of("_on").files, bundle_of("mics").files
    assert 'FREQUENCY PORT "aclk" 33.333333 MHz;' in given["_on.lpf"]
    for end in ("xdc", "sdc"):
        assert "create_clock -name aclk -period 30.000 [get_ports aclk]\n" in given[f"_on.{end}"]
        assert "placeholder" not in given[f"_on.{end}"]
        assert "placeholder" in unset[f"mics.{end}"]


@pytest.mark.full
@pytest.mark.parametrize("name", DESIGNS)
def test_verilator_accepts_the_core(name, unpack):
    unpack(name)
    assert "%Warning" not in run("verilator", "--lint-only", f"{name}.v").output
