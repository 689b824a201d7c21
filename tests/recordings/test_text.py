"""Delimited text as people and spreadsheets save it."""

import numpy as np
import pytest

from fxbss.errors import InputError
from fxbss.recordings.reader import read_signals
from fxbss.recordings.selection import Selection

VALUES = [[1234.5, -2], [0.25, 30], [-7, 4.75], [8, 0], [-1, 6]]
BODY = "1234.5,-2\n0.25,30\n-7,4.75\n8,0\n-1,6\n"
CLEAN = "left,right\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read_text(text, **selection):
        path = tmp_path / "x.csv"
        path.write_bytes(text.encode())
        return read_signals(path, selection=Selection(**selection))

    return read_text


def timed(heading, times):
    rows = (f"{time},{row}\n" for time, row in zip(times, BODY.split(), strict=True))
    return heading + "".join(rows)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace("\n", "\n \n,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "|"),
        CLEAN.replace("-", "−"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("0.25", "2.5E-01"),
        CLEAN.replace("\n", ",checked\n"),
        '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
        "Ward 3, bed 2\nRate,250\n\n" + CLEAN,
        "```csv\n" + CLEAN + "```\n",
        "# " + CLEAN,
        "left,right\nmV,mV\n" + BODY,
        "sep=;\n" + EUROPEAN,
        EUROPEAN.replace("1234", "1.234"),
        EUROPEAN.replace("1234", "1\u00a0234"),
        EUROPEAN.replace(";", "\t"),
        EUROPEAN.replace(";", " "),
    ],
)
def test_untidy_files_read_as_the_clean_one(read, text):
    signals = read(text)
    assert signals.values.tolist() == VALUES
    assert signals.names == ("left", "right")


@pytest.mark.parametrize(
    "text", [BODY, "Trial 7\n" + BODY, "1234.5,0.25,-7,8,-1\n-2,30,4.75,0,6\n"]
)
def test_tables_without_names(read, text):
    assert read(text).values.tolist() == VALUES


@pytest.mark.parametrize(
    ("heading", "times", "rate_hz"),
    [
        ("", [0, 0.004, 0.008, 0.012, 0.016], 250),
        ("", [1, 2, 3, 4, 5], None),
        ("Time (ms),a,b\n", [0, 2, 4, 6, 8], 500),
        ("t,a,b\nms,V,V\n", [0, 2, 4, 6, 8], 500),
        ("time,a,b\n", [0, 0.0033, 0.0067, 0.01, 0.0133], pytest.approx(300, abs=1)),
        ("time,a,b\n", [0, 0.1, 0.2, 0.7, 0.8], None),
        ("sample,a,b\n", [0, 1, 2, 3, 4], None),
        ("clock,a,b\n", [f"12:00:0{second}" for second in range(5)], None),
    ],
)
def test_a_time_column_is_dropped_and_gives_the_rate(read, heading, times, rate_hz):
    signals = read(timed(heading, times))
    assert (signals.values.tolist(), signals.rate_hz) == (VALUES, rate_hz)
    assert signals.notes


def test_the_time_column_can_be_named_or_denied(read):
    text = timed("x,a,b\n", range(5))
    assert read(text, time_column="none").names == ("x", "a", "b")
    assert read(text, time_column="b").names == ("x", "a")
    assert read(text, channels=(1,)).names == ("b",)


def test_a_doubtful_separator_is_never_guessed(read):
    text = "1.234;5\n-17;2.500\n3;4\n"
    with pytest.raises(InputError, match=r"line 1: '1\.234' is 1\.234 with --decimal point"):
        read(text)
    assert read(text, decimal="comma").values[:2].tolist() == [[1234, 5], [-17, 2500]]
    assert read(text, decimal="point").values[:2].tolist() == [[1.234, 5], [-17, 2.5]]
    assert read("1,5\n2,25\n0,5\n", decimal="comma").values.tolist() == [[1.5], [2.25], [0.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("4.75", "NaN"), r"line 4, column 2 \(right\): 'NaN'"),
        (CLEAN.replace("4.75", ""), "line 4, column 2 .* empty"),
        (CLEAN.replace("0.25", "#N/A"), "line 3, column 1"),
        (BODY.replace("1234.5", "about 3"), "line 1, column 1: 'about 3'.*--skip-lines"),
        (BODY.replace("8,0", "8,0,1"), "line 4 has 3 values where the table has 2"),
        (BODY.replace(",", " ").replace("8 0", "8"), "line 4 has 1 values"),
        (BODY.replace(",", "\t").replace("8\t0", "\t0"), "line 4, column 1: the cell is empty"),
        (EUROPEAN.replace("4,75", "4.75"), "line 4.*one decimal mark"),
        (CLEAN + "Total,38.75\n", "line 7, column 1"),
        ("left,right\n", "no rows of numbers"),
        ("\n\n", "no rows of numbers"),
    ],
)
def test_a_bad_cell_is_located(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_bad_column_can_be_left_out(read):
    signals = read(CLEAN.replace("4.75", "n/a"), channels=("left",))
    np.testing.assert_array_equal(signals.values, np.array(VALUES)[:, :1])


def test_a_heading_of_numbers_is_pointed_out_and_can_be_skipped(read):
    assert "--skip-lines" in read("0,1\n" + BODY).notes[0]
    assert read("0,1\n" + BODY, skip_lines=1).values.tolist() == VALUES
