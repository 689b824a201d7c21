import tempfile

import numpy as np
import pytest

from fxbss import Design
from fxbss.errors import InputError, ToolError
from fxbss.sim import stimuli
from fxbss.sim.cosim import cosimulate
from fxbss.sim.engines import find_engine
from fxbss.sim.subject import Subject
from fxbss.support import tools

SPEECH = Design(rule="modified", channels=2)
FOLDED = Design(rule="modified", channels=2, taps=6, cycles_per_sample=16, control=True)


def test_the_default_stimuli_reach_the_slow_corners():
    report = cosimulate(SPEECH, engine="compiled")
    assert report.passed, report.failure_lines()
    slow = ("gate rises", "gate falls", "gate at ceiling", "balance at top", "learning held")
    far = ("output saturates up", "output saturates down", "row restarts", "output tie")
    assert all(report.corners[corner] for corner in (*slow, *far)), report.corners
    assert report.notes == []


def test_a_folded_core_is_reset_in_every_phase():
    report = cosimulate(FOLDED, engine="compiled", samples=8000)
    assert report.passed, report.failure_lines()
    assert all(hit == every > 16 for hit, every in report.timing_corners.values())
    assert all(report.corners[f"{name} command"] for name in ("restart", "snapshot", "load"))
    assert report.probes > 0


def test_the_variable_step_is_compared():
    design = Design(rule="vs-nga", channels=2, conditioning=False)
    assert Subject.emitted(design).probes[-1].weight is None
    report = cosimulate(design, samples=400)
    assert report.passed, report.failure_lines()


def test_scripts_have_the_samples_asked_for():
    subject = Subject.emitted(FOLDED)
    for samples in (1, 2, 37, 300, 9001):
        phases = stimuli.standard(subject, samples, seed=3).phases
        assert sum(len(phase.codes) for phase in phases if phase.cut is None) == samples
        codes = np.arange(2 * samples, dtype=np.int32).reshape(-1, 2)
        phases = stimuli.recording(subject, codes, seed=3).phases
        assert np.array_equal(np.concatenate([phase.codes for phase in phases]), codes)
        assert not any(phase.reset_cycles or phase.accesses for phase in phases[1:])


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        (np.zeros((0, 2), int), "no samples"),
        (np.zeros((5, 3), int), "shaped"),
        (np.zeros((5, 2)), "integer codes"),
        (np.full((5, 2), 2**32), "16 bits"),
    ],
)
def test_a_bad_recording_is_refused(codes, message):
    with pytest.raises(InputError, match=message):
        cosimulate(SPEECH, codes)


def test_the_compiled_engine_stands_in_only_when_none_is_named(monkeypatch):
    locate = tools.locate
    monkeypatch.setattr(tools, "locate", lambda tool: None if tool == "iverilog" else locate(tool))
    engine, (note,) = find_engine(None)
    assert engine.name == "compiled"
    assert "iverilog was not found" in note
    with pytest.raises(ToolError, match="iverilog was not found"):
        find_engine("icarus")


def test_an_old_verilator_is_named(tmp_path, monkeypatch):
    old = tmp_path / "verilator"
    old.write_text("#!/bin/sh\necho Verilator 5.006 2023-01-22\n")
    old.chmod(0o755)
    monkeypatch.setattr(tools, "search_path", lambda: str(tmp_path))
    with pytest.raises(ToolError, match=r"5\.036 or later, and this is Verilator 5\.006"):
        find_engine("verilator")


@pytest.mark.full
@pytest.mark.parametrize("engine", ["icarus", "verilator", "compiled"])
def test_paths_may_have_spaces(engine, tmp_path, monkeypatch):
    (folder := tmp_path / "my files").mkdir()
    monkeypatch.setenv("FXBSS_CACHE", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    report = cosimulate(FOLDED, engine=engine, samples=200)
    assert report.passed, report.failure_lines()
    assert report.probes > 0


@pytest.mark.full
@pytest.mark.parametrize("engine", ["icarus", "compiled"])
def test_the_ice40_netlist_equals_the_model(engine):
    design = Design(
        rule="modified",
        channels=2,
        taps=32,
        cycles_per_sample=70,
        conditioning=False,
        update_delay=1,
    )
    netlist = Subject.emitted(design).synthesised().verilog
    assert "SB_MAC16" in netlist
    assert "SB_RAM40_4K" in netlist
    report = cosimulate(design, engine=engine, netlist=True, samples=100)
    assert report.passed, report.failure_lines()
    assert (report.netlist, report.probes) == (True, 0)
