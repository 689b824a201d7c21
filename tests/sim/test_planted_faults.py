"""Each engine must notice each kind of fault. One build holds them all, chosen by `variant`."""

from dataclasses import replace
from functools import cache

import pytest

from fxbss import Design
from fxbss.sim import stimuli
from fxbss.sim.comparison import compare
from fxbss.sim.cosim import verify
from fxbss.sim.engines import ENGINES
from fxbss.sim.subject import Subject

DESIGN = Design(
    name="victim",
    rule="modified",
    channels=2,
    conditioning=False,
    input_bits=8,
    step=2**-6,
    update_delay=3,
    bits={"output": 12},
    control=True,
)
ALL_ENGINES = ["icarus", "compiled", pytest.param("verilator", marks=pytest.mark.full)]

# The port that is spoilt, what it becomes, and how the first mismatch must begin.
FAULTS = {
    "one bit": ("m_axis_tdata", "good ^ (beats == 40) << 16", "output"),
    "sign extension": ("m_axis_tdata", "good & 32'hffff0fff", "output"),
    "tlast": ("m_axis_tlast", "good ^ (beats == 9)", "tlast"),
    "unsteady data": ("m_axis_tdata", "good ^ !m_axis_tready", "m_axis_tdata or"),
    "valid withdrawn": (
        "m_axis_tvalid",
        "good && !(stalled && !m_axis_tready)",
        "m_axis_tvalid fell",
    ),
    "valid waits for ready": ("m_axis_tvalid", "good && m_axis_tready", "the core hung"),
    "valid from nowhere": ("m_axis_tvalid", "good || beats == 1", "an output was offered"),
    "input lost": ("s_axis_tvalid", "good && beats != 1", "the core hung"),
    "second reset ignored": (
        "aresetn",
        "good || has_run",
        "m_axis_tvalid was high|an output|output",
    ),
    "register": ("s_axil_rdata", "good ^ 32'h80000000", "register"),
    "partial write taken": ("s_axil_wstrb", "4'hf", "response to a write"),
    "unanswered write": ("s_axil_bvalid", "1'b0", "the core hung"),
    "unknown": ("m_axis_tdata", "beats == 40 ? {16'bx, good[15:0]} : good", "output"),
}


@cache
def sabotaged():
    """The emitted core, inside a module that passes each port through or spoils it."""
    subject = Subject.emitted(DESIGN)
    lines = []
    for name, direction, width in subject.ports:
        good, bad = (name, f"inner_{name}") if direction == "input" else (f"inner_{name}", name)
        choices = [
            f"variant == {number} ? ({value.replace('good', good)}) : "
            for number, (port, value, _) in enumerate(FAULTS.values(), 1)
            if port == name
        ]
        lines += [
            f"wire [{width - 1}:0] inner_{name};",
            f"assign {bad} = {''.join(choices)}{good};",
        ]
    ports = (*subject.ports, ("variant", "input", 32))
    wrapper = f"""
        module victim ({", ".join(f"{way} [{bits - 1}:0] {name}" for name, way, bits in ports)});
        reg [31:0] beats = 0;
        reg stalled = 0, has_run = 0;
        always @(posedge aclk) begin
            beats <= aresetn ? beats + (m_axis_tvalid && m_axis_tready) : 0;
            stalled <= m_axis_tvalid && !m_axis_tready;
            has_run <= has_run || aresetn;
        end
        {" ".join(lines)}
        inner inner ({", ".join(f".{name}(inner_{name})" for name, _, _ in subject.ports)});
        endmodule
    """
    inner = subject.verilog.replace("module victim", "module inner")
    return replace(subject, verilog=inner + wrapper, ports=ports, probes=())


def comparison(engine, fault):
    subject = sabotaged()
    variant = 0 if fault is None else list(FAULTS).index(fault) + 1
    script = replace(stimuli.standard(subject, 900, seed=1), variant=variant)
    return compare(subject, script, ENGINES[engine].run(subject, script))


@pytest.mark.parametrize("engine", ALL_ENGINES)
def test_the_core_passes_with_no_fault_chosen(engine):
    result = comparison(engine, None)
    assert (result.mismatches, result.first) == (0, [])
    assert result.samples >= 900
    assert result.accesses > 100


def engine_and_fault(engine, fault):
    is_quick = engine == "compiled" or (engine == "icarus" and fault in ("one bit", "input lost"))
    return pytest.param(engine, fault, marks=[] if is_quick else [pytest.mark.full])


@pytest.mark.parametrize(
    ("engine", "fault"),
    [engine_and_fault(e, fault) for e in ENGINES for fault in FAULTS if fault != "unknown"],
)
def test_a_fault_at_a_port_is_caught(engine, fault):
    first = comparison(engine, fault).first[0]
    assert first.what.startswith(tuple(FAULTS[fault][2].split("|")))
    if fault == "one bit":
        assert (first.sample, first.channel, first.core ^ first.model) == (40, 1, 1)


def test_an_unknown_output_is_a_mismatch():
    first = comparison("icarus", "unknown").first[0]
    assert (first.sample, first.channel, first.core) == (40, 1, "X")


@pytest.mark.parametrize("engine", ALL_ENGINES)
def test_a_weight_one_bit_off_is_caught_and_recorded(engine, tmp_path):
    design = DESIGN.replace(control=False)
    least = 2.0 ** -design.spec.formats["accumulator"].fraction_bits
    other = Subject.emitted(design.replace(initial_weights=[[1.0, 0.0], [least, 1.0]]))
    waveform = tmp_path / "a folder" / "waves.vcd"
    report = verify(replace(other, design=design), ENGINES[engine], samples=40, waveform=waveform)
    first = report.first[0]
    assert (first.what, first.sample, first.channel) == ("weight from input 0, tap 0", 0, 1)
    assert (first.model, first.core) == (0, 1)
    header, _, changes = waveform.read_text().partition("$enddefinitions")
    assert other.probes[2].signal in header
    assert changes.count("\n#") > other.latency_cycles


@pytest.mark.parametrize("declared", ["latency_cycles", "cycles_per_sample"])
def test_a_wrong_declaration_is_caught(declared):
    subject = sabotaged()
    script = stimuli.standard(subject, 100, seed=0)
    trace = ENGINES["compiled"].run(subject, script)
    true = getattr(subject, declared)
    first = compare(replace(subject, **{declared: true + 1}), script, trace).first[0]
    assert (first.what, first.model, first.core) == (declared, true + 1, true)
