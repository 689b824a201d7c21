import json
import pickle
import tomllib

import numpy as np
import pytest
from pydantic import ValidationError

from fxbss import Design
from fxbss.errors import DesignError
from fxbss.spec.rules import RULES
from tests.golden.cases import odd_designs

PAIR = {"rule": "modified", "channels": 2}
TEXT = 'rule = "modified"\nchannels = 2\n'


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"chanels": 2}, "unknown key 'chanels'; did you mean 'channels'"),
        ({"weight_bits": 2}, "did you mean 'bits.weight'"),
        ({"bits": {"wieght": 12}}, "did you mean 'weight'"),
        ({"bits": {"taps": 12}}, r"taps: move it above the \[bits\] table"),
        ({"format_version": 2, "novelty": 1}, "reads version 1, not 2"),
        ({"rule": "fastica"}, "rule: should be 'modified'"),
        ({"channels": 1}, "channels: .* 2"),
        ({"channels": 33}, "channels: .* 32"),
        ({"channels": "2"}, "channels: should be a valid integer"),
        ({"taps": True}, "taps: should be a valid integer"),
        ({"taps": 4097}, "taps: .* 4096"),
        ({"input_bits": 25}, "input_bits: .* 24"),
        ({"step": 0}, "step: "),
        ({"step": float("nan")}, "step: "),
        ({"step": "small"}, "step: write a number"),
        ({"clock_hz": float("inf")}, "clock_hz: "),
        ({"name": "2mics"}, "not a Verilog identifier"),
        ({"name": "a;b"}, "not a Verilog identifier"),
        ({"name": "core\n"}, "not a Verilog identifier"),
        ({"name": "logic"}, "Verilog keyword"),
        ({"rule": "s-nga", "taps": 2}, "taps: s-nga separates instantaneous"),
        ({"rule": "s-nga", "sources": "super-gaussian"}, 'use rule = "modified"'),
        ({"rule": "s-nga", "score": "sign"}, "cannot separate anything"),
        ({"rule": "nga", "score": "linear"}, "cannot separate anything"),
        ({"score": "cubic", "sources": "super-gaussian"}, "use sign or tanh"),
        ({"rule": "ordinary", "conditioning": True}, "conditioning: "),
        ({"rule": "ordinary", "update_delay": 3}, "update_delay: "),
        ({"step_rate": 2.0**-20}, "step_rate: only vs-nga"),
        ({"rule": "vs-nga", "step": 0.01, "step_floor": 0.02}, "outside step_floor"),
        ({"bits": {"feedback": 12}}, "bits.feedback: this design has no such point"),
        ({"bits": {"weight": 4}, "integer_bits": {"weight": 4}}, "use at least 5"),
        ({"bits": {"weight": 20, "accumulator": 16}}, "shorter than bits.weight"),
        ({"bits": {"accumulator": 33}, "control": True}, "control bus carries at most 32"),
        ({"bits": {"sample": 40, "weight": 40}}, "the limit is 62"),
        ({"integer_bits": {"accumulator": 3}}, "follows from integer_bits.weight"),
        ({"rounding": {"output": "up"}}, "rounding.output: should be 'floor'"),
        ({"initial_weights": [[1, 0]]}, "2 rows of 2"),
        ({"initial_weights": [1, 0]}, "give a list of rows"),
        ({"initial_weights": [[1, 0], [0, 0]]}, "row of zeros"),
        ({"initial_weights": [[1, 0], [0, 1e300]]}, "raise integer_bits.weight"),
        ({"initial_weights": [[1, 0], [0, float("nan")]]}, "finite"),
        ({"initial_weights": [[1, [0, 0.5]], [0, 1]]}, "has 2 taps"),
        ({"clock_hz": 1e3, "sample_rate_hz": 2e3}, "at most one sample a clock"),
        ({"clock_hz": 1e6, "sample_rate_hz": 1e4, "cycles_per_sample": 101}, "leave only 100"),
    ],
    ids=str,
)
def test_a_refusal_names_the_key_and_the_reason(keys, cause):
    with pytest.raises(DesignError, match=cause):
        Design(**PAIR | keys)


