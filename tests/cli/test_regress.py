import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from fxbss.cli import regress as module
from fxbss.errors import InputError
from fxbss.sim.subject import Subject

BARE = 'rule = "modified"\nchannels = 2\nconditioning = false\n'


@pytest.fixture
def regress(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("designs").mkdir()
    return lambda *words: CliRunner().invoke(module.command, words, catch_exceptions=False)


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(module, "open_executor", lambda *_: ThreadPoolExecutor(1))


def test_a_seeded_handful_equals_the_model(regress):
    Path("designs/a & b.toml").write_text(BARE)
    words = ["--random", "4", "--samples", "150", "--jobs", "1", "--junit", "out.xml", "--json"]
    result = regress("designs", *words)
    figures = json.loads(result.stdout)
    assert (result.exit_code, figures["designs"], figures["failures"]) == (0, 5, [])
    assert figures["samples"] >= 5 * 150
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), len(suite)) == ("5", "0", 5)
    assert suite[0].get("name") == "a & b.toml"


def test_a_failure_comes_with_a_command_that_repeats_it(regress, in_this_process, monkeypatch):
    emitted = Subject.emitted
    monkeypatch.setattr(Subject, "emitted", lambda d: replace(emitted(d), latency_cycles=999))
    words = ["--random", "1", "--first", "4", "--samples", "9", "--junit", "out.xml", "--json"]
    result = regress(*words)
    (failure,) = json.loads(result.stdout)["failures"]
    assert result.exit_code == 1
    assert failure["command"] in ElementTree.parse("out.xml").find(".//failure").text
    again = regress(*shlex.split(failure["command"])[2:], "--json")
    (repeated,) = json.loads(again.stdout)["failures"]
    assert repeated["design"] == failure["design"]
    assert repeated["report"]["first"] == failure["report"]["first"]


def test_a_crash_of_the_generator_is_a_failure(regress, in_this_process, monkeypatch):
    monkeypatch.setattr(Subject, "emitted", lambda design: 1 / 0)
    result = regress("--random", "2")
    assert result.exit_code == 1
    assert result.stdout.count("ZeroDivisionError") == 2
    assert "0 of 2 designs" in result.stdout


def test_nothing_to_check_is_not_a_pass(regress):
    with pytest.raises(InputError, match="--random"):
        regress()
    with pytest.raises(InputError, match=r"no \.toml"):
        regress("designs")
    Path("designs/float.toml").write_text('rule = "ordinary"\nchannels = 2\n')
    with pytest.raises(InputError, match=r"float\.toml.*no hardware"):
        regress("designs")
