import subprocess
import sys

import click

from fxbss.cli.recording_options import recording_options
from fxbss.recordings.selection import Selection


@click.command()
@click.option("--rate-of-something-else", default=1)
@recording_options
def echo_selection(rate_of_something_else, selection):
    return selection


def parse(line):
    return echo_selection.main(line.split(), standalone_mode=False)


def test_flags_become_one_selection():
    assert parse("") == Selection()
    assert parse(
        "--channels 1-4,Fp1 --channels 7 --full-scale 500 --rate 250 --variable val "
        "--layout channels-first --time-column none --decimal comma --skip-lines 2"
    ) == Selection(
        channels=("1-4", "Fp1", "7"),
        full_scale=500,
        rate_hz=250,
        variables=("val",),
        layout="channels-first",
        time_column="none",
        decimal="comma",
        skip_lines=2,
    )


def test_declaring_the_flags_does_not_load_numpy():
    check = "import sys, fxbss.cli.separate; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
