import shutil
import subprocess
from pathlib import Path

import pytest

from scripts.demo import input_files

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("given", "files"),
    [
        ("two mics.wav", ["two mics.wav"]),
        ("Ann's talk.wav", ["Ann's talk.wav"]),
        ("left.wav right.wav", ["left.wav", "right.wav"]),
        ("'left mic.wav' 'right mic.wav'", ["left mic.wav", "right mic.wav"]),
    ],
)
def test_input_is_one_path_or_one_for_each_channel(given, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in files:
        Path(name).touch()
    assert input_files(given) == files


def test_a_missing_path_stays_whole_for_the_error_message():
    assert input_files("no such file.wav") == ["no such file.wav"]


def test_make_hands_over_the_path_as_typed(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    python = tmp_path / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\nprintf %s "$2"\n')
    python.chmod(0o755)
    path = 'Ann\'s "take" $(two) #3 for $5.wav'
    command = ["make", "--silent", "--assume-old=setup", "demo", f"INPUT={path}"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == path