def test_every_missing_key_is_named():
    with pytest.raises(DesignError, match="rule: this key is required\nchannels: "):
        Design()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("channels", [2, 5, 32])
def test_a_rule_and_a_channel_count_are_enough(rule, channels):
    for input_bits in (8, 16, 24):
        for taps in (1, 4096) if RULES[rule].takes_taps else (1,):
            spec = Design(rule=rule, channels=channels, input_bits=input_bits, taps=taps).spec
            assert spec.output_bits >= input_bits


def test_a_resolved_file_reads_back_as_the_same_core():
    given = [
        *(Design(rule=rule, channels=3) for rule in RULES),
        Design(**PAIR, taps=2, initial_weights=[[1, [0.1, -0.3]], [0.25, 1]], clock_hz=12e6),
    ]
    for design in [*given, *odd_designs(40, seed=1)]:
        for written in (design, design.resolved()):
            again = Design(**tomllib.loads(written.to_toml()))
            assert (again.spec, again.digest) == (design.spec, design.digest)


def test_designs_are_frozen_hashable_and_picklable():
    design = Design(**PAIR, bits={"weight": 12}, initial_weights=np.eye(2))
    copy = pickle.loads(pickle.dumps(design))
    assert (copy, copy.spec) == (design, design.spec)
    assert len({design, copy, design.replace(taps=2)}) == 2
    with pytest.raises(ValidationError, match="frozen"):
        design.taps = 2


def test_replacing_keys():
    design = Design(**PAIR, step="2^-3")
    assert design.replace(taps=2).spec.step == 0.125
    assert design.replace(step=None).spec == Design(**PAIR).spec
    with pytest.raises(DesignError, match="taps"):
        design.replace(taps=0)


def test_the_budget():
    assert Design(**PAIR, clock_hz=12e6).budget is None
    assert Design(**PAIR, clock_hz=12_000_000, sample_rate_hz=44_100).budget == 272
    assert Design(**PAIR, clock_hz=12e6, sample_rate_hz=1e3, cycles_per_sample=9).budget == 9


@pytest.mark.parametrize(
    ("stem", "name"), [("pair", "pair"), ("2 mics", "core_2_mics"), ("design", "core_design")]
)
def test_the_name_comes_from_the_file(tmp_path, stem, name):
    (tmp_path / f"{stem}.toml").write_text(TEXT, encoding="utf-8-sig")
    assert Design.load(tmp_path / f"{stem}.toml").name == name


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"rule = ", "not valid TOML"),
        (TEXT.encode("utf-16"), "saved as UTF-8"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        (TEXT.encode() + b"self = 1", "unknown key 'self'"),
        (TEXT.encode() + b"taps = " + b"9" * 5000, "not valid TOML"),
        (TEXT.encode() + b'initial_weights = "gone.json"', "cannot read saved weights"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    if content:
        (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(DesignError, match=rf"bad\.toml: .*{cause}"):
        Design.load(tmp_path / "bad.toml")


def test_saved_weights_are_found_beside_the_design(tmp_path):
    (tmp_path / "a.toml").write_text(TEXT + 'initial_weights = "w.json"')
    stored = {"format_version": 1, "weights": [[[1], [0.5]], [[0], [1]]]}
    (tmp_path / "w.json").write_text(json.dumps(stored))
    assert Design.load(tmp_path / "a.toml").initial_weights[0][1] == (0.5,)
    for text, cause in {
        json.dumps(stored | {"format_version": 2}): "format_version 2",
        json.dumps(stored | {"weights": None}): "not a file of saved weights",
        "[]": "not a file of saved weights",
        "[" * 5000: "cannot read",
    }.items():
        (tmp_path / "w.json").write_text(text)
        with pytest.raises(DesignError, match=cause):
            Design.load(tmp_path / "a.toml")
